"""The irrational numbers in a polynomial, each written in terms of one algebraic number, the generator."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import sympy
from flint import acb, arb, ctx, fmpq, fmpq_poly
from sympy.polys.polyerrors import BasePolynomialError

from kvproof.runtime import limits
from kvproof.runtime.errors import InputError, quoted
from kvproof.runtime.precision import arb_precision, mpmath_precision
from kvproof.theory.polynomial.algebraic import Generator
from kvproof.theory.polynomial.real import conjugates
from kvproof.theory.polynomial.sides import precisions

FIELD_DEGREE = 32
# sympy's value of the generator is trusted to all but this many of its digits.
_DOUBTED_DIGITS = 10


def irrationals_in(expression: sympy.Expr) -> Iterator[sympy.Expr]:
    """The numbers, other than fractions, that sums, products and whole powers make the expression from."""
    if expression.is_Add or expression.is_Mul:
        for argument in expression.args:
            yield from irrationals_in(argument)
    elif expression.is_Pow and expression.exp.is_Integer:
        yield from irrationals_in(expression.base)
    elif not expression.is_Rational and not expression.free_symbols:
        yield expression


def field_of(irrationals: Sequence[sympy.Expr]) -> tuple[Generator, dict[sympy.Expr, fmpq_poly]]:
    """A generator, and each of the numbers as a polynomial in it."""
    if not irrationals:
        return Generator(fmpq_poly([0, 1]), lambda: acb(0)), {}
    degrees = dict(pair for number in irrationals for pair in _degrees(number))
    what = "The product of the degrees of the algebraic numbers in `p`"
    limits.at_most(math.prod(degrees.values()), FIELD_DEGREE, what, "Put fractions in place of some.")
    try:
        with mpmath_precision(53):
            polynomial, weights, rows = sympy.primitive_element(irrationals, ex=True, polys=True)
    except (BasePolynomialError, NotImplementedError):
        raise _not_algebraic(sympy.Tuple(*irrationals)) from None
    minimal = _from_highest_first(polynomial.all_coeffs())
    value = sum(weight * number for weight, number in zip(weights, irrationals, strict=True))
    written = {number: _from_highest_first(row) for number, row in zip(irrationals, rows, strict=True)}
    return Generator(minimal, partial(_root_near, minimal, _isolating_ball(minimal, value))), written


def _degrees(number: sympy.Expr) -> Iterator[tuple[sympy.Expr, int]]:
    """The parts of a number, each with a bound on its degree over the parts within it."""
    if number in (sympy.I, sympy.GoldenRatio):
        yield number, 2
    elif isinstance(number, sympy.CRootOf):
        yield number, number.poly.degree()
    elif number.is_Pow and number.exp.is_Rational:
        yield number, number.exp.q
        for inner in irrationals_in(number.base):
            yield from _degrees(inner)
    elif isinstance(number, sympy.cos | sympy.sin | sympy.exp):
        half_turns = number.args[0] / (sympy.pi * sympy.I if isinstance(number, sympy.exp) else sympy.pi)
        if not half_turns.is_Rational:
            raise _not_algebraic(number)
        # A large order is beyond the limit anyway, and its totient could take long.
        order = 2 * half_turns.q
        yield number, int(sympy.totient(order)) if order < 10**6 else order
    else:
        raise _not_algebraic(number)


def _not_algebraic(number: sympy.Basic) -> InputError:
    return InputError(
        f"`p` holds {quoted(number)}, which is not known to be an algebraic number. "
        "Put a fraction in its place, or a symbol for `stable_set`."
    )


def _from_highest_first(coefficients: Sequence[sympy.Rational]) -> fmpq_poly:
    return fmpq_poly([fmpq(int(c.numerator), int(c.denominator)) for c in reversed(coefficients)])


def _isolating_ball(minimal: fmpq_poly, value: sympy.Expr) -> acb:
    """A ball that holds `value` and no other root of its minimal polynomial."""
    more_bits = precisions(64)
    while True:
        bits = next(more_bits)
        digits = bits // 3
        with mpmath_precision(bits), arb_precision(bits):
            parts = map(sympy.Rational, value.evalf(digits, maxn=limits.PRECISION_BITS).as_real_imag())
            centre = acb(*(arb(fmpq(part.p, part.q)) for part in parts))
            error = arb(0, (abs(centre) * arb(10) ** (_DOUBTED_DIGITS - digits)).upper())
            met = [root for root in conjugates(minimal) if root.overlaps(centre + acb(error, error))]
        if len(met) == 1:
            return met[0]


def _root_near(minimal: fmpq_poly, ball: acb) -> acb:
    """The one root in a ball, to at least Arb's working precision."""
    bits = ctx.prec
    while True:
        with arb_precision(bits):
            met = [root for root in conjugates(minimal) if root.overlaps(ball)]
        if len(met) == 1:
            return met[0]
        bits *= 2
