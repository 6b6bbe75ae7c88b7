"""When a simulated interval would not hold the true value as often as it says, and is withheld.

The jobs of one busy period delay each other, so a run is worth only as much as its independent busy periods.
A settling time is the number of jobs that the queue takes to forget its start: see `settling_jobs`.
The thresholds here are tested by `benchmarks/intervals.py`.
"""

import math
from dataclasses import dataclass
from functools import cached_property

from kvproof.evidence.statistics import Interval
from kvproof.model.policy import Policy
from kvproof.model.queue import Queue
from kvproof.queue.formulas import has_formula
from kvproof.queue.withholding import known_load, lets_small_jobs_pass, rounded_up, settling_jobs
from kvproof.sim.queue.outcomes import Replications
from kvproof.theory.numbers.systems import Floats
from kvproof.theory.queue.service import most_precise, server
from kvproof.theory.queue.tails import tails

# A busy period that is long enough to matter comes about once in a settling time. So many are needed in all.
_LONG_BUSY_PERIODS = 200
# Near load 1, a warm-up of this many settling times shrinks the effect of the empty start by a factor of e.
_FORGETTING = 4
# After a warm-up of this many settling times, the effect of the empty start is negligible.
WARM = 20
# Under 90% of intervals hold the true mean if there are fewer jobs than this many times the kurtosis,
# or if the moment of this order is infinite.
_JOBS_PER_KURTOSIS = 100
_LEAST_ORDER = 3
# Even where a large job delays no other, its own response time needs a variance.
_LEAST_SHIELDED_ORDER = 2


def has_interval(queue: Queue) -> bool:
    """Whether the mean of a run has a finite variance."""
    return bool(tails(queue.size, Floats()).order > 4)


def kurtosis(queue: Queue) -> float:
    """E[S^4] / E[S^2]^2. Divided by the jobs, it is the relative variance of their estimate of E[S^2]."""
    with most_precise(queue) as arithmetic:
        numbers = server(queue, arithmetic)
        return float(numbers.service_moment(4) / numbers.service_moment(2) ** 2)


@dataclass(frozen=True)
class Coverage:
    """Judges the intervals of these runs. `warmup` is None for a run that needs none."""

    queue: Queue
    policy: Policy
    runs: Replications
    warmup: int | None

    @cached_property
    def _load(self) -> float:
        return known_load(self.queue, self.policy)

    @cached_property
    def settling(self) -> float:
        by_variance = not lets_small_jobs_pass(self.queue, self.policy)
        return settling_jobs(self.queue, self._load, by_variance)

    @property
    def replications(self) -> int:
        return len(self.runs.jobs)

    @property
    def jobs(self) -> float:
        """The measured jobs in a replication."""
        return float(self.runs.jobs.sum()) / self.replications

    def jobs_for_any_interval(self, relative_half_width: float) -> float:
        """The length of a replication that would do, which is at most `jobs` if these do."""
        least = _LONG_BUSY_PERIODS * self.settling / self.replications
        if self.warmup is None:
            return least
        # The empty start lowers every replication alike, by less than this, so more of them do not help.
        affected = self._load * self.settling
        bias = affected / self.jobs * math.exp(-self.warmup / affected / _FORGETTING)
        if self.jobs >= least and not bias > relative_half_width > 0:
            return least
        # The default warm-up is a tenth of the jobs. Without one, the bias falls faster than the width.
        if self.warmup >= self.jobs // 10:
            return max(least, min(10 * WARM, self.replications) * self.settling, 2 * self.jobs)
        return max(least, 2 * self.replications * self.settling, 2 * self.jobs)

    def why_no_interval(self, mean: Interval) -> str | None:
        """The reason to withhold the interval of the mean, if there is one."""
        if mean.half_width is None:
            return None
        needed = self.jobs_for_any_interval(mean.half_width / mean.mean if mean.mean else 0.0)
        cause = "it has too few long busy periods"
        # Under a policy that always preempts for free, a huge job delays hardly any other.
        is_shielded = lets_small_jobs_pass(self.queue, self.policy) and not self.queue.gamma
        if tails(self.queue.size, Floats()).order <= (_LEAST_SHIELDED_ORDER if is_shielded else _LEAST_ORDER):
            remedy = " Use `solve`." if has_formula(self.queue, self.policy) else ""
            return f"No interval is given, as no run is long enough for these sizes.{remedy}"
        if not is_shielded:
            in_all = _JOBS_PER_KURTOSIS * kurtosis(self.queue) if has_interval(self.queue) else 0
            for_large_sizes = in_all / self.replications
            if for_large_sizes > needed:
                needed = for_large_sizes
                cause = "it meets too few of the largest sizes"
        if needed <= self.jobs:
            return None
        return f"No interval is given for this run, as {cause}. About {rounded_up(needed)} `jobs` would do."
