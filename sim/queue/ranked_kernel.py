"""The kernel for all policies that rank jobs. Its helpers stay in this file, for numba's cache.

`advance` runs the jobs of least rank, one on each server. `share` lets equal ranks share one server. Both
measure sizes and ages in service time, and write each job that leaves to `departures`.

A job stays in one slot of the `store`, whose unused slots form a list. The waiting jobs have tickets in a
heap, in which the children of place i are 2 i + 1 and 2 i + 2. Indices are unsigned, as `Index` explains.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from kvproof.sim.compiling import compiled, inlined
from kvproof.sim.queue.ranked_records import Cell, Departure, Group, RankedJob, RankRule, Ticket
from kvproof.sim.queue.records import Index, ServerState, Table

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
_ONE = Index(1)
# The fields of a ticket, in order. They compare as tuples do, and stay in registers.
Key = tuple[float, float, int, Index]


@inlined
def _key(ticket: Ticket) -> Key:
    return ticket.rank, ticket.second_rank, ticket.order, ticket.slot


@inlined
def _write(ticket: Ticket, key: Key) -> None:
    ticket.rank, ticket.second_rank, ticket.order, ticket.slot = key


@inlined
def _precedes(key: Key, other: Key) -> bool:
    # Without short circuits, there is no branch to mispredict.
    by_order = (key[1] == other[1]) & (key[2] < other[2])
    return (key[0] < other[0]) | ((key[0] == other[0]) & ((key[1] < other[1]) | by_order))


@inlined
def _push(heap: Table[Ticket], length: int, key: Key) -> None:
    """The ticket enters at the end, and rises to its place."""
    place = Index(length)
    while place > 0:
        parent = (place - _ONE) >> _ONE
        if not _precedes(key, _key(heap[parent])):
            break
        _write(heap[place], _key(heap[parent]))
        place = parent
    _write(heap[place], key)


@inlined
def _replace_first(heap: Table[Ticket], length: int, key: Key) -> None:
    """The ticket takes the place of the first, and sinks to its own."""
    end = Index(length)
    place = Index(0)
    while place + place + _ONE < end:
        child = place + place + _ONE
        sibling = min(child + _ONE, end - _ONE)
        child += Index(_precedes(_key(heap[sibling]), _key(heap[child])))
        if _precedes(key, _key(heap[child])):
            break
        _write(heap[place], _key(heap[child]))
        place = child
    _write(heap[place], key)


@inlined
def _service_time(work: float, state: ServerState) -> float:
    fast = min(work, state.slowdown_age)
    return fast + (work - fast) * state.stretch


@inlined
def _admit(job: RankedJob, state: ServerState, gap: float, work: float, job_class: int, servers: int) -> None:
    """Fill in the first unused slot, `job`, for the job that has just arrived."""
    state.free = job.next
    ahead = state.last_arrival + gap
    found_room = state.stored < servers
    state.periods += found_room
    if state.first_measured <= state.seen < state.end_measured:
        state.span += gap
        state.busy_periods += found_room
    state.now *= state.stored > 0
    state.last_arrival = min(ahead, 0.0)
    state.tie += state.blur * gap
    job.number = state.seen
    job.job_class = job_class
    job.arrived = state.now + state.last_arrival
    job.size = _service_time(work, state)
    job.second_rank = 0.0
    job.age = 0.0
    job.overhead = 0.0
    job.resuming = 0.0
    job.cell = Index(0)
    job.preemptions = 0
    state.seen += 1
    state.stored += 1


@inlined
def _leave(job: RankedJob, slot: Index, state: ServerState, departures: Table[Departure]) -> None:
    job.next = state.free
    state.free = slot
    departure = departures[Index(state.departed)]
    departure.number = job.number
    departure.job_class = job.job_class
    departure.response = state.now - job.arrived
    departure.service = job.size
    departure.overhead = job.overhead
    departure.level = job.preemptions + 1
    departure.period = state.periods
    state.departed += 1
    state.stored -= 1


@inlined
def _length(job: RankedJob, rule: RankRule) -> float:
    """The size or the prediction, whichever the rule goes by."""
    return job.prediction if rule.predicted else job.size


@inlined
def _built_in_rank(job: RankedJob, rule: RankRule, cells: Table[Cell]) -> float:
    rank = rule.by_length * _length(job, rule) + rule.by_age * job.age
    rank += rule.by_class * job.job_class + cells[job.cell].rank
    bits = np.float64(rank).view(np.int64) + (1 << (_DROPPED_BITS - 1))
    return float(np.int64(bits >> _DROPPED_BITS << _DROPPED_BITS).view(np.float64))


@inlined
def _short_decimal(value: float) -> float:
    """The value to 14 digits, so that a user's rank sees 3 * 0.1 as 0.3."""
    if not 1e-8 < value < 1e13:
        return value
    scale = 10.0 ** (13 - int(np.floor(np.log10(value))))
    return float(np.rint(value * scale) / scale)


