"""The inputs of the suite of odd images, and the peers' sides."""

import expressions

INPUTS = {
    "odd": "u(3, 37, 45, 61)",
    "w_odd": "u(53, 37, 3, 3)",
    "bias": "u(53)",
    "w_wide": "u(19, 37, 5, 4)",
    "last": "u(1, 56, 56, 64)",
    "w_last": "u(64, 64, 3, 3)",
    "w_each": "u(64, 1, 3, 3)",
    "rgb": "u(1, 224, 224, 3)",
    "w_rgb": "u(64, 3, 7, 7)",
    "w_patch": "u(384, 3, 16, 16)",
    "wide": "u(1, 96, 112, 112)",
    "w96": "u(96, 1, 3, 3)",
    "small": "u(8, 960, 7, 7)",
    "w960": "u(960, 1, 3, 3)",
    "w_squeeze": "u(160, 960, 1, 1)",
    "volume": "u(1, 16, 16, 32, 32)",
    "w3d": "u(32, 16, 3, 3, 3)",
    "signal": "u(1, 1, 200_000)",
    "taps": "u(1, 1, 101)",
    "odd_f64": "odd.astype(np.float64)",
    "w_f64": "w_odd.astype(np.float64)",
    "odd_f16": "odd.astype(np.float16)",
    "w_f16": "(w_odd / 30).astype(np.float16)",
    "gain": "u(96) + 4",
    "grid": "u(3, 40, 50, 2) / 3",
    "hann": "scipy.signal.get_window('hann', 400).astype(np.float32)",
    "speech": "u(480_000)",
    "image": "u(300, 451)",
}

# The keys are those of `ODD` in `src/expressions/images.rs`.
WORKLOADS: expressions.Workloads = {
    "odd_3x3": (None, "F.conv2d(odd, w_odd, bias, 1, 1).relu_()"),
    "odd_strided": (None, "F.conv2d(odd, w_wide, None, (2, 3), 2)"),
    "dilated": (None, "F.conv2d(odd, w_odd, None, 1, 6, 6)"),
    "last_3x3": (None, "F.conv2d(first(last), w_last, None, 1, 1)"),
    "last_stem": (None, "F.conv2d(first(rgb), w_rgb, None, 2, 3)"),
    "last_depthwise": (None, "F.conv2d(first(last), w_each, None, 1, 1, 1, 64)"),
    "last_max_pool": (None, "F.max_pool2d(first(last), 3, 2, 1)"),
    "last_resize": (None, "F.interpolate(first(rgb), (97, 131), mode='bicubic', antialias=True)"),
    "patches": (None, "F.conv2d(first(rgb), w_patch, None, 16)"),
    "depthwise_strided": (None, "F.conv2d(wide, w96, None, 2, 1, 1, 96)"),
    "depthwise_7x7s": (None, "F.conv2d(small, w960, None, 1, 1, 1, 960)"),
    "pointwise_7x7s": (None, "F.conv2d(small, w_squeeze)"),
    "conv_3d": (None, "F.conv3d(volume, w3d, None, 1, 1)"),
    "filter_101": (None, "F.conv1d(signal, taps)"),
    "conv_f64": (None, "F.conv2d(odd_f64, w_f64, None, 1, 1)"),
    "conv_f16": (None, "F.conv2d(odd_f16.float(), w_f16.float(), None, 1, 1).half()"),
    "strided_gradients": (None, "gradient(lambda x, w: F.conv2d(x, w, None, 2), odd, w_odd)"),
    "depthwise_gradients": (None, "gradient(lambda x, w: F.conv2d(x, w, groups=96), wide, w96)"),
    "pool_gradient": (None, "gradient(lambda x: F.max_pool2d(x, 2), wide)"),
    "adaptive_pool": (None, "F.adaptive_avg_pool2d(odd, 7)"),
    "batch_norm": (None, "F.batch_norm(wide, gain, gain, gain, gain)"),
    "group_norm": (None, "F.group_norm(wide, 32, gain, gain)"),
    "grid_sample": (None, "F.grid_sample(odd, grid, align_corners=False)"),
    "stft": (None, "torch.stft(speech, 400, 160, window=hann, return_complex=True).T"),
    "rfft_2d": ("scipy.fft.rfft2(image, workers=threads)", "torch.fft.rfft2(image)"),
    "dct": ("scipy.fft.dct(image, workers=threads)", None),
}

if __name__ == "__main__":
    expressions.scope["first"] = lambda x: x.permute(0, 3, 1, 2)
    expressions.serve(INPUTS, WORKLOADS)
