"""The kernels suite in NumPy or PyTorch. `src/kernels` starts it with the name of the library."""

import operator
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import worker
from numpy.typing import NDArray

Array = NDArray[Any]
Ops = dict[str, Callable[..., Any]]

# The keys of every table of ops are the variants of `Op` in `src/kernels/workloads.rs`.
SHARED: Ops = {
    "Add": operator.add,
    "Bias": operator.add,
    "AddTransposed": lambda a, b: a + b.T,
    "Sum": operator.methodcaller("sum"),
    "SumAxis0": operator.methodcaller("sum", 0),
    "SumAxis1": operator.methodcaller("sum", 1),
    "Argmax": operator.methodcaller("argmax"),
    "Matmul": operator.matmul,
    "BatchMatmul": operator.matmul,
    "Matmul4x4": operator.matmul,
    "Add3": operator.add,
}


@dataclass
class Library:
    version: str
    adopt: Callable[[Array], Any]
    ops: Ops


def load_numpy() -> Library:
    def sigmoid(x: Array) -> Array:
        y = -x
        np.exp(y, out=y)
        y += 1
        np.divide(1, y, out=y)
        return y

    def chain(a: Array, b: Array, c: Array) -> Array:
        y: Array = a * b
        y += c
        np.tanh(y, out=y)
        y *= 0.5
        return y

    def softmax(x: Array) -> Array:
        y: Array = x - x.max(-1, keepdims=True)
        np.exp(y, out=y)
        y /= y.sum(-1, keepdims=True)
        return y

    def layer_norm(x: Array, gain: Array, bias: Array) -> Array:
        y: Array = x - x.mean(-1, keepdims=True)
        y /= np.sqrt(np.vecdot(y, y)[:, None] / x.shape[-1] + 1e-5)
        y *= gain
        y += bias
        return y

    ops: Ops = {  # NumPy has no erf, and so no gelu.
        "Exp": np.exp,
        "Tanh": np.tanh,
        "Sigmoid": sigmoid,
        "Ln": np.log,
        "Sin": np.sin,
        "Transpose": lambda a: np.ascontiguousarray(a.T),
        "Chain": chain,
        "Softmax": softmax,
        "LayerNorm": layer_norm,
    }
    return Library(np.__version__, np.asarray, SHARED | ops)


def load_torch() -> Library:
    import torch

    ops: Ops = {
        "Exp": torch.exp,
        "Tanh": torch.tanh,
        "Sigmoid": torch.sigmoid,
        "Ln": torch.log,
        "Sin": torch.sin,
        "Gelu": torch.nn.functional.gelu,
        "Transpose": lambda a: a.T.contiguous(),
        "Chain": lambda a, b, c: torch.addcmul(c, a, b).tanh_().mul_(0.5),
        "Softmax": lambda a: a.softmax(-1),
        "LayerNorm": lambda a, gain, bias: torch.nn.functional.layer_norm(a, gain.shape, gain, bias),
    }
    return Library(torch.__version__, torch.tensor, SHARED | ops)


def serve(library: Library) -> None:
    def prepare(op: str, dtype: str, inputs: list[tuple[str, list[int]]], result: str) -> list[int] | None:
        """Readies `op` on the input files, writes its result to a file as `f64`, and returns its shape."""
        worker.calls.clear()
        if op not in library.ops:
            return None
        arrays = [library.adopt(np.fromfile(path, dtype).reshape(dims)) for path, dims in inputs]
        call = worker.calls["kernel"] = partial(library.ops[op], *arrays)
        values = np.asarray(call()).astype(np.float64)
        values.tofile(result)
        return list(values.shape)

    worker.serve(library.version, prepare)


if __name__ == "__main__":
    if sys.argv[1] == "torch":
        from torch import inference_mode

        with inference_mode():
            serve(load_torch())
    else:
        serve(load_numpy())
