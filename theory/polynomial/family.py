"""The real values of a parameter t at which every root of a polynomial P(x, t) lies inside the unit circle.

Where the leading coefficient is not 0 the roots move continuously, so stability can change only where a root
is on the circle. Put x = (1 + s) / (1 - s), and write (1 - s)^n P as E(s^2) + s O(s^2), where n is the
degree. The boundary polynomial is P(1, t) P(-1, t) times the resultant of E and O. It vanishes exactly where
a root is 1 or -1, or two roots have the product 1. That includes every root on the circle, and it rules out
stability.

So the real roots of the boundary polynomial and of the leading coefficient cut the line into intervals, and
one rational point decides each interval. A root of the leading coefficient is decided by the roots that
remain.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import count, islice, pairwise

from flint import acb, arb, fmpq, fmpq_poly, fmpz_poly

from kvproof.runtime.precision import arb_precision
from kvproof.runtime.progress import Task
from kvproof.theory.numbers.systems import ends
from kvproof.theory.polynomial.algebraic import Generator, factor_over
from kvproof.theory.polynomial.exact import integers, stride_of
from kvproof.theory.polynomial.factors import IntegerFactor, is_stable
from kvproof.theory.polynomial.real import RealRoot, in_order, irreducible_factors, real_roots
from kvproof.theory.polynomial.sides import precisions


class Family:
    """P, from its coefficients, which are integer polynomials in t. The last must not be 0."""

    def __init__(self, coefficients: Sequence[fmpz_poly]) -> None:
        powers = [power for power, c in enumerate(coefficients) if not c.is_zero()]
        # x^m H(x^k) is stable exactly if H is.
        kept = coefficients[powers[0] :: stride_of(powers)]
        self._coefficients = kept
        self.degree = len(kept) - 1
        self.degree_in_parameter = max(c.degree() for c in kept)
        self.bits = max(c.height_bits() for c in self._coefficients)
        self.leading = fmpq_poly(kept[-1])
        self._verdicts: dict[fmpq, bool] = {}

    @cached_property
    def boundary(self) -> list[fmpq_poly]:
        """The factors of the boundary polynomial. There are none where the roots do not move."""
        if self.degree == 0 or self.degree_in_parameter == 0:
            return []
        at_one = sum(self._coefficients, fmpz_poly())
        at_minus_one = at_one - 2 * sum(self._coefficients[1::2], fmpz_poly())
        ends_of_axis = [fmpq_poly(at_one), fmpq_poly(at_minus_one)]
        if self.degree == 1 or at_one.is_zero() or at_minus_one.is_zero():
            return ends_of_axis
        return [*ends_of_axis, self._resultant(at_minus_one)]

    def _resultant(self, at_minus_one: fmpz_poly) -> fmpq_poly:
        """The resultant of E and O, by interpolation, since Ctrl-C could not stop one symbolic call."""
        degree = self.degree
        # P(-1, t) is the leading coefficient of E or of O, up to its sign. That one keeps its degree here.
        usable = (t for size in count(1) for t in (size, 1 - size) if at_minus_one(t))
        points = list(islice(usable, (degree - 1) * self.degree_in_parameter + 1))
        task = Task("eliminating the variable", len(points))
        values = []
        for t in points:
            moved = _to_half_plane([int(c(t)) for c in self._coefficients])
            full = fmpz_poly(moved[degree % 2 :: 2])
            other = fmpz_poly(moved[1 - degree % 2 :: 2])
            lost_degrees = (degree - 1) // 2 - other.degree()
            values.append(fmpq(full.resultant(other) * full.leading_coefficient() ** lost_degrees))
            task.advance()
        return _interpolated(points, values)

    def is_stable_at(self, t: fmpq) -> bool:
        """The verdict at a rational value, where the leading coefficient is not 0."""
        if self.degree_in_parameter == 0:
            t = fmpq(0)
        if t not in self._verdicts:
            g = integers(fmpq_poly([c(t) for c in self._coefficients]).numer())
            never = any(factor.is_zero() for factor in self.boundary)
            self._verdicts[t] = not never and is_stable(IntegerFactor(g))
        return self._verdicts[t]

    def is_stable_at_cut(self, cut: RealRoot, beside: fmpq) -> bool:
        """The verdict at a cut. No other cut may lie between it and the value `beside`."""
        if _vanishes(self.leading, cut):
            generator = Generator(cut.minimal, lambda: acb(real_roots(cut.minimal)[cut.index].ball))
            remaining = factor_over([fmpq_poly(c) for c in self._coefficients], generator)
            return remaining is not None and is_stable(remaining)
        return not any(_vanishes(factor, cut) for factor in self.boundary) and self.is_stable_at(beside)


def _vanishes(polynomial: fmpq_poly, root: RealRoot) -> bool:
    return (polynomial % root.minimal).is_zero()


def _to_half_plane(g: Sequence[int]) -> list[int]:
    """The coefficients of (1 - s)^n G((1 + s) / (1 - s)), where g has n + 1 of them."""
    # With u = 1 - s the argument is 2 / u - 1, so this is two substitutions with a reversal in between.
    shifted = fmpz_poly(list(g))(fmpz_poly([-1, 2]))
    reverse = fmpz_poly([shifted[power] for power in reversed(range(len(g)))])
    return integers(reverse(fmpz_poly([1, -1])))


def _interpolated(points: Sequence[int], values: Sequence[fmpq]) -> fmpq_poly:
    """The polynomial of least degree with these values, in Newton's form."""
    result = fmpq_poly()
    vanishing = fmpq_poly([1])
    for point, value in zip(points, values, strict=True):
        result += vanishing * ((value - result(point)) / vanishing(point))
        vanishing *= fmpq_poly([-point, 1])
    return result


