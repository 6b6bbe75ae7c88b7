"""A queue under a policy that ranks jobs by size, by prediction or by age itself.

Time is in units of the mean service time, so the arrival rate is the load. The symbols are those of
`contention`. A job of key y waits load * E[Old^2] / (2 idle(y-) idle(y)), where Old is the service that a job
gets at ranks up to y, and idle(y) is 1 minus the load of the jobs with keys up to y. Later jobs of the same
key do not count in idle(y-), since ties go to the earliest arrival. While the job has rank u and can be
preempted, a unit of its service takes 1 / idle(u-).

FB is the same with the age as the rank. Then y is the job's size, and every job counts with min(X, y).

The numbers are floats, or may be exact fractions if the sizes and the noise are discrete.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from kvproof.model import sizes
from kvproof.model.queue import Queue
from kvproof.model.ranked import Sharing, ShortestRemaining, ShortestSize
from kvproof.runtime import limits
from kvproof.runtime.progress import tracked
from kvproof.theory.numbers.systems import TIE, Arithmetic, Floats, Value
from kvproof.theory.queue.grids import Array
from kvproof.theory.queue.ranked import panels
from kvproof.theory.queue.ranked.closed import class_servers
from kvproof.theory.queue.ranked.contention import Contention, Keys, last_factor
from kvproof.theory.queue.ranked.laws import Atoms, Law, service_law
from kvproof.theory.queue.ranked.noise import is_finite_despite, noise_law, outlasts_preemption
from kvproof.theory.queue.tails import tails

Integrated = ShortestRemaining | ShortestSize | Sharing

# The integrals stop at this rank, well before the tables of the service times do.
HIGHEST_RANK = 1e115
# The most ranks of the first panels, counted once for each class.
MOST_RANKS = 5_000_000
# The most pairs of a rank and a point of a law that the first panels may take, and that halving them may add.
MOST_PAIRS = 200_000_000
_HALVING_PAIRS = 20_000_000
_MOST_HALVINGS = 20_000
# The most keys, and pairs of a key and a point of a law, that are taken in exact fractions.
_MOST_EXACT_KEYS = 500
_MOST_EXACT_PAIRS = 5_000
# Of a law's marks, so many are used, and of their products, so many become edges of the first panels.
_MOST_MARKS = 12
_MOST_EDGES = 80


class State(NamedTuple):
    """The whole queue at some ranks, and its `classes`, each of whose fields has a row for each class."""

    idle: Array
    old_square: Array
    classes: Contention


@dataclass(frozen=True)
class Ranking:
    """The classes of jobs with their `shares` of the arrivals. `idle` is 1 minus the load, precisely."""

    policy: Integrated
    classes: tuple[Keys, ...]
    shares: Array
    unit: Value
    load: Value
    idle: Value

    @property
    def noise(self) -> Law:
        return self.classes[0].noise

    @property
    def until(self) -> float | None:
        return self.classes[0].until

    @property
    def is_atomic(self) -> bool:
        """Whether every key has a probability of its own, so that nothing changes between two of them."""
        return all(isinstance(law, Atoms) for keys in self.classes for law in (keys.service, keys.noise))

    @property
    def most_halvings(self) -> int:
        pairs = 2 * panels.POINTS * sum(keys.cost for keys in self.classes)
        return min(max(_HALVING_PAIRS // pairs, 16), _MOST_HALVINGS)

    def at(self, ranks: Array, points: int) -> State:
        """The state at these ranks, each included. `points` is as in `Keys.at`."""
        classes = Contention(*np.stack([keys.at(ranks, points) for keys in self.classes], axis=1))
        share_above, work_above, old_square, _ = (self.shares @ field for field in classes)
        if isinstance(self.policy, Sharing):
            work_above = work_above - ranks * share_above
            old_square = old_square + ranks**2 * share_above
        return State(self.idle + self.load * np.maximum(work_above, 0), old_square, classes)

    def wait(self, old_square: Array, idle_before: Array, idle: Array) -> Array:
        return np.asarray(self.load * old_square / (2 * idle_before * idle))

    def _factors(self, noises: Array) -> Array:
        """The factors Z and K, by which a service time gives a job's first and last rank."""
        factors = np.union1d(noises, last_factor(noises, self.until or 0))
        return np.asarray(factors[factors > 0])

    def atomic_ranks(self) -> Array:
        """The positive first and last ranks of jobs that have a probability of their own, in order."""
        services = [keys.service.marks for keys in self.classes if isinstance(keys.service, Atoms)]
        if not services or not isinstance(self.noise, Atoms):
            return np.empty(0)
        return np.unique(np.outer(np.concatenate(services), self._factors(self.noise.values)))

    def jumps(self) -> tuple[Array, Array]:
        """The ends of short intervals around the `atomic_ranks`, in floats.

        Ranks that differ only by rounding, as 3 * 0.1 and 0.3 do, share one interval and so tie.
        """
        ranks = self.atomic_ranks()
        if not len(ranks):
            return ranks, ranks
        apart = ranks[1:] > ranks[:-1] * (1 + 4 * TIE)
        return ranks[np.r_[True, apart]] * (1 - TIE), ranks[np.r_[apart, True]] * (1 + TIE)

    def span(self) -> tuple[float, float]:
        """The ranks between which nearly all keys lie."""
        low = min(keys.service.marks[0] for keys in self.classes) * self.noise.marks[0]
        high = max(keys.service.marks[-1] for keys in self.classes) * self.noise.marks[-1]
        # Ranks fall toward 0 as jobs age, and a size of 0 is a key too.
        return float(1e-18 * low), min(2 * high, HIGHEST_RANK)

    def first_panels(self, low: float, high: float) -> tuple[Array, Array]:
        """The left and right ends of panels that cover these ranks, all but the `jumps`."""
        factors = self._factors(_thinned(self.noise.marks))
        services = np.concatenate([_thinned(keys.service.marks) for keys in self.classes])
        edges = panels.edges_between(low, high, _thinned(np.unique(np.outer(services, factors)), _MOST_EDGES))
        before, after = self.jumps()
        in_a_jump = np.searchsorted(before, edges, side="right") > np.searchsorted(after, edges)
        edges = edges[~in_a_jump]
        return np.sort(np.r_[edges[:-1], after]), np.sort(np.r_[edges[1:], before])


