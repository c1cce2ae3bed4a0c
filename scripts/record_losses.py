"""Records PyTorch's losses into tests/data/losses/. Each case has a twin in tests/suite/losses/recorded.rs.

The predictions are `pattern` times 4. The loss that is differentiated, and the derivatives, are as in `record_images.py`.
"""

import itertools
import json
import math
from collections.abc import Iterator
from pathlib import Path

import torch
import torch.nn.functional as F
from record_images import Case, Tensor, gradients, pattern, summary

FILE = Path(__file__).parent.parent / "tests/data/losses/torch.jsonl"
STEPS, RATE = 20, 2.0


def cross_entropy(case: Case, x: Tensor, reduction: str) -> Tensor:
    *samples, classes = x.shape
    k = torch.arange(math.prod(samples))
    labels, ignore = (5 * k * k + 3 * k + 1) % classes, case["ignore"]
    if ignore is not None:
        labels[k % 3 == 1] = ignore
    losses = F.cross_entropy(
        x.reshape(-1, classes),
        labels,
        pattern([classes], 2) + 1.25 if case["weighted"] else None,
        ignore_index=-100 if ignore is None else ignore,
        reduction=reduction,
        label_smoothing=case["smoothing"],
    )
    return losses.reshape(samples) if reduction == "none" else losses


def apply(case: Case, x: Tensor, targets: Tensor, reduction: str) -> Tensor:
    if case["op"] == "cross_entropy":
        return cross_entropy(case, x, reduction)
    if case["op"] == "mse":
        return F.mse_loss(x, targets, reduction=reduction)
    if case["op"] == "huber":
        return F.huber_loss(x, targets, reduction=reduction, delta=case["delta"])
    pos_weight = pattern(list(x.shape[-1:]), 2) + 1.25 if case["weighted"] else None
    return F.binary_cross_entropy_with_logits(x, targets, reduction=reduction, pos_weight=pos_weight)


def descend(case: Case, x: Tensor, targets: Tensor) -> list[float]:
    """The mean loss before each step of plain gradient descent."""
    losses = []
    for _ in range(STEPS):
        x = x.detach().requires_grad_()
        loss = apply(case, x, targets.detach(), "mean")
        x = x - RATE * torch.autograd.grad(loss, x)[0]
        losses.append(float(f"{loss.item():.11g}"))
    return losses


def record(case: Case) -> Case:
    x, targets = 4 * pattern(case["shape"], 0), (pattern(case["shape"], 1) + 1) / 2.001
    inputs = [x.requires_grad_(), targets.requires_grad_()]
    each = apply(case, x, targets, "none")
    first = gradients((each * each * pattern(list(each.shape), 7)).sum(), inputs)
    second = gradients((first[0] * pattern(case["shape"], 8)).sum(), [x])[0]
    found = {"each": summary(each), "first": [summary(g) for g in first], "second": summary(second)}
    return case | found | {"descent": descend(case, x, targets)}


def cases() -> Iterator[Case]:
    """The numbers of classes and of samples lie on both sides of those of a short row, of a block, and of a register."""
    shapes = [[5], [4, 1], [37, 10], [2, 3, 7, 32], [600, 17], [2, 19, 33], [3, 1100]]
    options = [(None, False, 0.0), (-100, False, 0.1), (2, True, 0.0), (None, True, 0.3), (255, True, 1.0)]
    for shape, (ignore, weighted, smoothing) in itertools.product(shapes, options):
        settings = {"ignore": ignore, "weighted": weighted, "smoothing": smoothing}
        yield {"op": "cross_entropy", "shape": shape} | settings
    for shape in [[7], [3, 5, 19]]:
        yield {"op": "mse", "shape": shape}
        yield from ({"op": "huber", "shape": shape, "delta": delta} for delta in [1.0, 2.5])
        yield from ({"op": "binary", "shape": shape, "weighted": weighted} for weighted in [False, True])


def main() -> None:
    FILE.parent.mkdir(exist_ok=True)
    FILE.write_text("".join(json.dumps(record(case), separators=(",", ":")) + "\n" for case in cases()))


if __name__ == "__main__":
    main()
