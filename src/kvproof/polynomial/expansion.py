"""Multiplies a sympy expression out in FLINT, and refuses each step that would grow too large.

The result is a polynomial in the variable and in one more unknown, which stands either for the parameter or
for the generator of `fields`. Only that second unknown may appear in a denominator.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import sympy
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

from kvproof.polynomial.coefficients import check_bits, check_degree, common_denominator
from kvproof.runtime.errors import InputError, quoted

_RING = fmpq_mpoly_ctx.get(("variable", "second"))
_ONE = _RING.constant(1)


class _Quotient(NamedTuple):
    numerator: fmpq_mpoly
    denominator: fmpq_mpoly = _ONE


class Expansion:
    """Expands expressions in a variable.

    `meanings` gives the parameter, or each irrational number, as a polynomial in the second unknown.
    `minimal` is the generator's polynomial. `denominators` collects everything that has been divided by.
    """

    def __init__(
        self,
        variable: sympy.Symbol,
        meanings: Mapping[sympy.Expr, fmpq_poly],
        minimal: fmpq_poly | None = None,
    ) -> None:
        self._variable = variable
        self._meanings = {part: _lifted(meaning) for part, meaning in meanings.items()}
        self._minimal = None if minimal is None else _lifted(minimal)
        self.denominators: list[fmpq_poly] = []

    def coefficients(self, expression: sympy.Expr) -> list[fmpq_poly]:
        """The coefficients times a common denominator, constant term first. The zero polynomial has none."""
        numerator = self._quotient(expression).numerator
        numerator *= common_denominator([int(c.q) for c in numerator.coeffs()])
        check_bits(_bits(numerator), len(numerator))
        return _rows(numerator)

    def _quotient(self, expression: sympy.Expr) -> _Quotient:
        if expression.is_Rational:
            return _Quotient(_RING.constant(fmpq(expression.p, expression.q)))
        if expression == self._variable:
            return _Quotient(_RING.gen(0))
        if expression.is_Add or expression.is_Mul:
            parts = [self._quotient(argument) for argument in expression.args]
            return _folded(self._sum if expression.is_Add else self._product, parts)
        if expression.is_Pow and expression.exp.is_Integer:
            base = self._quotient(expression.base)
            if expression.exp < 0:
                base = self._reciprocal(base, expression.base)
            exponent = abs(int(expression.exp))
            return _Quotient(self._power(base.numerator, exponent), self._power(base.denominator, exponent))
        if expression in self._meanings:
            return _Quotient(self._meanings[expression])
        if self._variable in expression.free_symbols:
            raise InputError(
                f"`p` must be a polynomial in {self._variable}, but it holds {quoted(expression)}. "
                "Use only sums, products and whole powers."
            )
        raise InputError(
            f"The coefficients of `p` must be ratios of rational polynomials in `parameter`, but one holds "
            f"{quoted(expression)}. Make that the parameter, or put a fraction in its place."
        )

    def _reciprocal(self, value: _Quotient, source: sympy.Expr) -> _Quotient:
        if value.numerator.is_zero():
            raise InputError(f"`p` divides by {quoted(source)}, which is 0. Correct that term.")
        if value.numerator.degrees()[0] > 0:
            raise InputError(
                f"`p` must be a polynomial in {self._variable}, but it divides by {quoted(source)}. "
                "Multiply by that first."
            )
        self.denominators += _rows(value.numerator)
        return _Quotient(value.denominator, value.numerator)

    def _sum(self, left: _Quotient, right: _Quotient) -> _Quotient:
        if left.denominator == right.denominator:
            return _Quotient(left.numerator + right.numerator, left.denominator)
        common = left.denominator.gcd(right.denominator)
        left_scale = right.denominator / common
        right_scale = left.denominator / common
        numerator = self._times(left.numerator, left_scale) + self._times(right.numerator, right_scale)
        return _Quotient(numerator, self._times(left.denominator, left_scale))

    def _product(self, left: _Quotient, right: _Quotient) -> _Quotient:
        numerator = self._times(left.numerator, right.numerator)
        return _Quotient(numerator, self._times(left.denominator, right.denominator))

    def _power(self, base: fmpq_mpoly, exponent: int) -> fmpq_mpoly:
        check_degree(exponent * max(int(base.degrees()[0]), 1))
        if len(base) == 1 and base.leading_coefficient() == 1 and base.degrees()[1] == 0:
            return base**exponent
        result = _ONE
        for digit in f"{exponent:b}":
            result = self._times(result, result)
            if digit == "1":
                result = self._times(result, base)
        return result

    def _times(self, left: fmpq_mpoly, right: fmpq_mpoly) -> fmpq_mpoly:
        if left.is_one() or right.is_one():
            return left * right
        degrees = [int(a + b) for a, b in zip(left.degrees(), right.degrees(), strict=True)]
        check_degree(max(degrees))
        terms = min(len(left) * len(right), math.prod(degree + 1 for degree in degrees))
        check_bits(_bits(left) + _bits(right), terms)
        product = left * right
        return product if self._minimal is None else product % self._minimal


def _folded(combine: Callable[[_Quotient, _Quotient], _Quotient], parts: Sequence[_Quotient]) -> _Quotient:
    """Combines the two halves, because one part at a time would take quadratic time."""
    if len(parts) == 1:
        return parts[0]
    half = len(parts) // 2
    return combine(_folded(combine, parts[:half]), _folded(combine, parts[half:]))


def _bits(polynomial: fmpq_mpoly) -> int:
    return max((c.height_bits() for c in polynomial.coeffs()), default=0)


def _lifted(polynomial: fmpq_poly) -> fmpq_mpoly:
    return _RING.from_dict({(0, power): c for power, c in enumerate(polynomial.coeffs())})


def _rows(polynomial: fmpq_mpoly) -> list[fmpq_poly]:
    """The coefficient of each power of the variable, as a polynomial in the second unknown."""
    rows = [fmpq_poly() for _ in range(polynomial.degrees()[0] + 1)]
    for (power, second_power), c in polynomial.terms():
        rows[power][second_power] = c
    return rows
