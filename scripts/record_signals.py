"""Records Fourier transforms and gradients through complex values into tests/data/signals/recorded.jsonl.

Each op here has a twin of the same name in tests/suite/signals/ops.rs, where `pattern` and `loss` have twins too. An op
takes two complex tensors of one shape. SciPy gives the values of the transforms that it has, and PyTorch the rest.
"""

import json
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy
import torch
from torch import Tensor, linalg

Case = dict[str, Any]
SAMPLES = 6
UNARY = "neg conj sgn abs real imag angle square sqrt rsqrt reciprocal exp expm1 log log1p log2 log10 sigmoid"
UNARY += " sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"


def pattern(shape: list[int], salt: int) -> Tensor:
    """Odd multiples of 1/64, which every float dtype holds."""
    k = torch.arange(2 * math.prod(shape))
    parts = (2 * ((k * k * 31 + k * 17 + salt * 59) % 251 % 96) - 95).double() / 64
    return torch.complex(parts[0::2], parts[1::2]).reshape(shape)


def loss(y: Tensor) -> Tensor:
    return ((y - pattern(list(y.shape), 3)) * pattern(list(y.shape), 4)).real.square().mean()


def joined(*parts: Tensor) -> Tensor:
    return torch.cat([part.flatten().to(torch.complex128) for part in parts])


def hermitian(a: Tensor) -> Tensor:
    return a @ a.mH + torch.eye(a.shape[-1])


def eigh(a: Tensor, _: Tensor) -> Tensor:
    values, vectors = linalg.eigh(hermitian(a))
    return joined(values, vectors * values.sqrt()[..., None, :] @ vectors.mH, linalg.eigvalsh(hermitian(a)))


def eig(a: Tensor, _: Tensor) -> Tensor:
    values, vectors = linalg.eig(a)
    return joined(vectors * values[..., None, :] @ vectors.mH, linalg.eigvals(a).sin().sum(-1))


def svd(a: Tensor, _: Tensor) -> Tensor:
    u, s, vh = linalg.svd(a, full_matrices=False)
    return joined(u.abs(), s, vh.abs(), u @ vh, linalg.svdvals(a))


def assigned(a: Tensor, b: Tensor) -> Tensor:
    y = a.clone()
    y[1] = a[0] * b[2]
    return y


ELEMENTS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "arithmetic": lambda a, b: (a * b - a) / (b + a.square()),
    "broadcast": lambda a, b: a * b[0] + a[:, :1] / b,
    "pow": lambda a, b: joined(a**b, a**3),
    "mixed": lambda a, b: a.real * b + b.imag / a,
    "from_parts": lambda a, b: joined(torch.complex(a.real, b.imag), torch.polar(a.abs(), b.real)),
    "select": lambda a, b: torch.where(a.real > 0, a * a, b),
    "reductions": lambda a, b: joined(a.sum(0), b.mean(1), a.prod(1), b.prod(), linalg.vector_norm(a)),
    "vector_norm": lambda a, b: joined(linalg.vector_norm(a, 3), linalg.vector_norm(b, 1)),
    "scans": lambda a, b: joined(a.cumsum(0), b.cumprod(1), a.cumprod(0)),
    "matmul": lambda a, b: joined(a @ b.mT, a.mH @ b, a @ b[0], linalg.vecdot(a, b)),
    "einsum": lambda a, b: torch.einsum("ij,kj,kl->il", a, b, a),
    "indexing": lambda a, b: joined(a[[2, 0, 2]] * b, a.flip(1).roll(1, 0).tril(), a.diagonal()),
    "assign": assigned,
    "statistics": lambda a, b: joined(a.cov(), b.corrcoef()),
}
SQUARE: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "solve": linalg.solve,
    "inv": lambda a, _: linalg.inv(a),
    "det": lambda a, _: linalg.det(a),
    "slogdet": lambda a, _: joined(*linalg.slogdet(a)),
    "lu": lambda a, b: joined(linalg.lu(a)[1] @ linalg.lu(a)[2] * b, linalg.lu(a)[2], linalg.solve(a, b)),
    "solve_lower": lambda a, b: linalg.solve_triangular(a, b, upper=False),
    "solve_upper": lambda a, b: linalg.solve_triangular(a, b, upper=True),
    "cholesky": lambda a, _: linalg.cholesky(hermitian(a)),
    "solve_cholesky": lambda a, b: torch.cholesky_solve(b, linalg.cholesky(hermitian(a))),
    "matrix_power": lambda a, _: joined(linalg.matrix_power(a, 3), linalg.matrix_power(a, -2)),
    "matrix_exp": lambda a, _: linalg.matrix_exp(a),
    "eigh": eigh,
    "eig": eig,
    "eig_real": lambda a, b: eig(a.real, b),
}
ANY_SHAPE: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "qr": lambda a, _: joined(*linalg.qr(a)),
    "svd": svd,
    "pinv": lambda a, _: linalg.pinv(a),
    "lstsq": lambda a, b: linalg.pinv(a) @ b,
    "matrix_norm": lambda a, _: joined(linalg.matrix_norm(a), linalg.matrix_norm(a, "nuc"), linalg.cond(a)),
}


