"""Runs the reference loop until a state recurs."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from kvproof.model.batching import BatchServer
from kvproof.runtime import limits
from kvproof.runtime.progress import Task
from kvproof.sim.batching.reference import State, step

# The fixed cost of a step, counted in cells. A cell is one stage of one class.
_STEP_OVERHEAD = 10


@dataclass(frozen=True)
class Trajectory:
    """The masses that were completed, evicted and admitted in each step taken, and the last state.

    If the state after `transient` steps recurs, it does so `period` steps later, where the run ends.
    """

    completed: Sequence[Fraction | int]
    evicted: Sequence[Fraction | int]
    admitted: Sequence[Fraction | int]
    state: State
    transient: int | None = None
    period: int | None = None

    def per_period(self, values: Sequence[Fraction | int]) -> Fraction | None:
        """The sum over the cycle of one of the lists of masses, if the run reached a cycle."""
        return None if self.period is None else Fraction(sum(values[self.transient :]))

    @property
    def throughput(self) -> Fraction | None:
        """The mass completed per step of the cycle, if the run reached one."""
        total = self.per_period(self.completed)
        return None if total is None or self.period is None else total / self.period


def _fingerprint(server: BatchServer, state: State, time: int) -> bytes:
    """A 256-bit digest by which a state is remembered, because the state itself can be long."""
    # A fractional cap allows a different whole number at each step of its period, so its phase is state too.
    phase = time % server.cap.denominator if server.integer and server.cap else 0
    text = " ".join(f"{mass.numerator:x}/{mass.denominator:x}" for row in state for mass in row)
    return hashlib.sha256(f"{phase} {text}".encode()).digest()


def most_steps(server: BatchServer) -> int:
    """The steps that the limit on work allows."""
    cells = sum(c.length for c in server.workload.classes)
    return limits.EXACT_CELL_STEPS // (_STEP_OVERHEAD + cells)


def run(server: BatchServer, state: State, steps: int) -> Trajectory:
    """Takes this many steps, or stops when a state recurs or the fractions or the work pass their limits."""
    steps = min(steps, most_steps(server))
    first_seen = {_fingerprint(server, state, 0): 0}
    task = Task("simulating exactly", steps)
    completed = []
    evicted = []
    admitted = []
    for time in range(1, steps + 1):
        result = step(server, state, time - 1)
        state = result.state
        completed.append(sum(result.completed, Fraction(0)))
        evicted.append(result.evicted)
        admitted.append(result.admitted)
        first = first_seen.setdefault(_fingerprint(server, state, time), time)
        if first < time:
            return Trajectory(completed, evicted, admitted, state, first, time - first)
        denominator = max(result.admitted.denominator, result.evicted.denominator)
        if denominator.bit_length() > limits.EXACT_BITS:
            break
        task.advance()
    return Trajectory(completed, evicted, admitted, state)
