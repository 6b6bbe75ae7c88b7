"""When a simulated mean needs a warning."""

from kvproof.evidence.statistics import Interval
from kvproof.model.policy import Gittins, Mlpt
from kvproof.queue.coverage import WARM, Coverage, has_interval, kurtosis
from kvproof.queue.wasted_resumes import WASTED_RESUMES, may_waste_resumes
from kvproof.queue.withholding import pays_to_resume

_SHORT = "The run is short for this load: the mean may be low and the interval too narrow. Raise `jobs`."
_HEAVY = "The sizes have an infinite fourth moment, so the interval is likely too narrow."
_RARE = "The mean depends on sizes too rare for a run this short, so it may be far too low. Raise `jobs`."
_COLD = "The empty start may lower the mean by much of the interval's width. Raise `warmup` or `jobs`."
_WASTED = f"The mean describes only runs of this length, and there may be no steady state: {WASTED_RESUMES}"
# A trusted mean needs this many jobs for each unit of the sizes' kurtosis.
JOBS_PER_KURTOSIS = 400
# After any of these, the interval can neither support nor refute a claim.
UNRELIABLE = (_SHORT, _COLD, _HEAVY, _RARE, _WASTED)


def cautions(coverage: Coverage, estimate: Interval) -> tuple[str, ...]:
    """The warnings for this estimate of the mean."""
    queue = coverage.queue
    policy = coverage.policy
    runs = coverage.runs
    warmup = coverage.warmup
    notes = []
    if estimate.half_width is None:
        notes.append("One replication gives no interval. Raise `replications`.")
    # A queue forgets its start over about 1 / (1 - load)^2 jobs, times the variability of the sizes.
    idle_share = runs.busy_periods.sum() / runs.jobs.sum()
    if runs.jobs[0].sum() * idle_share**2 < 200 or (estimate.half_width or 0) > estimate.mean / 4:
        notes.append(_SHORT)
    elif warmup is not None and estimate.half_width:
        # What is left of the empty start lowers every replication alike, so more of them do not help.
        settling = coverage.settling
        relative_bias = settling / runs.jobs[0].sum()
        if warmup < WARM * settling and relative_bias > estimate.half_width / estimate.mean / 4:
            notes.append(_COLD)
    if not has_interval(queue):
        notes.append(_HEAVY)
    elif not kurtosis(queue) < runs.jobs.sum() / JOBS_PER_KURTOSIS:
        notes.append(_RARE)
    if may_waste_resumes(queue, policy):
        notes.append(_WASTED)
    if not isinstance(policy, Mlpt) and pays_to_resume(queue, policy):
        notes.append(
            "No formula gives this policy's load with costs, so its stability is judged by this run alone."
        )
        if isinstance(policy, Gittins) and policy.levels is None:
            notes.append("Uncapped, its costs depend on `grid`: a finer one preempts more often.")
    return tuple(notes)
