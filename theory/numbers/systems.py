"""Four number systems behind one interface, so that a formula is written once.

Formulas use the ordinary operators and the methods below. Values are scalars or numpy
arrays: of floats, or of exact rationals, Arb balls or sympy expressions as objects.
"""

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import partial, reduce
from typing import Any, NoReturn

import numpy as np
from flint import arb, fmpq

from kvproof.model.ratios import Ratios
from kvproof.runtime import limits
from kvproof.runtime.progress import tracked

Value = Any  # a number of any system, or an array of them: they share no type

# Floats this close, relatively, count as equal, so that 3 * 0.7 still meets an atom at 2.1.
TIE = 2.0**-49


class NotRational(ArithmeticError):
    """The exact value is irrational, not known to be rational, or too long to compute."""


class Arithmetic(ABC):
    """A number system. It overrides the functions that it has, each of which takes scalars or arrays."""

    @abstractmethod
    def number(self, value: Fraction | int) -> Value: ...

    def array(self, values: Iterable[Fraction | int]) -> Value:
        return np.array([self.number(value) for value in values], dtype=object)

    def exp(self, x: Value) -> Value:
        raise NotImplementedError

    def log(self, x: Value) -> Value:
        raise NotImplementedError

    def erfc(self, x: Value) -> Value:
        raise NotImplementedError

    def gamma(self, x: Value) -> Value:
        raise NotImplementedError

    def gamma_tail(self, shape: Value, x: Value) -> Value:
        """The regularised upper incomplete gamma function."""
        raise NotImplementedError

    def power(self, x: Value, exponent: Value) -> Value:
        raise NotImplementedError

    def maximum(self, x: Value, y: Value) -> Value:
        raise NotImplementedError

    def minimum(self, x: Value, y: Value) -> Value:
        return -self.maximum(-x, -y)

    def step(self, knots: Ratios, heights: Ratios) -> Callable[[Value], Value]:
        """The function x -> heights[number of knots <= x], for monotone heights."""
        raise NotImplementedError

    def total(self, values: Value) -> Value:
        """The sum over the last axis, which is kept. Adding in pairs keeps fractions short."""
        terms = list(values)
        while len(terms) > 1:
            terms = [reduce(operator.add, terms[i : i + 2]) for i in range(0, len(terms), 2)]
        return np.array(terms or [self.number(0)], dtype=object)


def elementwise(function: Callable[..., Value], *arguments: Value) -> Value:
    """A function of scalars, applied to scalars or to arrays of objects."""
    arrays = [np.asarray(argument, dtype=object) for argument in arguments]
    return np.frompyfunc(function, len(arrays), 1)(*arrays)


class Floats(Arithmetic):
    """Double precision, vectorised. Leading axes run over parameter sets. scipy loads on first use."""

    def number(self, value: Fraction | int) -> Value:
        return np.float64(value)

    def array(self, values: Iterable[Fraction | int]) -> Value:
        return np.fromiter(values, dtype=float)

    def exp(self, x: Value) -> Value:
        return np.exp(x)

    def log(self, x: Value) -> Value:
        return np.log(x)

    def erfc(self, x: Value) -> Value:
        from scipy import special

        return special.erfc(x)

    def gamma(self, x: Value) -> Value:
        from scipy import special

        return special.gamma(x)

    def gamma_tail(self, shape: Value, x: Value) -> Value:
        from scipy import special

        return special.gammaincc(shape, x)

    def power(self, x: Value, exponent: Value) -> Value:
        return np.power(x, exponent)

    def maximum(self, x: Value, y: Value) -> Value:
        return np.maximum(x, y)

    def step(self, knots: Ratios, heights: Ratios) -> Callable[[Value], Value]:
        return lambda x: heights.floats[np.searchsorted(knots.floats, x * (1 + TIE), side="right")]

    def total(self, values: Value) -> Value:
        return values.sum(axis=-1, keepdims=True)


def _fmpq(value: Fraction | int) -> fmpq:
    return fmpq(value.numerator, value.denominator)


def _height(knots: Ratios, heights: Ratios, x: fmpq) -> fmpq:
    """The value at x of the function that `step` describes."""
    return fmpq(heights.numerators[knots.count_up_to(int(x.p), int(x.q))], heights.denominator)


def _not_rational(*_: fmpq) -> NoReturn:
    raise NotRational


def _rational_gamma(x: fmpq) -> fmpq:
    if x.q != 1:
        raise NotRational
    return fmpq(math.factorial(int(x.p) - 1))


def _rational_power(base: fmpq, exponent: fmpq) -> fmpq:
    if base == 1:
        return fmpq(1)
    # A longer power would take hours to carry through the formulas, and balls serve as well.
    if exponent.q != 1 or abs(int(exponent.p)) * base.height_bits() > limits.POWER_BITS:
        raise NotRational
    return base ** int(exponent.p)


