"""Response times in bounded memory: a bucket is the leading bits of a float, so it spans under 0.1%.

The bucket of a time is (its bits >> SHIFT) - FLOOR. Times out of range go to the first or the last bucket.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_MANTISSA_BITS = 52
_KEPT_BITS = 10
# The buckets cover the times from 2^-360 to 2^360.
_EXPONENT_LIMIT = 360

SHIFT = _MANTISSA_BITS - _KEPT_BITS
FLOOR = int(np.float64(2.0**-_EXPONENT_LIMIT).view(np.int64)) >> SHIFT
BUCKETS = 2 * _EXPONENT_LIMIT * 2**_KEPT_BITS
LONGEST = 2.0**_EXPONENT_LIMIT
_BUCKETS_AT_ONCE = 16 * 2**_KEPT_BITS

Counts = NDArray[np.int64]
Sparse = tuple[NDArray[np.intp], Counts]  # the buckets in use, and their counts


def empty(wanted: bool) -> Counts:
    """A count of 0 for each bucket. A histogram that is not wanted has no buckets."""
    return np.zeros(BUCKETS if wanted else 0, dtype=np.int64)


def _buckets(values: NDArray[np.float64]) -> NDArray[np.int64]:
    buckets = (values.view(np.int64) >> SHIFT) - FLOOR
    return np.asarray(np.minimum(np.maximum(buckets, 0), BUCKETS - 1))


def add(counts: Counts, values: NDArray[np.float64]) -> None:
    np.add.at(counts, _buckets(values), 1)


def sparse(counts: Counts) -> Sparse:
    used = np.flatnonzero(counts)
    return used, counts[used]


def emptied(counts: Counts, total: int, ceiling: float) -> Sparse:
    """As `sparse`, and the counts go back to 0. They add up to `total`, and no time is above `ceiling`.

    Reading every bucket takes longer than a short replication, so this reads down from the ceiling until it
    has found them all.
    """
    if not len(counts):
        return sparse(counts)
    # One more bucket allows for rounding in the ceiling.
    top = int(_buckets(np.abs([ceiling]))[0]) + 2
    bottom = top
    found = counts[0]
    while found < total and bottom > 1:
        lower = max(bottom - _BUCKETS_AT_ONCE, 1)
        found += counts[lower:bottom].sum()
        bottom = lower
    used = bottom + np.flatnonzero(counts[bottom:top] != 0)
    if counts[0]:
        used = np.r_[0, used]
    result = used, counts[used]
    counts[used] = 0
    assert result[1].sum() == total
    return result


class Tally:
    """Two histograms: of the jobs' response times, and of the peaks, which are each busy period's longest."""

    def __init__(self, wanted: bool) -> None:
        self.jobs = empty(wanted)
        self.peaks = empty(wanted)

    def emptied(self, total: int, ceiling: float) -> tuple[Sparse, Sparse]:
        """Both histograms, as `emptied` gives them. Peaks of time 0 are left out."""
        jobs = emptied(self.jobs, total, ceiling)
        used = jobs[0]
        with_peaks = used[(self.peaks[used] != 0) & (used > 0)]
        peaks = with_peaks, self.peaks[with_peaks]
        self.peaks[used] = 0
        return jobs, peaks


def at_least(histogram: Sparse, time: float) -> int:
    """The count in the bucket of this time and in all later ones."""
    used, counts = histogram
    return int(counts[used >= _buckets(np.array([time]))[0]].sum())


def merged(parts: Sequence[Sparse]) -> Sparse:
    filled = [(used, counts) for used, counts in parts if len(used)]
    if not filled:
        return sparse(empty(False))
    first = min(used[0] for used, _ in filled)
    last = max(used[-1] for used, _ in filled)
    total = np.zeros(last + 1 - first, dtype=np.int64)
    for used, counts in filled:
        total[used - first] += counts
    used, counts = sparse(total)
    return used + first, counts


def quantiles(histogram: Sparse, shares: Sequence[float]) -> NDArray[np.float64]:
    """The middle of the bucket in which each share of the jobs is reached. The first bucket stands for 0."""
    used, counts = histogram
    if not len(used):
        return np.full(len(shares), np.nan)
    running = np.cumsum(counts)
    buckets = used[np.searchsorted(running, np.array(shares) * running[-1])]
    middle_bits = ((buckets + FLOOR) << SHIFT) + 2 ** (SHIFT - 1)
    return np.where(buckets > 0, middle_bits.view(np.float64), 0.0)
