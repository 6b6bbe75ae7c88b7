"""Each class's mean response time under a `Ranking`, as integrals over the rank.

The mean is the service time, plus the wait averaged over the keys, plus the time lost to preemptions. The
last is the integral of 1 / idle(u-) - 1 against the service that a job gets at rank u while it can be
preempted.
"""

from typing import NamedTuple

import numpy as np

from kvproof.model.ranked import Sharing, ShortestSize
from kvproof.runtime.progress import Task, tracked
from kvproof.theory.queue.grids import Array
from kvproof.theory.queue.ranked import panels
from kvproof.theory.queue.ranked.contention import Contention
from kvproof.theory.queue.ranked.laws import Atoms, Smooth
from kvproof.theory.queue.ranked.panels import Panels
from kvproof.theory.queue.ranked.ranking import HIGHEST_RANK, Ranking, State

# The Gauss rule over a continuous noise, and the coarser one that checks it.
POINTS = 10
_CHECK_POINTS = 7
_TOLERANCE = 1e-10
# Once the work has grown costly, it goes on only to reach this tolerance, and up to so many times its limit.
_COSTLY_TOLERANCE = 1e-5
_EXTRA_EFFORT = 4
# The relative error that is allowed for in sums of floats.
_ROUNDING = 1e-12
# What lies past the highest rank is extrapolated from two stretches of ranks, each of this ratio.
_STRETCH = 1e10
# Ranks are taken in so many blocks, to show progress.
_BLOCKS = 16


class Means(NamedTuple):
    """The mean response time of each class, and an estimate of its error."""

    values: Array
    errors: Array


def exact_means(ranking: Ranking) -> Array:
    """The means of a ranking in fractions, in the queue's own unit of time."""
    ranks = np.r_[0 * ranking.unit, ranking.atomic_ranks()]
    return np.asarray((_up_to(ranking, ranks[:1]) + _over_steps(ranking, ranks)) * ranking.unit)


def class_means(ranking: Ranking) -> Means:
    """The means of a ranking in floats, in the queue's own unit of time."""
    low, high = ranking.span()
    total = _up_to(ranking, np.array([low]))
    before, after = ranking.jumps()
    if ranking.is_atomic:
        total += _over_steps(ranking, np.r_[low, after])
        errors = np.zeros_like(total)
    else:
        if len(before):
            total += _over_steps(ranking, np.c_[before, after].ravel(), every=2)
        integrals, errors = _over_panels(ranking, low, high, total)
        total += integrals
    law_error = max(keys.service.error + keys.noise.error for keys in ranking.classes)
    errors += total * (_ROUNDING + law_error / ranking.idle)
    if isinstance(ranking.noise, Smooth):
        # Given its size, the chance that a job's key is below a rank is known only to the rounding of 1.
        atomic = [keys.service for keys in ranking.classes if isinstance(keys.service, Atoms)]
        errors += 1e-15 * sum(law.shares @ law.values**2 for law in atomic)
    return Means(total * ranking.unit, errors * ranking.unit)


def _exposure(ranking: Ranking, ranks: Array, classes: Contention) -> tuple[Array, Array]:
    """Functions f and m, where f dm is the mean service that a job gets at a rank while it can be preempted.

    Under FB, all of a job's service counts at its last rank.
    """
    if isinstance(ranking.policy, Sharing):
        return ranks, -classes.share_above
    if isinstance(ranking.policy, ShortestSize):
        return np.ones_like(ranks), -classes.work_above
    return classes.passing, ranks


def _up_to(ranking: Ranking, lowest: Array) -> Array:
    """The service times, and the waits of the keys up to the one lowest rank, such as those of size 0."""
    service = np.array([keys.service.at(0 * lowest).mean_above[0] for keys in ranking.classes])
    state = ranking.at(lowest, POINTS)
    wait = ranking.wait(state.old_square, state.idle, state.idle)
    return np.asarray(service + (1 - state.classes.share_above[:, 0]) * wait)


