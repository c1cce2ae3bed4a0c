"""Fits the polynomials of the unary kernels and prints `src/math/tables.rs`.

    python scripts/fit_polynomials.py | rustfmt > src/math/tables.rs

Each is the shortest weighted minimax fit that meets its tolerance. Needs mpmath.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count, groupby
from typing import Any, TypeAlias

import mpmath as mp  # type: ignore[import-untyped]

Real: TypeAlias = Any  # mpmath has no type information
Sample: TypeAlias = tuple[Real, Real, Real]  # argument, value, weight
mp.mp.dps = 60
GRID = 300


@dataclass(frozen=True)
class Fit:
    """A polynomial near `value`. `weight` turns its error into the kernel's relative error."""

    name: str
    doc: str
    start: Real
    end: Real
    value: Callable[[Real], Real]
    weight: Callable[[Real], Real]
    tolerance: float  # in units of 2^-precision


def odd(name: str, function: Callable[[Real], Real], end: Real, tolerance: float) -> Fit:
    """Fits `function(x) = x + x^3 P(x^2)` for `|x| <= end`."""
    return Fit(
        name,
        f"`{name.lower()}(x) = x + x^3 P(x^2)` for `|x| <= {float(end):.3g}`.",
        0,
        end**2,
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
        tolerance,
    )


def fits(precision: int) -> list[Fit]:
    """Lists the fits for a float type with `precision` significant bits."""
    half_ln2, eighth_turn, root2 = 0.3467, 1.02 * mp.pi / 4, mp.sqrt(2)
    single = precision == 24

    def exp_tail(r: Real) -> Real:
        return (mp.expm1(r) - r) / r**2

    def normal_weight(a: Real) -> Real:
        # Relative error counts up to 1 and absolute error beyond; the floor keeps the far tail's first digits.
        return a * mp.ln2 * max(min(1, 5 * a * mp.ncdf(-a)), 2.0 ** (7 - precision))

    if single:
        ln = Fit("LN", "", 1 / root2 - 1, root2 - 1, lambda f: (mp.log1p(f) - f) / f**2,
                 lambda f: abs(f**2 / mp.log1p(f)), 0.3)  # fmt: skip
    else:
        ln = Fit("LN", "", 0, (3 - 2 * root2) ** 2, lambda z: 2 * (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
                 lambda z: z / 2, 0.3)  # fmt: skip
    ln_doc = "`ln(1 + f) = f + f^2 P(f)` in `f32`, and `2s + s^3 P(s^2)` with `s = f / (2 + f)` in `f64`."
    return [
        Fit("EXP", "`exp(r) = 1 + r + r^2 P(r)` for `|r| <= ln(2) / 2`.", -half_ln2, half_ln2,
            exp_tail, lambda r: r**2 / mp.exp(r), 0.2),
        Fit("EXP_M1", "As [`EXP`], but with the error taken relative to `exp(r) - 1`.", -half_ln2, half_ln2,
            exp_tail, lambda r: abs(r**2 / mp.expm1(r)), 0.25),
        Fit("EXP2", "`2^r = 1 + r P(r)` for `|r| <= 1/2`.", -0.5001, 0.5001,
            lambda r: (2**r - 1) / r, lambda r: abs(r) / 2**r, 0.2),
        replace(ln, doc=ln_doc),
        odd("SIN", mp.sin, eighth_turn, 0.2),
        Fit("COS", "`cos(x) = 1 + x^2 P(x^2)` for `|x| <= 0.801`.", 0, eighth_turn**2,
            lambda z: (mp.cos(mp.sqrt(z)) - 1) / z, lambda z: z / mp.cos(mp.sqrt(z)), 0.2),
        odd("TAN", mp.tan, eighth_turn, 0.2),
        odd("ASIN", mp.asin, 0.5, 0.2),
        odd("ATAN", mp.atan, 0.55, 0.2),
        odd("SINH", mp.sinh, 1.0, 0.2),
        odd("TANH", mp.tanh, 0.625, 0.2),
        Fit("ERF", "`erf(x) = x + x P(x^2)` for `|x| <= 1`.", 0, 1,
            lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1, lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z)), 0.5),
        Fit("NORMAL_TAIL", "`erfc(a / sqrt(2)) = 2^(a P(a))` for `a` from 0 to 6 in `f32`, and to 9 in `f64`.",
            0, 6 if single else 9, lambda a: mp.log(2 * mp.ncdf(-a), 2) / a, normal_weight, 0.4),
    ]  # fmt: skip


