"""The values of H(x) = (1 - x) G(x) on a circle, each with a proved bound on its error.

If the coefficients of G are positive, the factor 1 - x removes its peak at x = 1. If they are piecewise
linear in the power, a second such factor leaves only two terms for each piece.

A point of the circle is given by integers `index` and `depth`, and lies at index / 2^depth of a turn.
It is evaluated in floats first, with error bounds that rest on those of `fourier`. Where they are too
coarse, the point is evaluated again in Arb.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial

import numpy as np
from flint import acb, arb, fmpq

from kvproof.runtime.precision import arb_precision
from kvproof.theory.numbers.systems import ends
from kvproof.theory.polynomial.budget import Budget, TooHard
from kvproof.theory.polynomial.fourier import (
    FLOAT_DEPTH,
    UNIT_ROUNDOFF,
    Complexes,
    Floats,
    Indexes,
    roots_of_unity,
    transform,
)
from kvproof.theory.polynomial.sparse import Sparse, differences

# Added to a bound, this covers whatever underflow has lost.
_UNDERFLOW = 1e-300
# Direct evaluation holds at most about this many terms in memory at once.
_TERMS_AT_ONCE = 2**18


class Curve:
    """H on the circle |x| = radius, divided by 2^shift so that its terms are at most about 1.

    G(radius) must not be 0. Raises `TooHard` if the radius is not 1 and Arb cannot show that.

    Attributes:
        coefficients: the coefficient of each power n in H, times radius^n / 2^shift, in floats.
        sparse: (1 - x) H, exactly.
        sparse_powers, sparse_coefficients: the terms of `sparse`, scaled like `coefficients`.
        grid_depth: the depth of the coarsest grid that has a point for each coefficient of H.
        bend: a bound on |H''|, the derivative being in the angle.
        slope: within an angle of 1 / (2 slope) of the positive axis, the argument of G stays within
            30 degrees of its value on that axis.
    """

    def __init__(self, g: Sequence[int], radius: Fraction = Fraction(1)) -> None:
        h = differences(g)
        self.radius = radius
        self.shift, self.coefficients = self._scaled(list(enumerate(h)))
        self._norm = np.abs(self.coefficients).sum()

        self.sparse = Sparse(differences(h))
        self.sparse_powers = np.array([power for power, _ in self.sparse.terms])
        _, self.sparse_coefficients = self._scaled(self.sparse.terms, self.shift)
        self._sparse_norm = np.abs(self.sparse_coefficients).sum()

        self.grid_depth = max(len(g).bit_length(), 1)
        # The factor 1.001 covers the rounding errors of the sum.
        self.bend = float(np.abs(self.coefficients) @ np.arange(len(h)) ** 2.0) * 1.001 + _UNDERFLOW
        if min(g) > 0:
            self.slope = Fraction(len(g))
        elif radius == 1:
            self.slope = Fraction(sum(power * abs(c) for power, c in enumerate(g)), abs(sum(g)))
        else:
            self.slope = self._slope_in_arb(g)

    def _slope_in_arb(self, g: Sequence[int]) -> Fraction:
        with arb_precision(256):
            radius = arb(fmpq(self.radius.numerator, self.radius.denominator))
            terms = [(power, c * radius**power) for power, c in enumerate(g) if c]
            value = sum((term for _, term in terms), arb(0))
            slope = sum((power * abs(term) for power, term in terms), arb(0)) / abs(value)
            if not slope.is_finite():
                raise TooHard
            _, upper_end = ends(slope)
        return upper_end

    def _scaled(self, terms: Sequence[tuple[int, int]], shift: int | None = None) -> tuple[int, Floats]:
        """The shift, which is chosen here unless given, and c radius^n / 2^shift for each term (n, c)."""
        if self.radius == 1:
            if shift is None:
                shift = max(abs(c) for _, c in terms).bit_length()
            scale = 1 << shift
            return shift, np.array([c / scale for _, c in terms])
        with arb_precision(128):
            radius = arb(fmpq(self.radius.numerator, self.radius.denominator))
            balls = [c * radius**power if c else arb(0) for power, c in terms]
            if shift is None:
                norm = sum(map(abs, balls), arb(0))
                shift = int(float(norm.log()) / math.log(2))
            inverse_scale = arb(2) ** -shift
            return shift, np.array([float(ball * inverse_scale) for ball in balls])

    def values(self, index: Indexes, depth: int, wanted: float, budget: Budget) -> tuple[Complexes, Floats]:
        """H at these points, and bounds on its errors. Arb is used where floats may err by over `wanted`."""
        if depth > FLOAT_DEPTH:
            values = np.zeros(len(index), complex)
            errors = np.full(len(index), np.inf)
        else:
            values, errors = self._in_floats(index, depth, budget)
        # `ball` divides by 1 - x, which may vanish at index 0.
        too_coarse = np.flatnonzero((errors > wanted) & (index != 0))
        budget.require(len(too_coarse) * self.sparse.cost)
        with arb_precision(3 * depth + 100 + self.sparse.guard):
            for i in too_coarse:
                budget.spend(self.sparse.cost)
                ball = self.ball(arb(fmpq(int(index[i]), 2**depth)))
                values[i] = complex(ball.mid())
                errors[i] = 2 * float(ball.rad()) + 4 * UNIT_ROUNDOFF * abs(values[i]) + _UNDERFLOW
        return values, errors

    def ball(self, turn: arb) -> acb:
        """H at this fraction of a turn, at Arb's working precision."""
        x = acb(2 * turn).exp_pi_i() * fmpq(self.radius.numerator, self.radius.denominator)
        return self.sparse(x) / (1 - x) * arb(2) ** -self.shift

    def _in_floats(self, index: Indexes, depth: int, budget: Budget) -> tuple[Complexes, Floats]:
        """Values and error bounds by the cheaper of two methods. The costs are in the units of `Budget`."""
        point_cost = len(self.sparse_powers) * (1 + depth // 8) / 100
        direct_cost = len(index) * point_cost
        transform_cost = 100 + 2**self.grid_depth * self.grid_depth / 80
        extra_bits = depth - self.grid_depth
        if direct_cost > transform_cost and extra_bits >= 0:
            offsets = np.unique(index & (2**extra_bits - 1))
            if len(offsets) * transform_cost < direct_cost:
                budget.require(len(offsets) * transform_cost)
                return self._by_transform(index, depth, offsets, partial(budget.spend, transform_cost))
        budget.require(direct_cost)
        return self._directly(index, depth, lambda points: budget.spend(points * point_cost))

    def _by_transform(
        self, index: Indexes, depth: int, offsets: Indexes, pay: Callable[[], None]
    ) -> tuple[Complexes, Floats]:
        """Each point lies on the coarsest grid rotated by one of the offsets. Each takes one transform."""
        extra_bits = depth - self.grid_depth
        size = len(self.coefficients)
        values = np.empty(len(index), complex)
        rotated = np.zeros(2**self.grid_depth, complex)
        for offset in offsets:
            pay()
            rotated[:size] = self.coefficients * roots_of_unity(np.arange(size) * offset, depth)
            on_this_grid = (index & (2**extra_bits - 1)) == offset
            values[on_this_grid] = transform(rotated)[index[on_this_grid] >> extra_bits]
        # The bound allows 32u for each level of butterflies, and twice that for the rotated coefficients.
        error = 32 * (self.grid_depth + 2) * UNIT_ROUNDOFF * self._norm
        return values, np.full(len(index), error)

    def _directly(self, index: Indexes, depth: int, pay: Callable[[int], None]) -> tuple[Complexes, Floats]:
        """Sums the few terms of (1 - x) H at each point, and divides by 1 - x."""
        terms = len(self.sparse_powers)
        points_at_once = max(_TERMS_AT_ONCE // terms, 1)
        sums = []
        for start in range(0, len(index), points_at_once):
            angles = index[start : start + points_at_once, None] * self.sparse_powers
            pay(len(angles))
            sums.append((roots_of_unity(angles, depth) * self.sparse_coefficients).sum(axis=1))

        radius = float(self.radius)
        divisor = 1 - radius * roots_of_unity(index, depth)
        # Too near x = 1 the divisor has few correct digits, and the error bound is left infinite.
        usable = np.abs(divisor) > 1e-10 * radius
        divisor[~usable] = 1
        values = np.concatenate(sums) / divisor

        # These two are in units of u / |1 - x|. The factor 1.01 covers the terms of higher order.
        sum_error = (2 * terms + 32) * self._sparse_norm
        division_error = 48 * (1 + radius) * np.abs(values)
        errors = 1.01 * UNIT_ROUNDOFF * (sum_error + division_error) / np.abs(divisor)
        return values, np.where(usable, errors, np.inf)