def _thinned(marks: Array, most: int = _MOST_MARKS) -> Array:
    return np.unique(marks[np.linspace(0, len(marks) - 1, most).round().astype(int)])


def _noise_of(queue: Queue, policy: Integrated) -> sizes.PlainSize | None:
    if isinstance(policy, Sharing) or not policy.predicted:
        return None
    assert not isinstance(queue.noise, sizes.Classes)
    return queue.noise


def _until_of(policy: Integrated) -> Fraction | None:
    return policy.preempt_until if isinstance(policy, ShortestRemaining) else None


def has_finite_mean(queue: Queue, policy: Integrated) -> bool:
    """Whether the mean response time of a stable queue is finite. If not, that of every class is infinite."""
    size_index = tails(queue.size, Floats()).order
    return size_index > 2 or is_finite_despite(size_index, _noise_of(queue, policy), _until_of(policy))


def is_rational(queue: Queue, policy: Integrated) -> bool:
    """Whether the sizes and the noise have so few values that the means are worth finding exactly."""
    noise = _noise_of(queue, policy)
    counts = [
        len(law.values) if isinstance(law, sizes.Discrete) and not law.rounded else math.inf
        for law in (*sizes.as_classes(queue.size).sizes, noise or sizes.as_size({1: 1}))
    ]
    *size_counts, noise_count = counts
    pairs = sum(size_counts) * noise_count
    return pairs <= _MOST_EXACT_KEYS and pairs * noise_count * len(size_counts) <= _MOST_EXACT_PAIRS


def ranking(queue: Queue, policy: Integrated, load: Fraction, ar: Arithmetic) -> Ranking:
    """The queue, which is stable at this load and has a finite mean."""
    whole, servers = class_servers(queue, ar)
    classes = sizes.as_classes(queue.size)
    shares = ar.array(classes.shares)
    unit = whole.service_moment(1)
    pairs = list(zip(classes.sizes, servers, strict=True))
    services = [service_law(size, numbers, unit) for size, numbers in tracked(pairs, "tabulating the sizes")]
    noise = _noise_of(queue, policy)
    factors = noise_law(noise, ar, lambda x: shares @ [service.at(x).square_below for service in services])
    until = _until_of(policy)
    needs_square = until is not None and outlasts_preemption(noise, until)
    keys = tuple(
        Keys(
            service,
            factors,
            until=None if until is None else ar.number(until),
            square=numbers.service_moment(2) / unit / unit if needs_square else None,
        )
        for service, numbers in zip(services, servers, strict=True)
    )
    _require_affordable(keys, factors)
    return Ranking(policy, keys, shares, unit, ar.number(load), ar.number(1 - load))


def _require_affordable(classes: tuple[Keys, ...], noise: Law) -> None:
    ranks = 200 * panels.POINTS
    if isinstance(noise, Atoms):
        atoms = sum(len(keys.service.values) for keys in classes if isinstance(keys.service, Atoms))
        all_atoms = all(isinstance(keys.service, Atoms) for keys in classes)
        ranks += atoms * len(noise.values) * (2 if all_atoms else 2 * panels.POINTS)
    remedy = "Use fewer distinct values in `size` or `noise`, or fewer classes, or use `simulate`."
    limits.at_most(ranks * len(classes), MOST_RANKS, "The number of ranks in the formula", remedy)
    pairs = ranks * sum(keys.cost for keys in classes)
    limits.at_most(pairs, MOST_PAIRS, "The number of terms in the formula", remedy)
