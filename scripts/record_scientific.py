"""Records NumPy's results, and PyTorch's gradients, into tests/data/scientific/recorded.jsonl.

Each op here has a twin of the same name in tests/suite/scientific/ops.rs. It is an expression in two matrices, `a` and
`b`. The first line of the file has the inputs. The loss is the sum of each result times `cos(1 + position)`.
"""

import json
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

# An array of either library.
Array = Any

# NumPy's expression, and PyTorch's if the op has a gradient there. These also get NaN, infinities, zeros and ties.
ANY_VALUES: dict[str, tuple[str, str | None]] = {
    "floor_divide": ("a // b", "torch.div(a, b, rounding_mode='floor')"),
    "remainder": ("a % b", "a % b"),
    "logaddexp": ("np.logaddexp(a, b)", "a.logaddexp(b)"),
    "copysign": ("np.copysign(a, b)", "a.copysign(b)"),
    "signbit": ("np.signbit(a)", None),
    "clip": ("a.clip(b[0], b + 1), a.clip(-1, 0.5)", "a.clamp(b[0], b + 1), a.clamp(-1, 0.5)"),
    "nan_to_num": ("np.nan_to_num(a, nan=7, posinf=8, neginf=9)", "a.nan_to_num(7, 8, 9)"),
    "degrees": ("np.degrees(a), np.radians(b), np.angle(a)", None),
    "reorder": ("np.flip(a), np.flip(a, (1,)), np.moveaxis(a[None], 0, -1)", None),
    "roll": (
        "np.roll(a, (1, -5), (0, 1)), np.roll(a, 7)",
        "a.roll((1, -5), (0, 1)), a.roll(7)",
    ),
    "repeat_each": ("a.repeat([2, 0, 3], 0)", "a.repeat_interleave(torch.tensor([2, 0, 3]), 0)"),
    "grids": ("*np.meshgrid(a[0], b[:, 0]), *np.broadcast_arrays(a[0], b[:, :1])", None),
    "grid_ij": ("np.meshgrid(a[0], b[:, 0], indexing='ij')", "torch.meshgrid(a[0], b[:, 0], indexing='ij')"),
    "trace_at": ("a.trace(1), a.trace(-1), a.trace(99)", "a.diagonal(1).sum(), a.diagonal(-1).sum()"),
    "fill_diagonal": ("filled(a, b[:, 0])", "a.diagonal_scatter(b[:, 0])"),
    "take_pairs": ("a[ROWS, COLUMNS], a.T[COLUMNS, ROWS]", "a[ROWS, COLUMNS], a.T[COLUMNS, ROWS]"),
    "put_pairs": ("put(a.copy(), b[0, :2])", "put(a.clone(), b[0, :2])"),
    "diff_n": ("np.diff(a, 2, 1), np.diff(a, 5, 0)", "a.diff(2, 1),"),
    "initial": (
        "np.cumulative_sum(a, axis=1, include_initial=True), np.cumulative_prod(a, axis=0, include_initial=True)",
        None,
    ),
    "count_nonzero": ("np.count_nonzero(a), np.count_nonzero(a, 0)", None),
    "vector_norm": (
        "[np.linalg.vector_norm(a, axis=0, ord=p) for p in ORDERS] + [np.linalg.vector_norm(b, ord=3)]",
        "[torch.linalg.vector_norm(a, p, 0) for p in ORDERS] + [torch.linalg.vector_norm(b, 3)]",
    ),
    "unique_all": ("np.unique(a, True, True, True)", None),
    "isin": ("np.isin(a, b), np.isin(a, b[0, :3])", None),
    "nansum": ("np.nansum(a), np.nansum(a, 0), np.nanprod(a, 0)", "a.nansum(), a.nansum(0), a.prod(0)"),
    "nanmean": ("np.nanmean(b), np.nanmean(a, 0)", "b.nanmean(), a.nanmean(0)"),
    "nanvar": ("np.nanvar(a, 0, ddof=1), np.nanstd(b, 1), np.nanstd(b)", "a.var(0), b.std(1, correction=0)"),
    "nanmax": ("np.nanmax(a, 0), np.nanmin(a, 1), np.nanmax(b)", "a.amax(0), a.amin(1), b.amax()"),
    "nanargmax": ("np.nanargmax(b, 1), np.nanargmin(b)", None),
    "nanquantile": (
        "np.nanmedian(b, 1), np.nanquantile(b, 0.3, 0)",
        "b.nanquantile(0.5, 1), b.nanquantile(0.3, 0)",
    ),
    "quantiles": (
        "np.quantile(b, [0, 0.3, 1], 0, keepdims=True), np.quantile(b, [0.9, 0.45])",
        "b.quantile(torch.tensor([0, 0.3, 1.0]), 0), b.quantile(torch.tensor([0.9, 0.45]))",
    ),
    "histogram_in": ("*np.histogram(a, 8, (-1, 1)), np.histogram(a[~np.isnan(a)], EDGES)[0]", None),
    "interp": (
        "np.interp(a, EDGES, b[1, :4]), np.interp(a, EDGES, b[1, :4], -7, 7)",
        None,
    ),
}

