"""Simulated quantiles and their intervals, each given only if enough busy periods reach it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kvproof.evidence.statistics import mean_interval
from kvproof.queue.coverage import Coverage
from kvproof.queue.withholding import rounded_up
from kvproof.sim.queue import histogram

# Each replication must have this many jobs on either side of a quantile.
_JOBS_BEYOND = 10
# So many busy periods must reach it: in all for a value, and in the mean replication for an interval.
_BUSY_PERIODS = 10
# Where long jobs go last, many short busy periods reach a far quantile, though the long ones decide it.
_FAR_TAIL = 0.9
_LONGER_FOR_THE_TAIL = 3
# The error levels of two-sided intervals that give the ends. A run that lacks a rare long busy period has
# both a low quantile and a small spread, so above the median the upper end is set further out.
_ERROR_LEVEL = 0.05
_UPPER_ERROR_LEVEL = 0.01
# A quantile is read as the middle of a histogram's bucket, and so is off by up to this share.
HALF_A_BUCKET = 2.0**-11
# A gap is this share of the range of the replications' quantiles, without the outermost.
_GAP = 0.8
_ENOUGH_TO_SEE_A_GAP = 8


@dataclass(frozen=True)
class QuantileEstimate:
    value: float | None = None
    interval: tuple[float, float] | None = None
    note: str | None = None


def reach_across_gap(value: float, by_replication: NDArray[np.float64]) -> float:
    """The distance to the farthest replication if they lie on both sides of a gap, and otherwise 0.

    Where no job takes a time within some range, a quantile near it may truly be on either side.
    """
    ordered = np.sort(by_replication)
    on_each_side = max(len(ordered) // 5, 1)
    inner = ordered[on_each_side - 1 : len(ordered) - on_each_side + 1]
    if np.diff(inner).max(initial=0) <= _GAP * np.ptp(inner) or len(ordered) < _ENOUGH_TO_SEE_A_GAP:
        return 0.0
    return float(np.abs(inner - value).max())


def _half_width(value: float, by_replication: NDArray[np.float64], error_level: float) -> float:
    """Student's half-width, with the spread taken about the pooled value, which is the less biased.

    This is the method of sectioning (Asmussen and Glynn, Stochastic Simulation, 2007).
    """
    about_the_mean = mean_interval(by_replication, error_level).half_width or 0.0
    spread = float(by_replication.std())
    offset = float(by_replication.mean()) - value
    widening = math.hypot(spread, offset) / spread if spread else 1.0
    return max(about_the_mean * widening, reach_across_gap(value, by_replication)) + value * HALF_A_BUCKET


def _jobs_for_enough(coverage: Coverage, share: float, reaching: int) -> float:
    """A length at which enough busy periods would reach the quantile, allowing for chance in their count."""
    wanted = _BUSY_PERIODS * coverage.replications
    surely_reaching = max(reaching - 2 * math.sqrt(reaching), 0.5)
    by_count = 1.5 * coverage.jobs * wanted / surely_reaching
    if reaching >= _BUSY_PERIODS:
        return by_count
    # The count says little. Late jobs come in clusters of up to about a settling time.
    return max(by_count, _BUSY_PERIODS * coverage.settling / (1 - share))


def estimated_quantile(
    coverage: Coverage, name: str, share: float, by_replication: NDArray[np.float64]
) -> QuantileEstimate:
    """The quantile at this share of all measured jobs. `name` is the share as the user wrote it."""
    runs = coverage.runs
    value = float(histogram.quantiles(runs.pooled, [share])[0])
    # A time of 0 is reached in every busy period, though such peaks are not recorded.
    reaching = histogram.at_least(runs.peaks, value) if value else int(runs.busy_periods.sum())
    half_width = _half_width(value, by_replication, _ERROR_LEVEL)

    for_either_side = math.ceil(_JOBS_BEYOND / min(share, 1 - share) - 1e-6)
    needed = max(for_either_side, coverage.jobs_for_any_interval(half_width / value if value else 0.0))
    if share > _FAR_TAIL:
        needed = max(needed, _LONGER_FOR_THE_TAIL * coverage.jobs_for_any_interval(0.0))
    if reaching < _BUSY_PERIODS * coverage.replications:
        needed = max(needed, _jobs_for_enough(coverage, share, reaching))
    remedy = f"About {rounded_up(needed)} `jobs` would give it an interval."
    if coverage.jobs < for_either_side:
        cause = f"needs at least {for_either_side:,} `jobs`, and is left out"
        return QuantileEstimate(note=f"The quantile {name} {cause}. {remedy}")
    if reaching < _BUSY_PERIODS:
        cause = f"is left out, as only {reaching} of the busy periods reached it"
        return QuantileEstimate(note=f"The quantile {name} {cause}. {remedy}")
    if coverage.jobs < needed:
        cause = "rests on too few long busy periods to be trusted"
        return QuantileEstimate(value, note=f"The quantile {name} {cause}. {remedy}")
    if coverage.replications == 1:
        return QuantileEstimate(value)
    above = _half_width(value, by_replication, _UPPER_ERROR_LEVEL) if share > 0.5 else half_width
    return QuantileEstimate(value, (value - half_width, value + above))