@inlined
def _ask_rank(job: RankedJob, rule: RankRule, state: ServerState, own_rank: Callback, reply: Floats) -> bool:
    """Give the job the user's rank, and say whether that went without trouble."""
    reply[0] = np.nan
    reply[1] = np.nan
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
    return not state.trouble


@inlined
def _memory_age(job: RankedJob, rule: RankRule, state: ServerState) -> float:
    if rule.memory_counts_work and job.age > state.slowdown_age:
        return state.slowdown_age + (job.age - state.slowdown_age) / state.stretch
    return job.age


@inlined
def _find_cell(job: RankedJob, cells: Table[Cell], slack: float) -> None:
    while cells[job.cell].end <= job.age * (1 + TIE) + slack:
        job.cell += _ONE


@inlined
def _next_stop(job: RankedJob, rule: RankRule, cells: Table[Cell]) -> float:
    """The age at which the job ends, or at which its rank may rise."""
    rise = cells[job.cell].next_rise
    if rule.every:
        rise = min(rise, (np.floor(job.age * JUST_PAST / rule.every) + 1) * rule.every)
    return job.size if job.size <= rise * (1 + TIE) else rise


@compiled(error_model="numpy", counts_references=False)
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
    several: int | None,
    own_rank: Callback | None,
    memory: Callback | None,
    reply: Floats,
    states: Table[ServerState],
    store: Table[RankedJob],
    running: NDArray[Index],
    heap: Table[Ticket],
    departures: Table[Departure],
) -> int:
    """Serve jobs from `position` on, and return the position reached.

    It returns when the input is used up (with `drain`: when no job is left as well), after `budget` units of
    work, or when there is trouble with the job in the slot `state.troubled`. `running` has the slots of the
    jobs in service. `several` is the number of servers, or None for one. numba compiles a faster loop for
    each argument that is None.
    """
    state = states[0]
    rule = rules[0]
    servers = 1 if several is None else several
    has_jumps = len(cells) > 1 or rule.every > 0
    count = len(gaps)
    while budget > 0 and (position < count or (drain and state.stored > 0)):
        budget -= servers
        gap = gaps[Index(position)] if position < count else np.inf
        ahead = state.last_arrival + gap  # the time until the next arrival
        slack = state.tie + state.blur * gap if position < count else state.tie
        waiting = state.stored - state.serving

        if position < count and (ahead <= slack) | (state.stored == 0):
            slot = state.free
            job = store[slot]
            _admit(job, state, gap, sizes[Index(position)], classes[Index(position)], servers)
            given = factors[Index(position)]
            job.prediction = _service_time(given, state) if state.given_predictions else given * job.size
            if own_rank is None:
                job.rank = _built_in_rank(job, rule, cells)
            else:
                if given != 1 and not state.given_predictions:
                    job.prediction = _short_decimal(job.prediction)
                if not _ask_rank(job, rule, state, own_rank, reply):
                    state.troubled = slot
                    return position
            _push(heap, waiting, (job.rank, job.second_rank, rule.order * job.number, slot))
            position += 1
            # Another job may arrive at the same time, so nothing is decided until the next is known.
            if position == count:
                continue
            waiting += 1
            gap = gaps[Index(position)]
            ahead = state.last_arrival + gap
            slack = state.tie + state.blur * gap
            if ahead <= slack:
                continue

        # The first waiting job takes a free server, or else that of the last job that must give way to it.
        while waiting > 0:
            first = _key(heap[0])
            if state.serving < servers:
                running[Index(state.serving)] = first[3]
                state.serving += 1
                waiting -= 1
                _replace_first(heap, waiting, _key(heap[Index(waiting)]))
            else:
                server = -1
                last = first
                for index in range(servers if rule.most_preemptions else 0):
                    slot = running[index]
                    job = store[slot]
                    is_past_limit = job.age + slack >= rule.preempt_until * _length(job, rule)
                    is_kept = (job.resuming > 0) | (job.preemptions >= rule.most_preemptions)
                    if is_kept | (is_past_limit & (rule.preempt_until > 0)):
                        continue
                    if has_jumps:
                        _find_cell(job, cells, slack)
                    if own_rank is None:
                        job.rank = _built_in_rank(job, rule, cells)
                    elif not _ask_rank(job, rule, state, own_rank, reply):
                        state.troubled = slot
                        return position
                    key = (job.rank, job.second_rank, rule.order * job.number, slot)
                    wins_tie = (rule.running_wins > 0) & (key[0] == first[0]) & (key[1] == first[1])
                    if _precedes(last, key) & (not wins_tie):
                        server = index
                        last = key
                if server < 0:
                    break
                store[last[3]].preemptions += 1
                running[server] = first[3]
                _replace_first(heap, waiting, last)
            job = store[first[3]]
            if rule.gamma and job.preemptions:
                age = _memory_age(job, rule, state)
                if memory is None:
                    held = rule.base_memory + rule.alpha * age
                else:
                    reply[0] = np.nan
                    memory(age, job.size, job.prediction, job.job_class + 1, reply.ctypes)
                    held = reply[0]
                    if np.isnan(held):
                        state.trouble = NO_MEMORY
                        state.troubled = first[3]
                        return position
                job.resuming = rule.gamma * held
                job.overhead += job.resuming
            if several is None:
                break

        # Time passes until a resume ends, a job reaches its next stop, or a job arrives.
        serving = 1 if several is None else state.serving
        time = np.inf
        for index in range(serving):
            job = store[running[index]]
            job.stop = job.size
            if has_jumps and waiting > 0 and job.preemptions < rule.most_preemptions:
                _find_cell(job, cells, slack)
                job.stop = _next_stop(job, rule, cells)
            time = min(time, job.resuming if job.resuming > 0 else max(job.stop - job.age, 0.0))
        if ahead + slack < time:
            time = ahead
            state.last_arrival = -gap
        else:
            state.last_arrival -= time
        state.now += time
        for index in range(serving - 1, -1, -1):
            slot = running[index]
            job = store[slot]
            if job.resuming > 0:
                job.resuming = job.resuming - time if job.resuming > time + slack else 0.0
            elif job.stop - job.age > time + slack:
                job.age += time
            elif job.stop < job.size:
                job.age = job.stop
            else:
                _leave(job, slot, state, departures)
                state.serving -= 1
                running[index] = running[Index(state.serving)]
    return position


@compiled(error_model="numpy", counts_references=False)
def share(
    gaps: Floats,
    sizes: Floats,
    classes: Integers,
    position: int,
    drain: bool,
    youngest: bool,
    states: Table[ServerState],
    store: Table[RankedJob],
    heap: Table[Ticket],
    groups: Table[Group],
    departures: Table[Departure],
) -> int:
    """As `advance`, but the top one of a stack of groups shares the server.

    If the `youngest` are served, a new job opens a group, which merges with the one below on reaching its
    level. Otherwise there is one group. A job in a lower group ends above that group's level, so the first
    job of the heap is in the top group whenever it ends before the next merger.
    """
    state = states[0]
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
            slot = state.free
            job = store[slot]
            _admit(job, state, gap, sizes[position], classes[position], 1)
            _push(heap, state.stored - 1, (top.level + job.size, 0.0, job.number, slot))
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
            _leave(store[heap[0].slot], heap[0].slot, state, departures)
            _replace_first(heap, state.stored, _key(heap[state.stored]))
            top.jobs -= 1
        state.groups -= top.jobs == 0
    return position
