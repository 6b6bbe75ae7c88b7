"""The one place that picks how a policy is simulated: its reference loop, and its fast kernel."""

from collections.abc import Sequence
from typing import Protocol, assert_never

import numpy as np
from numpy.typing import NDArray

from kvproof.model.policy import ByAge, Gittins, Mlpt, Policy
from kvproof.model.queue import Queue
from kvproof.runtime.errors import InputError
from kvproof.sim.queue import histogram, mlpt_kernel, ranked_kernel, ranked_reference, reference
from kvproof.sim.queue.outcomes import Floats
from kvproof.sim.queue.records import Records
from kvproof.sim.queue.reference import Job, Time
from kvproof.sim.queue.rules import cells, ladder, resume_costs_after

# What a kernel adds to as jobs leave: the totals by level, each job's fate, and a tally's two counts.
Outputs = tuple[Records, Records, NDArray[np.int64], NDArray[np.int64]]

_NEEDS_RANKS = "The simulator knows no formulas: give it this policy as a table of ranks."
_SPARE_SLOTS = 2
# The ranked kernel takes its cap on preemptions as a machine integer, so this many levels stand for no cap.
_UNLIMITED_LEVELS = 2**62


class Kernel(Protocol):
    """A compiled loop for one policy, with the tables that it reads and the jobs that it has stored."""

    def prepare(self, sizes: Floats, backlog: int) -> None:
        """Make room for jobs of these sizes, beside the `backlog` that is already stored."""

    def advance(
        self, gaps: Floats, sizes: Floats, position: int, drain: bool, budget: int, outputs: Outputs
    ) -> int:
        """Serve jobs from `position` on, for at most `budget` slices, and return the position reached."""


def kernel_for(queue: Queue, policy: Policy, states: Records) -> Kernel:
    """The kernel of one server, whose state is the one record in `states`."""
    match policy:
        case Mlpt():
            return _MlptKernel(queue, policy, states)
        case ByAge():
            return _RankedKernel(queue, policy, states)
        case Gittins():
            raise InputError(_NEEDS_RANKS)
    assert_never(policy)


def by_definition(queue: Queue, policy: Policy, arrivals: Sequence[Time], sizes: Sequence[Time]) -> list[Job]:
    """The jobs as the policy's reference loop serves them. Its kernel must match this job by job."""
    match policy:
        case Mlpt():
            return reference.run(queue, policy, arrivals, sizes)
        case ByAge():
            return ranked_reference.run(queue, policy, arrivals, sizes)
        case Gittins():
            raise InputError(_NEEDS_RANKS)
    assert_never(policy)


def _with_room(records: Records, jobs: int) -> Records:
    """The records, with slots for this many jobs and some to spare. They grow by doubling at least."""
    missing = jobs + _SPARE_SLOTS - len(records)
    if missing <= 0:
        return records
    return np.concatenate([records, np.zeros(max(missing, len(records)), records.dtype)])


class _MlptKernel:
    def __init__(self, queue: Queue, policy: Mlpt, states: Records) -> None:
        self._queue = queue
        self._policy = policy
        self._states = states
        self._largest = 0.0
        self._ladder = ladder(queue, policy, self._largest)
        self._store = np.zeros(0, mlpt_kernel.JOB)
        self._stack = np.zeros(0, mlpt_kernel.RUN)
        states["lazy"] = policy.lazy

    def prepare(self, sizes: Floats, backlog: int) -> None:
        # FCFS demotes no job, so it stores none.
        if self._policy.levels != 1:
            self._make_room(backlog + len(sizes))
        if not self._ladder.complete:
            self._reach(float(sizes.max(initial=0)))

    def _make_room(self, jobs: int) -> None:
        first_new = len(self._store)
        self._store = _with_room(self._store, jobs)
        self._stack = _with_room(self._stack, jobs)
        # The free list ends in the first new slot, so the new slots continue it.
        self._store["next"][first_new:] = np.arange(first_new + 1, len(self._store) + 1)

    def _reach(self, size: float) -> None:
        """Extend the ladder to every level that a job of this size can reach."""
        if size > self._largest:
            self._ladder = ladder(self._queue, self._policy, size)
            self._largest = size

    def advance(
        self, gaps: Floats, sizes: Floats, position: int, drain: bool, budget: int, outputs: Outputs
    ) -> int:
        rules = (self._ladder.work, self._ladder.cost)
        memory = (self._states, self._store, self._stack)
        reached: int = mlpt_kernel.advance(
            gaps, sizes, position, drain, budget, *rules, *memory, *outputs, histogram.FLOOR, histogram.SHIFT
        )
        return reached


class _RankedKernel:
    def __init__(self, queue: Queue, policy: ByAge, states: Records) -> None:
        self._queue = queue
        self._cells = cells(queue, policy)
        self._most_preemptions = min(policy.levels or _UNLIMITED_LEVELS, _UNLIMITED_LEVELS) - 1
        self._states = states
        self._heap = np.zeros(0, ranked_kernel.JOB)

    def prepare(self, sizes: Floats, backlog: int) -> None:
        self._heap = _with_room(self._heap, backlog + len(sizes))

    def advance(
        self, gaps: Floats, sizes: Floats, position: int, drain: bool, budget: int, outputs: Outputs
    ) -> int:
        rules = (self._cells, self._most_preemptions)
        memory = (self._states, self._heap)
        reached: int = ranked_kernel.advance(
            gaps, sizes, position, drain, budget, *rules, *memory, *outputs, histogram.FLOOR, histogram.SHIFT
        )
        if self._states["needs_cost"][0]:
            self._charge_resume()
        return reached

    def _charge_resume(self) -> None:
        """Compiled code cannot call the user's memory function, so this step of the kernel is taken here."""
        cost = resume_costs_after(self._queue, self._heap["work"][:1])[0]
        self._heap["overhead"][0] += cost
        state = self._states[0]
        state["now"] += cost
        state["last_arrival"] -= cost
        state["needs_cost"] = 0
