"""How long to simulate: as told, or until a precision is reached."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from kvproof.evidence.statistics import Interval
from kvproof.model.numbers import Number, positive, whole, worker_count
from kvproof.model.policy import Policy
from kvproof.model.queue import Queue
from kvproof.queue.formulas import slices_per_job
from kvproof.queue.withholding import far_too_short, known_load, may_be_overloaded, settling_jobs
from kvproof.runtime import limits
from kvproof.runtime.backends import known_backend
from kvproof.runtime.errors import InputError
from kvproof.sim.queue.outcomes import Replications, joined
from kvproof.sim.queue.replicate import able_backends
from kvproof.theory.queue.service import most_precise, server

_USUAL_REPLICATIONS = 10
# `precision` and `controls` estimate variances, so they want more replications.
_MANY_REPLICATIONS = 40
_LEAST_FOR_VARIANCES = 16
# Stopping when the variance looks low costs coverage, but less the more replications estimate it.
_STEADY = 160
_FEW_SLICES = 32
# The pilot run numbers its replications from here, so that it shares no random stream with the real run.
_PILOT = 10**9


@dataclass(frozen=True)
class Plan:
    """With a `precision`, `replications` is the least number, and `jobs` is too unless it is `fixed`.

    A `hopeless` run is one of an overloaded queue, and is skipped. numpy and CuPy would wait in vain for
    that queue to empty, and with many slices to a job numba would take hours to reach the limit on backlog.
    """

    jobs: int
    fixed: bool
    precision: float | None
    warmup: int | None
    replications: int
    workers: int | None
    backend: str
    hopeless: bool
    notes: tuple[str, ...]

    def warmup_for(self, jobs: int) -> int:
        return jobs // 10 if self.warmup is None else self.warmup


def planned(
    queue: Queue,
    policy: Policy,
    jobs: Number | None,
    precision: Number | None,
    warmup: Number | None,
    replications: Number | None,
    workers: Number | None,
    controls: bool,
    backend: str,
) -> Plan:
    if jobs is None and precision is None:
        raise InputError("Give `jobs`, such as 1e6, or a `precision`, such as 0.01.")
    target = None if precision is None else float(positive(precision, "`precision`"))
    if target and target >= 1:
        raise InputError("`precision` is relative, and below 1. Write 1% as 0.01.")
    count = _replication_count(replications, needs_variances=bool(target or controls))
    threads = worker_count(workers)
    limits.at_most(count, limits.REPLICATIONS, "`replications`", "Raise `jobs` instead.")
    unmeasured = None if warmup is None else whole(warmup, "`warmup`", least=0)
    name = known_backend(backend)
    able = able_backends(queue, policy, controls)
    if name != "numba" and able == ("numba",):
        raise InputError(
            f"`engine` {name} runs FCFS and MLPT, without `controls`, `servers`, `job_classes` or `retain`. "
            "Use numba."
        )
    notes: tuple[str, ...] = ()
    if name == "cupy" and (reason := _why_not_on_gpu(queue, policy, able)):
        name = "numba"
        notes = (f"numba ran this on the CPU, because {reason}.",)
    on_lanes = name != "numba"
    if on_lanes:
        if unmeasured:
            notes = (f"`warmup` is ignored: {name} measures whole busy periods, which need none.",)
        unmeasured = 0
    length = _settled(queue, policy) if jobs is None else whole(jobs, "`jobs`")
    slow_to_diverge = on_lanes or slices_per_job(queue, policy) > _FEW_SLICES
    hopeless = slow_to_diverge and known_load(queue, policy) >= 1
    if on_lanes and not hopeless:
        _check_lanes(queue, policy, length, name)
    return Plan(
        jobs=length,
        fixed=jobs is not None,
        precision=target,
        warmup=unmeasured,
        replications=count,
        workers=threads,
        backend=name,
        hopeless=hopeless,
        notes=notes,
    )


def _why_not_on_gpu(queue: Queue, policy: Policy, able: tuple[str, ...]) -> str | None:
    if "cupy" not in able:
        return "a GPU cannot draw from a scipy.stats distribution"
    # One thread would have to serve the whole of a busy period that never ends. Where the load is known
    # to be too high, nothing is run at all.
    if known_load(queue, policy) < 1 and may_be_overloaded(queue, policy):
        return "the queue may be overloaded, and a GPU is far slower to find that out"
    return None


def _replication_count(replications: Number | None, needs_variances: bool) -> int:
    if replications is None:
        return _MANY_REPLICATIONS if needs_variances else _USUAL_REPLICATIONS
    count = whole(replications, "`replications`")
    if needs_variances and count < _LEAST_FOR_VARIANCES:
        raise InputError(f"`precision` and `controls` need at least {_LEAST_FOR_VARIANCES} `replications`.")
    return count


def _settled(queue: Queue, policy: Policy) -> int:
    """A length at which a replication has forgotten its start and its mean is near normal."""
    load = known_load(queue, policy)
    with most_precise(queue) as arithmetic:
        if load >= 1 or server(queue, arithmetic).size.order <= 2:
            return 20_000
    return max(math.ceil(400 * settling_jobs(queue, load)), 20_000)


def _check_lanes(queue: Queue, policy: Policy, jobs: int, name: str) -> None:
    """A lane takes one slice at a time, and ends only when it is empty."""
    what = f"With `engine` {name}, the mean number of slices in a job"
    limits.at_most(int(slices_per_job(queue, policy)), limits.LANE_SLICES, what, "Use numba.")
    if reason := far_too_short(queue, policy, jobs, in_busy_periods=True):
        raise InputError(reason)


def carried_out(
    plan: Plan,
    run: Callable[[int, int, int], Replications],
    interval: Callable[[Replications], Interval | None],
) -> tuple[int, Replications]:
    """The length of a replication, and the results of `run(jobs, first, count)`.

    For a precision, a pilot sets the length and is discarded. Replications are then added until the interval
    is narrow enough (the rule of Chow and Robbins).
    """

    def shortfall(runs: Replications) -> float:
        """How many times these runs the precision needs, or 0 if there is no mean to be precise about."""
        found = interval(runs)
        if not (plan.precision and found and found.half_width):
            return 0.0
        return float((found.half_width / abs(found.mean) / plan.precision) ** 2)

    jobs = plan.jobs
    if plan.precision is None:
        return jobs, run(jobs, 0, plan.replications)
    count = plan.replications
    if not plan.fixed:
        # Aim a little short, since too few replications are cheap to add to and too many are wasted.
        total = 0.7 * jobs * count * shortfall(run(jobs, _PILOT, count))
        jobs = max(jobs, math.ceil(total / max(count, _STEADY)))
        count = max(count, math.ceil(total / jobs))
    runs = run(jobs, 0, count)
    while (ratio := shortfall(runs)) > 1:
        done = len(runs.jobs)
        needed = math.ceil(done * ratio)
        limits.at_most(
            needed, limits.REPLICATIONS, "The number of replications that `precision` needs", "Raise `jobs`."
        )
        added = run(jobs, done, max(needed - done, 4))
        runs = added if added.abandoned else joined([runs, added])
    return jobs, runs
