"""Draws the test images of the ResNet example, and records timm's logits of them, into examples/resnet/tests/data/.

Needs PyTorch, timm and Pillow.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from PIL import Image, ImageDraw, ImageOps

FOLDER = Path(__file__).parent.parent / "examples/resnet/tests/data"
ORIENTATION = 0x0112


def clock() -> Any:
    """A wall clock, on a transparent ground."""
    image = Image.new("RGBA", (403, 301), (0, 0, 0, 0))
    draw = ImageDraw.Draw(image)
    draw.circle((200, 150), 135, "ivory", "saddlebrown", 14)
    for hour in range(1, 13):
        angle = hour * np.pi / 6
        draw.text(
            (200 + 98 * np.sin(angle), 150 - 98 * np.cos(angle)),
            str(hour),
            "black",
            anchor="mm",
            font_size=28,
        )
    draw.line([(150, 115), (200, 150), (275, 100)], "black", 6)
    draw.line([(200, 150), (185, 240)], "red", 2)
    return image


def on_white(image: Any) -> Any:
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")


def draw_all() -> None:
    plain, exif = on_white(clock()), Image.Exif()
    exif[ORIENTATION] = 6
    plain.save(FOLDER / "clock.png", optimize=True)
    clock().save(FOLDER / "transparent.png", optimize=True)
    plain.transpose(Image.Transpose.ROTATE_90).save(FOLDER / "sideways.jpg", exif=exif, quality=80)
    small = plain.convert("L").resize((90, 121))
    small.save(FOLDER / "grey.png", optimize=True)
    Image.fromarray(np.array(small).astype(np.uint16) * 257).save(FOLDER / "grey16.png", optimize=True)


def main() -> None:
    draw_all()
    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    logits = {}
    for name in ["clock.png", "grey.png", "sideways.jpg"]:
        with torch.inference_mode():
            scores = model(transform(on_white(ImageOps.exif_transpose(Image.open(FOLDER / name))))[None])[0]
        logits[name] = [round(score, 5) for score in scores.tolist()]
        print(name, scores.softmax(0).topk(3))
    (FOLDER / "logits.json").write_text(json.dumps(logits, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
