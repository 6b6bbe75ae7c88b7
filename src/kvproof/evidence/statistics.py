"""Confidence intervals from independent replications."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Interval:
    """`standard_error` and `half_width` are None for a single replication."""

    mean: float
    standard_error: float | None
    half_width: float | None

    @property
    def ends(self) -> tuple[float, float] | None:
        if self.half_width is None:
            return None
        return self.mean - self.half_width, self.mean + self.half_width


def mean_interval(values: ArrayLike, error_level: float) -> Interval:
    """Student's two-sided interval, which misses the mean with probability `error_level`.

    >>> round(mean_interval([1, 2, 3], 0.05).half_width, 3)
    2.484
    """
    from scipy.special import stdtrit

    sample = np.asarray(values, dtype=float)
    if len(sample) < 2:
        return Interval(float(sample.mean()), None, None)
    scale = float(np.abs(sample).max()) or 1.0  # so that squares neither overflow nor vanish
    error = scale * float((sample / scale).std(ddof=1)) / math.sqrt(len(sample))
    return Interval(float(sample.mean()), error, -float(stdtrit(len(sample) - 1, error_level / 2)) * error)


def ratio_interval(sums: ArrayLike, counts: ArrayLike, error_level: float) -> Interval:
    """For the total of the sums over that of the counts, by the delta method.

    >>> ratio_interval([1, 9], [1, 3], 0.05).mean
    2.5
    """
    return mean_interval(pooled_ratios(sums, counts), error_level)


def pooled_ratios(sums: ArrayLike, counts: ArrayLike) -> NDArray[np.float64]:
    """A value for each replication, with the mean and the spread of the ratio of the two totals.

    The replications' own ratios would all share a bias, which more replications do not lessen.
    """
    top = np.asarray(sums, dtype=float)
    bottom = np.asarray(counts, dtype=float)
    ratio = top.sum() / bottom.sum()
    return np.asarray(ratio + (top - ratio * bottom) / bottom.mean())


def controlled_interval(values: ArrayLike, controls: ArrayLike, error_level: float) -> Interval:
    """The interval of Lavenberg and Welch, given columns of controls whose means are known to be 0.

    It is that of the intercept in a regression on them, so it pays for estimating their coefficients.

    >>> found = controlled_interval([11, 9.1, 12.9, 8, 10], [[1], [-1], [3], [-2], [0]], 0.05)
    >>> round(found.mean, 1), found.half_width < 0.1
    (10.0, True)
    """
    from scipy.special import stdtrit

    sample = np.asarray(values, dtype=float)
    columns = np.asarray(controls, dtype=float)
    centre = columns.mean(axis=0)
    scale = float(np.abs(sample).max()) or 1.0
    basis, strengths, turn = np.linalg.svd(columns - centre, full_matrices=False)
    # A control that is constant, or a combination of the others, varies by rounding alone.
    kept = strengths > 1e-10
    basis = basis[:, kept]
    offset = turn[kept] @ centre / strengths[kept]
    spread = (sample - sample.mean()) / scale
    slopes = basis.T @ spread
    freedom = len(sample) - 1 - int(kept.sum())
    variance = np.square(spread - basis @ slopes).sum() / freedom * (1 / len(sample) + offset @ offset)
    error = scale * math.sqrt(variance)
    return Interval(
        float(sample.mean() - scale * offset @ slopes),
        error,
        -float(stdtrit(freedom, error_level / 2)) * error,
    )
