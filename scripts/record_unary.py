"""Records reference values of the unary kernels, in the format of `tests/data/conformance`.

    python scripts/record_unary.py complex > tests/data/unary/complex.jsonl
    python scripts/record_unary.py edges > tests/data/unary/complex_edges.jsonl
    python scripts/record_unary.py dense > target/unary_dense.jsonl

Needs mpmath and NumPy.
"""

import json
import math
import random
import sys
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]
import numpy as np

PERIODIC = ["sin", "cos", "tan", "sinh", "cosh", "tanh"]
STANDARD = ["exp", "ln", "sqrt", *PERIODIC, *(f"a{op}" for op in PERIODIC)]
SHARED: dict[str, Callable[[Any], Any]] = {
    **{op: getattr(mp, op) for op in [*STANDARD, "log10"]},
    "exp_m1": mp.expm1,
    "ln_1p": mp.log1p,
    "log2": lambda x: mp.log(x, 2),
    "rsqrt": lambda x: 1 / mp.sqrt(x),
    "sigmoid": mp.sigmoid,
}
COMPLEX = SHARED | {"recip": lambda z: 1 / z, "sign": mp.sign, "square": lambda z: z * z}
REAL = SHARED | {
    "erf": mp.erf,
    "softplus": lambda x: mp.log1p(mp.exp(x)),
    "silu": lambda x: x * mp.sigmoid(x),
    "gelu": lambda x: x * mp.ncdf(x),
    "gelu_tanh": lambda x: x * mp.sigmoid(mp.sqrt(8 / mp.pi) * (x + mp.mpf("0.044715") * x**3)),
    "elu": lambda x: x if x > 0 else mp.expm1(x),
    "selu": lambda x: (
        mp.mpf("1.05070098735548049342") * (x if x > 0 else mp.mpf("1.67326324235437728482") * mp.expm1(x))
    ),
}
NUMPY = {"ln": "log", **{f"a{op}": f"arc{op}" for op in PERIODIC}}


def emit(op: str, dtype: str, inputs: Sequence[object], expected: Sequence[object]) -> None:
    """Prints one case."""
    x, y = ({"dtype": dtype, "shape": [len(data)], "data": data} for data in (inputs, expected))
    print(json.dumps({"id": f"{op}-{dtype}", "op": op, "input": x, "expected": y}, separators=(",", ":")))


def text(x: object) -> str:
    """Writes a float as the conformance files do."""
    return str(x).replace("nan", "NaN")


def pairs(values: Sequence[Any]) -> list[list[str]]:
    """Writes complex numbers as the conformance files do."""
    return [[text(z.real), text(z.imag)] for z in values]


def record_complex() -> None:
    """Correctly rounded values off the axes: ordinary, tiny, huge, and beside the branch points."""
    mp.mp.dps = 1400
    for dtype, kind, tiny, huge, steep in (
        ("c64", np.complex64, 1e-40, 3e38, 89),
        ("c128", np.complex128, 1e-310, 1.7e308, 710),
    ):
        small = math.sqrt(tiny) / 1e3
        points = [complex(random.uniform(-4, 4), random.uniform(-4, 4)) for _ in range(12)]
        points += [
            complex(a, b) for a, b in product([tiny, -small, 1e-5, 1, -1, huge], [-tiny, small, 1, huge])
        ]
        points += [0.6 + 0.8j, -2 + 1e-9j, 1e-9 - 2j, steep + 0.8j, 0.8 - steep * 1j, -steep + 2j, 30 + 1j]
        inputs: list[Any] = [kind(z) for z in points]
        for op, function in COMPLEX.items():
            # mpmath takes too long to raise e to a huge power.
            grows = op in ["exp", "exp_m1", "sigmoid", *PERIODIC]
            kept = [z for z in inputs if not grows or max(abs(z.real), abs(z.imag)) < 1e4]
            emit(op, dtype, pairs(kept), pairs([kind(complex(function(mp.mpc(complex(z))))) for z in kept]))


def record_edges() -> None:
    """NumPy's values on the axes, where the branch cuts lie, and at infinities and NaN."""
    parts = [0.0, -0.0, 0.5, 1.0, -1.0, 2.0, -2.0, math.inf, -math.inf, math.nan]
    points = np.array(
        [complex(a, b) for a, b in product(parts, parts) if a * b == 0 or not math.isfinite(a * b)]
    )
    for op in [*STANDARD, "sign"]:
        emit(op, "c128", pairs(list(points)), pairs(getattr(np, NUMPY.get(op, op))(points)))


def record_dense() -> None:
    """Correctly rounded values of each real kernel at 60,000 `f64` arguments, less those outside its domain."""
    mp.mp.dps = 40
    draws: list[Callable[[], float]] = [
        lambda: random.uniform(-1, 1),
        lambda: random.uniform(-3, 3),
        lambda: random.uniform(-10, 10),
        lambda: random.uniform(-760, 760),
        lambda: 1 + random.uniform(-1, 1) ** 9,
        lambda: random.choice([-1, 1]) * 2 ** random.uniform(-70, 70),
    ]
    for op, function in REAL.items():
        inputs = [draw() for draw in draws for _ in range(10_000)]
        values = [(x, function(mp.mpf(x))) for x in inputs]
        real = [(x, rounded(y)) for x, y in values if isinstance(y, mp.mpf)]
        emit(op, "f64", [text(x) for x, _ in real], [text(y) for _, y in real])


def rounded(y: Any) -> float:
    """Rounds once, which `float(y)` does not do for subnormals, and keeps the sign of an underflow."""
    return float(mp.nstr(y, 35))


if __name__ == "__main__":
    random.seed(0)
    np.seterr(all="ignore")
    {"complex": record_complex, "edges": record_edges, "dense": record_dense}[sys.argv[1]]()