FINITE_VALUES: dict[str, tuple[str, str | None]] = {
    "integer_division": ("ints(a) // odd(b), ints(a) % odd(b), ints(a) // -7, ints(a) % 7", None),
    "shifts": ("ints(a) << (ints(b) & 7), ints(a) >> ints(b), ints(a) << 70, ints(a) >> 2", None),
    "integer_isin": ("np.isin(ints(a), ints(b))", None),
    "bincount": ("np.bincount(abs(ints(a[0]))), np.bincount(ints(a[0]) & 7, b[0], 12)", None),
    "unravel_index": ("np.stack(np.unravel_index(abs(ints(a)), (30, 4, 5)), -1)", None),
    "histogram": ("*np.histogram(a, 4), np.histogram(a, EDGES, weights=b)[0]", None),
    "vecdot": ("np.vecdot(a, b), np.vecdot(a.T, b[:, 0])", "(a * b).sum(1), a.T @ b[:, 0]"),
    "tensordot": (
        "np.tensordot(a, b, (1, 1)), np.tensordot(a, b.T, ((1, 0), (0, 1)))",
        "a @ b.T, (a * b).sum()",
    ),
    "kron": (
        "np.kron(a, b[:2, :2]), np.kron(a[:, 0], b[0])",
        "a.kron(b[:2, :2].clone()), a[:, 0].kron(b[0])",
    ),
    "average": (
        "np.average(a, None, b * b), np.average(a, 0, b[:, 0] ** 2), np.average(a, 1, b * b, keepdims=True)",
        "(a * b * b).sum() / (b * b).sum(), b[:, 0] ** 2 @ a / (b[:, 0] ** 2).sum()",
    ),
    "cov": (
        "np.cov(a), np.cov(b[:, :4], rowvar=False, bias=True), np.corrcoef(a)",
        "a.cov(), b[:, :4].T.cov(correction=0), a.corrcoef()",
    ),
    "gradient": (
        "np.gradient(a, 0.5, axis=0), np.gradient(a, knots(b), axis=1)",
        "*torch.gradient(a, spacing=0.5, dim=0), *torch.gradient(a, spacing=[knots(b)], dim=1)",
    ),
    "trapezoid": (
        "np.trapezoid(a, dx=0.5, axis=0), np.trapezoid(a, knots(b))",
        "torch.trapezoid(a, dx=0.5, dim=0), torch.trapezoid(a, knots(b))",
    ),
    "interp_knots": ("np.interp(a + 2.01, knots(b), b[1])", None),
    "polyval": ("np.polyval(b[:, 0], a)", "(b[0, 0] * a + b[1, 0]) * a + b[2, 0]"),
    "polyfit": (
        "np.polyfit(a[0], b[0], 2), np.polyfit(a[1], b.T, 1)",
        "[torch.linalg.lstsq(torch.linalg.vander(x, N=n), y)[0].flip(0) for x, y, n in fits(a, b)]",
    ),
}


