"""The kernel for all policies that rank jobs. Its helpers stay in this file, for numba's cache.

`advance` runs the jobs of least rank, one on each server. `share` lets equal ranks share one server. Both
keep their jobs in a heap, in which the children of slot i are 2 i + 1 and 2 i + 2. Both measure sizes and
ages in service time, and write each job that leaves to `departures`, from its first slot on.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numba import njit
from numpy.typing import NDArray

from kvproof.sim.compiling import compiled
from kvproof.sim.queue.records import Cell, Departure, RankRule, ServerState, Table, dtype_of

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
# A function in C, as `callbacks.py` describes it.
Callback = Callable[..., None]

TIE = 2.0**-49  # as in rules.py
# A built-in rank keeps 32 bits of its mantissa, so that 0.3 - 0.1 ties with 0.2.
_DROPPED_BITS = 20
# A user's rank is read this much past an age at which it may jump.
JUST_PAST = 1 + 2.0**-40
# Why a call stopped early, in `ServerState.trouble`.
NO_RANK = 1
RANK_ROSE = 2
NO_MEMORY = 3


class RankedJob(Protocol):
    """A job in the system."""

    rank: float  # in `share`: the level of its group at which it ends
    second_rank: float  # decides between equal ranks
    order: int  # decides between equal second ranks
    number: int
    job_class: int
    arrived: float
    size: float
    prediction: float
    age: float
    overhead: float  # the time spent on resuming it
    resuming: float  # what is left of its present resume
    cell: int  # the one that holds its age
    preemptions: int


class Group(Protocol):
    """Jobs of equal rank. `level` is the service that a job has had if it was in the group all along."""

    level: float
    jobs: int


JOB = dtype_of(RankedJob)
GROUP = dtype_of(Group)


@njit(inline="always")  # type: ignore[untyped-decorator]
def _outranks(job: RankedJob, other: RankedJob) -> bool:
    return job.rank < other.rank or (job.rank == other.rank and job.second_rank < other.second_rank)


@njit(inline="always")  # type: ignore[untyped-decorator]
def _precedes(job: RankedJob, other: RankedJob) -> bool:
    if job.rank != other.rank:
        return job.rank < other.rank
    if job.second_rank != other.second_rank:
        return job.second_rank < other.second_rank
    return job.order < other.order


@njit(inline="always")  # type: ignore[untyped-decorator]
def _push(heap: Table[RankedJob], length: int, job: RankedJob) -> None:
    """The job enters at the end, and rises to its place."""
    slot = length
    while slot > 0 and _precedes(job, heap[(slot - 1) // 2]):
        heap[slot] = heap[(slot - 1) // 2]
        slot = (slot - 1) // 2
    heap[slot] = job


@njit(inline="always")  # type: ignore[untyped-decorator]
def _replace_first(heap: Table[RankedJob], length: int, job: RankedJob) -> None:
    """The job takes the place of the first, and sinks to its own."""
    slot = 0
    while 2 * slot + 1 < length:
        child = 2 * slot + 1
        if child + 1 < length and _precedes(heap[child + 1], heap[child]):
            child += 1
        if _precedes(job, heap[child]):
            break
        heap[slot] = heap[child]
        slot = child
    heap[slot] = job


@njit(inline="always")  # type: ignore[untyped-decorator]
def _service_time(work: float, state: ServerState) -> float:
    fast = min(work, state.slowdown_age)
    return fast + (work - fast) * state.stretch


@njit(inline="always")  # type: ignore[untyped-decorator]
def _admit(job: RankedJob, state: ServerState, gap: float, work: float, job_class: int, servers: int) -> None:
    """Fill in the record of the job that has just arrived."""
    ahead = state.last_arrival + gap
    found_room = state.stored < servers
    state.periods += found_room
    if state.first_measured <= state.seen < state.end_measured:
        state.span += gap
        state.busy_periods += found_room
    if state.stored == 0:
        state.now = 0.0
    state.last_arrival = min(ahead, 0.0)
    state.tie += state.blur * gap
    job.number = state.seen
    job.order = state.seen
    job.job_class = job_class
    job.arrived = state.now + state.last_arrival
    job.size = _service_time(work, state)
    job.second_rank = 0.0
    job.age = 0.0
    job.overhead = 0.0
    job.resuming = 0.0
    job.cell = 0
    job.preemptions = 0
    state.seen += 1
    state.stored += 1


@njit(inline="always")  # type: ignore[untyped-decorator]
def _leave(job: RankedJob, state: ServerState, departures: Table[Departure]) -> None:
    departure = departures[state.departed]
    departure.number = job.number
    departure.job_class = job.job_class
    departure.response = state.now - job.arrived
    departure.service = job.size
    departure.overhead = job.overhead
    departure.level = job.preemptions + 1
    departure.period = state.periods
    state.departed += 1
    state.stored -= 1


@njit(inline="always")  # type: ignore[untyped-decorator]
def _length(job: RankedJob, rule: RankRule) -> float:
    """The size or the prediction, whichever the rule goes by."""
    return job.prediction if rule.predicted else job.size


@njit(inline="always")  # type: ignore[untyped-decorator]
def _built_in_rank(job: RankedJob, rule: RankRule, cells: Table[Cell]) -> float:
    rank = rule.by_length * _length(job, rule) + rule.by_age * job.age
    rank += rule.by_class * job.job_class + cells[job.cell].rank
    bits = np.float64(rank).view(np.int64) + (1 << (_DROPPED_BITS - 1))
    return float(np.int64(bits >> _DROPPED_BITS << _DROPPED_BITS).view(np.float64))


@njit(inline="always")  # type: ignore[untyped-decorator]
def _ask_rank(job: RankedJob, rule: RankRule, state: ServerState, own_rank: Callback, reply: Floats) -> None:
    """Give the job the user's rank, or note the trouble."""
    reply[:] = np.nan
    age = job.age * JUST_PAST if rule.may_rise else job.age
    own_rank(age, job.size, job.prediction, job.job_class + 1, reply.ctypes)
    if np.isnan(reply[0]) or np.isnan(reply[1]):
        state.trouble = NO_RANK
    elif job.age > 0 and not rule.may_rise:
        is_same = reply[0] == job.rank
        before = job.second_rank if is_same else job.rank
        after = reply[1] if is_same else reply[0]
        if after - before > 1e-9 * min(abs(before), abs(after)):
            state.trouble = RANK_ROSE
    job.rank = reply[0]
    job.second_rank = reply[1]