def by_scipy(case: Case, x: Any) -> Any:
    name, _, norm = case["op"].partition("_")
    lengths = [x.shape[axis] for axis in case["axes"][:-1]] + [case["len"]] if name == "irfft" else None
    operand = x if name in ("fft", "ifft", "irfft") else x.real
    return getattr(scipy.fft, name + "n")(operand, s=lengths, axes=case["axes"], norm=norm or None)


def run(case: Case, a: Tensor, b: Tensor) -> Tensor:
    op, axes = case["op"], case.get("axes")
    if op in UNARY.split():
        y = getattr(torch, op)(a)
    elif op in ("fft", "ifft", "rfft"):
        y = getattr(torch.fft, op + "n")(a.real if op == "rfft" else a, dim=axes)
    elif op == "irfft":
        y = torch.fft.irfftn(a, [a.shape[axis] for axis in case["axes"][:-1]] + [case["len"]], axes)
    elif op in ("stft", "istft"):
        size, framing = case["size"], case["framing"]
        settings: Case = {"window": b.flatten()[:size].real + 2, "center": framing != "valid"}
        if op == "istft":
            y = torch.istft(a.mT, size, case["hop"], length=case["len"], **settings)
        else:
            mode = "reflect" if framing == "reflect" else "constant"
            y = torch.stft(a.real, size, case["hop"], pad_mode=mode, return_complex=True, **settings).mT
    elif "dct" in op:
        y = a.real
        for axis in case["axes"]:
            matrix = torch.from_numpy(by_scipy(case | {"axes": [1]}, np.eye(a.shape[axis])))
            y = (y.movedim(axis, -1) @ matrix).movedim(-1, axis)
    else:
        y = (ELEMENTS | SQUARE | ANY_SHAPE)[op](a, b)
    result: Tensor = y.to(torch.complex128)
    return result


def summary(y: Tensor) -> list[float]:
    """A few elements, evenly spread, and a weighted mean of all. Each is its two parts."""
    flat = y.detach().flatten()
    picked = flat[[k * (len(flat) - 1) // (SAMPLES - 1) for k in range(SAMPLES)]]
    values = joined(picked, (flat * pattern([len(flat)], 5)).mean()).resolve_conj()
    return [float(f"{part:.11g}") for part in torch.view_as_real(values).flatten().tolist()]


def results(case: Case) -> Case:
    inputs = [pattern(case["shape"], salt).requires_grad_() for salt in (1, 2)]
    y = run(case, *inputs)
    first = joined(*torch.autograd.grad(loss(y), inputs, create_graph=True, materialize_grads=True))
    along = (first * pattern([len(first)], 6)).real.sum()
    second = joined(*torch.autograd.grad(along, inputs, materialize_grads=True))
    if "axes" in case:
        y = torch.from_numpy(by_scipy(case, inputs[0].detach().numpy()))
    return {"dims": list(y.shape), "values": summary(y), "first": summary(first), "second": summary(second)}


def cases() -> Iterator[Case]:
    rng = np.random.default_rng(0)
    for op in [*UNARY.split(), *ELEMENTS]:
        yield {"op": op, "shape": [3, 4]}
    for op in SQUARE | ANY_SHAPE:
        for shape in [[1, 1], [2, 4, 4], *([[5, 3], [3, 5]] if op in ANY_SHAPE else [])]:
            yield {"op": op, "shape": shape}
    for op in ["fft", "ifft", "rfft", "irfft", "dct", "idct", "dct_ortho", "idct_ortho"]:
        for length in [1, 2, 7, 12, 15, 37, 40, 131, 256]:
            count = int(rng.integers(3 if length < 100 else 2))
            shape = [int(n) for n in rng.permutation([length, *rng.choice([1, 2, 3, 9], count)])]
            others = [int(axis) for axis in rng.permutation(len(shape)) if axis != shape.index(length)]
            case = {"op": op, "shape": shape, "axes": [*others[: rng.integers(3)], shape.index(length)]}
            yield (
                case | {"len": max(1, 2 * length + int(rng.choice([-5, -2, -1, 3])))}
                if op == "irfft"
                else case
            )
    for framing in ["reflect", "zeros", "valid"]:
        for size, hop, batch in [(8, 2, []), (7, 3, [2]), (11, 11, [3]), (1, 1, []), (20, 7, [2])]:
            settings = {"size": size, "hop": hop, "framing": framing}
            yield {"op": "stft", "shape": [*batch, int(rng.integers(size, 60))]} | settings
            yield {
                "op": "istft",
                "shape": [*batch, 9, size // 2 + 1],
                "len": int(rng.integers(1, 12 * hop)),
            } | settings


def main() -> None:
    records = ({"id": " ".join(map(str, case.values()))} | case | results(case) for case in cases())
    lines = (json.dumps(record, separators=(",", ":"), allow_nan=False) + "\n" for record in records)
    (Path(__file__).parent.parent / "tests/data/signals/recorded.jsonl").write_text("".join(lines))
    print(f"recorded with SciPy {scipy.__version__} and PyTorch {torch.__version__}")


if __name__ == "__main__":
    main()
