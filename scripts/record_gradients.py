"""Records PyTorch's gradients into tests/data/gradients/torch.jsonl.

Each op here has a twin of the same name in tests/suite/gradients/ops.rs. The loss is the sum of the op's
result times `cos(1 + position)`, so that every element of the result counts differently.
"""

import json
import random
from collections.abc import Callable, Iterator
from pathlib import Path

import torch
import torch.nn.functional as F

Op = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]
SHAPE = (3, 4)
# Few values, so that ties, zeros and the corners of every piecewise function all occur.
KINKS = [-2.0, -1.0, -0.5, 0.0, 0.0, 0.5, 1.0, 2.0, 6.0]
ROWS = torch.tensor([2, 0, 2])
LANES = torch.tensor([[3, 3], [0, 1], [2, 0]])

SAME_NAME = [
    "abs",
    "sign",
    "floor",
    "ceil",
    "round",
    "trunc",
    "square",
    "sqrt",
    "rsqrt",
    "exp",
    "log2",
    "log10",
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "sinh",
    "cosh",
    "tanh",
    "asinh",
    "acosh",
    "atanh",
    "erf",
    "relu",
    "sigmoid",
    "neg",
    "sum",
    "prod",
    "mean",
    "logsumexp",
    "norm",
    "max",
    "min",
    "trace",
]


def method(name: str) -> Op:
    if name == "logsumexp":
        return lambda a, _: a.flatten().logsumexp(0)
    return lambda a, _: getattr(a, name)()


def assign(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    written = a.clone()
    written[1:, ::2] = b[0, :2]
    return written


def invertible(a: torch.Tensor) -> torch.Tensor:
    """Its largest elements lie off the diagonal, so that rows must be swapped."""
    return a[:, :3] + torch.eye(3).roll(1, 1) * 16


OPS: dict[str, Op] = {name: method(name) for name in SAME_NAME} | {
    "recip": lambda a, _: a.reciprocal(),
    "exp_m1": lambda a, _: a.expm1(),
    "ln": lambda a, _: a.log(),
    "ln_1p": lambda a, _: a.log1p(),
    "clamp": lambda a, _: a.clamp(-1, 0.5),
    "relu6": lambda a, _: F.relu6(a),
    "leaky_relu": lambda a, _: F.leaky_relu(a, 0.25),
    "elu": lambda a, _: F.elu(a, 0.5),
    "selu": lambda a, _: F.selu(a),
    "softplus": lambda a, _: F.softplus(a),
    "silu": lambda a, _: F.silu(a),
    "gelu": lambda a, _: F.gelu(a),
    "gelu_tanh": lambda a, _: F.gelu(a, approximate="tanh"),
    "add": lambda a, b: a + b[0],
    "sub": lambda a, b: a[:, :1] - b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b,
    "rem": lambda a, b: a.fmod(b.abs() + 0.25),
    "rem_euclid": lambda a, b: a.remainder(b.abs() + 0.25),
    "pow": lambda a, b: a.pow(b),
    "maximum": torch.maximum,
    "minimum": torch.minimum,
    "atan2": torch.atan2,
    "hypot": torch.hypot,
    "select": lambda a, b: torch.where(a > b, a, b[0]),
    "sum_axis": lambda a, _: a.sum(0),
    "prod_axis": lambda a, _: a.prod(1),
    "max_axis": lambda a, _: a.amax(1),
    "min_axis": lambda a, _: a.amin(0),
    "var_axis": lambda a, _: a.var(1, correction=1),
    "std_axis": lambda a, _: a[:2].std(0, correction=0),
    "norm_axis": lambda a, _: a[:, :1].norm(dim=1),
    "softmax": lambda a, _: a.softmax(0),
    "log_softmax": lambda a, _: a.log_softmax(1),
    "layer_norm": lambda a, b: F.layer_norm(a, (4,), b[0], b[1], 1e-2),
    "cumsum": lambda a, _: a.cumsum(1),
    "cumprod": lambda a, _: a.flatten()[:7].cumprod(0),
    "diff": lambda a, _: a.diff(dim=1),
    "sort": lambda a, _: a.sort(dim=1, stable=True).values,
    "top_k": lambda a, _: a.sort(dim=1, descending=True, stable=True).values[:, :2],
    "take": lambda a, _: a[ROWS],
    "take_along": lambda a, _: a.gather(1, LANES),
    "index_add": lambda a, b: a.index_add(0, ROWS, b),
    "filter": lambda a, b: a[b > 0],
    "slice": lambda a, _: a[1:, ::3],
    "assign": assign,
    "permute": lambda a, _: a.reshape(3, 2, 2).permute(2, 0, 1).flip(1),
    "concat": lambda a, b: torch.cat([a, b[:, 1:]], 1),
    "stack": lambda a, b: torch.stack([a, b], 1),
    "pad": lambda a, _: F.pad(a, (2, 1), mode="reflect"),
    "tile": lambda a, _: a.tile((2, 2)).roll(1, 1),
    "repeat": lambda a, _: a.repeat_interleave(2, 0),
    "windows": lambda a, _: a.flatten().unfold(0, 4, 3),
    "tril": lambda a, _: a.tril(1),
    "matmul": lambda a, b: a @ b.T,
    "matmul_batched": lambda a, b: a.reshape(3, 1, 2, 2) @ b.reshape(2, 2, 3),
    "matmul_vector": lambda a, b: (a @ b[0]) @ b,
    "einsum": lambda a, b: torch.einsum("ij,kj,kl->li", a, b, a),
    "lazy": lambda a, b: (a * b + a).tanh() * 0.5,
    "put_along": lambda a, b: a.scatter(1, LANES[:, :1], b[:, :1]),
    "quantile_axis": lambda a, _: (a + torch.arange(4) * 0.015625).quantile(0.4, 1),
    "outer": lambda a, b: a[0].outer(b[1]),
    "cross": lambda a, b: torch.linalg.cross(a[:, :3], b[:1, 1:]),
    "diagonal_matrix": lambda a, _: a.diag_embed(),
    "solve": lambda a, b: torch.linalg.solve(invertible(a), b),
    "inv": lambda a, _: invertible(a).inverse(),
    "det": lambda a, _: (invertible(a) / 16).det(),
}


def tensor(x: torch.Tensor) -> dict[str, object]:
    data = [repr(value).replace("nan", "NaN") for value in x.flatten().tolist()]
    return {"dtype": "f64", "shape": list(x.shape), "data": data}


def cases() -> Iterator[dict[str, object]]:
    rng = random.Random(0)
    for name, op in OPS.items():
        for trial in range(4):
            draws = [rng.choice(KINKS) if trial else round(rng.uniform(-2, 2), 3) for _ in range(24)]
            a, b = (
                x.clone().requires_grad_() for x in torch.tensor(draws, dtype=torch.float64).view(2, *SHAPE)
            )
            result = op(a, b).flatten()
            loss = (result * torch.arange(1, len(result) + 1, dtype=torch.float64).cos()).sum()
            gradients = torch.autograd.grad(loss, (a, b), materialize_grads=True)
            yield {
                "id": f"{name}-{trial}",
                "op": name,
                "inputs": [tensor(a), tensor(b)],
                "gradients": [tensor(gradient) for gradient in gradients],
            }


def main() -> None:
    lines = (json.dumps(case, separators=(",", ":")) + "\n" for case in cases())
    (Path(__file__).parent.parent / "tests/data/gradients/torch.jsonl").write_text("".join(lines))
    print(f"recorded with PyTorch {torch.__version__}")


if __name__ == "__main__":
    main()
