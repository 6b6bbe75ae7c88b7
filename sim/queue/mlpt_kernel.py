"""The kernel for FCFS and MLPT: one numba loop. Its helpers stay in this file, for the sake of numba's cache.

A slice is one turn of a job at the server. Every level is FCFS, so an older job is never at a higher priority
than a younger one. Hence:

- The first level needs no storage: it is the part of the input that has already arrived.
- Demoted jobs form one list in order of arrival, cut into a run for each occupied level. The
  runs form a stack, and only the top two ever change. Memory does not depend on the levels.

Times are relative to the next arrival or to the start of the current backlog, so a long run or
a light load loses no precision. Levels count from 0 here.
"""

from typing import Protocol

import numpy as np
from numba import njit
from numpy.typing import NDArray

from kvproof.sim.compiling import compiled
from kvproof.sim.queue.records import Index, JobFate, LevelTotal, ServerState, Table, dtype_of

Floats = NDArray[np.float64]

TIE = 2.0**-49  # as in rules.py
# numba would turn the sum of an unsigned index and a plain 1 into a signed number.
_ONE = Index(1)


class StoredJob(Protocol):
    """A demoted job, in a slot of the store."""

    arrived: float
    size: float
    service: float  # so far
    overhead: float  # so far
    number: int
    next: Index  # the slot of the next job in its run or, in an unused slot, the next unused one


class LevelRun(Protocol):
    """The jobs at one level: a linked list from the slot `head` to the slot `tail`."""

    level: Index
    head: Index
    tail: Index


JOB = dtype_of(StoredJob)
RUN = dtype_of(LevelRun)


@njit(inline="always")  # type: ignore[untyped-decorator]
def _duration(start: float, stop: float, slowdown_age: float, stretch: float) -> float:
    """The time from one amount of work to another: at full speed up to `slowdown_age`, then stretched."""
    fast = min(stop, slowdown_age) - min(start, slowdown_age)
    return fast + (stop - start - fast) * stretch


@njit(inline="always")  # type: ignore[untyped-decorator]
def _bucket(response: float, floor: int, shift: int, buckets: int) -> int:
    """The bucket of the histogram that holds this time, as in histogram.py."""
    bits = int(np.float64(response).view(np.int64))
    return int(min(max((bits >> shift) - floor, 0), buckets - 1))


@njit(inline="always")  # type: ignore[untyped-decorator]
def _count(histogram: NDArray[np.int64], peaks: NDArray[np.int64], bucket: int, peak: int) -> int:
    """Count a job, and return the peak of its busy period, which moves up to this bucket if it was lower."""
    histogram[bucket] += 1
    if bucket <= peak:
        return peak
    peaks[peak] -= peak > 0
    peaks[bucket] += 1
    return bucket


@njit(inline="always")  # type: ignore[untyped-decorator]
def _set_run(run: LevelRun, level: Index, head: Index, tail: Index) -> None:
    run.level = level
    run.head = head
    run.tail = tail


@njit(inline="always")  # type: ignore[untyped-decorator]
def _add_to_total(total: LevelTotal, job: StoredJob, response: float) -> None:
    total.jobs += 1
    total.response += response
    total.service += job.service
    total.overhead += job.overhead


@njit(inline="always")  # type: ignore[untyped-decorator]
def _set_fate(fate: JobFate, response: float, service: float, overhead: float, level: int) -> None:
    fate.response = response
    fate.service = service
    fate.overhead = overhead
    fate.level = level


