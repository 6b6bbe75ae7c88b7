"""The least modulus of a root, for positive coefficients, without finding all the roots.

Newton's method in floats proposes the innermost roots. They are polished and enclosed, and a root
count on a circle just outside them proves that none was missed. If one was, bisection moves the
circle from which Newton's method starts closer to it.

Where very many roots tie for the least modulus, it is only bracketed: between the modulus of one of
them and a slightly smaller circle that is proved to hold none.

The search works with logarithms of roots and of radii. Neighbouring roots are then of the order of
1 / degree apart, so most tolerances are multiples of that. They guide the search, and no proof uses them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import pairwise

import numpy as np
from flint import arb, fmpq

from kvproof.runtime.precision import arb_precision
from kvproof.theory.polynomial.budget import Budget, TooHard
from kvproof.theory.polynomial.cover import roots_inside
from kvproof.theory.polynomial.curve import Curve
from kvproof.theory.polynomial.fourier import Complexes
from kvproof.theory.polynomial.isolation import all_roots
from kvproof.theory.polynomial.polish import Polisher, distinct_roots

# Up to the first degree, finding all the roots is the first choice. Up to the second, it is the fallback.
_ALL_ROOTS_FIRST = 16
_ALL_ROOTS_AT_WORST = 200

# Roots tie if more than `_MOST_TIED` of them have log moduli within `_TIE` / degree.
_MOST_TIED = 16
_TIE = 1e-9
# Floats cannot rank two roots whose log moduli differ by less than this.
_SAME_MODULUS = 4e-15

_BISECTIONS = 48
_NEWTON_STEPS = 40
# Newton's method starts from as many points as make this many terms in a step, within a lower limit.
_NEWTON_TERMS = 200_000
_FEWEST_STARTS = 24


def _radius(log_radius: float) -> Fraction:
    """The exponential, as a fraction that keeps its distance from 1 to full precision."""
    if log_radius > -0.5:
        return 1 + Fraction(math.expm1(log_radius))
    return Fraction(math.exp(log_radius))


def _proposals(g: Sequence[int], log_radius: float, budget: Budget) -> Complexes:
    """Logarithms of roots near a circle, in the upper half plane, innermost first."""
    curve = Curve(g, _radius(log_radius))
    degree = len(g) - 1
    starts = _starting_points(curve, degree, log_radius)
    found = _newton(curve, degree, log_radius, starts, budget)

    # Reflect each root into the upper half plane, and put those that are nearly negative on the axis.
    angles = np.abs(np.angle(np.exp(found)))
    angles = np.where(np.pi - angles < 1e-7 / degree, np.pi, angles)
    logs: Complexes = found.real + log_radius + 1j * angles
    logs = logs[np.argsort(logs.imag)]
    is_new = np.abs(np.diff(logs, prepend=np.inf)) > 1e-6 / degree
    # Positive coefficients allow no root near the positive axis.
    off_the_axis = logs.imag > 0.5 / degree
    logs = logs[is_new & off_the_axis]
    innermost_first: Complexes = logs[np.argsort(logs.real)]
    return innermost_first


def _starting_points(curve: Curve, degree: int, log_radius: float) -> Complexes:
    """The most promising local minima of |G| on the circle, each as w = log(x / radius)."""
    size = 2 ** (curve.grid_depth + 2)
    value = np.fft.rfft(curve.coefficients, size).conj()
    slope = np.fft.rfft(curve.coefficients * np.arange(degree + 2), size).conj()
    w = 2j * np.pi * np.arange(len(value)) / size
    # |G| is |H / (1 - x)|. The infinities stand at the angle 0 and past the last point.
    height = np.r_[np.inf, np.abs(value[1:] / -np.expm1(w[1:] + log_radius)), np.inf]
    minima = np.flatnonzero((height[1:-1] <= height[:-2]) & (height[1:-1] <= height[2:])) + 1
    # Short Newton steps come first, and among them those that lead furthest inward.
    step = value[minima] / slope[minima]
    order = np.lexsort((-step.real, np.abs(step) > 4 / degree))
    count = max(_NEWTON_TERMS // len(curve.sparse_powers), _FEWEST_STARTS)
    starts: Complexes = w[minima][order][:count]
    return starts


def _newton(curve: Curve, degree: int, log_radius: float, w: Complexes, budget: Budget) -> Complexes:
    """Newton's method for G in w = log(x / radius), from many points at once. Only limits are returned."""
    limits = []
    for _ in range(_NEWTON_STEPS):
        budget.spend(len(w) * len(curve.sparse_powers) / 15)
        # The terms are those of (1 - x)^2 G, so the logarithmic derivative of (1 - x)^2 is taken out.
        terms = curve.sparse_coefficients * np.exp(w[:, None] * curve.sparse_powers)
        log_derivative = terms @ curve.sparse_powers / terms.sum(axis=1) + 2 / np.expm1(-w - log_radius)
        step = 1 / log_derivative
        # No step is longer than 4 / degree.
        w = w - step / np.maximum(np.abs(step) * degree / 4, 1)
        converged = np.abs(step) < 1e-8 / degree
        limits.append(w[converged])
        w = w[~converged & np.isfinite(w)]
    return np.concatenate(limits)


