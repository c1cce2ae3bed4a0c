"""Records PyTorch's resizing, sampling and normalisation, and Pillow's resizing, into tests/data/images/.

Each op takes a pair of tensors that `pattern` fills, and has a twin in tests/suite/images/ops.rs. The loss is the sum of the
squared results times `pattern`. The second derivatives are the gradients of the first ones' products with `pattern`.
"""

import itertools
import json
import math
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image

Tensor = Any
Case = dict[str, Any]
FOLDER = Path(__file__).parent.parent / "tests/data/images"
SAMPLES = 6


def pattern(shape: list[int], seed: int) -> Tensor:
    """Numbers between -1 and 1, which the tests make again."""
    k = torch.arange(math.prod(shape))
    return (((31 * k * k + 17 * k + 101 * seed) % 1009).double() / 504.3 - 1).reshape(shape)


def apply(case: Case, x: Tensor, other: Tensor) -> Tensor:
    if case["op"] == "resize":
        axes = len(case["size"])
        mode = {"linear": ["linear", "bilinear", "trilinear"][axes - 1], "cubic": "bicubic"}
        mode |= {"nearest": "nearest-exact", "legacy_nearest": "nearest", "area": "area"}
        corners = case["align_corners"] or None
        return F.interpolate(
            x, case["size"], None, mode[case["filter"]], corners, antialias=case["antialias"]
        )
    if case["op"] == "adaptive":
        return getattr(F, f"adaptive_avg_pool{len(case['size'])}d")(x, case["size"])
    if case["op"] == "grid_sample":
        name = {"nearest": "nearest", "linear": "bilinear", "cubic": "bicubic"}[case["filter"]]
        return F.grid_sample(x, other * case["spread"], name, case["padding"], case["align_corners"])
    gain, bias, mean, root = other
    x = x + case["offset"]
    if case["op"] == "group_norm":
        return F.group_norm(x, case["groups"], gain, bias, 1e-3)
    if case["op"] == "batch_norm_training":
        return F.batch_norm(x, None, None, gain, bias, True, eps=1e-3)
    # `F.batch_norm` takes no gradient by its statistics, so it only checks the formula.
    variance, along = root * root + 0.5, [-1] + [1] * (x.dim() - 2)
    y = (x - mean.view(along)) * (gain / (variance + 1e-3).sqrt()).view(along) + bias.view(along)
    assert torch.allclose(y, F.batch_norm(x, mean.detach(), variance.detach(), gain, bias, eps=1e-3))
    return y


def gradients(loss: Tensor, inputs: list[Tensor]) -> list[Tensor]:
    return list(torch.autograd.grad(loss, inputs, create_graph=True, materialize_grads=True))


