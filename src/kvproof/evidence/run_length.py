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


class Estimates(NamedTuple):
    """A row for each replication, and any reason not to trust an interval from them."""

    rows: ArrayLike
    doubt: str | None = None


def relative(value: Number, what: str) -> float:
    """A margin or a tolerance that a user gave as a share of the predicted value."""
    share = positive(value, what)
    if share > 0.25:
        raise InputError(f"{what} is relative, and at most 0.25. Write 1% as 0.01.")
    return float(share)


def sized(estimates: Callable[[int, int], Estimates], margin: float, seed: int, least: int = 0) -> Estimates:
    """`estimates(jobs, seed)`, with enough jobs that the interval's half-width is half the margin.

    The length comes from pilot runs that are then discarded, so the test looks at its data only once.
    If that length is out of reach, the last pilot is returned with a doubt that says so.
    """
    jobs = min(max(least, PILOT_JOBS), _MOST_JOBS)
    stage = 1
    while True:
        tried = estimates(jobs, seed + stage)
        pilot = np.asarray(tried.rows)
        if not len(pilot):
            # The run was too short to estimate anything, and the real one must be far longer than a pilot.
            if 100 * jobs > _MOST_JOBS:
                return tried
            jobs *= 10
            continue
        error = np.max(pilot.std(ddof=1, axis=0) / pilot.mean(axis=0)) / math.sqrt(len(pilot))
        needed = math.ceil(jobs * (12 * error / margin) ** 2)
        if needed > 4 * _MOST_JOBS:
            return Estimates(pilot, f"the margin needs about {needed:.0e} jobs in each replication; widen it")
        # A pilot that is much shorter than the run would misjudge a heavy tail, so it is repeated longer.
        if min(needed, _MOST_JOBS) <= 40 * jobs:
            return estimates(max(min(needed, _MOST_JOBS), jobs), seed)
        jobs *= 10
        stage += 1
