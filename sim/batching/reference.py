"""The definition of continuous batching: execute, evict, admit, in exact fractions or whole requests."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from kvproof.model.batching import BatchServer
from kvproof.runtime.progress import Task

# The mass of each class at each of its stages.
State = tuple[tuple[Fraction, ...], ...]


@dataclass(frozen=True)
class Step:
    """The state after one step, and the masses that the step moved."""

    state: State
    completed: tuple[Fraction, ...]  # by class
    evicted: Fraction
    admitted: Fraction


def from_cohorts(server: BatchServer, cohorts: Sequence[Fraction]) -> State:
    """The state in which the mass at each stage is divided among the classes by their shares."""
    task = Task("dividing the start among the classes", len(server.workload.classes))
    rows = []
    for c in server.workload.classes:
        # There can be millions of stages, and a product of fractions is slow even if it is 0.
        rows.append(tuple(c.share * mass if mass else mass for mass in cohorts[: c.length]))
        task.advance()
    return tuple(rows)


def step(server: BatchServer, state: State, time: int = 0) -> Step:
    """One iteration. `time` counts the earlier ones, and matters only to a cap on whole requests.

    >>> from kvproof.batch import workload
    >>> result = step(BatchServer(workload("2:3"), Fraction(24)), ((Fraction(8), Fraction(0), Fraction(0)),))
    >>> print(*result.state[0], result.evicted)
    0 6 0 2
    """
    classes = server.workload.classes

    # Execute: the last stage of each class leaves, and the rest move up.
    completed = tuple(row[-1] for row in state)
    rows = [[Fraction(0), *row[:-1]] for row in state]

    # Evict from the lowest stage up. The classes at one stage all lose the same share of their mass.
    free = server.memory - _memory(server, rows)
    evicted = Fraction(0)
    for stage in range(1, server.workload.length):
        if free >= 0:
            break
        present = [
            (row, c.input + 1 + stage) for c, row in zip(classes, rows, strict=True) if stage < c.length
        ]
        held = sum(row[stage] * size for row, size in present)
        lost_share = min(-free / held, Fraction(1)) if held else 0
        for row, size in present:
            lost = row[stage] * lost_share
            if server.integer:
                lost = Fraction(math.ceil(lost))
            row[stage] -= lost
            free += lost * size
            evicted += lost

    admitted = _admission(server, rows, free, time)
    for c, row in zip(classes, rows, strict=True):
        row[0] = c.share * admitted
    return Step(tuple(map(tuple, rows)), completed, evicted, admitted)


def _memory(server: BatchServer, rows: Sequence[Sequence[Fraction]]) -> Fraction:
    """The tokens that these masses hold."""
    used = Fraction(0)
    for c, row in zip(server.workload.classes, rows, strict=True):
        for stage, mass in enumerate(row):
            if mass:
                used += mass * (c.input + 1 + stage)
    return used


def _admission(server: BatchServer, rows: list[list[Fraction]], free: Fraction, time: int) -> Fraction:
    """The mass that fills the free memory, or less if the server's rules require it."""
    classes = server.workload.classes
    amount = free / sum(c.share * (c.input + 1) for c in classes)
    if server.look_ahead:
        amount = max(min(amount, *_room_ahead(server, rows)), Fraction(0))
    if server.integer:
        amount = Fraction(math.floor(amount))
    if server.cap is None:
        return amount
    if server.integer:
        # This spreads a fractional cap over the steps: a cap of 2/3 allows 0, 1, 1, 0, 1, 1 and so on.
        return min(amount, Fraction(math.floor((time + 1) * server.cap) - math.floor(time * server.cap)))
    return min(amount, server.cap)


def _room_ahead(server: BatchServer, rows: list[list[Fraction]]) -> list[Fraction]:
    """For each step of a new cohort's life, the most of it that would fit if nothing else were admitted."""
    classes = server.workload.classes
    used = _memory(server, rows)
    mass = sum(map(sum, rows))
    limits = []
    for ahead in range(server.workload.length):
        staying = [(c, row) for c, row in zip(classes, rows, strict=True) if ahead < c.length]
        limits.append((server.memory - used) / sum(c.share * (c.input + 1 + ahead) for c, _ in staying))
        # In the next step the oldest mass of each class completes, and the rest grows by a token.
        for c, row in staying:
            leaving = row[-1 - ahead]
            used -= leaving * (c.input + c.length)
            mass -= leaving
        used += mass
    return limits


def history(server: BatchServer, cohorts: Sequence[Fraction], steps: int) -> list[Step]:
    """Every step from a start given by cohorts."""
    state = from_cohorts(server, cohorts)
    result = []
    for time in range(steps):
        result.append(step(server, state, time))
        state = result[-1].state
    return result
