"""The everyday suite in NumPy or PyTorch. `src/everyday` starts it with the name of the library."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import worker
from numpy.typing import NDArray

# Each is a NumPy expression, in which `u(*dims)` is uniform from -3 to 3. Every library gets the same values.
INPUTS = {
    "x": "u(65536)",
    "p": "x + np.float32(3.1)",
    "v": "u(1 << 20)",
    "w": "u(1 << 20)",
    "m": "u(1024, 1024)",
    "col": "u(1024, 1)",
    "grid": "u(512, 512)",
    "pts": "u(200_000, 3)",
    "o3": "u(3)",
    "rot": "u(3, 3)",
    "ten": "u(100_000, 10)",
    "nchw": "u(8, 64, 56, 56)",
    "img": "rng.integers(0, 256, (1080, 1920, 3), dtype=np.uint8)",
    "ints": "rng.integers(-50_000, 50_000, 1 << 20, dtype=np.int32)",
    "hv": "v.astype(np.float16)",
    "z": "(x + 1j * p).astype(np.complex64)",
    "mask": "v > 0",
    "table": "u(30_000, 384)",
    "ids": "rng.integers(0, 30_000, 1024)",
    "perm": "rng.integers(0, 1 << 20, 1 << 20)",
    "bins": "rng.integers(0, 256, 1 << 20)",
    "zeros": "np.zeros(256, np.float32)",
    "edges": "np.sort(u(1000))",
    "logits": "u(50_257)",
    "big": "u(4096, 4096)",
    "r4k": "u(4096)",
    "tall": "u(100_000, 32)",
    "m33": "u(100_000, 3, 3)",
    "d512": "u(512, 512).astype(np.float64)",
    "z256": "(u(256, 256) + 1j * u(256, 256)).astype(np.complex64)",
    "i256": "rng.integers(-100, 100, (256, 256), dtype=np.int32)",
    "s100": "u(100)",
}

# The keys are those of `src/everyday/workloads.rs`. A library that lacks the op, or is far slower, has `None`.
WORKLOADS: dict[str, tuple[str | None, str | None]] = {
    "sqrt": ("np.sqrt(p)", "p.sqrt()"),
    "pow_number": ("p ** np.float32(2.5)", "p ** 2.5"),
    "pow_tensor": ("p ** x", "p ** x"),
    "cube": ("x ** 3", "x ** 3"),
    "atan2": ("np.arctan2(x, p)", "x.atan2(p)"),
    "greater": ("v > 0", "v > 0"),
    "select": ("np.where(mask, v, w)", "torch.where(mask, v, w)"),
    "u8_to_f32": ("img.astype(np.float32)", "img.float()"),
    "f32_to_i32": ("v.astype(np.int32)", "v.int()"),
    "f32_to_f16": ("v.astype(np.float16)", "v.half()"),
    "f16_add": ("hv + hv", "hv + hv"),
    "int_div": ("ints // 7", "ints.div(7, rounding_mode='trunc')"),
    "int_plus_float": ("np.add(ints, v, dtype=np.float32, casting='unsafe')", "ints + v"),
    "complex_mul": ("z * z", "z * z"),
    "complex_abs": ("np.abs(z)", "z.abs()"),
    "points_minus_one": ("pts - o3", "pts - o3"),
    "times_column": ("m * col", "m * col"),
    "every_second": ("v[::2] + w[1::2]", "v[::2] + w[1::2]"),
    "stencil": ("grid[:-2, 1:-1] + grid[2:, 1:-1] + grid[1:-1, :-2] + grid[1:-1, 2:]", None),
    "small_chain": ("(s100 * 2 + s100).sum()", None),
    "hwc_to_chw": ("np.ascontiguousarray(img.transpose(2, 0, 1))", "img.permute(2, 0, 1).contiguous()"),
    "nchw_to_nhwc": (
        "np.ascontiguousarray(nchw.transpose(0, 2, 3, 1))",
        "nchw.permute(0, 2, 3, 1).contiguous()",
    ),
    "transposed_to_vec": ("np.ascontiguousarray(m.T)", "m.T.contiguous()"),
    "mirror_image": ("img[:, ::-1].copy()", "img.flip(1)"),
    "concat_columns": ("np.concatenate([pts, pts], 1)", "torch.cat([pts, pts], 1)"),
    "pad": ("np.pad(nchw, ((0, 0), (0, 0), (1, 1), (1, 1)))", "F.pad(nchw, (1, 1, 1, 1))"),
    "roll": ("np.roll(m, 3, 1)", "m.roll(3, 1)"),
    "tril": ("np.tril(m)", "m.tril()"),
    "take_rows": ("table.take(ids, 0)", "table.index_select(0, ids)"),
    "take_scattered": ("v.take(perm)", "v.index_select(0, perm)"),
    "index_add": ("np.bincount(bins, v)", "zeros.index_add(0, bins, v)"),
    "filter": ("v[mask]", "v[mask]"),
    "nonzero": ("np.flatnonzero(mask)", "mask.nonzero()"),
    "sum_of_3": ("pts.sum(1)", "pts.sum(1)"),
    "mean_of_points": ("pts.mean(0)", "pts.mean(0)"),
    "norm_of_3": ("np.linalg.norm(pts, axis=1)", "pts.norm(dim=1)"),
    "max_rows": ("m.max(1)", "m.amax(1)"),
    "argmax_of_10": ("ten.argmax(1)", "ten.argmax(1)"),
    "argmax_columns": ("m.argmax(0)", "m.argmax(0)"),
    "var_columns": ("m.var(0)", "m.var(0, correction=0)"),
    "channel_means": ("nchw.mean((0, 2, 3))", "nchw.mean((0, 2, 3))"),
    "count_true": ("np.count_nonzero(mask)", "mask.sum()"),
    "u8_sum": ("img.sum()", "img.sum()"),
    "cumsum": ("v.cumsum()", "v.cumsum(0)"),
    "logsumexp_rows": (None, "m.logsumexp(1)"),
    "softmax_of_10": (None, "ten.softmax(1)"),
    "softmax_columns": (None, "m.softmax(0)"),
    "sort": ("np.sort(v)", None),
    "sort_rows": ("np.sort(m, 1)", None),
    "argsort": ("v.argsort(kind='stable')", "v.argsort(stable=True)"),
    "top_50": (None, "logits.topk(50).values"),
    "median": ("np.median(v)", None),
    "unique": ("np.unique_counts(ints)[1]", "ints.unique(return_counts=True)[1]"),
    "searchsorted": ("edges.searchsorted(v)", "torch.searchsorted(edges, v)"),
    "dot": ("v @ w", "v @ w"),
    "matvec": ("big @ r4k", "big @ r4k"),
    "vecmat": ("r4k @ big", "r4k @ big"),
    "rotate_points": ("pts @ rot", "pts @ rot"),
    "gram": ("tall.T @ tall", "tall.T @ tall"),
    "batched_3x3": ("m33 @ m33", "m33 @ m33"),
    "f64_512": ("d512 @ d512", "d512 @ d512"),
    "complex_256": ("z256 @ z256", "z256 @ z256"),
    "int_256": ("i256 @ i256", "i256 @ i256"),
    "row_dots": ("np.einsum('ij,ij->i', tall, tall)", "torch.einsum('ij,ij->i', tall, tall)"),
    "uniform": ("rng.random(1 << 20, dtype=np.float32)", "torch.rand(1 << 20)"),
}

scope: dict[str, Any] = {"np": np, "rng": np.random.default_rng(0)}


def uniform(*dims: int) -> NDArray[np.float32]:
    values: NDArray[np.float32] = scope["rng"].random(dims, dtype=np.float32) * 6 - 3
    return values


def save_inputs(folder: str) -> None:
    for name in INPUTS:
        np.save(Path(folder) / f"{name}.npy", scope[name])


def prepare(name: str, result: str) -> bool:
    """Makes a workload the call to time, and saves its result. Returns whether this library has it."""
    expression = WORKLOADS[name][sys.argv[1] == "torch"]
    if expression is not None:
        worker.calls["workload"] = eval(f"lambda: {expression}", scope)
        np.save(result, np.asarray(worker.calls["workload"]()))
    return expression is not None


def load(library: str) -> str:
    """Builds the inputs, and returns the library's version."""
    for name, expression in INPUTS.items():
        scope[name] = eval(expression, scope | {"u": uniform})
    if library == "numpy":
        return np.__version__
    import torch

    scope.update({name: torch.tensor(scope[name]) for name in INPUTS}, torch=torch, F=torch.nn.functional)
    return str(torch.__version__)


if __name__ == "__main__":
    worker.serve(load(sys.argv[1]), save_inputs, prepare)
