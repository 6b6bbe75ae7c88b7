"""The engine's kernel: one numba loop. Its helpers stay in this file, for the sake of numba's cache.

Preemption moves the last running request to the front of those waiting, so the running and then the
waiting requests are always in order of arrival. Hence:

- Requests that have been admitted and have not finished form one `line`. Its front is running and its
  tail is preempted, so a preemption only moves the border between the two.
- The other waiting requests need no storage: they are the next part of the input.

The clock is worked out afresh from counts since the engine was last idle, so rounding does not build up.

The kernel's data are numpy records. Each protocol below lists the fields of one kind of record, and its
dtype is made from that list. A field that says yes or no holds 1 or 0.
"""

from collections.abc import MutableSequence, Sequence
from typing import Protocol, get_type_hints

import numpy as np
from numba import njit
from numpy.typing import NDArray

from kvproof.sim.compiling import compiled

Counts = NDArray[np.int64]
Floats = NDArray[np.float64]

# Times this close, relatively, count as equal: eight steps of 0.1 s end as a request arrives at 0.8 s.
TIE = 2.0**-49


class EngineRules(Protocol):
    """The settings, which stay fixed during a run."""

    usable: int  # blocks
    block_size: int
    reserve: int  # the blocks that the watermark keeps free
    max_running: int
    budget: int  # the most tokens computed in a step
    concurrency: int
    restart: int  # whether a preempted request loses its generated tokens
    timed: int  # whether there are step times
    floor: int  # with `shift`, turns the bits of a float into its bucket of the histogram
    shift: int
    base: float  # seconds for a step
    per_prefill: float  # seconds for each token prefilled
    per_cached: float  # seconds for each token in the cache


class Slot(Protocol):
    """A request in the line."""

    index: int  # its place in the input
    length: int  # its prompt and the tokens generated so far
    cached: int  # tokens
    room: int  # the tokens that its blocks can hold
    end: int  # its length when it finishes
    decoding: int  # whether its cache has been complete since it was admitted
    shown: int  # the greatest length that it has had
    shown_step: int  # the step in which it reached that length, or -1 before its first token
    shown_time: float  # the time at which that step ended


class RequestFate(Protocol):
    """When a request finished, and how often it was preempted."""

    finish_step: int
    preemptions: int


class RequestTimes(Protocol):
    """The moments of a request's life, in seconds."""

    arrival: float
    first_token: float
    finish: float


class HistoryRow(Protocol):
    """The state once a step is scheduled, and the totals and the time at its end."""

    step: int
    running: int
    waiting: int
    free_blocks: int
    scheduled_tokens: int
    preemptions: int
    finished: int
    time: float


class EngineState(Protocol):
    """What changes during a run."""

    step: int
    joined: int  # the requests that have reached the engine
    started: int  # those that have been admitted at some time
    finished: int
    running: int
    head: int  # where the line starts, in a store of twice its greatest length
    lined: int  # the length of the line
    free: int  # blocks
    cached: int  # tokens
    work: int  # request-steps: the running requests, summed over the steps
    scheduled: int  # the tokens computed so far
    prefilled: int  # those of them that were prefilled
    preemptions: int
    peak_running: int
    peak_blocks: int
    demand: int  # the most blocks that an admission asked for, with those then held
    rows: int  # the rows of history that are kept so far
    stride: int  # the steps from one kept row to the next, a power of two
    now: float
    busy: float  # the seconds spent in steps
    longest_gap: float  # between two tokens of a request
    epoch: float  # when the engine was last idle; the next three counts run from then
    epoch_steps: float
    epoch_prefilled: float
    epoch_cached: float


def _dtype(record: type) -> np.dtype[np.void]:
    return np.dtype([(name, "i8" if kind is int else "f8") for name, kind in get_type_hints(record).items()])


RULES = _dtype(EngineRules)
SLOT = _dtype(Slot)
FATE = _dtype(RequestFate)
TIMES = _dtype(RequestTimes)
ROW = _dtype(HistoryRow)
STATE = _dtype(EngineState)


@njit(inline="always")  # type: ignore[untyped-decorator]
def _blocks(tokens: int, size: int) -> int:
    return (tokens + size - 1) // size