@compiled()
def advance(
    gaps: Floats,
    sizes: Floats,
    position: int,
    drain: bool,
    budget: int,
    work: Floats,
    cost: Floats,
    states: Table[ServerState],
    store: Table[StoredJob],
    stack: Table[LevelRun],
    totals: Table[LevelTotal],
    fates: Table[JobFate],
    histogram: NDArray[np.int64],
    peaks: NDArray[np.int64],
    floor: int,
    shift: int,
) -> int:
    """Serve jobs from `position` on, and return the position reached.

    It returns when the input is used up (with `drain`: when the server is empty as well), or after
    `budget` resumed slices. `work` and `cost` are those of a `Ladder`. The store must have room for the
    rest of the input. If there are `fates`, each job's is filled in, and if there is a `histogram`, each
    measured job is counted in it, and the longest response time of each busy period in `peaks`.
    """
    # The loop works on local copies of the state, which the compiler can keep in registers.
    state = states[0]
    slowdown_age = state.slowdown_age
    stretch = state.stretch
    blur = state.blur
    first_measured = state.first_measured
    end_measured = state.end_measured
    lazy = state.lazy
    tie = state.tie
    last_arrival = state.last_arrival
    now = state.now
    span = state.span
    seen = state.seen
    busy_periods = state.busy_periods
    peak = state.peak
    runs = state.runs
    last_served = state.last_served
    free = state.free

    count = len(gaps)
    buckets = len(histogram)
    recording = len(fates) > 0
    last_total = Index(len(totals) - 1)
    # A short job is one that ends at the first level. Their totals are local too.
    largest_short = work[0] * (1 + TIE)
    full_first_slice = _duration(0.0, work[0], slowdown_age, stretch) if work[0] < np.inf else 0.0
    short_jobs = 0
    short_response = 0.0
    short_service = 0.0

    while position < count or (drain and runs > 0):
        gap = gaps[Index(position)] if position < count else np.inf
        ahead = last_arrival + gap  # the time until the next arrival, which is negative if it is past
        if (runs == 0) | ((ahead <= tie + blur * gap) & (position < count)):
            # The next job of the input is waiting, or nobody is. It gets its first slice.
            size = sizes[Index(position)]
            wait = max(-ahead, 0.0)
            measured = first_measured <= seen < end_measured
            if measured:
                span += gap
                busy_periods += ahead > 0
                peak *= ahead <= 0
            if size <= largest_short:
                time = _duration(0.0, size, slowdown_age, stretch)
                last_served = -1
                if measured:
                    short_jobs += 1
                    short_response += wait + time
                    short_service += time
                    if buckets:
                        peak = _count(histogram, peaks, _bucket(wait + time, floor, shift, buckets), peak)
                if recording:
                    _set_fate(fates[seen], wait + time, time, 0.0, 1)
            else:
                time = full_first_slice
                now = now if runs else 0.0
                slot = free
                job = store[slot]
                job.arrived = now - wait
                job.size = size
                job.service = time
                job.overhead = 0.0
                job.number = seen
                free = job.next
                last_served = seen
                state.stored += 1
                if runs > 0 and stack[runs - 1].level == _ONE:
                    top = stack[Index(runs - 1)]
                    store[top.tail].next = slot
                    top.tail = slot
                else:
                    _set_run(stack[Index(runs)], _ONE, slot, slot)
                    runs += 1
            now += time
            tie += blur * gap
            last_arrival = -wait - time
            position += 1
            seen += 1
            continue

        # No new job is waiting, so the head of the top run is resumed for a slice.
        if budget == 0:
            break
        budget -= 1
        top = stack[Index(runs - 1)]
        level = top.level
        slot = top.head
        job = store[slot]
        empties_run = slot == top.tail
        ends = job.size <= work[level] * (1 + TIE)
        time = _duration(work[level - _ONE], job.size if ends else work[level], slowdown_age, stretch)
        resume = 0.0 if lazy and last_served == job.number else cost[level]
        job.service += time
        job.overhead += resume
        now += time + resume
        last_arrival -= time + resume
        last_served = job.number
        top.head = job.next

        if ends:
            response = now - job.arrived
            if first_measured <= job.number < end_measured:
                _add_to_total(totals[min(level, last_total)], job, response)
                state.done += 1
                if buckets:
                    peak = _count(histogram, peaks, _bucket(response, floor, shift, buckets), peak)
            if recording:
                _set_fate(fates[job.number], response, job.service, job.overhead, level + _ONE)
            job.next = free
            free = slot
            state.stored -= 1
        elif runs > 1 and stack[runs - 2].level == level + _ONE:
            below = stack[Index(runs - 2)]
            store[below.tail].next = slot
            below.tail = slot
        else:
            # A new run opens beneath what is left of this one.
            _set_run(stack[Index(runs)], level, top.head, top.tail)
            _set_run(top, level + _ONE, slot, slot)
            runs += 1
        runs -= empties_run

    totals[0].jobs += short_jobs
    totals[0].response += short_response
    totals[0].service += short_service
    state.done += short_jobs
    state.tie = tie
    state.last_arrival = last_arrival
    state.now = now
    state.span = span
    state.seen = seen
    state.busy_periods = busy_periods
    state.peak = peak
    state.runs = runs
    state.last_served = last_served
    state.free = free
    return position
