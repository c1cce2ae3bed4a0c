"""Records PyTorch's convolutions and pools, with two orders of gradients, into tests/data/windows/recorded.jsonl.

tests/suite/windows/recorded.rs makes the same operands and the same losses. Where PyTorch lacks a setting, such as uneven
padding or a dilated average, the op is composed from its padding, slicing and convolution.
"""

import json
import math
import random
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

CASES_PER_OP = 60
MOST_ELEMENTS = 160


@dataclass
class Case:
    op: str
    input: list[int]
    outputs: int
    size: list[int]
    stride: list[int]
    dilation: list[int]
    pad: list[tuple[int, int]]
    output_pad: list[int]
    groups: int
    same: bool
    ceil: bool
    exclude_pad: bool
    relu: bool


def pattern(shape: list[int], seed: int) -> Tensor:
    """Whole numbers from -3 to 3, so that there are ties."""
    index = torch.arange(math.prod(shape))
    return ((index * index + (2 * seed + 3) * index + seed) % 101 % 7 - 3).double().reshape(shape)


def draw(op: str, rng: random.Random) -> Case:
    axes = range(rng.choice([1, 2, 2, 3]))
    is_pool = op.endswith("pool")
    groups = 1 if is_pool else rng.choice([1, 1, 2, 3])
    size = [rng.randint(1, 4) for _ in axes]
    stride = [rng.randint(1, 3) for _ in axes]
    ceil = is_pool and rng.random() < 0.4
    dilation = [1 if ceil and op == "avg_pool" else rng.choice([1, 1, 2, 3]) for _ in axes]
    same = not ceil and rng.random() < 0.2
    if ceil or rng.random() < 0.4:
        pad = [(side, side) for side in (rng.randint(0, k // 2) for k in size)]
    else:
        pad = [(rng.randint(0, 3), rng.randint(0, 3)) for _ in axes]
    spreads = op == "conv_transpose" and not same
    batch = rng.choice([[], [0], [1], [1], [1], [2], [2], [2]])
    return Case(
        op=op,
        input=[*batch, groups * rng.randint(1, 3), *(rng.randint(1, 9) for _ in axes)],
        outputs=groups * rng.randint(1, 2),
        size=size,
        stride=stride,
        dilation=dilation,
        pad=pad,
        output_pad=[
            rng.randrange(max(s, d)) if spreads else 0 for s, d in zip(stride, dilation, strict=True)
        ],
        groups=groups,
        same=same,
        ceil=ceil,
        exclude_pad=op == "avg_pool" and rng.random() < 0.5,
        relu=not is_pool and rng.random() < 0.3,
    )


def padding(case: Case) -> list[int]:
    """The padding of both sides of each axis, from the last, as `F.pad` takes it."""
    sides: list[int] = []
    for axis, length in enumerate(case.input[-len(case.size) :]):
        stride, extent = case.stride[axis], (case.size[axis] - 1) * case.dilation[axis] + 1
        if case.op == "conv_transpose":
            length *= stride
        needed = (math.ceil(length / stride) - 1) * stride + extent - length
        before = max(needed, 0) // 2
        # A transposed convolution that falls short of its length is lengthened at the end.
        after = (needed if case.op == "conv_transpose" else max(needed, 0)) - before
        sides = [*((before, after) if case.same else case.pad[axis]), *sides]
    return sides


def apply(case: Case, operands: list[Tensor]) -> Tensor:
    n, x, sides = len(case.size), operands[0], padding(case)
    op, conv = getattr(F, f"{case.op}{n}d"), getattr(F, f"conv{n}d")
    even = [before for before, _ in case.pad]
    is_native = not case.same and all(a == b <= k // 2 for (a, b), k in zip(case.pad, case.size, strict=True))
    y: Tensor
    if case.op == "conv":
        y = op(F.pad(x, sides), *operands[1:], case.stride, 0, case.dilation, case.groups)
    elif case.op == "conv_transpose":
        whole = op(x, operands[1], None, case.stride, 0, case.output_pad, case.groups, case.dilation)
        y = F.pad(whole, [-side for side in sides]) + operands[2].reshape(-1, *[1] * n)
    elif case.op == "max_pool" and is_native:
        y = op(x, case.size, case.stride, even, case.dilation, case.ceil)
    elif case.op == "max_pool":
        y = op(F.pad(x, sides, value=-math.inf), case.size, case.stride, 0, case.dilation)
    elif is_native and max(case.dilation) == 1:
        y = op(x, case.size, case.stride, even, case.ceil, not case.exclude_pad)
    else:
        channels = case.input[-n - 1]
        ones = torch.ones(channels, 1, *case.size).double()
        counted = F.pad(torch.ones_like(x), sides, value=0 if case.exclude_pad else 1)
        total, count = (
            conv(t, ones, None, case.stride, 0, case.dilation, channels) for t in (F.pad(x, sides), counted)
        )
        y = total / count.clamp(min=1)
    return y.relu() if case.relu else y


def operands_of(case: Case) -> list[Tensor]:
    channels = case.input[-len(case.size) - 1]
    shapes = [case.input]
    if case.op == "conv":
        shapes += [[case.outputs, channels // case.groups, *case.size], [case.outputs]]
    elif case.op == "conv_transpose":
        shapes += [[channels, case.outputs // case.groups, *case.size], [case.outputs]]
    return [pattern(shape, seed).requires_grad_() for seed, shape in enumerate(shapes)]


def flat(x: Tensor) -> list[float]:
    return [int(value) if value.is_integer() else round(value, 7) for value in x.flatten().tolist()]


def record(case: Case) -> dict[str, object] | None:
    """Gives `None` for a case that is large, that has no result, or whose loss is infinite."""
    operands = operands_of(case)
    try:
        y = apply(case, operands)
    except RuntimeError:
        return None
    lengths = y.shape[-len(case.size) :]
    if max(t.numel() for t in [y, *operands]) > MOST_ELEMENTS or 0 in lengths or not y.isfinite().all():
        return None
    first = torch.autograd.grad(
        ((y.square() + y) * pattern(list(y.shape), 3)).sum(), operands, create_graph=True
    )
    along = torch.stack([(g * pattern(list(g.shape), 4)).sum() for g in first]).sum()
    second = torch.autograd.grad(along, operands, materialize_grads=True)
    results = {"shape": list(y.shape), "result": flat(y)}
    return asdict(case) | results | {"first": [flat(g) for g in first], "second": [flat(g) for g in second]}


def main() -> None:
    rng = random.Random(0)
    lines: list[str] = []
    for op in ["conv", "conv_transpose", "max_pool", "avg_pool"]:
        end = len(lines) + CASES_PER_OP
        while len(lines) < end:
            case = draw(op, rng)
            # Most cases with several axes are too large, so the number of axes is held until one fits.
            if len(case.size) == 1 + len(lines) % 3 and (recorded := record(case)):
                lines.append(json.dumps(recorded, separators=(",", ":")))
    path = Path(__file__).parent.parent / "tests/data/windows/recorded.jsonl"
    path.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