@njit(inline="always")  # type: ignore[untyped-decorator]
def _resume_cost(
    job: RankedJob, rule: RankRule, state: ServerState, memory: Callback, reply: Floats
) -> float:
    age = job.age
    if rule.memory_counts_work and age > state.slowdown_age:
        age = state.slowdown_age + (age - state.slowdown_age) / state.stretch
    if not rule.asks_memory:
        return rule.gamma * (rule.base_memory + rule.alpha * age)
    reply[0] = np.nan
    memory(age, job.size, job.prediction, job.job_class + 1, reply.ctypes)
    if np.isnan(reply[0]):
        state.trouble = NO_MEMORY
    return rule.gamma * float(reply[0])


@njit(inline="always")  # type: ignore[untyped-decorator]
def _next_stop(job: RankedJob, rule: RankRule, cells: Table[Cell], is_awaited: bool) -> float:
    """The age at which the job ends or, if another job waits for its place, at which its rank may rise."""
    if not is_awaited or job.preemptions >= rule.most_preemptions:
        return job.size
    rise = cells[job.cell].next_rise
    if rule.every:
        rise = min(rise, (np.floor(job.age * JUST_PAST / rule.every) + 1) * rule.every)
    return job.size if job.size <= rise * (1 + TIE) else rise


@compiled()
def advance(
    gaps: Floats,
    sizes: Floats,
    factors: Floats,
    classes: Integers,
    position: int,
    drain: bool,
    budget: int,
    rules: Table[RankRule],
    cells: Table[Cell],
    own_rank: Callback,
    memory: Callback,
    reply: Floats,
    states: Table[ServerState],
    running: Table[RankedJob],
    heap: Table[RankedJob],
    departures: Table[Departure],
) -> int:
    """Serve jobs from `position` on, and return the position reached.

    It returns when the input is used up (with `drain`: when no job is left as well), after `budget` units of
    work, or when there is trouble. `running` has a slot for each server, and then a spare one, which holds
    the job in trouble if there is one.
    """
    state = states[0]
    rule = rules[0]
    servers = len(running) - 1
    spare = running[servers]
    count = len(gaps)
    while budget > 0 and (position < count or (drain and state.stored > 0)):
        budget -= 1 + state.serving
        gap = gaps[position] if position < count else np.inf
        ahead = state.last_arrival + gap  # the time until the next arrival
        slack = state.tie + state.blur * gap if position < count else state.tie
        waiting = state.stored - state.serving

        if position < count and (ahead <= slack or state.stored == 0):
            _admit(spare, state, gap, sizes[position], classes[position], servers)
            spare.order *= rule.order
            given = factors[position]
            spare.prediction = _service_time(given, state) if state.given_predictions else given * spare.size
            if rule.asks_rank:
                _ask_rank(spare, rule, state, own_rank, reply)
                if state.trouble:
                    return position
            else:
                spare.rank = _built_in_rank(spare, rule, cells)
            _push(heap, waiting, spare)
            position += 1
            continue

        # The first waiting job takes a free server, or else that of the last job that must give way to it.
        while waiting > 0:
            server = state.serving if state.serving < servers else -1
            is_free = server >= 0
            for index in range(0 if is_free or not rule.most_preemptions else servers):
                job = running[index]
                if job.resuming > 0 or job.preemptions >= rule.most_preemptions:
                    continue
                if rule.preempt_until and job.age + slack >= rule.preempt_until * _length(job, rule):
                    continue
                while cells[job.cell].end <= job.age * (1 + TIE) + slack:
                    job.cell += 1
                if rule.asks_rank:
                    _ask_rank(job, rule, state, own_rank, reply)
                    if state.trouble:
                        running[servers] = job
                        return position
                else:
                    job.rank = _built_in_rank(job, rule, cells)
                if server < 0 or _precedes(running[server], job):
                    server = index
            if server < 0:
                break
            job = running[server]
            if is_free:
                running[server] = heap[0]
                state.serving += 1
                waiting -= 1
                _replace_first(heap, waiting, heap[waiting])
            elif _outranks(heap[0], job) if rule.running_wins else _precedes(heap[0], job):
                job.preemptions += 1
                running[servers] = job
                running[server] = heap[0]
                _replace_first(heap, waiting, spare)
            else:
                break
            if job.preemptions and rule.gamma:
                job.resuming = _resume_cost(job, rule, state, memory, reply)
                job.overhead += job.resuming
                if state.trouble:
                    running[servers] = job
                    return position
            if servers == 1:
                break

        # Time passes until a resume ends, a job reaches its next stop, or a job arrives.
        time = np.inf
        for index in range(state.serving):
            job = running[index]
            while waiting > 0 and cells[job.cell].end <= job.age * (1 + TIE) + slack:
                job.cell += 1
            stop = _next_stop(job, rule, cells, waiting > 0)
            time = min(time, job.resuming if job.resuming > 0 else max(stop - job.age, 0.0))
        if ahead + slack < time:
            time = ahead
            state.last_arrival = -gap
        else:
            state.last_arrival -= time
        state.now += time
        for index in range(state.serving - 1, -1, -1):
            job = running[index]
            if job.resuming > 0:
                job.resuming = job.resuming - time if job.resuming > time + slack else 0.0
                continue
            stop = _next_stop(job, rule, cells, waiting > 0)
            job.age = job.age + time if stop - job.age > time + slack else stop
            if job.age >= job.size:
                _leave(job, state, departures)
                state.serving -= 1
                running[index] = running[state.serving]
    return position


