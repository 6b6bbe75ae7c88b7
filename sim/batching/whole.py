"""Whole requests of one class, with running totals in place of the reference loop's sums."""

import hashlib
import math
from collections import deque
from collections.abc import Sequence
from fractions import Fraction

from kvproof.model.batching import BatchServer
from kvproof.runtime.progress import Task
from kvproof.sim.batching.exact import Trajectory


class _Batch:
    """The number of requests at each stage, with their total and the memory that they use.

    Memory is counted in units so small that the input length and the capacity are both whole.
    """

    def __init__(self, server: BatchServer, start: Sequence[Fraction]) -> None:
        (request,) = server.workload.classes
        self._token = math.lcm(request.input.denominator, server.memory.denominator)
        self._capacity = int(server.memory * self._token)
        first_size = int((request.input + 1) * self._token)
        # What one request holds at each stage.
        self._sizes = [first_size + stage * self._token for stage in range(request.length)]
        self.stages = deque(map(int, start))
        self._present = sum(self.stages)
        self._used = sum(count * size for count, size in zip(self.stages, self._sizes, strict=True))

    def execute(self) -> int:
        """Moves every request up a stage, and returns the number that complete."""
        completed = self.stages.pop()
        self.stages.appendleft(0)
        self._present -= completed
        self._used += self._present * self._token - completed * self._sizes[-1]
        return completed

    def evict(self) -> int:
        """Evicts from the lowest stages until the rest fit, and returns the number evicted."""
        if self._used <= self._capacity:
            return 0
        evicted = 0
        for stage, count in enumerate(self.stages):
            if not count:
                continue
            size = self._sizes[stage]
            excess = self._used - self._capacity
            lost = min(count, (excess + size - 1) // size)
            self.stages[stage] = count - lost
            self._used -= lost * size
            evicted += lost
            if self._used <= self._capacity:
                break
        self._present -= evicted
        return evicted

    def room(self) -> int:
        """The number of new requests that fit at present."""
        return (self._capacity - self._used) // self._sizes[0]

    def safe_room(self) -> int:
        """The number of new requests that would fit at every step of their lives."""
        room = self.room()
        used = self._used
        staying = self._present
        last_size = self._sizes[-1]
        for size, leaving in zip(self._sizes, reversed(self.stages), strict=True):
            room = min(room, (self._capacity - used) // size)
            staying -= leaving
            used += staying * self._token - leaving * last_size
        return max(room, 0)

    def admit(self, count: int) -> None:
        self.stages[0] = count
        self._present += count
        self._used += count * self._sizes[0]


def run(server: BatchServer, start: Sequence[Fraction], steps: int) -> Trajectory:
    """Takes this many steps from a number of requests at each stage, or stops when a state recurs."""
    batch = _Batch(server, start)
    cap = server.cap

    def fingerprint(time: int) -> bytes:
        # A fractional cap allows a different number at each step of its period, so its phase is state too.
        phase = time % cap.denominator if cap else 0
        return hashlib.sha256(f"{phase} {batch.stages}".encode()).digest()

    first_seen = {fingerprint(0): 0}
    task = Task("simulating", steps)
    completed = []
    evicted = []
    admitted = []
    transient = None
    period = None
    for time in range(1, steps + 1):
        completed.append(batch.execute())
        evicted.append(batch.evict())
        count = batch.safe_room() if server.look_ahead else batch.room()
        if cap:
            count = min(count, math.floor(time * cap) - math.floor((time - 1) * cap))
        batch.admit(count)
        admitted.append(count)

        first = first_seen.setdefault(fingerprint(time), time)
        if first < time:
            transient = first
            period = time - first
            break
        task.advance()
    return Trajectory(
        completed=completed,
        evicted=evicted,
        admitted=admitted,
        state=(tuple(map(Fraction, batch.stages)),),
        transient=transient,
        period=period,
    )