@njit(inline="always")  # type: ignore[untyped-decorator]
def _count_gaps(gaps: Counts, seconds: float, count: int, rules: EngineRules, state: EngineState) -> None:
    """Adds `count` gaps of this length to the histogram of the times between tokens."""
    bucket = (int(np.float64(seconds).view(np.int64)) >> rules.shift) - rules.floor
    gaps[min(max(bucket, 0), len(gaps) - 1)] += count
    state.longest_gap = max(state.longest_gap, seconds)


@njit(inline="always")  # type: ignore[untyped-decorator]
def _arrive(
    total: int, arrivals: Floats, times: Sequence[RequestTimes], rules: EngineRules, state: EngineState
) -> None:
    """Lets in the requests whose time has come. An idle engine first waits for the next one."""
    most = min(total, state.finished + rules.concurrency)
    if len(arrivals) and state.joined == state.finished and arrivals[state.joined] > state.now:
        state.now = state.epoch = arrivals[state.joined]
        state.epoch_steps = state.epoch_prefilled = state.epoch_cached = 0.0
    while state.joined < most:
        arrival = arrivals[state.joined] if len(arrivals) else state.now
        if arrival > state.now * (1 + TIE):
            break
        if rules.timed:
            times[state.joined].arrival = arrival
        state.joined += 1


@njit(inline="always")  # type: ignore[untyped-decorator]
def _serve(
    prompts: Counts,
    line: Sequence[Slot],
    fates: Sequence[RequestFate],
    rules: EngineRules,
    state: EngineState,
) -> tuple[int, int]:
    """Computes for the running requests, and preempts the last while blocks are short.

    Returns the budget left and the tokens prefilled.
    """
    size = rules.block_size
    budget = rules.budget
    running = state.running
    free = state.free
    position = prefilled = 0
    while position < running and budget:
        slot = line[position]
        chunk = min(slot.length - slot.cached, budget)
        if slot.cached + chunk > slot.room:
            need = _blocks(slot.cached + chunk - slot.room, size)
            if need > free:
                running -= 1
                last = line[running]
                free += last.room // size
                state.cached -= last.cached
                state.preemptions += 1
                fates[last.index].preemptions += 1
                last.cached = last.room = last.decoding = 0
                if rules.restart:
                    last.length = prompts[last.index]
                continue
            free -= need
            slot.room += need * size
        slot.cached += chunk
        budget -= chunk
        if not slot.decoding:
            prefilled += chunk
        position += 1
    state.running = running
    state.free = free
    return budget, prefilled


@njit(inline="always")  # type: ignore[untyped-decorator]
def _admit(
    prompts: Counts,
    outputs: Counts,
    line: Sequence[Slot],
    budget: int,
    rules: EngineRules,
    state: EngineState,
) -> int:
    """Starts waiting requests for as long as the next one fits. Returns the budget left."""
    size = rules.block_size
    while budget and state.running < min(rules.max_running, state.joined - state.finished):
        new = state.running == state.lined
        length = prompts[state.started] if new else line[state.running].length
        reserve = rules.reserve if state.running else 0
        if length > (state.free - reserve) * size:
            break
        slot = line[state.running]
        if new:
            slot.index = state.started
            slot.end = length + outputs[state.started]
            slot.length = slot.shown = length
            slot.decoding = 0
            slot.shown_step = -1
            state.started += 1
            state.lined += 1
        state.demand = max(state.demand, rules.usable - state.free + _blocks(length, size))
        slot.cached = min(length, budget)
        slot.room = _blocks(slot.cached, size) * size
        budget -= slot.cached
        state.free -= slot.room // size
        state.running += 1
    return budget


@njit(inline="always")  # type: ignore[untyped-decorator]
def _pass_time(prefilled: int, rules: EngineRules, state: EngineState) -> float:
    """Moves the clock to the end of the step, and returns the step's length in seconds."""
    state.epoch_steps += 1
    state.epoch_prefilled += prefilled
    state.epoch_cached += state.cached
    state.now = state.epoch + (
        rules.base * state.epoch_steps
        + rules.per_prefill * state.epoch_prefilled
        + rules.per_cached * state.epoch_cached
    )
    seconds = rules.base + rules.per_prefill * prefilled + rules.per_cached * state.cached
    state.busy += seconds
    return seconds