class Rationals(Arithmetic):
    """Exact fractions. A function that leaves them raises `NotRational`."""

    def number(self, value: Fraction | int) -> Value:
        return _fmpq(value)

    def exp(self, x: Value) -> Value:
        return elementwise(_not_rational, x)

    def log(self, x: Value) -> Value:
        return elementwise(_not_rational, x)

    def erfc(self, x: Value) -> Value:
        return elementwise(_not_rational, x)

    def gamma(self, x: Value) -> Value:
        return elementwise(_rational_gamma, x)

    def gamma_tail(self, shape: Value, x: Value) -> Value:
        return elementwise(_not_rational, shape, x)

    def power(self, x: Value, exponent: Value) -> Value:
        return elementwise(_rational_power, x, exponent)

    def maximum(self, x: Value, y: Value) -> Value:
        return elementwise(max, x, y)

    def step(self, knots: Ratios, heights: Ratios) -> Callable[[Value], Value]:
        return partial(elementwise, partial(_height, knots, heights))

    def total(self, values: Value) -> Value:
        # Unlike denominators multiply. A longer sum would take minutes to reduce, and balls serve as well.
        if (
            sum(denominator.bit_length() for denominator in {value.denominator for value in values})
            > limits.SUM_BITS
        ):
            raise NotRational
        return super().total(values)


def _slowly(name: str, function: Callable[..., arb], *arguments: Value) -> Value:
    """As `elementwise`, with progress. With many bits, one value can take milliseconds."""
    points = np.broadcast(*(np.asarray(argument, dtype=object) for argument in arguments))
    values = [function(*point) for point in tracked(list(points), f"evaluating {name}")]
    return np.array(values, dtype=object).reshape(points.shape)[()]


class Balls(Arithmetic):
    """Arb balls at flint's current precision. Each result holds the true value."""

    def number(self, value: Fraction | int) -> Value:
        return arb(_fmpq(value))

    def exp(self, x: Value) -> Value:
        return _slowly("exponentials", arb.exp, x)

    def log(self, x: Value) -> Value:
        return _slowly("logarithms", arb.log, x)

    def erfc(self, x: Value) -> Value:
        return _slowly("the error function", arb.erfc, x)

    def gamma(self, x: Value) -> Value:
        return elementwise(arb.gamma, x)

    def gamma_tail(self, shape: Value, x: Value) -> Value:
        return _slowly("the incomplete gamma function", partial(arb.gamma_upper, regularized=1), x, shape)

    def power(self, x: Value, exponent: Value) -> Value:
        return _slowly("powers", operator.pow, x, exponent)

    def maximum(self, x: Value, y: Value) -> Value:
        # arb.max, unlike Python's max, is sound for balls that overlap.
        return elementwise(arb.max, x, y)

    def step(self, knots: Ratios, heights: Ratios) -> Callable[[Value], Value]:
        def height(x: arb) -> arb:
            at_low = arb(_height(knots, heights, x.lower().fmpq()))
            at_high = arb(_height(knots, heights, x.upper().fmpq()))
            return at_low.union(at_high)

        return partial(elementwise, height)


class Symbols(Arithmetic):
    """sympy expressions."""

    def __init__(self) -> None:
        import sympy

        self._sympy = sympy

    def number(self, value: Fraction | int) -> Value:
        return self._sympy.Rational(value.numerator, value.denominator)

    def exp(self, x: Value) -> Value:
        return elementwise(self._sympy.exp, x)

    def log(self, x: Value) -> Value:
        return elementwise(self._sympy.log, x)

    def erfc(self, x: Value) -> Value:
        return elementwise(self._sympy.erfc, x)

    def gamma(self, x: Value) -> Value:
        return elementwise(self._sympy.gamma, x)

    def gamma_tail(self, shape: Value, x: Value) -> Value:
        return elementwise(self._sympy.uppergamma, shape, x) / self.gamma(shape)

    def power(self, x: Value, exponent: Value) -> Value:
        return elementwise(self._sympy.Pow, x, exponent)

    def maximum(self, x: Value, y: Value) -> Value:
        return elementwise(self._sympy.Max, x, y)

    def minimum(self, x: Value, y: Value) -> Value:
        return elementwise(self._sympy.Min, x, y)

    def step(self, knots: Ratios, heights: Ratios) -> Callable[[Value], Value]:
        def piecewise(x: Value) -> Value:
            pieces = [(self.number(heights[i]), x < self.number(knots[i])) for i in range(len(knots))]
            return self._sympy.Piecewise(*pieces, (self.number(heights[-1]), True))

        return partial(elementwise, piecewise)


def fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def ends(ball: arb) -> tuple[Fraction, Fraction]:
    """The ends of a finite ball, rounded outward at the current precision."""
    return fraction(ball.lower().fmpq()), fraction(ball.upper().fmpq())
