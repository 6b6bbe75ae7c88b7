"""Tail moments of a continuous scipy.stats distribution, by numerical integration.

The sizes are cut into intervals called panels, which are halved until a fixed rule has converged on each.
A narrow bump of the density can fall between the rule's points, so the probability that the panels hold is
compared with the survival function, and what is missing is tracked down.
"""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from kvproof.runtime.errors import InputError
from kvproof.theory.queue.far_tail import Array, power_law, unclear_moment

if TYPE_CHECKING:
    from scipy.stats.distributions import rv_frozen

_TOLERANCE = 1e-13
_MOST_PANELS = 400_000
_MOST_HALVINGS = 200
# A panel is split a little off its middle. Otherwise two mirrored steps fool the whole and the halves alike.
_SPLIT = 0.4771
# The first panels of the body end at these quantiles.
_BODY_SHARES = [1e-9, 1e-6, 1e-3, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 0.999]
# Those of the tail end this far past the body, in units of the distance from the median to the body's end.
_TAIL_DISTANCES = np.logspace(-3, 60, 253)
# Less probability than this can be rounding in 1 - cdf. More is searched for.
_ROUNDING_MASS = 1e-15
# What the search cannot find is put down to an inexact survival function, up to this much.
_INEXACT_MASS = 1e-9
# One round of the search looks into this many panels, which are those that miss the most.
_PANELS_SEARCHED = 16
_MOST_ROUNDS = 100
_SEARCH_HALVINGS = 52

# Lobatto's rule includes the ends of a panel, so a kink next to an end cannot hide from it.
_POINTS = 9
_LEGENDRE = np.polynomial.Legendre.basis(_POINTS - 1)
_NODES = np.array([-1, *np.real(_LEGENDRE.deriv().roots()), 1])
_WEIGHTS = 2 / (_POINTS * (_POINTS - 1) * _LEGENDRE(_NODES) ** 2)


@contextmanager
def _quietly() -> Iterator[None]:
    """Far in a tail scipy overflows and says so; those values are dealt with here."""
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def _rule(function: Callable[[Array], Array], left: Array, right: Array) -> Array:
    """The integral over each panel, by Lobatto's rule."""
    half = (right - left) / 2
    result: Array = half * (function((left + half)[:, None] + half[:, None] * _NODES) @ _WEIGHTS)
    return result


@dataclass(frozen=True)
class _Table:
    """The edges of panels on which the rule has converged, and the tail moment at each."""

    edges: Array
    beyond: Array