@dataclass(frozen=True)
class _Candidate:
    """Guesses of the innermost roots in the upper half plane, and a circle on which to test them.

    The circle lies just outside the guesses. If they are `tied`, it lies just inside the only guess.
    """

    guesses: list[complex]
    log_radius: float
    tied: bool

    @property
    def expected_inside(self) -> int:
        """The number of roots within the circle if none was missed, mirror images included."""
        if self.tied:
            return 0
        return sum(2 if guess.imag else 1 for guess in self.guesses)


def _candidate(logs: Complexes, degree: int) -> _Candidate:
    """The candidate that these proposals suggest."""
    if len(logs) > _MOST_TIED and logs[_MOST_TIED].real - logs[0].real < _TIE / degree:
        return _Candidate([_guess(logs[0])], float(logs[0].real - _TIE / degree), tied=True)
    gaps = np.diff(logs[: _MOST_TIED + 1].real, append=np.inf)
    last = int(np.argmax(gaps > _SAME_MODULUS))
    log_radius = float(logs[last].real + min(gaps[last] / 2, 1e-4 / degree))
    return _Candidate([_guess(log) for log in logs[: last + 1]], log_radius, tied=False)


def _guess(log: complex) -> complex:
    """The root with this logarithm. A negative one is exactly real."""
    if log.imag == np.pi:
        return complex(-math.exp(log.real))
    return complex(np.exp(log))


class Innermost:
    """The least modulus of a root of G. The search runs once, and serves every later precision."""

    def __init__(self, g: Sequence[int], budget: Budget) -> None:
        self._g = g
        self._degree = len(g) - 1
        self._budget = budget
        self._polisher = Polisher(g)
        self._found: _Candidate | None = None
        if self._degree > _ALL_ROOTS_FIRST:
            try:
                with np.errstate(all="ignore"):
                    self._found = self._search()
            except TooHard:
                if self._degree > _ALL_ROOTS_AT_WORST:
                    raise

    @property
    def bracketed(self) -> bool:
        """Whether so many roots tie that more bits would not narrow the `modulus`."""
        return self._found is not None and self._found.tied

    def _count_inside(self, log_radius: float) -> int:
        self._budget.spend(4 * len(self._g))
        return roots_inside(Curve(self._g, _radius(log_radius)), self._budget)

    def _search(self) -> _Candidate:
        """A candidate whose circle is proved to hold the number of roots that it expects."""
        g = self._g
        degree = self._degree
        # The least modulus lies between Enestrom and Kakeya's bound and the geometric mean.
        low = min(math.log(a) - math.log(b) for a, b in pairwise(g)) - 1e-3 / degree
        high = (math.log(g[0]) - math.log(g[-1])) / degree + 1e-3 / degree
        start = high
        for _ in range(_BISECTIONS):
            logs = _proposals(g, start, self._budget)
            if len(logs) and logs[0].real <= high:
                candidate = _candidate(logs, degree)
                if candidate.tied and degree <= _ALL_ROOTS_AT_WORST:
                    raise TooHard  # The fallback gives more digits than a bracket would.
                if self._count_inside(candidate.log_radius) == candidate.expected_inside:
                    return candidate
                high = min(high, candidate.log_radius)
            start = (low + high) / 2
            if self._count_inside(start):
                high = start
            else:
                low = start
        raise TooHard

    def modulus(self, bits: int) -> arb:
        """A ball that holds the least modulus: to about this many bits, unless it is only `bracketed`."""
        with arb_precision(bits + 32):
            if self._found is not None:
                ball = self._polished_modulus(self._found, bits)
                if ball is not None:
                    return ball
                if self._degree > _ALL_ROOTS_AT_WORST:
                    raise TooHard
            return reduce(arb.min, (disc.modulus for disc in all_roots(self._g, bits)))

    def _polished_modulus(self, found: _Candidate, bits: int) -> arb | None:
        """The least modulus, or None if the guesses do not lead to the roots that were counted."""
        self._budget.spend(len(found.guesses) * self._polisher.cost * (3 + bits // 200))
        radius = _radius(found.log_radius)
        circle = arb(fmpq(radius.numerator, radius.denominator))
        discs = distinct_roots(self._polisher, found.guesses, bits)
        if not discs:
            return None
        moduli = [disc.modulus for disc in discs]
        if found.tied:
            return circle.union(moduli[0])
        if all(modulus < circle for modulus in moduli):
            return reduce(arb.min, moduli)
        return None
