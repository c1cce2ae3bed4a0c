"""Records PyTorch's attention and `rms_norm`, and transformers' rotary embeddings, into tests/data/attention/.

Each op takes four tensors that `pattern` fills, of which it may ignore some, and has a twin in tests/suite/attention/ops.rs.
The loss and the derivatives are as in `record_images.py`.
"""

import itertools
import json
from collections.abc import Iterator
from pathlib import Path

import torch
import torch.nn.functional as F
from record_images import Case, Tensor, gradients, pattern, summary
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers.models.gptj.modeling_gptj import rotate_every_two
from transformers.models.llama.modeling_llama import rotate_half

FILE = Path(__file__).parent.parent / "tests/data/attention/torch.jsonl"


def attend(case: Case, q: Tensor, k: Tensor, v: Tensor, extra: Tensor) -> Tensor:
    queries, keys = q.shape[-2], k.shape[-2]
    mask = torch.zeros(queries, keys, dtype=q.dtype)
    if case["mask"] in ("float", "both"):
        mask = mask + 3 * extra
    if case["mask"] in ("bool", "both"):
        mask = mask + torch.where(extra > case["threshold"], 0.0, -torch.inf)
    if case["mask"] == "window":
        gaps = torch.arange(queries)[:, None] + keys - queries - torch.arange(keys)
        mask = mask.masked_fill(gaps.abs() > 20, -torch.inf)
    if case["causal"]:
        mask = mask.masked_fill(~torch.ones(queries, keys, dtype=torch.bool).tril(keys - queries), -torch.inf)
    leading = torch.broadcast_shapes(*(x.shape[:-3] for x in (q, k, v)))
    q, k, v = (x.expand(*leading, *x.shape[-3:]) for x in (q, k, v))
    with sdpa_kernel(SDPBackend.MATH):
        return F.scaled_dot_product_attention(2 * q, k, v, mask, scale=case["scale"], enable_gqa=q.dim() > 2)


def rotate(case: Case, x: Tensor) -> Tensor:
    dim = case["dim"]
    if case["positions"] is None:
        positions = case["offset"] + torch.arange(x.shape[-2]).double()
    else:
        positions = (pattern(case["positions"], 5) * case["offset"]).floor()
    angles = positions[..., None] * case["base"] ** (-torch.arange(0, dim, 2).double() / dim)
    angles = angles.repeat_interleave(2, -1) if case["interleaved"] else torch.cat([angles, angles], -1)
    turned = x[..., :dim].reshape(1, 1, -1, dim)
    partners = (rotate_every_two if case["interleaved"] else rotate_half)(turned).reshape(*x.shape[:-1], dim)
    return torch.cat([x[..., :dim] * angles.cos() + partners * angles.sin(), x[..., dim:]], -1)


def apply(case: Case, inputs: list[Tensor]) -> Tensor:
    if case["op"] == "attention":
        return attend(case, *inputs)
    if case["op"] == "rope":
        return rotate(case, inputs[0])
    return F.rms_norm(inputs[0], inputs[1].shape, inputs[1], case["eps"])


def record(case: Case) -> Case:
    case["shapes"] += [[1]] * (4 - len(case["shapes"]))
    inputs = [pattern(shape, seed).requires_grad_() for seed, shape in enumerate(case["shapes"])]
    y = apply(case, inputs)
    first = gradients((y * y * pattern(list(y.shape), 7)).sum(), inputs)
    second = gradients(sum((g * pattern(list(g.shape), 8)).sum() for g in first), inputs)
    derivatives = {"first": [summary(g) for g in first], "second": [summary(g) for g in second]}
    return case | {"shape": list(y.shape), "y": summary(y)} | derivatives


def attentions() -> Iterator[Case]:
    """The lengths lie on both sides of those of a tile, of a span of decoding, and of a register."""
    rows: list[tuple[list[int], list[int], list[int], str, list[int]]] = [
        ([5, 3], [7, 3], [7, 2], "none", [1]),
        ([9, 4], [4, 4], [4, 1], "bool", [9, 4]),
        ([1, 1], [1, 1], [1, 1], "float", [1]),
        ([6, 1, 16], [2, 300, 16], [2, 300, 64], "none", [1]),
        ([2, 4, 2, 5], [2, 1, 270, 5], [2, 1, 270, 19], "both", [2, 1, 1, 270]),
        ([2, 3, 32], [2, 530, 32], [2, 530, 16], "window", [1]),
        ([2, 2, 1, 8], [1, 2, 40, 8], [2, 40, 8], "float", [2, 2, 1, 40]),
        ([3, 45, 16], [1, 140, 16], [1, 140, 7], "none", [1]),
        ([2, 2, 17, 6], [2, 2, 135, 6], [2, 2, 135, 6], "bool", [2, 1, 1, 135]),
        ([2, 1, 20, 3], [2, 1, 31, 3], [2, 1, 31, 3], "both", [2, 1, 1, 31]),
        ([1, 70, 4], [1, 200, 4], [1, 200, 4], "window", [1]),
        ([2, 4, 19, 8], [1, 2, 23, 8], [2, 2, 23, 70], "both", [4, 19, 23]),
        ([2, 1, 2, 11, 3], [3, 1, 13, 3], [1, 13, 2], "float", [3, 1, 11, 1]),
        ([2, 150, 2], [1, 9, 2], [1, 9, 3], "bool", [150, 1]),
    ]
    for number, ((q, k, v, mask, extra), causal) in enumerate(itertools.product(rows, [False, True])):
        settings = {"mask": mask, "causal": causal, "scale": -0.7 if number % 5 == 3 else None}
        yield {"op": "attention", "shapes": [q, k, v, extra], "threshold": 0.5 if causal else -0.3} | settings


def others() -> Iterator[Case]:
    for shape, eps in [([3], 0.0), ([70, 5], 1e-5), ([2, 3, 67], 0.3), ([2, 600], 1e-6)]:
        yield {"op": "rms_norm", "shapes": [shape, shape[-1:]], "eps": eps}
    rows: list[tuple[list[int], int, int, list[int] | None]] = [
        ([3, 2], 2, 0, None),
        ([2, 3, 5, 64], 64, 131_000, None),
        ([2, 4, 43], 38, 7, None),
        ([2, 3, 5, 12], 8, 200_000, [2, 1, 5]),
        ([5, 3, 6], 6, 50, [5, 1]),
    ]
    for (shape, dim, offset, positions), interleaved in itertools.product(rows, [False, True]):
        settings = {
            "dim": dim,
            "base": 5e4,
            "offset": offset,
            "positions": positions,
            "interleaved": interleaved,
        }
        yield {"op": "rope", "shapes": [shape]} | settings


def main() -> None:
    cases = map(record, itertools.chain(attentions(), others()))
    FILE.write_text("".join(json.dumps(case, separators=(",", ":")) + "\n" for case in cases))


if __name__ == "__main__":
    main()
