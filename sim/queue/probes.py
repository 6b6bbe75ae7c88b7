"""The mean response time of a job of one size, which need not be a size that ever arrives.

A probe is one job of a sample path, with its size replaced. Sizes are independent of everything that came
before, so the probe's response time is exactly that of an arrival of the new size. The queue is replayed
for each probe alone, from the start of its busy period, and so probes never delay each other.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from kvproof.model.policy import Policy
from kvproof.model.queue import Queue
from kvproof.runtime.executor import Tick, run_all
from kvproof.runtime.progress import Task
from kvproof.sim.queue.driver import run_arrivals
from kvproof.sim.queue.outcomes import Abandoned
from kvproof.sim.queue.sampling import Arrivals, Floats, Integers, Streams

# A run is abandoned if a probe needs more arrivals than this before it, or after it.
_LONGEST_REPLAY = 2**19
# The path is drawn in blocks of one length, so that it is the same under every policy.
_BLOCK = 2**14
_JOBS_PER_CALL = 2**17
# The gap before each replay, by which the one before has surely ended.
_APART = 1e200
# The trial, which sets how far apart the probes are, has a stream of its own.
_TRIAL = 10**9
_TRIAL_JOBS = 2**15
_TRIAL_SPACING = 2**9


class Probe(NamedTuple):
    """The job to measure. Its class counts from 0."""

    size: float
    job_class: int = 0


class Probed(NamedTuple):
    """The mean response time of the `probes` of each replication."""

    means: Floats
    probes: int


class _Sums(NamedTuple):
    """Over some probes: their number, their response times, and the arrivals replayed before and after."""

    probes: int
    response: float
    earlier: int
    later: int


@dataclass(frozen=True)
class _Plan:
    """The jobs with numbers in `probed` are probes. A replay first tries `ahead` later arrivals."""

    queue: Queue
    policy: Policy
    probe: Probe
    seed: int
    probed: range
    ahead: int


class _Path:
    """The part of a sample path that is still needed. Its first job finds the system empty."""

    def __init__(self, draw: Callable[[int], Arrivals]) -> None:
        self._draw = draw
        self.jobs = draw(_BLOCK)
        self.first = 0

    def extend_to(self, count: int) -> None:
        blocks = [self._draw(_BLOCK) for _ in range(len(self.jobs.gaps), count, _BLOCK)]
        if blocks:
            self.jobs = Arrivals.joined(self.jobs, *blocks)

    def forget(self, count: int) -> None:
        self.jobs = self.jobs.part(slice(count, None))
        self.first += count


def by_probes(
    queue: Queue, policy: Policy, probe: Probe, *, jobs: int, warmup: int, replications: int, seed: int
) -> Probed | None:
    """Probes spread over `jobs` jobs after `warmup` others. It gives None if a replay grows too long.

    They are about one replay apart. Closer ones would cost more, and say much the same as their neighbours.
    """
    try:
        trial = _Plan(queue, policy, probe, seed, range(_TRIAL_SPACING, _TRIAL_JOBS, _TRIAL_SPACING), 4)
        found = _replication(trial, _TRIAL, lambda _: None)
        # With many servers, the system may never be empty again.
        if found.earlier > found.probes * _TRIAL_JOBS / 4:
            return None
        spacing = 2 ** int(math.log2(1 + (found.earlier + found.later) / found.probes))
        probed = range(warmup, warmup + jobs, spacing)
        plan = _Plan(queue, policy, probe, seed, probed, ahead=1 + found.later // found.probes)
        task = Task("simulating", replications * len(probed))
        sums = run_all(partial(_replication, plan), range(replications), task)
    except Abandoned:
        return None
    return Probed(np.array([each.response / each.probes for each in sums]), len(probed))


def _replication(plan: _Plan, replication: int, tick: Tick) -> _Sums:
    path = _Path(Streams(plan.queue, plan.seed).arrivals(replication))
    probed = plan.probed
    response = 0.0
    earlier = 0
    later = 0
    for begin in range(0, probed[-1] + 1, _BLOCK):
        end = begin + _BLOCK
        path.extend_to(end - path.first)
        starts = _busy_period_starts(plan, path.jobs.part(slice(end - path.first)))
        done, due = (len(range(probed.start, edge, probed.step)) for edge in (begin, end))
        probes = np.array(probed[done:due], dtype=np.int64) - path.first
        times, followers = _responses(plan, path, starts[probes], probes, tick)
        response += float(times.sum())
        earlier += int((probes - starts[probes]).sum())
        later += int(followers.sum())
        tick(len(probes))
        path.forget(int(starts[-1]))
        if end - path.first > _LONGEST_REPLAY:
            raise Abandoned
    return _Sums(len(probed), response, earlier, later)


def _busy_period_starts(plan: _Plan, jobs: Arrivals) -> Integers:
    """For each job, the last one up to it that found the system empty."""
    arrived = np.cumsum(jobs.gaps)
    emptied = np.maximum.accumulate(arrived + run_arrivals(plan.queue, plan.policy, jobs).response)
    finds_empty = np.r_[True, arrived[1:] > emptied[:-1]]
    return np.maximum.accumulate(np.where(finds_empty, np.arange(len(arrived)), 0))


def _responses(
    plan: _Plan, path: _Path, starts: Integers, probes: Integers, tick: Tick
) -> tuple[Floats, Integers]:
    """Each probe's response time, and the number of jobs that arrived while it was there.

    A replay counts only if the probe leaves before the first arrival that was left out. Otherwise it is done
    again with more of the same path.
    """
    response = np.zeros(len(probes))
    followers = np.zeros(len(probes), np.int64)
    unsettled = np.arange(len(probes))
    ahead = plan.ahead
    while len(unsettled):
        if ahead > _LONGEST_REPLAY:
            raise Abandoned
        places = probes[unsettled]
        path.extend_to(int(places[-1]) + ahead + 2)
        for batch in _batches(unsettled, places - starts[unsettled] + ahead + 1):
            response[batch] = _replayed(plan, path.jobs, starts[batch], probes[batch], ahead)
            tick(0)
        arrived = np.cumsum(path.jobs.gaps)
        followers[unsettled] = np.searchsorted(arrived, arrived[places] + response[unsettled]) - places - 1
        unsettled = unsettled[followers[unsettled] > ahead]
        ahead *= 3
    return response, np.maximum(followers, 0)


def _batches(probes: Integers, lengths: Integers) -> Iterator[Integers]:
    """The probes in groups whose replays have about `_JOBS_PER_CALL` jobs in all, to bound the memory."""
    calls = np.cumsum(lengths) // _JOBS_PER_CALL
    yield from np.split(probes, np.flatnonzero(np.diff(calls)) + 1)


def _replayed(plan: _Plan, jobs: Arrivals, starts: Integers, probes: Integers, ahead: int) -> Floats:
    """The probes' response times. All the replays go, one after another, through one call of the kernel."""
    lengths = probes - starts + ahead + 1
    offsets = np.cumsum(lengths) - lengths
    taken = np.arange(lengths.sum()) + np.repeat(starts - offsets, lengths)
    replays = Arrivals(*(column[taken] for column in jobs))
    places = offsets + probes - starts
    replays.gaps[offsets] = _APART
    replays.sizes[places] = plan.probe.size
    replays.classes[places] = plan.probe.job_class
    return np.asarray(run_arrivals(plan.queue, plan.policy, replays).response[places])
