"""The work that stands in the way of a job of rank y, under the policies that rank by size or prediction.

A job has a service time X and a key Y = X Z, which is its rank at age 0. The noise Z is 1 without
predictions. Under limited preemption the rank is Y - age until the age C Y, and minus infinity from then on.
So the last rank at which the job can be preempted is Y - min(X, C Y) = X K, where K = max(Z - 1, (1 - C) Z).

A job that came earlier delays one of rank y by the service that it gets at ranks up to y. That is all of X if
Y <= y. Otherwise it is max(y - X (Z - 1), X (1 - C Z), 0), or 0 if ranks do not fall with age.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kvproof.theory.numbers.systems import Value
from kvproof.theory.queue.grids import Array
from kvproof.theory.queue.ranked.laws import Atoms, Law, Smooth

# So many pairs of a rank and a point of a law are evaluated at once.
_BLOCK = 2**16
# K falls to 0 as Z falls to 1, so a rule over Z needs panels that shrink toward 1.
_NEAR_ONE = 1 + 3.0 ** np.arange(-16, 2)


class Contention(NamedTuple):
    """Means over the jobs of one class, at some ranks y."""

    share_above: Array  # P(Y > y)
    work_above: Array  # E[X; Y > y]
    old_square: Array  # the mean square of the service that a job gets at ranks up to y
    passing: Array  # P(X K <= y < Y), that a job has rank y at some age at which it can be preempted


@dataclass(frozen=True)
class Keys:
    """The jobs of one class. `until` is C, or None if ranks do not fall with age.

    `square` is E[X^2]. It is None if no job outlasts the age C Y, and it may then be infinite.
    """

    service: Law
    noise: Law
    until: Value | None
    square: Value | None

    @property
    def cost(self) -> int:
        """About how many points of a law one rank takes."""
        if isinstance(self.noise, Atoms):
            return len(self.noise.values)
        if isinstance(self.service, Atoms):
            return len(self.service.values)
        return 6 * (len(self.noise.table.edges) + 2 * len(self.service.table.edges))

    def at(self, ranks: Array, points: int) -> Contention:
        """The means at these ranks. If both laws are continuous, a Gauss rule of so many `points` is used."""
        blocks = np.array_split(ranks, min(math.ceil(len(ranks) * self.cost / _BLOCK), len(ranks)))
        return Contention(*np.concatenate([self._averaged(block, points) for block in blocks], axis=1))

    def _averaged(self, y: Array, points: int) -> Array:
        if isinstance(self.noise, Atoms):
            return np.array(self._given_noise(y[:, None], self.noise.values)) @ self.noise.shares
        if isinstance(self.service, Atoms):
            return np.array(self._given_service(y[:, None], self.service.values)) @ self.service.shares
        cuts = noise_cuts(y[:, None] / self.service.table.edges, self.until)
        rows, factors, weights = self.noise.rule(cuts, points)
        means = self._given_noise(y[rows], factors)
        return np.array([np.bincount(rows, weights * mean, len(y)) for mean in means])

    def _given_noise(self, y: Array, z: Array) -> Contention:
        """The means over X, for the jobs whose noise is z."""
        start = self.service.at(y / z)
        if self.until is None:
            return Contention(start.share_above, start.mean_above, start.square_below, 0 * start.share_above)
        factor = last_factor(z, self.until)
        # Where K is 0, the largest jobs pass rank y too.
        largest = np.where(factor > 0, y / np.where(factor > 0, factor, 1), self.service.marks[-1])
        end = self.service.at(largest)
        passing = start.share_above - end.share_above
        work = start.mean_above - end.mean_above
        square = end.square_below - start.square_below
        # The jobs that pass rank y have y - X (z - 1) left there. The limits hold that sum's rounding in.
        falling = np.clip(y * (y * passing - 2 * (z - 1) * work) + (z - 1) ** 2 * square, 0, np.abs(square))
        old_square = start.square_below + falling
        if self.square is not None:
            old_square += np.maximum(1 - self.until * z, 0) ** 2 * (self.square - end.square_below)
        return Contention(start.share_above, start.mean_above, old_square, passing)

    def _given_service(self, y: Array, x: Array) -> Contention:
        """The means over Z, for the jobs whose service time is x."""
        assert isinstance(self.noise, Smooth)
        # Any large ratio stands for the infinite one of a job of size 0.
        ratio = np.minimum(y / x, 1e100)
        start = self.noise.at(ratio)
        share_above = np.where(x > 0, start.share_above, 0)
        if self.until is None:
            return Contention(share_above, x * share_above, x**2 * (1 - share_above), 0 * share_above)
        last_noise = noise_with_last_factor(ratio, self.until)
        end = self.noise.at(last_noise)
        passing = start.share_above - end.share_above
        falling = (
            (1 + ratio) ** 2 * passing
            - 2 * (1 + ratio) * (end.mean_below - start.mean_below)
            + (end.square_below - start.square_below)
        )
        # Jobs with a noise from there up to 1 / C have X (1 - C Z) left when they can no longer be preempted.
        top = self.noise.at(np.array([1 / self.until if self.until else math.inf]))
        locked = (
            (end.share_above - top.share_above)
            - 2 * self.until * (top.mean_below - end.mean_below)
            + self.until**2 * (top.square_below - end.square_below)
        )
        locked = np.where(self.until * last_noise < 1, locked, 0)
        old_square = x**2 * (1 - share_above + np.clip(falling, 0, np.abs(passing)) + locked)
        return Contention(share_above, x * share_above, old_square, passing)


def last_factor(noise: Array, until: float) -> Array:
    """K: a job's last rank at which it can be preempted, over its service time."""
    return np.maximum(noise - 1, (1 - until) * noise)


def noise_with_last_factor(factor: Array, until: float) -> Array:
    """The inverse of `last_factor`."""
    return np.minimum(factor + 1, factor / (1 - until) if until < 1 else math.inf)


def noise_cuts(factors: Array, until: float | None) -> Array:
    """For each row of factors, the noises at which Z or K is one of them, and those where K is not smooth."""
    if not until:
        return factors
    fixed = np.r_[1 / until, _NEAR_ONE[until * _NEAR_ONE > 1]]
    return np.hstack([factors, noise_with_last_factor(factors, until), np.tile(fixed, (len(factors), 1))])
