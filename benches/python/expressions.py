"""Serves a list of expressions in NumPy or PyTorch. `src/expressions` gives the name of the library as the argument."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy
import worker
from numpy.typing import NDArray

# NumPy's expression and PyTorch's. A library that lacks the op, or is far slower, has `None`.
Workloads = dict[str, tuple[str | None, str | None]]


def gradient(function: Callable[..., Any], *tensors: Any) -> Any:
    """PyTorch's gradients of the mean square of `function`. Returns the last."""
    leaves = [tensor.detach().requires_grad_() for tensor in tensors]
    return scope["torch"].autograd.grad(function(*leaves).square().mean(), leaves)[-1]


scope: dict[str, Any] = {
    "np": np,
    "scipy": scipy,
    "rng": np.random.default_rng(0),
    "gradient": gradient,
    "threads": int(os.environ["OMP_NUM_THREADS"]),
}


def uniform(*dims: int) -> NDArray[np.float32]:
    values: NDArray[np.float32] = scope["rng"].random(dims, dtype=np.float32) * 6 - 3
    return values


def load(inputs: dict[str, str]) -> str:
    """Builds the inputs, and returns the library's version."""
    for name, expression in inputs.items():
        scope[name] = eval(expression, scope | {"u": uniform})
    if sys.argv[1] == "numpy":
        return np.__version__
    import torch

    scope.update({name: torch.tensor(scope[name]) for name in inputs}, torch=torch, F=torch.nn.functional)
    return str(torch.__version__)


def serve(inputs: dict[str, str], workloads: Workloads) -> None:
    """Each input is a NumPy expression, in which `u(*dims)` is uniform from -3 to 3. Both libraries get its values."""

    def save_inputs(folder: str) -> None:
        for name in inputs:
            np.save(Path(folder) / f"{name}.npy", scope[name])

    def prepare(name: str, result: str) -> bool:
        """Makes a workload the call to time, and saves its result. Returns whether this library has it."""
        expression = workloads[name][sys.argv[1] == "torch"]
        if expression is not None:
            worker.calls["workload"] = eval(f"lambda: {expression}", scope)
            np.save(result, np.asarray(worker.calls["workload"]()))
        return expression is not None

    worker.serve(load(inputs), save_inputs, prepare)
