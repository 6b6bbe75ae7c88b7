"""The reference loops follow the scheduling rules.

Result. The plain Python loops that define the queue follow the scheduling rules and the rule for the rate of
work, also when events tie.

Source. The rules for MLPT are Algorithm 1 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory
Footprints and Costly Preemption", arXiv:2610.33923v1. Those for ties and for policies that rank jobs by age
are this project's.

Random sizes almost never tie, and a mean hardly depends on who goes first within a level. So no statistical
check can see a slip in such rules. Each schedule below tests one rule, and is short enough to follow on
paper. The machine checks that the loops give exactly its departure times. That those times follow from the
rules is left to the reader.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from kvproof.evidence.toolkit import Case, Claim, Exact, Origin, equal
from kvproof.model.policy import ByAge, Policy, fcfs, mlpt
from kvproof.model.queue import Queue
from kvproof.proofs.queue.support.given_jobs import Simulator, loses_ties, queue_with
from kvproof.sim.queue.kernels import by_definition
from kvproof.sim.queue.reference import Job


class Schedule(NamedTuple):
    """`jobs` holds each job's arrival time, size and departure time."""

    queue: Queue
    policy: Policy
    jobs: list[tuple[int, int, int]]


def _ranks(*ranks: int, levels: int | None = None) -> Policy:
    """A policy with one rank for each unit of work. The lowest rank is served first."""
    return ByAge(levels, tuple(range(len(ranks))), ranks)


# In both, resuming a job costs its age.
_COSTLY = queue_with(gamma=1)
_SLOWED = queue_with(gamma=1, slowdown_at=1, beta=0.5)

_SCHEDULES = {
    "FCFS": Schedule(_COSTLY, fcfs(), [(0, 3, 3), (1, 2, 5), (2, 1, 6), (9, 1, 10)]),
    "a size at the threshold ends there": Schedule(_COSTLY, mlpt(2, 2), [(0, 2, 2), (1, 1, 3)]),
    "an arrival at a demotion goes first": Schedule(_COSTLY, mlpt(2, 2), [(0, 3, 6), (2, 1, 3)]),
    "a resumed slice is not interrupted": Schedule(_COSTLY, mlpt(2, 2), [(0, 3, 5), (3, 1, 6)]),
    "the second level is FCFS": Schedule(_COSTLY, mlpt(1, 2), [(0, 2, 5), (0, 2, 7), (0, 1, 3)]),
    "a lower level goes first": Schedule(_COSTLY, mlpt(1, 3), [(0, 3, 10), (0, 3, 13), (0, 1, 3)]),
    "a lazy job goes on for free": Schedule(_COSTLY, mlpt(2, 2, lazy=True), [(0, 3, 3), (3, 1, 4)]),
    "a lazy job pays after another": Schedule(_COSTLY, mlpt(2, 2, lazy=True), [(0, 3, 6), (1, 1, 3)]),
    "the service clock": Schedule(_SLOWED, mlpt(2, 2), [(0, 2, 5)]),
    "the work clock": Schedule(replace(_SLOWED, clock="work"), mlpt(2, 2), [(0, 3, 7)]),
    "base memory": Schedule(queue_with(gamma=1, base_memory=3, alpha=2), mlpt(1, "inf"), [(0, 3, 15)]),
    "an arrival preempts a higher rank": Schedule(_COSTLY, _ranks(0, 1), [(0, 3, 6), (2, 1, 3)]),
    "an equal rank does not preempt": Schedule(_COSTLY, _ranks(1, 1), [(0, 3, 3), (2, 1, 4)]),
    "the oldest of equal ranks resumes": Schedule(_COSTLY, _ranks(0, 1), [(0, 2, 5), (0, 2, 7), (0, 1, 3)]),
    "a cap on preemptions": Schedule(_COSTLY, _ranks(0, 1, levels=2), [(0, 3, 5), (1, 1, 2), (4, 1, 6)]),
    "a ranked job pays for its service age": Schedule(_SLOWED, _ranks(0, 1), [(0, 3, 9), (3, 1, 4)]),
}


def follows_the_schedules(simulator: Simulator[list[Job]]) -> Iterator[Case]:
    for rule, schedule in _SCHEDULES.items():
        arrivals, sizes, departures = zip(*schedule.jobs, strict=True)
        jobs = simulator(schedule.queue, schedule.policy, arrivals, sizes)
        yield equal(rule, [job.departure for job in jobs], departures)


REFERENCE = Claim(
    id="queue.simulator.reference",
    origin=Origin.SELF_CHECK,
    source="kvproof, for Algorithm 1",
    statement=(
        "The reference loops follow the scheduling rules and the rule for the rate of work, at ties too."
    ),
    formula=by_definition,
    checks=[Exact(f"{len(_SCHEDULES)} schedules of up to four jobs", follows_the_schedules)],
    mutants=[loses_ties(by_definition)],
)

CLAIMS = (REFERENCE,)
