"""The exact input lengths l0 at which a root of F lies on the unit circle.

The equations are those of `derivation.OnTheCircle`. Every real root of its crossing equation is a candidate.
Each angle of a crossing gives a ball around its l0, and the precision grows until that ball meets just one.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import cast

import sympy
from flint import acb, arb, arb_poly, fmpq, fmpq_poly

from kvproof.runtime import limits
from kvproof.runtime.precision import arb_precision
from kvproof.theory.batching.derivation import OnTheCircle, c, l0, z
from kvproof.theory.polynomial.budget import TooHard

_FIRST_BITS = 64


def crossings(circle: OnTheCircle) -> tuple[sympy.Expr, ...]:
    """The crossings that are not negative, in increasing order. F must hold no symbol but z and l0.

    Raises `TooHard` if they cannot be told apart within the limit on precision.
    """
    factors = _factors(circle.crossing_equation.lhs, l0)
    bits = _FIRST_BITS
    while bits <= limits.PRECISION_BITS:
        with arb_precision(bits):
            found = _matched(circle, factors)
        if found is not None:
            return found
        bits *= 2
    raise TooHard


def _matched(circle: OnTheCircle, factors: list[fmpq_poly]) -> tuple[sympy.Expr, ...] | None:
    """The crossings, or None if the present precision does not single them out."""
    candidates = [
        (ball, factor, index) for factor in factors for index, ball in enumerate(_real_roots(factor))
    ]
    chosen = set()
    for crossing in _balls(circle):
        if crossing < 0:
            continue
        met = [i for i, (ball, _, _) in enumerate(candidates) if ball.overlaps(crossing)]
        if len(met) != 1 or not crossing.is_finite():
            return None
        chosen.add(met[0])
    ordered = sorted((candidates[i] for i in chosen), key=lambda candidate: candidate[0].mid())
    if not all(left[0] < right[0] for left, right in pairwise(ordered)):
        return None
    # A root has bits of relative accuracy, so its sign is certain.
    return tuple(_exact_root(factor, index) for ball, factor, index in ordered if ball >= 0)


def _balls(circle: OnTheCircle) -> Iterator[arb]:
    """A ball around each crossing. It is infinite where an angle is not known well enough."""
    for value in sympy.solve(circle.polynomial.subs(z, -1), l0):
        yield arb(fmpq(value.p, value.q))
    parts = [
        (_polynomial(part.coeff(l0, 1), c), _polynomial(part.coeff(l0, 0), c))
        for part in (circle.real, circle.imaginary)
    ]
    for minimal in _factors(circle.angle_equation.lhs, c):
        # Both parts vanish at a crossing. Either one gives its value, if it depends on l0 at these angles.
        usable = [(slope, constant) for slope, constant in parts if not (slope % minimal).is_zero()]
        if not usable:
            continue
        slope, constant = (arb_poly(list(map(arb, part.coeffs()))) for part in usable[0])
        for cosine in _real_roots(minimal):
            if abs(cosine) < 1:
                yield -constant(cosine) / slope(cosine)
            elif not abs(cosine) >= 1:
                yield arb.nan()


def _polynomial(expression: sympy.Expr, symbol: sympy.Symbol) -> fmpq_poly:
    highest_first = sympy.Poly(expression, symbol).all_coeffs()
    return fmpq_poly([fmpq(value.p, value.q) for value in reversed(highest_first)])


def _factors(expression: sympy.Expr, symbol: sympy.Symbol) -> list[fmpq_poly]:
    _, factors = _polynomial(expression, symbol).factor()
    return [factor for factor, _ in factors]


def _real_roots(factor: fmpq_poly) -> list[arb]:
    """Arb lists them first, in increasing order, and with an imaginary part of exactly 0."""
    # The stubs of python-flint leave out the multiplicities.
    roots = cast(list[tuple[acb, int]], factor.numer().complex_roots())
    return [root.real for root, _ in roots if root.imag.is_zero()]


def _exact_root(factor: fmpq_poly, index: int) -> sympy.Expr:
    highest_first = [int(value) for value in reversed(factor.numer().coeffs())]
    return sympy.rootof(sympy.Poly(highest_first, sympy.Symbol("x")), index)