def summary(x: Tensor) -> list[float]:
    """A weighted sum of all the elements, and a few of them."""
    flat = x.detach().flatten()
    total = (flat * pattern([len(flat)], 9)).sum() / math.sqrt(max(len(flat), 1))
    picked = [flat[k * (len(flat) - 1) // (SAMPLES - 1)] for k in range(SAMPLES if len(flat) else 0)]
    return [float(f"{value.item():.11g}") for value in [total, *picked]]


def record(case: Case) -> Case:
    inputs = [pattern(case[name], seed).requires_grad_() for seed, name in enumerate(["x", "other"])]
    y = apply(case, *inputs)
    first = gradients((y * y * pattern(list(y.shape), 2)).sum(), inputs)
    slope = sum((g * pattern(list(g.shape), 3 + k)).sum() for k, g in enumerate(first))
    results = {"shape": list(y.shape), "y": summary(y), "first": [summary(g) for g in first]}
    return case | results | {"second": [summary(g) for g in gradients(slope, inputs)]}


def resizings(rng: random.Random) -> Iterator[Case]:
    plain = [
        (name, False, False, axes) for name in ["nearest", "legacy_nearest", "area"] for axes in [1, 2, 3]
    ]
    flat = itertools.product(["linear", "cubic"], [False, True], [False, True], [2, 2])
    others = itertools.product(["linear"], [False], [False, True], [1, 3])
    for name, antialias, corners, axes in [*plain, *flat, *others] * 3:
        lengths = [1, 2, 3, 5, 7] if axes == 3 else [1, 2, 5, 7, 12, 19, 37]
        x = [rng.choice([1, 2]), rng.choice([1, 3, 4]), *rng.choices(lengths, k=axes)]
        settings = {"filter": name, "antialias": antialias, "align_corners": corners}
        yield {"op": "resize", "x": x, "other": [1], "size": rng.choices(lengths, k=axes)} | settings
    cubic = {"op": "resize", "other": [1], "filter": "cubic", "antialias": False, "align_corners": False}
    for x, size in [
        ([0, 3, 4, 5], [2, 7]),
        ([1, 19, 5, 6], [7, 3]),
        ([1, 1, 90, 2], [2, 70]),
        ([1, 2, 9, 45], [27, 15]),
    ]:
        yield cubic | {"x": x, "size": size}
    for size in [[1], [4], [13], [1, 1], [3, 5], [1, 4], [1, 1, 1], [2, 7, 3]]:
        yield {"op": "adaptive", "x": [2, 3, *[9, 7, 5][: len(size)]], "other": [1], "size": size}


def samplings(rng: random.Random) -> Iterator[Case]:
    kinds = [("nearest", 2), ("linear", 2), ("cubic", 2), ("nearest", 3), ("linear", 3)]
    for (name, axes), padding, corners, spread in itertools.product(
        kinds, ["zeros", "border", "reflection"], [False, True], [1.2, 4.0]
    ):
        batch, channels = rng.choice([0, 1, 1, 2, 2, 2, 2, 3]), rng.choice([1, 3, 9])
        x = [batch, channels, *rng.choices([1, 2, 5, 6, 7], k=axes)]
        grid = [batch, *rng.choices([1, 3, 9] if axes == 2 else [1, 2, 5], k=axes), axes]
        settings = {"filter": name, "padding": padding, "align_corners": corners, "spread": spread}
        yield {"op": "grid_sample", "x": x, "other": grid} | settings


def normalisations() -> Iterator[Case]:
    shapes = [
        [5, 6],
        [2, 6, 7],
        [3, 4, 5, 7],
        [2, 6, 2, 3, 3],
        [1, 3, 23, 29],
        [2, 130, 3],
        [3, 1, 9],
        [0, 4, 3],
    ]
    for x, offset in zip(shapes * 2, [0.0] * len(shapes) + [5.0] * len(shapes), strict=True):
        case = {"x": x, "other": [4, x[1]], "offset": offset}
        yield {"op": "batch_norm"} | case
        yield {"op": "batch_norm_training"} | case
        counts = [groups for groups in [1, 2, x[1]] if x[1] % groups == 0 and math.prod(x[1:]) > 2 * groups]
        yield from ({"op": "group_norm", "groups": groups} | case for groups in sorted(set(counts)))


def bytes_by_pillow() -> Iterator[Case]:
    """Noise and its thresholded form, whose overshoots are clipped."""
    filters = {"linear": Image.Resampling.BILINEAR, "cubic": Image.Resampling.BICUBIC}
    for name, (x, size), gain in itertools.product(
        filters, [([61, 83], [13, 17]), ([7, 9], [16, 19]), ([40, 6], [9, 21])], [128, 10_000]
    ):
        pixels = (pattern([*x, 3], 0) * gain + 128).clamp(0, 255).numpy().astype(np.uint8)
        # Left to itself, Pillow 13 takes the height first when that shrinks much more than the width.
        resized = Image.fromarray(pixels).resize((size[1], x[0]), filters[name])
        resized = resized.resize((size[1], size[0]), filters[name])
        yield {"filter": name, "x": x, "size": size, "gain": gain, "y": resized.tobytes().hex()}


def write(name: str, cases: Iterator[Case]) -> None:
    (FOLDER / name).write_text("".join(json.dumps(case, separators=(",", ":")) + "\n" for case in cases))


def main() -> None:
    rng = random.Random(17)
    write("torch.jsonl", map(record, itertools.chain(resizings(rng), samplings(rng), normalisations())))
    write("pillow.jsonl", bytes_by_pillow())


if __name__ == "__main__":
    main()
