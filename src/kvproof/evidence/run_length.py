"""Chooses how long a simulation must run for a statistical check to decide."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kvproof.model.numbers import Number, positive
from kvproof.runtime.errors import InputError

PILOT_JOBS = 20_000
_MOST_JOBS = 60_000_000
# A pilot's mean is taken to be off by up to this many standard errors.
_PILOT_ERRORS = 4


class Estimates(NamedTuple):
    """A row for each replication, and any reason not to trust an interval from them.

    If a longer run would lift that doubt, `shortfall` says about how many times longer, and it is infinite if
    no run would. `resolution` and `constant` are as in a `Prediction`.
    """

    rows: ArrayLike
    doubt: str | None = None
    shortfall: float = 0.0
    resolution: float = 0.0
    constant: bool = False


# Given the range in which a pilot puts the mean, how far the real run's interval may reach and still decide.
Room = Callable[[float, float], float]


def relative(value: Number, what: str) -> float:
    """A margin or a tolerance that a user gave as a share of the predicted value."""
    share = positive(value, what)
    if share > 0.25:
        raise InputError(f"{what} is relative, and at most 0.25. Write 1% as 0.01.")
    return float(share)


def room_to_equal(margin: float) -> Room:
    return lambda least, most: margin * abs(least + most) / 2


def room_in_range(low: float, high: float, margin: float) -> Room:
    """For the claim that the mean lies from `low` to `high`. It grows with the distance from either end.

    >>> room_in_range(-math.inf, 10, 0.01)(1.9, 2.1)
    8.0
    """

    def below(bound: float, least: float, most: float) -> float:
        if math.isinf(bound):
            return math.inf
        allowed = margin * (abs(bound) or abs(least + most) / 2)
        return max(allowed, bound + allowed - most, least - bound - allowed)

    return lambda least, most: min(below(high, least, most), below(-low, -most, -least))


def room_to_order(margin: float) -> Room:
    """For the claim that a gain is above the margin, and equally for the opposite claim."""
    return lambda least, most: max(margin, least - margin, -most - margin)


def sized(
    estimates: Callable[[int, int], Estimates],
    margin: float,
    seed: int,
    least: int = 0,
    room: Room | None = None,
) -> Estimates:
    """`estimates(jobs, seed)`, with enough jobs that the interval's half-width is half the margin.

    With `room`, it is half of that instead. The length comes from pilot runs that are then discarded, so the
    test looks at its data only once. If that length is out of reach, the last pilot is returned with a doubt
    that says so.
    """
    jobs = min(max(least, PILOT_JOBS), _MOST_JOBS)
    stage = 1
    while True:
        tried = estimates(jobs, seed + stage)
        pilot = np.asarray(tried.rows)
        if tried.shortfall or not len(pilot):
            # The run was too short to trust. If it gave nothing, the real one must be far longer.
            shortfall = tried.shortfall or 100
            if shortfall * jobs > _MOST_JOBS or jobs == _MOST_JOBS:
                return tried
            jobs = min(math.ceil(min(1.5 * shortfall, 10) * jobs), _MOST_JOBS)
            continue
        if room is None:
            error = np.max(pilot.std(ddof=1, axis=0) / pilot.mean(axis=0)) / math.sqrt(len(pilot))
            needed = math.ceil(jobs * (12 * error / margin) ** 2)
        else:
            needed = _needed(tried, jobs, room)
        if needed > 4 * _MOST_JOBS:
            return Estimates(pilot, f"the margin needs about {needed:.0e} jobs in each replication; widen it")
        # A pilot that is much shorter than the run would misjudge a heavy tail, so it is repeated longer.
        if min(needed, _MOST_JOBS) <= 40 * jobs:
            return estimates(max(min(needed, _MOST_JOBS), jobs), seed)
        jobs *= 10
        stage += 1


def _needed(pilot: Estimates, jobs: int, room: Room) -> int:
    """It is at least twice the pilot, which may only just have been long enough to raise no doubt."""
    rows = np.asarray(pilot.rows)
    error = float(rows.std(ddof=1)) / math.sqrt(len(rows))
    unsure = _PILOT_ERRORS * error + pilot.resolution
    reach = room(rows.mean() - unsure, rows.mean() + unsure)
    reach -= min(pilot.resolution, reach / 2)
    times = (12 * error / reach) ** 2 if reach else 0
    return math.ceil(jobs * max(times, 2))
