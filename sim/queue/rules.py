"""A queue and a policy as the plain numbers that the kernels and the lanes read."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kvproof.model.policy import Mlpt
from kvproof.model.queue import Load, MeanSizes, Queue, memory_values
from kvproof.runtime import limits
from kvproof.runtime.errors import InputError

# Floats this close, relatively, count as equal: a job of size 2.1 ends at the threshold 3 * 0.7.
# The kernels repeat it, since numba's cache would miss a change here.
TIE = 2.0**-49


def slowdown_age(queue: Queue) -> Fraction | None:
    """The work after which a job slows down, or None if it never does."""
    if isinstance(queue.slowdown_at, MeanSizes):
        raise InputError("The simulator knows no moments: give it `slowdown_at` as a number.")
    return queue.slowdown_at


class RateRule(NamedTuple):
    """A job runs at full speed until it has done this much work. Each later unit takes the time `stretch`."""

    slowdown_age: float
    stretch: float


def rate_rule(queue: Queue) -> RateRule:
    slowdown = slowdown_age(queue)
    return RateRule(math.inf if slowdown is None else float(slowdown), float(1 / queue.beta))


def arrival_rate(queue: Queue) -> float:
    if isinstance(queue.arrivals, Load):
        raise InputError("The simulator knows no moments: give it `arrival_rate`, not `load`.")
    return float(queue.arrivals)


@dataclass(frozen=True)
class Ladder:
    """For each level, counted from 0: the work done on leaving it, and the cost of resuming at it."""

    work: NDArray[np.float64]
    cost: NDArray[np.float64]
    complete: bool  # whether the last of these levels runs every job to its end


def ladder(queue: Queue, policy: Mlpt, largest: float) -> Ladder:
    """Enough levels for jobs up to this size."""
    slowdown = slowdown_age(queue)
    beta = float(queue.beta)
    count: float = policy.levels or math.inf
    if policy.quantum:
        count = min(count, largest / beta / policy.quantum + 2)
    if count > limits.SIMULATED_LEVELS:
        raise InputError(
            f"A job of size {largest:.3g} passes more than {limits.SIMULATED_LEVELS:,} levels, the limit. "
            "Use fewer `levels` or a larger `quantum`."
        )
    count = int(count)
    complete = count == policy.levels
    if policy.quantum is None:
        ages = np.array(policy.thresholds, dtype=float)
    else:
        thresholds = count - 1 if complete else count
        ages = np.arange(1, thresholds + 1) * float(policy.quantum)

    work = ages
    if slowdown is not None and queue.clock == "service":
        # The rate rule: time past the slowdown yields work at rate beta.
        work = np.minimum(ages, float(slowdown)) + beta * np.maximum(ages - float(slowdown), 0)
    if complete:
        work = np.append(work, math.inf)
    cost = np.append(0.0, _resume_costs(queue, ages[: count - 1]))
    return Ladder(work, cost, complete)


def _resume_costs(queue: Queue, ages: NDArray[np.float64]) -> NDArray[np.float64]:
    if not queue.gamma:
        return np.zeros(len(ages))
    if queue.memory is None:
        return float(queue.gamma) * (float(queue.base_memory) + float(queue.alpha) * ages)
    memory = memory_values(queue.memory, ages.tolist())
    return np.array([queue.gamma * held for held in memory], dtype=float)