@dataclass(frozen=True)
class Verdicts:
    """The cuts in increasing order, with the verdict at each and on each open interval around them.

    Interval i ends at cut i, so there is one more interval than there are cuts.
    """

    cuts: list[RealRoot]
    at_cuts: list[bool]
    on_intervals: list[bool]


def verdicts(
    families: Sequence[Family], denominators: Sequence[fmpq_poly], signs: Collection[int]
) -> Verdicts:
    """Where the product of the families is stable, no denominator vanishes and t has one of these signs.

    Raises `TooHard` if that cannot be proved within the limits on work and precision.
    """
    critical = [fmpq_poly([0, 1]), *denominators]
    for family in families:
        critical += [family.leading, *family.boundary]
    cuts, samples = _cuts_and_samples(critical)
    task = Task("testing parameter values", len(samples))
    on_intervals = []
    for sample in samples:
        on_intervals.append(
            _sign(sample) in signs and all(family.is_stable_at(sample) for family in families)
        )
        task.advance()
    # 0 is a cut, so no other cut's ball holds it.
    at_cuts = [
        _sign(cut.ball) in signs
        and not any(_vanishes(denominator, cut) for denominator in denominators)
        and all(family.is_stable_at_cut(cut, beside) for family in families)
        for cut, beside in zip(cuts, samples, strict=False)
    ]
    return Verdicts(cuts, at_cuts, on_intervals)


def _sign(value: fmpq | arb) -> int:
    if value > 0:
        return 1
    return -1 if value < 0 else 0


def _cuts_and_samples(polynomials: Sequence[fmpq_poly]) -> tuple[list[RealRoot], list[fmpq]]:
    """The distinct real roots of those polynomials that are not 0, and a point of each interval around them.

    There must be at least one root.
    """
    minimals: list[fmpq_poly] = []
    for polynomial in polynomials:
        for factor in irreducible_factors(polynomial):
            monic = factor / factor.leading_coefficient()
            if monic not in minimals:
                minimals.append(monic)
    more_bits = precisions(64)
    while True:
        with arb_precision(next(more_bits)):
            cuts = in_order(root for minimal in minimals for root in real_roots(minimal))
            if cuts is None:
                continue
            bounds = [ends(cut.ball) for cut in cuts]
        gaps = [(left[1], right[0]) for left, right in pairwise(bounds)]
        if all(low < high for low, high in gaps):
            below = fmpq(math.floor(bounds[0][0]) - 1)
            above = fmpq(math.ceil(bounds[-1][1]) + 1)
            return cuts, [below, *(_between(low, high) for low, high in gaps), above]


def _between(low: Fraction, high: Fraction) -> fmpq:
    """A short fraction near the middle of an interval."""
    denominator = math.ceil(4 / (high - low))
    return fmpq(round((low + high) / 2 * denominator), denominator)
