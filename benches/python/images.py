"""The inputs of the suite of images and signals, and the peers' sides."""

import expressions

INPUTS = {
    "photo": "u(1, 3, 224, 224)",
    "stem": "u(64, 3, 7, 7)",
    "x56": "u(1, 64, 56, 56)",
    "w64": "u(64, 64, 3, 3)",
    "x7": "u(8, 512, 7, 7)",
    "w512": "u(512, 512, 3, 3)",
    "w1x1": "u(256, 64, 1, 1)",
    "each": "u(64, 1, 3, 3)",
    "up": "u(64, 32, 4, 4)",
    "digits": "u(64, 1, 28, 28)",
    "w5": "u(16, 1, 5, 5)",
    "mel": "u(1, 80, 3000)",
    "w1d": "u(384, 80, 3)",
    "x112": "u(1, 64, 112, 112)",
    "frame": "u(1, 3, 1080, 1920)",
    "pixels": "rng.integers(0, 256, (1, 3, 1080, 1920), dtype=np.uint8)",
    "frames": "u(3000, 400)",
    "sound": "u(1 << 20)",
    "z": "(u(256, 1024) + 1j * u(256, 1024)).astype(np.complex64)",
    "prime": "rng.standard_normal(10_007) + 0j",
}

# The keys are those of `LIST` in `src/expressions/images.rs`.
WORKLOADS: expressions.Workloads = {
    "stem_7x7": (None, "F.conv2d(photo, stem, None, 2, 3)"),
    "conv_3x3": (None, "F.conv2d(x56, w64, None, 1, 1)"),
    "deep_3x3": (None, "F.conv2d(x7, w512, None, 1, 1)"),
    "conv_1x1": (None, "F.conv2d(x56, w1x1)"),
    "depthwise": (None, "F.conv2d(x56, each, None, 1, 1, 1, 64)"),
    "one_channel": (None, "F.conv2d(digits, w5)"),
    "transposed": (None, "F.conv_transpose2d(x56, up, None, 2, 1)"),
    "conv_1d": (None, "F.conv1d(mel, w1d, None, 1, 1)"),
    "conv_gradients": (None, "gradient(lambda x, w: F.conv2d(x, w, None, 1, 1), x56, w64)"),
    "max_pool": (None, "F.max_pool2d(x112, 3, 2, 1)"),
    "avg_pool": (None, "F.avg_pool2d(x112, 2)"),
    "shrink": (None, "F.interpolate(frame, (224, 224), mode='bilinear', antialias=True)"),
    "shrink_u8": (None, "F.interpolate(pixels, (224, 224), mode='bicubic', antialias=True)"),
    "enlarge": (None, "F.interpolate(x56, (112, 112), mode='bilinear')"),
    "rfft_frames": ("scipy.fft.rfft(frames, workers=threads)", "torch.fft.rfft(frames)"),
    "rfft_long": ("scipy.fft.rfft(sound)", "torch.fft.rfft(sound)"),
    "fft_rows": ("scipy.fft.fft(z, workers=threads)", "torch.fft.fft(z)"),
    "fft_columns": ("scipy.fft.fft(z, axis=0, workers=threads)", "torch.fft.fft(z, dim=0)"),
    "fft_prime": ("scipy.fft.fft(prime)", "torch.fft.fft(prime)"),
}

if __name__ == "__main__":
    expressions.serve(INPUTS, WORKLOADS)