class Quadrature:
    """Integrates the survival function over the body and the density over an unbounded tail.

    The survival function is continuous where a density may jump or be infinite, but many
    distributions compute it as 1 - cdf, which is 0 in the tail that high moments depend on.
    `order`, `largest` and `beyond` are those of `Tails`.
    """

    def __init__(self, distribution: "rv_frozen") -> None:
        self._distribution = distribution
        self._tables: dict[int, _Table] = {}
        low, self.largest = map(float, distribution.support())
        self._body_end = self.largest
        self._law = None
        tail = np.empty(0)
        with _quietly():
            body = distribution.ppf(_BODY_SHARES)
            if self.largest == math.inf:
                self._body_end = float(body[-1])
                tail = self._body_end + (self._body_end - distribution.median()) * _TAIL_DISTANCES
                self._law = power_law(distribution.pdf, tail)
        if self._law:
            tail = tail[tail <= self._law.start]
        self.order = self._law.order if self._law else math.inf
        self._edges = np.unique([0.0, low, *body, self._body_end, *tail])

    def _weighted_density(self, n: int, a: Array) -> Array:
        """a^n times the density. Where a formula overflows, the density is taken to have died out."""
        density = self._distribution.pdf(a)
        return np.where(np.isfinite(density) & (density > 0), a**n * density, 0.0)

    def _between(self, n: int, left: Array, right: Array) -> Array:
        """E[L^n; left < L <= right], for panels that do not straddle the end of the body."""
        survival = self._distribution.sf
        result = np.empty(len(left))
        body = left < self._body_end
        lo = left[body]
        hi = right[body]
        # In the body, this is integration by parts.
        result[body] = lo**n * survival(lo) - hi**n * survival(hi)
        if n:
            result[body] += _rule(lambda a: n * a ** (n - 1) * survival(a), lo, hi)
        result[~body] = _rule(lambda a: self._weighted_density(n, a), left[~body], right[~body])
        return result

    def _remainder(self, n: int, x: Array) -> Array:
        """E[L^n; L > x], for x at or beyond the last edge."""
        return self._law.beyond(n, x) if self._law else np.zeros_like(x)

    def _converged(self, n: int, first_edges: Array) -> _Table:
        left = first_edges[:-1]
        right = first_edges[1:]
        # A panel that adds little is held to the tolerance of a hundredth of the whole.
        floor = 100 * (1e-4 * np.abs(self._between(n, left, right)).sum())
        # The panels that have converged, and what each adds to the moment.
        starts = [self._edges[-1:]]
        parts = [self._remainder(n, self._edges[-1:])]
        while len(left):
            middle = left + _SPLIT * (right - left)
            halves = self._between(n, left, middle) + self._between(n, middle, right)
            error = np.abs(self._between(n, left, right) - halves)
            done = error <= _TOLERANCE * (np.abs(halves) + floor)
            starts.append(left[done])
            parts.append(halves[done])
            left = np.r_[left[~done], middle[~done]]
            right = np.r_[middle[~done], right[~done]]
            if len(left) > _MOST_PANELS or len(starts) > _MOST_HALVINGS:
                raise InputError("`size` is too rough to integrate. Give it as discrete sizes instead.")
        edges = np.concatenate(starts)
        by_age = np.argsort(edges)
        return _Table(edges[by_age], np.cumsum(np.concatenate(parts)[by_age][::-1])[::-1])

    def _unseen(self, left: Array, right: Array) -> Array:
        """The probability in each panel that the survival function has and the rule does not see."""
        survival = self._distribution.sf
        return np.asarray(np.nan_to_num(survival(left) - survival(right) - self._between(0, left, right)))

    def _unseen_in_tail(self, masses: _Table) -> float:
        seen = masses.beyond[np.searchsorted(masses.edges, self._body_end)]
        return float(self._distribution.sf(self._body_end) - seen)

    def _edges_near_unseen(self, edges: Array) -> Array:
        """Halves the panels that miss the most again and again, keeping to the half that misses more."""
        edges = edges[edges >= self._body_end]
        worst = np.argsort(self._unseen(edges[:-1], edges[1:]))[-_PANELS_SEARCHED:]
        left = edges[worst]
        right = edges[worst + 1]
        found = [left]
        for _ in range(_SEARCH_HALVINGS):
            middle = (left + right) / 2
            found.append(middle)
            # A bump that one of the rule's points happens to hit counts too much, and is still not resolved.
            lower = np.abs(self._unseen(left, middle))
            upper = np.abs(self._unseen(middle, right))
            hidden = np.maximum(lower, upper) > _ROUNDING_MASS
            if not hidden.any():
                break
            left = np.where(lower > upper, left, middle)[hidden]
            right = np.where(lower > upper, middle, right)[hidden]
        return np.concatenate(found)

    def _masses(self) -> _Table:
        """The table of P(L > x), whose panels hold all the probability that the survival function has."""
        masses = self._converged(0, self._edges)
        unseen = self._unseen_in_tail(masses)
        for _ in range(_MOST_ROUNDS):
            if unseen <= _ROUNDING_MASS:
                break
            masses = self._converged(0, np.union1d(masses.edges, self._edges_near_unseen(masses.edges)))
            unseen_before = unseen
            unseen = self._unseen_in_tail(masses)
            if unseen > unseen_before - _ROUNDING_MASS:
                break
        if not abs(unseen) <= _INEXACT_MASS:
            raise InputError(
                f"The density of `size` and its cdf disagree by {abs(unseen):.2g} on the probability beyond "
                f"{self._body_end:.6g}. Give the distribution a `_pdf` and a `_cdf` that match. If one size "
                "has a probability of its own, end the distribution there, or give discrete sizes."
            )
        return masses

    def _table(self, n: int) -> _Table:
        if n not in self._tables:
            table = self._converged(n, self._table(0).edges) if n else self._masses()
            if self._law and self._law.error(n) > _TOLERANCE * table.beyond[0]:
                raise unclear_moment(n)
            self._tables[n] = table
        return self._tables[n]

    def beyond(self, n: int, x: Array | float) -> Array | float:
        if n >= self.order:
            raise InputError(
                f"`size` has an infinite moment of order {n}, which numerical integration cannot work round. "
                "Use a pareto:SHAPE,MIN spec, or truncate the distribution."
            )
        with _quietly():
            table = self._table(n)
            edges = table.edges
            ages, inverse = np.unique(np.asarray(x, dtype=float), return_inverse=True)
            inside = ages < edges[-1]
            following = np.searchsorted(edges, ages[inside], side="right")
            result = self._remainder(n, ages)
            result[inside] = table.beyond[following] + self._between(n, ages[inside], edges[following])
        moments: Array | float = result[inverse].reshape(np.shape(x))[()]
        return moments
