"""What a statistical check can measure of response times: a quantile, or the mean of all jobs or of some.

Each function gives the estimates from replications of `jobs` jobs, and a doubt wherever an interval from them
could not be trusted. They have the form that `run_length.sized` reads.
"""

import math
from dataclasses import replace

import numpy as np

from kvproof.evidence.run_length import Estimates
from kvproof.evidence.statistics import pooled_ratios
from kvproof.model.policy import Policy
from kvproof.model.queue import Queue
from kvproof.model.ranked import LastCome
from kvproof.model.sizes import as_classes
from kvproof.proofs.queue.support.means import FAR_TOO_SHORT, REPLICATIONS, NothingToMeasure, means_of
from kvproof.queue.cautions import JOBS_PER_KURTOSIS
from kvproof.queue.construction import resolved
from kvproof.queue.coverage import has_interval, kurtosis
from kvproof.queue.formulas import for_simulator
from kvproof.queue.quantile_estimates import HALF_A_BUCKET, reach_across_gap
from kvproof.queue.simulation import Estimate, estimate_with_runs
from kvproof.queue.solution import INFINITE_MEAN
from kvproof.queue.wasted_resumes import WASTED_RESUMES, may_waste_resumes
from kvproof.queue.withholding import lets_small_jobs_pass, why_no_mean
from kvproof.sim.queue.outcomes import Replications
from kvproof.sim.queue.rules import arrival_rate
from kvproof.theory.numbers.systems import Floats
from kvproof.theory.queue.tails import tails

# Sums of floats are off by less than this share.
_ROUNDING = 1e-10
# A doubt that does not say how much longer a run must be is taken to need this factor.
SOME_SHORTFALL = 100
# So many of the measured jobs must be expected to find the queue busy, and to see a later job arrive.
_EVENTS = 1000
_LEAST_ORDER = 3
HEAVY_TAIL = "The sizes have too heavy a tail for the interval to be trusted"
NO_STEADY_STATE = f"The queue may have no steady state: {WASTED_RESUMES.removesuffix('.')}"


def has_third_moment(queue: Queue) -> bool:
    """Whether sums over busy periods, of terms that are bounded or grow like a size, have a finite skew."""
    return bool(tails(queue.size, Floats()).order > _LEAST_ORDER)


def _run(queue: Queue, policy: Policy, jobs: int, seed: int) -> tuple[Estimates, Estimate, Replications]:
    found, runs = estimate_with_runs(queue, policy, jobs=jobs, replications=REPLICATIONS, seed=seed)
    estimates = means_of(queue, policy, found, runs)
    if estimates.doubt:
        is_lasting = not has_interval(queue) or may_waste_resumes(queue, policy)
        estimates = estimates._replace(shortfall=math.inf if is_lasting else SOME_SHORTFALL)
    return estimates, found, runs


def of_all(queue: Queue, policy: Policy, jobs: int, seed: int) -> Estimates:
    return _run(queue, policy, jobs, seed)[0]


def of_quantile(share: float, queue: Queue, policy: Policy, jobs: int, seed: int) -> Estimates:
    """The quantile of all the replications together, with the spread of their own quantiles.

    Those share a bias that is many times that of the pooled one, so their offset from it widens the interval.
    """
    found, runs = estimate_with_runs(
        queue, policy, jobs=jobs, replications=REPLICATIONS, seed=seed, quantiles=share
    )
    diverging, reason = why_no_mean(queue, policy, runs)
    if diverging or runs.abandoned:
        raise NothingToMeasure(f"There is no quantile to compare with. {reason}")
    if not has_third_moment(queue):
        return Estimates((), HEAVY_TAIL, math.inf)
    if may_waste_resumes(queue, policy):
        return Estimates((), NO_STEADY_STATE, math.inf)
    if reason not in (None, INFINITE_MEAN):
        raise NothingToMeasure(f"There is no quantile to compare with. {reason}")
    (pooled,) = found.quantiles.values()
    (interval,) = found.quantile_intervals.values()
    if pooled is None:
        return Estimates((), FAR_TOO_SHORT.replace("these sizes", "this quantile"), SOME_SHORTFALL)
    own = runs.quantiles[:, 0]
    offset = float(own.mean()) - pooled
    if interval is None:
        doubt = "Too few long busy periods reach the quantile for an interval. Raise `jobs`"
        return Estimates(own - offset, doubt, SOME_SHORTFALL)
    # At an atom every replication gives the same quantile, and that is no sign of a rare event.
    shared_error = max(abs(offset), reach_across_gap(pooled, own)) + pooled * HALF_A_BUCKET
    return Estimates(own - offset, resolution=shared_error, constant=True)


def of_class(job_class: int, queue: Queue, policy: Policy, jobs: int, seed: int) -> Estimates:
    """The mean response time of one class, counted from 1."""
    overall, found, runs = _run(queue, policy, jobs, seed)
    if overall.doubt:
        return overall._replace(rows=())
    counts = runs.class_jobs[:, job_class - 1]
    sums = runs.class_response[:, job_class - 1]
    own_sizes = replace(resolved(queue), size=as_classes(queue.size).sizes[job_class - 1])
    spread = max(kurtosis(queue), kurtosis(own_sizes) if runs.class_response.all() else 1)
    shortfall = _shortfall(queue, policy, found, float(counts.sum()), float(sums.sum()), spread)
    if shortfall > 1:
        return Estimates((), f"The run says too little of the class {job_class}. Raise `jobs`", shortfall)
    return Estimates(pooled_ratios(sums, counts))


def of_size(size: float, job_class: int, queue: Queue, policy: Policy, jobs: int, seed: int) -> Estimates:
    """The mean response time of a job of this size and class. Without classes, that is 1."""
    from kvproof.sim.queue.probes import Probe, by_probes

    # The path that is probed must itself be long enough, and its queue stable.
    overall, found, _ = _run(queue, policy, jobs, seed)
    if overall.doubt:
        return overall._replace(rows=())
    probed = by_probes(
        resolved(queue),
        for_simulator(queue, policy),
        Probe(size, job_class - 1),
        jobs=jobs,
        warmup=found.warmup,
        replications=REPLICATIONS,
        seed=seed,
    )
    if probed is None:
        doubt = "The busy periods around a job of this size are too long to replay. Try a lower load or size"
        return Estimates((), doubt, math.inf)
    count = probed.probes * REPLICATIONS
    mean = float(np.mean(probed.means))
    shortfall = _shortfall(queue, policy, found, count, count * mean, kurtosis(queue))
    if shortfall > 1:
        return Estimates((), "The run says too little of a job of this size. Raise `jobs`", shortfall)
    # A job that nothing may delay always takes the same time.
    return Estimates(probed.means, resolution=mean * _ROUNDING, constant=True)


def _shortfall(
    queue: Queue, policy: Policy, found: Estimate, count: float, total_response: float, spread: float
) -> float:
    """How many times more jobs are needed than the `count` that were measured, for sizes of this kurtosis.

    A tiny job is seldom interrupted. If a large one can do that, the rare wait may still decide its mean.
    """
    needed = max(JOBS_PER_KURTOSIS * spread, _EVENTS / (found.load or 1))
    shortfall = needed / max(count, 1)
    is_shielded = lets_small_jobs_pass(queue, policy) and not isinstance(policy, LastCome) and not queue.gamma
    if policy.levels != 1 and not is_shielded and total_response:
        later_arrivals = arrival_rate(resolved(queue)) * total_response
        return max(shortfall, _EVENTS / later_arrivals)
    return shortfall