def filled(a: Array, diagonal: Array) -> Array:
    a = a.copy()
    np.fill_diagonal(a, diagonal)
    return a


def put(a: Array, values: Array) -> Array:
    a[[2, 0], [-1, 1]] = values
    return a


SCOPE: dict[str, Any] = {
    "np": np,
    "torch": torch,
    "filled": filled,
    "put": put,
    "ints": lambda x: (x * 64).astype(np.int64),
    "odd": lambda x: (x * 4).astype(np.int64) | 1,
    "knots": lambda b: (b[0] * b[0] + 0.25).cumsum(0),
    "fits": lambda a, b: [(a[0], b[0], 3), (a[1], b.T, 2)],
    "ROWS": [[2], [-3]],
    "COLUMNS": [[0, -1, 2]],
    "EDGES": [-1.0, 0.0, 0.25, 2.0],
    "ORDERS": [0, 1, 2, 2.5, -1, np.inf, -np.inf],
}


def results(expression: str, a: Array, b: Array) -> list[Array]:
    found = eval(f"({expression})", SCOPE | {"a": a, "b": b})
    return list(found) if isinstance(found, tuple | list) else [found]


def tensor(x: Array) -> dict[str, object]:
    x = np.asarray(x, dtype=np.float64)
    data = [float(f"{value:.13g}") if np.isfinite(value) else str(value) for value in x.flat]
    return {"dtype": "f64", "shape": list(x.shape), "data": data}


def gradients(expression: str, a: Array, b: Array) -> dict[str, object]:
    """PyTorch's expression may give only the first of the results."""
    inputs = [torch.tensor(x, requires_grad=True) for x in (a, b)]
    parts = [y.flatten() for y in results(expression, *inputs)]
    loss = sum((y * torch.arange(1.0, len(y) + 1).cos()).sum() for y in parts)
    found = torch.autograd.grad(loss, inputs, materialize_grads=True)
    return {"terms": len(parts), "gradients": [tensor(g) for g in found]}


def inputs() -> dict[str, list[Array]]:
    """Every number is exact in `f32`. In `small`, no two have the same size."""
    rng, nan, inf = np.random.default_rng(0), np.nan, np.inf
    small = (rng.permutation(50)[:24] * 3 + 2) * rng.choice([-1, 1], 24) / 64 + 1 / 256
    special = [
        [[nan, -0.0, inf, 2.0], [nan, 1.0, -inf, 2.0], [nan, nan, 0.25, -1.0]],
        [[1.0, -2.0, nan, 0.0], [0.5, -0.0, 3.0, 2.0], [nan, 1.0, -0.25, -1.0]],
    ]
    long = rng.integers(-128, 128, (2, 3, 71)) / 64 + 1 / 128
    return {"small": list(small.reshape(2, 3, 4)), "long": list(long), "special": list(np.array(special))}


def cases() -> Iterator[dict[str, object]]:
    pairs = inputs()
    yield {"id": "inputs"} | {kind: [tensor(x) for x in pair] for kind, pair in pairs.items()}
    for name, (in_numpy, in_torch) in (ANY_VALUES | FINITE_VALUES).items():
        for kind, (a, b) in pairs.items():
            if kind == "special" and name in FINITE_VALUES:
                continue
            case: dict[str, object] = {"id": f"{name}-{kind}", "op": name, "inputs": kind}
            case["results"] = [tensor(y) for y in results(in_numpy, a, b)]
            yield case | (gradients(in_torch, a, b) if kind == "small" and in_torch else {})


def main() -> None:
    warnings.simplefilter("ignore", RuntimeWarning)
    torch.set_default_dtype(torch.float64)
    lines = [json.dumps(case, separators=(",", ":")) + "\n" for case in cases()]
    (Path(__file__).parent.parent / "tests/data/scientific/recorded.jsonl").write_text("".join(lines))
    print(f"recorded with NumPy {np.__version__} and PyTorch {torch.__version__}")


if __name__ == "__main__":
    main()