def _over_steps(ranking: Ranking, ranks: Array, every: int = 1) -> Array:
    """The integrals over `every` step from one rank to the next. A step's keys all tie, at its end."""
    blocks = tracked(np.array_split(ranks, min(len(ranks), _BLOCKS)), "summing over the ranks")
    state = _state(np.concatenate([_sampled(ranking, block, POINTS) for block in blocks], axis=1))
    # Just below a step's end, things stand as at its start. Under FB, they change continuously instead.
    below = slice(1, None) if isinstance(ranking.policy, Sharing) else slice(-1)
    waits = ranking.wait(state.old_square[1:], state.idle[below], state.idle[1:])
    factor, measure = _exposure(ranking, ranks, state.classes)
    lost = (1 / state.idle[below] - 1) * factor[..., below] * np.diff(measure)
    return np.asarray((lost - waits * np.diff(state.classes.share_above))[:, ::every].sum(axis=1))


def _sampled(ranking: Ranking, ranks: Array, points: int) -> Array:
    """The state as rows of numbers."""
    state = ranking.at(ranks, points)
    return np.vstack([state.idle, state.old_square, *state.classes])


def _state(rows: Array) -> State:
    """The inverse of `_sampled`."""
    return State(rows[0], rows[1], Contention(*np.split(rows[2:], len(Contention._fields))))


def _integrals(ranking: Ranking, found: Panels) -> tuple[Array, Array]:
    """The integrals and their errors, by class and panel."""
    idle, old_square, classes = _state(found.values)
    waits, wait_errors = panels.stieltjes(ranking.wait(old_square, idle, idle), -classes.share_above)
    factor, measure = _exposure(ranking, found.points, classes)
    lost, lost_errors = panels.stieltjes((1 / idle - 1) * factor, measure)
    return waits + lost, wait_errors + lost_errors


def _over_panels(ranking: Ranking, low: float, high: float, rest: Array) -> tuple[Array, Array]:
    """The integrals outside the jumps and their errors, by class. The means hold the `rest` besides."""
    left, right = ranking.first_panels(low, high)
    task = Task("integrating over the ranks", 2 * (len(left) + ranking.most_halvings))

    def sampled(ranks: Array, points: int = POINTS) -> Array:
        blocks = []
        for block in np.array_split(ranks, min(len(ranks), _BLOCKS)):
            blocks.append(_sampled(ranking, block, points))
            task.advance(len(block) // panels.POINTS)
        return np.concatenate(blocks, axis=1)

    def integrated(left: Array, right: Array, points: int) -> Array:
        found = panels.refined(lambda ranks: sampled(ranks, points), left, right, lambda _: np.zeros(1), 0)
        return np.asarray(_integrals(ranking, found)[0].sum(axis=1))

    def excess(found: Panels) -> Array:
        values, errors = _integrals(ranking, found)
        shares = errors / (rest + np.abs(values).sum(axis=1))[:, None]
        is_costly = len(found.left) - len(left) > ranking.most_halvings / 2
        tolerance = _COSTLY_TOLERANCE if is_costly else _TOLERANCE
        if shares.sum(axis=1).max() <= tolerance:
            return np.zeros(len(found.left))
        return np.asarray(shares.max(axis=0) * len(found.left) / tolerance)

    found = panels.refined(sampled, left, right, excess, _EXTRA_EFFORT * ranking.most_halvings)
    values, errors = (part.sum(axis=1) for part in _integrals(ranking, found))
    if isinstance(ranking.noise, Smooth) and any(
        isinstance(keys.service, Smooth) for keys in ranking.classes
    ):
        errors += np.abs(integrated(found.left, found.right, _CHECK_POINTS) - values)
    if high == HIGHEST_RANK:
        # Under a power law, the integrals over equal stretches of the logarithm form a geometric series.
        stretches = [
            panels.edges_between(end / _STRETCH, end, np.empty(0)) for end in (high / _STRETCH, high)
        ]
        earlier, last = (np.abs(integrated(edges[:-1], edges[1:], POINTS)) for edges in stretches)
        beyond = np.where(last < earlier, last**2 / (earlier - last), np.inf)
        beyond = np.where(last > _ROUNDING**2 * (rest + values), beyond, 0)
        values += beyond
        errors += beyond
    return values, errors
