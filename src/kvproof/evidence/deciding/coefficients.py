"""The prover that reads a polynomial's sign off its coefficients. It suits degrees that are too high for z3.

A variable with x >= a becomes a + u, and one with a <= x <= b becomes (a + b u) / (1 + u), where u >= 0.
A factor whose coefficients in the new variables all have one sign then has that sign on the whole domain.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import product

import flint
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from kvproof.evidence.deciding.bounds import stated_bounds
from kvproof.evidence.deciding.goal import Goal, Point, Proof
from kvproof.evidence.deciding.terms import (
    COMPARISONS,
    Operation,
    Operator,
    Term,
    Unsupported,
    Variable,
    constant_value,
    variables,
)

_Bounds = tuple[Fraction, Fraction | None]

# The most coefficients that a polynomial of the same degrees could have.
_MOST_COEFFICIENTS = 20_000


def by_coefficients(goal: Goal) -> Iterator[Proof | Point]:
    conclusion = goal.conclusion
    if not isinstance(conclusion, Operation) or conclusion.operator not in COMPARISONS:
        return
    used = sorted(variables(conclusion), key=str)
    bounds = [(low, high) for low, high in (stated_bounds(goal, x) for x in used) if low is not None]
    if not used or len(bounds) < len(used):
        return
    ring = fmpq_mpoly_ctx.get(("x", len(used)), "lex")
    try:
        left, right = (_polynomial(side, used, ring) for side in conclusion.operands)
    except Unsupported:
        return
    constant, factors = (left - right).factor()
    signs = {(constant > 0) - (constant < 0)}
    for factor, power in factors:
        signs = {sign * other**power for sign, other in product(signs, _signs(factor, bounds))}
    if signs <= COMPARISONS[conclusion.operator]:
        yield Proof((f"the signs of coefficients (python-flint {flint.__version__})",))


def _exact(value: Fraction) -> fmpq:
    return fmpq(value.numerator, value.denominator)


def _polynomial(term: Term, used: list[Variable], ring: fmpq_mpoly_ctx) -> fmpq_mpoly:
    if (value := constant_value(term)) is not None:
        return ring.constant(_exact(value))
    match term:
        case Variable():
            return ring.gen(used.index(term))
        case Operation(Operator.NEGATE, (operand,)):
            return -_polynomial(operand, used, ring)
        case Operation(Operator.ADD, operands):
            return sum((_polynomial(operand, used, ring) for operand in operands), ring.constant(0))
        case Operation(Operator.MULTIPLY, operands):
            return _product([_polynomial(operand, used, ring) for operand in operands], ring)
        case Operation(Operator.DIVIDE, (top, bottom)) if divisor := constant_value(bottom):
            return _polynomial(top, used, ring) / _exact(divisor)
        case Operation(Operator.POWER, (base, exponent)) if (power := constant_value(exponent)) is not None:
            if power.denominator == 1 and 0 <= power <= _MOST_COEFFICIENTS**0.5:
                return _product([_polynomial(base, used, ring)] * power.numerator, ring)
    raise Unsupported("not a polynomial")


def _product(factors: list[fmpq_mpoly], ring: fmpq_mpoly_ctx) -> fmpq_mpoly:
    result = ring.constant(1)
    for factor in factors:
        result *= factor
        if math.prod(degree + 1 for degree in result.degrees()) > _MOST_COEFFICIENTS:
            raise Unsupported("too large a polynomial")
    return result


def _signs(factor: fmpq_mpoly, bounds: list[_Bounds]) -> set[int]:
    """The signs that the factor may have within the bounds."""
    ring = factor.context()
    degrees = factor.degrees()
    changed = ring.constant(0)
    for exponents, coefficient in factor.terms():
        term = ring.constant(coefficient)
        for u, (low, high), exponent, degree in zip(ring.gens(), bounds, exponents, degrees, strict=True):
            if high is None:
                term *= (_exact(low) + u) ** exponent
            else:
                term *= (_exact(low) + _exact(high) * u) ** exponent * (1 + u) ** (degree - exponent)
        changed += term
    signs = {1 if coefficient > 0 else -1 for coefficient in changed.coeffs()}
    # These terms are the factor's values at the domain's corners. Without one of them, it can be 0.
    ends = ({0} if high is None else {0, degree} for (_, high), degree in zip(bounds, degrees, strict=True))
    has_corners = set(product(*ends)) <= set(changed.monoms())
    return signs if len(signs) == 1 and has_corners else signs | {0}
