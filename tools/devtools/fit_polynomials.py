"""Fits the polynomials of the SIMD math functions and prints them as a C++ header.

    python tools/devtools/fit_polynomials.py | clang-format > sdk/include/opdock/formula/coefficients.hpp

Each is the shortest weighted least-squares fit on Chebyshev nodes that moves its function by under TOLERANCE.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]

mp.mp.dps = 120
NODES = 160
TOLERANCE = 0.45  # relative, in units of 2^-precision
Real = Any


@dataclass
class Problem:
    """`point` maps the polynomial's variable to its ideal value and to the relative effect of an error in that."""

    name: str
    doc: str
    domain: tuple[float, float]
    point: Callable[[Real], tuple[Real, Real]]


def odd_series(function: Callable[[Real], Real], gain: float = 1) -> Callable[[Real], tuple[Real, Real]]:
    """Poses function(s) = s + s z P(z), where z = s^2."""

    def point(z: Real) -> tuple[Real, Real]:
        ratio = function(mp.sqrt(z)) / mp.sqrt(z)
        return (ratio - 1) / z, gain * z / ratio

    return point


def problems(precision: int) -> list[Problem]:
    single = precision == 24
    largest_logarithm = 104 if single else 745

    def exp(r: Real) -> tuple[Real, Real]:
        return (mp.expm1(r) - r) / r**2, r**2 / abs(mp.expm1(r))

    def log(z: Real) -> tuple[Real, Real]:
        return 2 * (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1) / z, z / 2

    def precise_log(z: Real) -> tuple[Real, Real]:
        return (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1 - z / 3) / z**2, z**2 * largest_logarithm

    def cos(z: Real) -> tuple[Real, Real]:
        return (mp.cos(mp.sqrt(z)) - 1) / z, z / mp.cos(mp.sqrt(z))

    def erf(a: Real) -> tuple[Real, Real]:
        return -mp.log(mp.erfc(a)) / a - 1, a * (mp.erfc(a) + 2 ** (2 - precision)) / mp.erf(a)

    def erfc(centred: Real) -> tuple[Real, Real]:
        u = centred + 0.5
        a = 3 * u / (1 - u)
        return (mp.erfc(a) * mp.exp(a**2) * (1 + 2 * a) - 1) / u, u

    def normal_tail(a: Real) -> tuple[Real, Real]:
        return mp.log(mp.ncdf(-a), 2), mp.ncdf(-a) / 12 + 2 ** (1 - precision)  # its error is absolute

    def erfinv(w: Real) -> tuple[Real, Real]:
        x = mp.sqrt(-mp.expm1(-w))
        ratio = mp.erfinv(x) / x
        return ratio, 1 / ratio

    return [
        Problem("Exp", "exp(r) = 1 + r + r^2 P(r)", (-0.347, 0.347), exp),
        Problem("Exp2", "2^r = P(r)", (-0.5, 0.5), lambda r: (2**r, 2**-r)),
        Problem("CoarseExp2", "2^r = P(r), to a few ulp", (-0.5, 0.5), lambda r: (2**r, 2**-r / 8)),
        Problem("Log", "2 atanh(s) = 2 s + s^3 P(s^2)", (0, 0.04), log),
        Problem("PreciseLog", "atanh(s) = s + s^3 / 3 + s^5 P(s^2)", (0, 0.04), precise_log),
        Problem("Sin", "sin(r) = r + r^3 P(r^2)", (0, 0.63), odd_series(mp.sin)),
        Problem("Cos", "cos(r) = 1 + r^2 P(r^2)", (0, 0.63), cos),
        Problem("Asin", "asin(s) = s + s^3 P(s^2)", (0, 0.25), odd_series(mp.asin, gain=2)),
        Problem("Atan", "atan(s) = s + s^3 P(s^2)", (0, 1), odd_series(mp.atan)),
        Problem("Erf", "-log(erfc(a)) = a + a P(a)", (0, 4 if single else 6), erf),
        Problem(
            "Erfc",
            "erfc(a) exp(a^2) (1 + 2 a) = 1 + u P(u - 1/2), where u = a / (a + 3)",
            (-0.5, 0.273 if single else 0.402),
            erfc,
        ),
        Problem("NormalTail", "log2(erfc(a / sqrt(2)) / 2) = P(a)", (0, 5.75 if single else 8.5), normal_tail),
        Problem("Erfinv", "erfinv(x) = x P(w - 2), where w = -log(1 - x^2)", (-2, 3), lambda v: erfinv(v + 2)),
        Problem(
            "ErfinvTail",
            "erfinv(x) = x P(sqrt(w) - c), where c is 3 in float and 4 in double",
            (-0.77, 1) if single else (-1.77, 2.01),
            lambda v: erfinv((v + (3 if single else 4)) ** 2),
        ),
    ]


def fit(problem: Problem, precision: int) -> list[Real]:
    """Rounds one coefficient at a time, so that the later ones make up for the rounding."""
    low, high = problem.domain
    nodes = [low + (high - low) * (1 + mp.cospi((index + 0.5) / NODES)) / 2 for index in range(NODES)]
    points = [(x, *problem.point(x)) for x in nodes]
    moments = [mp.fsum(weight**2 * x**power for x, _, weight in points) for power in range(80)]
    targets = [mp.fsum(weight**2 * x**power * value for x, value, weight in points) for power in range(40)]

    def solve(known: list[Real], length: int) -> list[Real]:
        free = range(len(known), length)
        matrix = [[moments[row + column] for column in free] for row in free]
        rest = [targets[row] - mp.fdot(known, moments[row:]) for row in free]
        return list(mp.lu_solve(matrix, rest))

    def error(coefficients: list[Real]) -> Real:
        return max(abs(mp.fsum(c * x**k for k, c in enumerate(coefficients)) - y) * w for x, y, w in points)

    length = next(length for length in count(2) if error(solve([], length)) < TOLERANCE * 2.0**-precision)
    rounded: list[Real] = []
    while len(rounded) < length:
        rounded.append(mp.fadd(solve(rounded, length)[0], 0, prec=precision))
    return rounded


def main() -> None:
    print(
        "// Polynomial coefficients, constant term first. Written by tools/devtools/fit_polynomials.py.\n#pragma once\n"
    )
    print("#include <opdock/formula/traits.hpp>\n\n#include <array>\n\nnamespace opdock::formula::coefficients {")
    for single, double in zip(problems(24), problems(53), strict=True):
        floats = ", ".join(f"{float(value):.9g}F" if value % 1 else f"{float(value)}F" for value in fit(single, 24))
        doubles = ", ".join(repr(float(value)) for value in fit(double, 53))
        print(f"\n/// {single.doc}\ntemplate <class T>")
        print(
            f"inline constexpr auto k{single.name} = by_precision<T>(std::array{{{floats}}}, std::array{{{doubles}}});"
        )
    print("\n}  // namespace opdock::formula::coefficients")


if __name__ == "__main__":
    main()