@compiled()
def share(
    gaps: Floats,
    sizes: Floats,
    classes: Integers,
    position: int,
    drain: bool,
    youngest: bool,
    states: Table[ServerState],
    newcomer: Table[RankedJob],
    heap: Table[RankedJob],
    groups: Table[Group],
    departures: Table[Departure],
) -> int:
    """As `advance`, but the top one of a stack of groups shares the server.

    If the `youngest` are served, a new job opens a group, which merges with the one below on reaching its
    level. Otherwise there is one group. A job in a lower group ends above that group's level, so the first
    job of the heap is in the top group whenever it ends before the next merger.
    """
    state = states[0]
    job = newcomer[0]
    count = len(gaps)
    while position < count or (drain and state.stored > 0):
        gap = gaps[position] if position < count else np.inf
        ahead = state.last_arrival + gap
        slack = state.tie + state.blur * gap if position < count else state.tie

        if position < count and (ahead <= slack or state.stored == 0):
            if state.groups == 0 or (youngest and groups[state.groups - 1].level > 0):
                groups[state.groups].level = 0.0
                groups[state.groups].jobs = 0
                state.groups += 1
            top = groups[state.groups - 1]
            top.jobs += 1
            _admit(job, state, gap, sizes[position], classes[position], 1)
            job.rank = top.level + job.size
            _push(heap, state.stored - 1, job)
            position += 1
            continue

        top = groups[state.groups - 1]
        merger = groups[state.groups - 2].level if state.groups > 1 else np.inf
        stop = min(heap[0].rank, merger)
        time = (stop - top.level) * top.jobs
        if ahead + slack < time:
            top.level += ahead / top.jobs
            state.now += ahead
            state.last_arrival = -gap
            if top.level < stop:
                continue
        else:
            state.now += time
            state.last_arrival -= time
        top.level = stop
        if stop == merger:
            groups[state.groups - 2].jobs += top.jobs
            state.groups -= 1
            top = groups[state.groups - 1]
        while top.jobs > 0 and heap[0].rank <= stop * (1 + TIE) + slack:
            _leave(heap[0], state, departures)
            _replace_first(heap, state.stored, heap[state.stored])
            top.jobs -= 1
        state.groups -= top.jobs == 0
    return position
