"""MLPT with discrete sizes as a Markov chain: a route to E[T] that uses none of the formulas.

The state is the number of jobs at each level when a slice ends and, for the lazy policy, the
level of the job that was just demoted if it is first in its line. A job at a level is known only
to have outlived the level before, so its size can be drawn when its slice starts. The chain
gives the mean number of jobs present, and Little's law turns that into the mean response time.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import toeplitz
from scipy.sparse.linalg import LinearOperator, lgmres
from scipy.stats import poisson

from kvproof.model.policy import Mlpt
from kvproof.model.queue import Queue
from kvproof.model.sizes import Discrete
from kvproof.runtime import limits
from kvproof.runtime.errors import InputError

Array = NDArray[np.float64]

_MOST_STATES = 2_000_000
# Two passes of the solver: the second solves for the error of the first, which the many rare states add up.
_PASS_TOLERANCES = (1e-10, 1e-6)
_MOST_ITERATIONS = 200
# The solution must balance to this much in all, and give the fullest states at most this much weight.
_MOST_IMBALANCE = 1e-12
_MOST_TRUNCATED = 1e-8


@dataclass(frozen=True)
class _Outcome:
    """One way for a slice to go."""

    chance: float
    time: float
    demoted: bool
    arrivals: Array  # maps the count at the first level before the slice to the count after it


def _outcomes(queue: Queue, policy: Mlpt, level: int, pays_to_resume: bool, depth: int) -> list[_Outcome]:
    """The ways for a slice to go at this level, counted from 0."""
    size = queue.size
    rate = queue.arrivals
    slowdown = queue.slowdown_at
    if not (
        isinstance(size, Discrete) and isinstance(rate, Fraction) and isinstance(slowdown, Fraction | None)
    ):
        raise InputError("The Markov chain needs discrete sizes, and numbers for the rate and the slowdown.")

    def duration(work: Fraction) -> Fraction:
        if slowdown is None or work <= slowdown:
            return work
        return slowdown + (work - slowdown) / queue.beta

    def time_at(threshold: int) -> Fraction:
        age = policy.threshold(threshold)
        return duration(age) if queue.clock == "work" else age

    age = policy.threshold(level)
    memory = queue.memory(float(age)) if queue.memory else queue.base_memory + queue.alpha * age
    cost = queue.gamma * memory if level and pays_to_resume else 0
    start = time_at(level)
    end = None if level + 1 == policy.levels else time_at(level + 1)
    service_times = [(duration(value), share) for value, share in zip(size.values, size.shares, strict=True)]
    alive = [(service, share) for service, share in service_times if service > start or level == 0]
    alive_share = sum(share for _, share in alive)
    # By the service age at which the slice stops, and whether the job is then demoted.
    chances: defaultdict[tuple[Fraction, bool], Fraction] = defaultdict(Fraction)
    for service, share in alive:
        ending = (end, True) if end is not None and service > end else (service, False)
        chances[ending] += share / alive_share
    outcomes = []
    for (stop, demoted), chance in chances.items():
        time = float(cost + stop - start)
        outcomes.append(_Outcome(float(chance), time, demoted, _arrivals(float(rate) * time, depth)))
    return outcomes


def _arrivals(mean: float, depth: int) -> Array:
    """Entry (i, j) is the chance that Poisson arrivals take a count from j to i. It stops at depth - 1."""
    matrix: Array = np.tril(toeplitz(poisson.pmf(np.arange(depth), mean)))
    matrix[-1] = poisson.sf(depth - 2 - np.arange(depth), mean)
    return matrix


class _Chain:
    """Axis 0 of a state array says whether the job next in line ran last; axis r counts level r."""

    def __init__(self, queue: Queue, policy: Mlpt, levels: int, depth: int) -> None:
        flags = 2 if policy.lazy else 1
        self.shape = (flags,) + (depth,) * levels
        self.lazy = policy.lazy
        self.outcomes = {
            (level, ran_last): _outcomes(queue, policy, level, not ran_last, depth)
            for level in range(levels)
            for ran_last in range(flags)
        }

    def starts(self, states: Array) -> Iterator[tuple[int, list[_Outcome], Array]]:
        """For each level and flag, the weight of the slices that start, by the jobs left waiting.

        The levels above are empty then, so their axes are dropped.
        """
        for (level, ran_last), outcomes in self.outcomes.items():
            line = states[(ran_last, *[0] * level)]
            waiting = np.zeros_like(line)
            waiting[:-1] = line[1:]
            if level == 0:
                waiting.flat[0] += line.flat[0]  # an empty system waits for one arrival
            yield level, outcomes, waiting

    def step(self, states: Array) -> Array:
        """The weights of the states one slice later."""
        result = np.zeros(self.shape)
        for level, outcomes, waiting in self.starts(states):
            for outcome in outcomes:
                self._finish(result, level, outcome, outcome.chance * waiting)
        return result

    def _finish(self, result: Array, level: int, outcome: _Outcome, weight: Array) -> None:
        """Add to `result` the states in which these slices end."""
        if outcome.demoted:
            # Arrivals past the truncation are lost, and so are demotions.
            full = weight[:, -1]
            weight = np.roll(weight, 1, axis=1)
            weight[:, 0] = 0
            weight[:, -1] += full
        if level:
            # The levels above were empty, and only the first has gained jobs.
            target: tuple[int | slice, ...] = (0, slice(None), *[0] * (level - 1))
            result[target] += np.multiply.outer(outcome.arrivals[:, 0], weight)
        else:
            result[0] += np.tensordot(outcome.arrivals, weight, axes=1)
        if outcome.demoted and self.lazy:
            # The job runs on if none is above it and it is alone at its new level.
            alone = (*[0] * (level + 1), 1)
            moved = outcome.arrivals[0, 0] * weight[0, 1]
            result[(0, *alone)] -= moved
            result[(1, *alone)] += moved


def _stationary(chain: _Chain) -> Array:
    """The stationary weights of the states."""
    empty = np.zeros(chain.shape).ravel()
    empty[0] = 1

    # pi = pi P with total weight 1, as one non-singular system.
    def balance(x: Array) -> Array:
        return np.asarray(x - chain.step(x.reshape(chain.shape)).ravel() + empty * x.sum())

    operator = LinearOperator((empty.size, empty.size), balance, dtype=float)
    weights = np.zeros(empty.size)
    for tolerance in _PASS_TOLERANCES:
        residual = empty - balance(weights)
        correction, _ = lgmres(operator, residual, rtol=tolerance, maxiter=_MOST_ITERATIONS)
        weights += correction
    if not np.abs(empty - balance(weights)).sum() <= _MOST_IMBALANCE:
        raise InputError("The Markov chain did not converge. Lower the load or the depth.")
    return weights.reshape(chain.shape)


def _truncated_weight(states: Array) -> float:
    """The weight of the states in which a level is full and loses jobs, summed over the levels."""
    return float(sum(np.abs(states.take(-1, axis=level)).sum() for level in range(1, states.ndim)))


def markov_mean_response(queue: Queue, policy: Mlpt, depth: int) -> float:
    """The mean response time of a stable queue, with fewer than `depth` jobs at each level.

    It is refused if that depth is reached more than rarely, as it always is in an unstable queue.

    >>> from kvproof.queue import mlpt, model
    >>> queue = model({1: 0.7, 3: 0.2, 10: 0.1}, arrival_rate=0.2, gamma=0.1)
    >>> round(markov_mean_response(queue, mlpt(thresholds=[3], lazy=True), depth=80), 10)
    3.9466344835
    """
    if policy.levels is None:
        raise InputError("The Markov chain needs a finite number of `levels`.")
    limits.at_most(depth**policy.levels, _MOST_STATES, "The number of states", "Use fewer `levels`.")
    chain = _Chain(queue, policy, policy.levels, depth)
    states = _stationary(chain)
    if _truncated_weight(states) > _MOST_TRUNCATED:
        raise InputError(
            f"A level of the Markov chain often holds {depth - 1:,} jobs, the most that it can. "
            "Raise the depth, or lower the load."
        )

    assert isinstance(queue.arrivals, Fraction)
    rate = float(queue.arrivals)
    # For a mean step of the chain: the integral of the number of jobs present, and the time, idle or not.
    area = 0.0
    time = states.flat[0] / rate
    for _, outcomes, waiting in chain.starts(states):
        jobs = 1 + sum(np.indices(waiting.shape, sparse=True))
        weight = waiting.sum()
        present = (waiting * jobs).sum()
        for outcome in outcomes:
            area += outcome.chance * outcome.time * (present + weight * rate * outcome.time / 2)
            time += outcome.chance * outcome.time * weight
    return float(area / time / rate)
