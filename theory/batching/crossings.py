"""The exact input lengths l0 at which a root of F lies on the unit circle.

The equations are those of `derivation.OnTheCircle`. Every real root of its crossing equation is a candidate.
Each angle of a crossing gives a ball around its l0, and the precision grows until that ball meets just one.
"""

from collections.abc import Iterator

import sympy
from flint import arb, arb_poly, fmpq, fmpq_poly

from kvproof.runtime import limits
from kvproof.runtime.precision import arb_precision
from kvproof.theory.batching.derivation import OnTheCircle, c, l0, z
from kvproof.theory.polynomial.budget import TooHard
from kvproof.theory.polynomial.real import in_order, irreducible_factors, real_roots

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
    candidates = [root for factor in factors for root in real_roots(factor)]
    chosen = set()
    for crossing in _balls(circle):
        if crossing < 0:
            continue
        met = [i for i, root in enumerate(candidates) if root.ball.overlaps(crossing)]
        if len(met) != 1 or not crossing.is_finite():
            return None
        chosen.add(met[0])
    ordered = in_order(candidates[i] for i in chosen)
    if ordered is None:
        return None
    # A root has bits of relative accuracy, so its sign is certain.
    return tuple(root.exact() for root in ordered if root.ball >= 0)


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
        for cosine in (root.ball for root in real_roots(minimal)):
            if abs(cosine) < 1:
                yield -constant(cosine) / slope(cosine)
            elif not abs(cosine) >= 1:
                yield arb.nan()


def _polynomial(expression: sympy.Expr, symbol: sympy.Symbol) -> fmpq_poly:
    highest_first = sympy.Poly(expression, symbol).all_coeffs()
    return fmpq_poly([fmpq(value.p, value.q) for value in reversed(highest_first)])


def _factors(expression: sympy.Expr, symbol: sympy.Symbol) -> list[fmpq_poly]:
    return irreducible_factors(_polynomial(expression, symbol))