@njit(inline="always")  # type: ignore[untyped-decorator]
def _generate(
    line: Sequence[Slot],
    times: Sequence[RequestTimes],
    gaps: Counts,
    seconds: float,
    rules: EngineRules,
    state: EngineState,
) -> bool:
    """Gives each fully cached request a token. Returns whether some request has reached its end."""
    timed = rules.timed
    step = state.step
    now = state.now
    ended = False
    steady = 0  # the requests that had a token in the last step too, so that their gap is this step
    for position in range(state.running):
        slot = line[position]
        if slot.cached < slot.length:
            continue
        slot.length += 1
        slot.decoding = 1
        ended |= slot.length == slot.end
        if timed and slot.length > slot.shown:
            if slot.shown_step == step - 1:
                steady += 1
            elif slot.shown_step < 0:
                times[slot.index].first_token = now
            else:
                _count_gaps(gaps, now - slot.shown_time, 1, rules, state)
            slot.shown = slot.length
            slot.shown_step = step
            slot.shown_time = now
    if steady:
        _count_gaps(gaps, seconds, steady, rules, state)
    return ended


@njit(inline="always")  # type: ignore[untyped-decorator]
def _retire(
    store: MutableSequence[Slot],
    fates: Sequence[RequestFate],
    times: Sequence[RequestTimes],
    rules: EngineRules,
    state: EngineState,
) -> None:
    """Takes the finished requests out of the line.

    The other running requests move back to close the holes, so that a long tail of preempted ones stays put.
    """
    head = state.head + state.running
    for position in range(head - 1, state.head - 1, -1):
        slot = store[position]
        if slot.length < slot.end:
            head -= 1
            if position < head:
                store[head] = slot
            continue
        fates[slot.index].finish_step = state.step
        if rules.timed:
            times[slot.index].finish = state.now
        state.free += slot.room // rules.block_size
        state.cached -= slot.cached
        state.running -= 1
        state.lined -= 1
        state.finished += 1
    if head >= rules.max_running:
        # The line could outgrow the store from here, so it moves to the start.
        for position in range(state.lined):
            store[position] = store[head + position]
        head = 0
    state.head = head


@compiled(error_model="numpy")
def advance(
    prompts: Counts,
    outputs: Counts,
    arrivals: Floats,
    until: int,
    all_rules: Sequence[EngineRules],
    states: Sequence[EngineState],
    store: MutableSequence[Slot],
    fates: Sequence[RequestFate],
    times: Sequence[RequestTimes],
    gaps: Counts,
    history: Sequence[HistoryRow],
) -> None:
    """Runs whole steps until all requests finish, `history` is full, or `until` request-steps are done.

    Without `arrivals`, which is then empty, a request is sent as soon as the concurrency allows.
    `all_rules` and `states` hold one record each.
    """
    rules = all_rules[0]
    state = states[0]
    line = store[state.head :]
    while state.finished < len(prompts) and state.work < until and state.rows < len(history):
        state.step += 1
        _arrive(len(prompts), arrivals, times, rules, state)
        before = state.preemptions
        budget, prefilled = _serve(prompts, line, fates, rules, state)
        if state.preemptions == before:
            left = _admit(prompts, outputs, line, budget, rules, state)
            prefilled += budget - left
            budget = left
        state.work += state.running
        state.scheduled += rules.budget - budget
        state.cached += rules.budget - budget
        state.prefilled += prefilled
        state.peak_running = max(state.peak_running, state.running)
        state.peak_blocks = max(state.peak_blocks, rules.usable - state.free)
        seconds = _pass_time(prefilled, rules, state) if rules.timed else 0.0

        # The next free row always holds the latest step, and is kept if the stride falls on it.
        row = history[state.rows]
        row.step = state.step
        row.running = state.running
        row.free_blocks = state.free
        row.time = state.now
        row.waiting = state.joined - state.finished - state.running
        row.scheduled_tokens = state.scheduled
        row.preemptions = state.preemptions
        if _generate(line, times, gaps, seconds, rules, state):
            _retire(store, fates, times, rules, state)
            line = store[state.head :]
        row.finished = state.finished
        # The stride is a power of two, so the mask gives the remainder without a division.
        if state.step & (state.stride - 1) == 0:
            state.rows += 1
