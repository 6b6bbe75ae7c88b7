"""The kernel for a policy that ranks jobs by age. Its helpers stay in this file, for numba's cache.

A job is preempted only by one of strictly lower rank, so every preempted job ranks behind a new one. New jobs
therefore wait in the input, as in the MLPT kernel, and only preempted jobs are stored, in a heap.

heap[0] is the job in service, if there is one. The heap proper starts at 1, so the children of slot i are
2 i and 2 i + 1.
"""

from typing import Protocol

import numpy as np
from numba import njit
from numpy.typing import NDArray

from kvproof.sim.compiling import compiled
from kvproof.sim.queue.records import Cell, JobFate, LevelTotal, ServerState, Table, dtype_of

Floats = NDArray[np.float64]

TIE = 2.0**-49  # as in rules.py


class RankedJob(Protocol):
    """A job that is in service or has been preempted."""

    rank: float
    arrived: float
    size: float
    work: float  # done so far
    service: float  # the time spent on that work
    overhead: float  # the time spent on resuming it
    number: int
    cell: int  # the one that holds its work done
    preemptions: int


JOB = dtype_of(RankedJob)


@njit(inline="always")  # type: ignore[untyped-decorator]
def _precedes(job: RankedJob, other: RankedJob) -> bool:
    """The lower rank goes first, and the older job among equals."""
    return job.rank < other.rank or (job.rank == other.rank and job.number < other.number)


@njit(inline="always")  # type: ignore[untyped-decorator]
def _start(job: RankedJob, arrived: float, size: float, number: int) -> None:
    job.arrived = arrived
    job.size = size
    job.number = number
    job.work = 0.0
    job.service = 0.0
    job.overhead = 0.0
    job.cell = 0
    job.preemptions = 0


@njit(inline="always")  # type: ignore[untyped-decorator]
def _bucket(response: float, floor: int, shift: int, buckets: int) -> int:
    """The bucket of the histogram that holds this time, as in histogram.py."""
    bits = int(np.float64(response).view(np.int64))
    return min(max((bits >> shift) - floor, 0), buckets - 1)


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
def _add_to_total(total: LevelTotal, job: RankedJob, response: float) -> None:
    total.jobs += 1
    total.response += response
    total.service += job.service
    total.overhead += job.overhead


@njit(inline="always")  # type: ignore[untyped-decorator]
def _set_fate(fate: JobFate, job: RankedJob, response: float) -> None:
    fate.response = response
    fate.service = job.service
    fate.overhead = job.overhead
    fate.level = job.preemptions + 1


@compiled()
def advance(
    gaps: Floats,
    sizes: Floats,
    position: int,
    drain: bool,
    budget: int,
    cells: Table[Cell],
    most_preemptions: int,
    states: Table[ServerState],
    heap: Table[RankedJob],
    totals: Table[LevelTotal],
    fates: Table[JobFate],
    histogram: NDArray[np.int64],
    peaks: NDArray[np.int64],
    floor: int,
    shift: int,
) -> int:
    """Serve jobs from `position` on, and return the position reached, as the MLPT kernel does.

    Each turn of the loop uses one unit of `budget`. A job's level is one more than the times that it has
    been preempted. A resume whose cost only the user's function knows ends the call, with `needs_cost` set.
    """
    state = states[0]
    job = heap[0]
    count = len(gaps)
    while budget > 0 and (position < count or (drain and state.stored > 0)):
        budget -= 1
        gap = gaps[position] if position < count else np.inf
        ahead = state.last_arrival + gap  # the time until the next arrival, which is negative if it is past
        has_arrived = position < count and ahead <= state.tie + state.blur * gap
        in_heap = state.stored - state.serving

        if state.serving and job.preemptions < most_preemptions:
            job.rank = cells[job.cell].rank
            if (has_arrived and cells[0].rank < job.rank) or (in_heap > 0 and heap[1].rank < job.rank):
                # Preempt the job: it enters the heap at the end, and rises to its place.
                job.preemptions += 1
                state.serving = 0
                in_heap += 1
                slot = in_heap
                while slot > 1 and _precedes(job, heap[slot // 2]):
                    heap[slot] = heap[slot // 2]
                    slot //= 2
                heap[slot] = job

        if not state.serving and (has_arrived or in_heap == 0):
            # Start the next job of the input.
            wait = max(-ahead, 0.0)
            if state.first_measured <= state.seen < state.end_measured:
                state.span += gap
                state.busy_periods += ahead > 0
                state.peak *= ahead <= 0
            if in_heap == 0:
                state.now = 0.0
            _start(job, state.now - wait, sizes[position], state.seen)
            state.last_arrival = -wait
            state.tie += state.blur * gap
            state.seen += 1
            state.stored += 1
            state.serving = 1
            position += 1
        elif not state.serving:
            # Resume the first job of the heap. The last one sinks from the top to its place.
            heap[0] = heap[1]
            slot = 1
            while 2 * slot < in_heap:
                left = 2 * slot
                takes_right = left + 1 < in_heap and _precedes(heap[left + 1], heap[left])
                child = left + takes_right
                if _precedes(heap[in_heap], heap[child]):
                    break
                heap[slot] = heap[child]
                slot = child
            heap[slot] = heap[in_heap]
            cell = cells[job.cell]
            state.serving = 1
            cost = cell.cost
            if job.work > cell.start:
                cost += cell.slope * (job.work - cell.start)
            if np.isnan(cost):
                state.needs_cost = 1
                break
            job.overhead += cost
            state.now += cost
            state.last_arrival -= cost
        else:
            # Serve the job to its end or to that of its cell, unless an arrival that outranks it comes first.
            cell = cells[job.cell]
            preemptible = job.preemptions < most_preemptions
            ends = not preemptible or job.size <= cell.end * (1 + TIE)
            stop = job.size if ends else cell.end
            fast = max(min(stop, state.slowdown_age) - job.work, 0.0)  # the work done at full speed
            time = fast + (stop - job.work - fast) * state.stretch
            yields_to_new = preemptible and cells[0].rank < cell.rank
            if yields_to_new and position < count and ahead + state.tie + state.blur * gap < time:
                job.work += min(ahead, fast) + max(ahead - fast, 0.0) / state.stretch
                job.service += ahead
                state.now += ahead
                state.last_arrival = -gap
                continue
            job.work = stop
            job.service += time
            state.now += time
            state.last_arrival -= time
            if not ends:
                job.cell += 1
                continue

            response = state.now - job.arrived
            state.serving = 0
            state.stored -= 1
            if state.first_measured <= job.number < state.end_measured:
                _add_to_total(totals[min(job.preemptions, len(totals) - 1)], job, response)
                state.done += 1
                if len(histogram):
                    bucket = _bucket(response, floor, shift, len(histogram))
                    state.peak = _count(histogram, peaks, bucket, state.peak)
            if len(fates):
                _set_fate(fates[job.number], job, response)
    return position
