"""Policies side by side on the same jobs."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from kvproof.evidence.statistics import mean_interval, pooled_ratios
from kvproof.model.numbers import Number, level_count, switch
from kvproof.model.policy import Policy, gittins
from kvproof.model.queue import Queue, checked, require_plain
from kvproof.model.ranked import sprpt, srpt
from kvproof.queue.formulas import solve
from kvproof.queue.optimum import optimize
from kvproof.queue.simulation import Estimate, simulate
from kvproof.runtime import limits
from kvproof.runtime.display import Displayed
from kvproof.runtime.errors import InputError


@dataclass(frozen=True)
class Contender:
    """`gain` is the share of FCFS's mean that is saved. `formula` is the mean by theory."""

    name: str
    diverging: bool
    mean_response: float | None
    interval: tuple[float, float] | None
    gain: float | None
    gain_interval: tuple[float, float] | None
    formula: float | None


@dataclass(frozen=True)
class Comparison(Displayed):
    policies: tuple[Contender, ...]
    jobs: int
    replications: int
    seed: int
    notes: tuple[str, ...]


def paired_gains(means: Iterable[float], baseline: Iterable[float]) -> NDArray[np.float64]:
    """Values with the mean and the spread of 1 - mean(means) / mean(baseline), by the delta method."""
    return 1 - pooled_ratios(list(means), list(baseline))


def _contender(name: str, found: Estimate, fcfs: Estimate, formula: float | None) -> Contender:
    gain = None
    if found.mean_response and fcfs.mean_response:
        gain = mean_interval(paired_gains(found.replication_means, fcfs.replication_means), 0.05)
    return Contender(
        name=name,
        diverging=found.diverging,
        mean_response=found.mean_response,
        interval=found.interval,
        gain=gain.mean if gain else None,
        gain_interval=gain.ends if gain and found.interval and fcfs.interval else None,
        formula=formula,
    )


def _by_size(queue: Queue, size_aware: bool, preempt_until: Number | None) -> list[Policy]:
    """The policies that know or predict sizes, from those that preempt least."""
    if not size_aware and queue.noise is None:
        if preempt_until is not None:
            raise InputError("`preempt_until` is for the policies that `size_aware` or `noise` adds.")
        return []
    shares = (0, "1/2" if preempt_until is None else preempt_until, 1)
    makers = (srpt,) if queue.noise is None else (srpt, sprpt)
    return list(dict.fromkeys(make(share) for make in makers for share in shares))


def _formula(queue: Queue, policy: Policy) -> float | None:
    try:
        return solve(queue, policy).mean_response
    except InputError:
        return None


def compare(
    queue: Queue,
    levels: Number | None = None,
    *,
    size_aware: bool = False,
    preempt_until: Number | None = None,
    jobs: Number = 300_000,
    replications: Number = 16,
    seed: Number = 0,
) -> Comparison:
    """Simulates FCFS, the best MLPT and capped Gittins on the same arrivals and sizes.

    Without `levels`, MLPT has 2 and infinitely many, and Gittins has 2 and 3, as it also does for "inf".
    `size_aware` adds SJF, SRPT that preempts until the share `preempt_until` of a job (0.5 by default), and
    full SRPT. A queue with `noise` always gets those three, and the same three by predictions.
    """
    checked(queue)
    require_plain(queue, "A comparison with MLPT")
    by_size = _by_size(queue, switch(size_aware, "`size_aware`"), preempt_until)
    finite_levels = None if levels is None else level_count(levels)
    limits.at_most(finite_levels or 0, limits.FLOAT_LEVELS, "`levels`", "Use fewer, or inf.")
    mlpt_levels = (2, "inf") if levels is None else (levels,)
    gittins_levels = (2, 3) if levels is None or finite_levels is None else (levels,)
    run = partial(simulate, queue, jobs=jobs, replications=replications, seed=seed)

    fcfs = run()
    rows = [_contender("FCFS", fcfs, fcfs, solve(queue).mean_response)]
    notes = list(fcfs.notes)
    for count in mlpt_levels:
        best = optimize(queue, count, certify=False)
        chosen = "the same as FCFS" if best.theta is None else f"quantum {best.theta:.6g}"
        found = fcfs if best.theta is None else run(best.policy)
        rows.append(_contender(f"best MLPT, {count} levels ({chosen})", found, fcfs, best.mean_response))
        notes += found.notes
    # A queue that FCFS cannot keep up with diverges under every policy.
    overloaded = fcfs.load is None or fcfs.diverging
    for count in gittins_levels:
        found = fcfs if overloaded else run(gittins(count))
        rows.append(_contender(f"capped Gittins, {count} levels", found, fcfs, None))
        notes += [f"Capped Gittins: {note}" if found.mean_response is None else note for note in found.notes]
    # A note that concerns only some of these policies names them.
    concerned: dict[str, list[str]] = {}
    for policy in by_size:
        found = fcfs if overloaded else run(policy)
        rows.append(_contender(str(policy), found, fcfs, _formula(queue, policy)))
        for note in found.notes:
            if note not in notes:
                concerned.setdefault(note, []).append(str(policy))
    notes += [f"{note} ({'; '.join(names)})" for note, names in concerned.items()]
    return Comparison(tuple(rows), fcfs.jobs, fcfs.replications, fcfs.seed, tuple(dict.fromkeys(notes)))