def errors(samples: list[Sample], coefficients: list[Real]) -> list[Real]:
    """Returns the weighted error at each sample."""
    return [(y - mp.polyval(coefficients[::-1], x)) * w for x, y, w in samples]


def remez(samples: list[Sample], terms: int) -> list[Real]:
    """Returns minimax coefficients, lowest power first, by Remez exchange over the samples."""
    nodes = [(2 * i + 1) * GRID // (2 * terms + 2) for i in range(terms + 1)]
    for _ in range(12):
        chosen = [samples[i] for i in nodes]
        rows = [[x**k for k in range(terms)] + [(-1) ** i / w] for i, (x, _, w) in enumerate(chosen)]
        coefficients = list(mp.lu_solve(rows, [y for _, y, _ in chosen]))[:terms]
        error = errors(samples, coefficients)
        size = [abs(e) for e in error]
        runs = groupby(range(GRID), key=[e > 0 for e in error].__getitem__)
        peaks = [max(run, key=size.__getitem__) for _, run in runs]
        while len(peaks) > terms + 1:
            peaks.pop(0 if size[peaks[0]] < size[peaks[-1]] else -1)
        if peaks == nodes or len(peaks) <= terms:
            break
        nodes = peaks
    return coefficients


def rounded(samples: list[Sample], terms: int, precision: int) -> list[Real]:
    """Rounds the first three coefficients one by one, refitting the rest to absorb each rounding."""
    done: list[Real] = []
    refits = 3 if samples[0][0] > 0 else 0  # dividing by x would put a pole inside the interval
    while len(done) < terms:
        rest = remez(samples, terms - len(done))
        with mp.workprec(precision):
            done += [+c for c in (rest[:1] if len(done) < refits else rest)]
        samples = [(x, (y - done[-1]) / x, w * abs(x)) for x, y, w in samples]
    return done


def solve(fit: Fit, precision: int) -> tuple[list[Real], float]:
    """Returns the coefficients, and their worst error in units of 2^-precision."""
    steps = [(1 - mp.cospi(mp.mpf(2 * i + 1) / (2 * GRID))) / 2 for i in range(GRID)]
    points = [fit.start + (fit.end - fit.start) * step for step in steps]
    samples = [(x, fit.value(x), fit.weight(x)) for x in points]

    def worst(coefficients: list[Real]) -> float:
        return float(max(map(abs, errors(samples, coefficients))) * 2**precision)

    terms = next(n for n in count(precision // 8) if worst(remez(samples, n)) <= fit.tolerance)
    coefficients = rounded(samples, terms, precision)
    return coefficients, worst(coefficients)


def main() -> None:
    """Prints the Rust module."""
    print("//! Polynomial coefficients, lowest power first. Written by `scripts/fit_polynomials.py`.")
    print("\n#![allow(clippy::approx_constant)]\n\nuse super::vector::Polynomial;")
    for single, double in zip(fits(24), fits(53), strict=True):
        print(f"\n/// {single.doc}\npub(super) const {single.name}: Polynomial = Polynomial {{")
        for field, fit, precision in ("single", single, 24), ("double", double, 53):
            coefficients, error = solve(fit, precision)
            print(f"    // Relative error {error:.2f} * 2^-{precision}.")
            print(f"    {field}: &{[float(c) for c in coefficients]},")
        print("};")


if __name__ == "__main__":
    main()
