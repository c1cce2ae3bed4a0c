"""Records NumPy's and SciPy's linear algebra, and PyTorch's gradients of it, into tests/data/linalg/recorded.jsonl.

Each op here has a twin of the same name in tests/suite/linalg/ops.rs. Where a vector's sign is arbitrary, the op takes
its squared absolute values. The loss is the sum of each result times `cos(1 + position)`.
"""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy
import torch

# An array of either library.
Array = Any
Op = Callable[[Any, Array, Array], list[Array]]
NORMS = ["fro", "nuc", 2, -2, 1, -1, np.inf, -np.inf]


class NumPy:
    """The calls that the two libraries spell differently."""

    linalg: Any = np.linalg

    @staticmethod
    def triangular(a: Array, b: Array, upper: bool) -> Array:
        return scipy.linalg.solve_triangular(a, b, lower=not upper)

    @staticmethod
    def cholesky_solve(lower: Array, b: Array) -> Array:
        return scipy.linalg.cho_solve((lower, True), b)

    @staticmethod
    def lu(a: Array) -> list[Array]:
        return list(scipy.linalg.lu(a)[1:])

    @staticmethod
    def exp(a: Array) -> Array:
        return scipy.linalg.expm(a)

    @staticmethod
    def lstsq(a: Array, b: Array) -> Array:
        return np.linalg.lstsq(a, b)[0]


class Torch:
    linalg: Any = torch.linalg

    @staticmethod
    def triangular(a: Array, b: Array, upper: bool) -> Array:
        return torch.linalg.solve_triangular(a, b, upper=upper)

    @staticmethod
    def cholesky_solve(lower: Array, b: Array) -> Array:
        return torch.cholesky_solve(b, lower.tril())

    @staticmethod
    def lu(a: Array) -> list[Array]:
        return list(torch.linalg.lu(a)[1:])

    @staticmethod
    def exp(a: Array) -> Array:
        return torch.linalg.matrix_exp(a)

    @staticmethod
    def lstsq(a: Array, b: Array) -> Array:
        return torch.linalg.lstsq(a, b, driver="gelsd")[0]


def eigh(lib: Any, a: Array, _: Array) -> list[Array]:
    values, vectors = lib.linalg.eigh(a)
    return [values, abs(vectors) ** 2]


def svd(lib: Any, a: Array, _: Array) -> list[Array]:
    u, s, vt = lib.linalg.svd(a, full_matrices=False)
    return [abs(u) ** 2, s, abs(vt) ** 2, u @ vt]


def eig(lib: Any, a: Array, _: Array) -> list[Array]:
    values, vectors = lib.linalg.eig(a)
    order = np.argsort(values.real + 0.01 * values.imag)
    return [values[order], abs(vectors[:, order]) ** 2]


SQUARE: dict[str, Op] = {
    "solve": lambda lib, a, b: [lib.linalg.solve(a, b)],
    "inv": lambda lib, a, b: [lib.linalg.inv(a)],
    "det": lambda lib, a, b: [lib.linalg.det(a)],
    "slogdet": lambda lib, a, b: list(lib.linalg.slogdet(a)),
    "lu": lambda lib, a, b: [*lib.lu(a), lib.linalg.solve(a, b)],
    "solve_lower": lambda lib, a, b: [lib.triangular(a, b, False)],
    "solve_upper": lambda lib, a, b: [lib.triangular(a, b, True)],
    "solve_cholesky": lambda lib, a, b: [lib.cholesky_solve(a, b)],
    "matrix_power": lambda lib, a, b: [lib.linalg.matrix_power(a, n) for n in (0, 1, 5, -2)],
    "matrix_exp": lambda lib, a, b: [lib.exp(a), lib.exp(0.01 * a)],
    "eig": eig,
}
POSITIVE: dict[str, Op] = {
    "cholesky": lambda lib, a, b: [lib.linalg.cholesky(a)],
    "eigh": eigh,
    "eigvalsh": lambda lib, a, b: [lib.linalg.eigvalsh(a)],
}
ANY_SHAPE: dict[str, Op] = {
    "qr": lambda lib, a, b: list(lib.linalg.qr(a)),
    "svd": svd,
    "svdvals": lambda lib, a, b: [lib.linalg.svdvals(a)],
    "pinv": lambda lib, a, b: [lib.linalg.pinv(a)],
    "lstsq": lambda lib, a, b: [lib.lstsq(a, b)],
    "cond": lambda lib, a, b: [lib.linalg.cond(a)],
    "matrix_norm": lambda lib, a, b: [lib.linalg.matrix_norm(a, ord=order) for order in NORMS],
}


def tensor(x: Array) -> dict[str, object]:
    x = np.asarray(x)
    parts = np.stack([x.real, x.imag], -1).reshape(-1, 2) if np.iscomplexobj(x) else x.ravel()
    data = json.loads(json.dumps(parts.tolist()), parse_float=lambda text: float(f"{float(text):.12g}"))
    return {"dtype": "c128" if np.iscomplexobj(x) else "f64", "shape": list(x.shape), "data": data}


def gradients(op: Op, a: Array, b: Array) -> list[Array]:
    inputs = [torch.tensor(x, requires_grad=True) for x in (a, b)]
    results = [y.flatten() for y in op(Torch, *inputs)]
    loss = sum((y * torch.arange(1, len(y) + 1, dtype=torch.float64).cos()).sum() for y in results)
    return list(torch.autograd.grad(loss, inputs, materialize_grads=True))


def cases() -> Iterator[dict[str, object]]:
    rng = np.random.default_rng(0)
    # The last size of each is the least that takes the blocked routines.
    square, any_shape = [(1, 1), (4, 4), (17, 17)], [(3, 3), (5, 3), (3, 5), (33, 8)]
    for ops, shapes in ((SQUARE, square), (POSITIVE, square), (ANY_SHAPE, any_shape)):
        for name, op in ops.items():
            for (m, n), is_complex in [*((shape, False) for shape in shapes), (shapes[1], True)]:
                a, b = (rng.uniform(-1, 1, (2, m, width)).round(2) for width in (n, 2))
                a, b = (x[0] + 1j * x[1] if is_complex else x[0] for x in (a, b))
                if ops is POSITIVE:
                    a = (a @ a.conj().T + np.eye(n)).round(4)
                elif name.startswith("solve_"):
                    a = (a + 3 * np.eye(n)).round(2)
                case: dict[str, object] = {"id": f"{name}-{m}x{n}{'c' * is_complex}", "op": name}
                case |= {"inputs": [tensor(a), tensor(b)], "results": [tensor(y) for y in op(NumPy, a, b)]}
                if not is_complex and name != "eig":
                    case["gradients"] = [tensor(g) for g in gradients(op, a, b)]
                yield case


def main() -> None:
    lines = (json.dumps(case, separators=(",", ":")) + "\n" for case in cases())
    (Path(__file__).parent.parent / "tests/data/linalg/recorded.jsonl").write_text("".join(lines))
    print(f"recorded with NumPy {np.__version__}, SciPy {scipy.__version__} and PyTorch {torch.__version__}")


if __name__ == "__main__":
    main()
