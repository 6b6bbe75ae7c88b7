"""The quanta at which MLPT has the mean response time of FCFS.

Result. For finite k and g(0) = 0, the quantum 0 gives the mean of FCFS, and so does a quantum that no job
exceeds. If g(0) > 0, this is false for the quantum 0.

Source. Section 4.2 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1, says that the quanta 0 and infinity reduce MLPT to FCFS. Its Section 5 adds
that k must be finite.

Model. One server runs MLPT with k levels and the quantum theta. A job that has not ended after r theta of
service, for r < k, is preempted and demoted to level r + 1. Lower-numbered levels go first.

Symbols.
- g(a): the memory of a job of age a. The cost of resuming the job is proportional to it.

Argument. At the quantum 0, each job drops to level k without any service, and is served there in order of
arrival. On the way it is resumed k - 1 times at age 0, which is free only if g(0) = 0. At a quantum that no
job exceeds, every job ends at level 1.

The machine does not check this argument. For one queue it compares the two means in fractions, with g(0) = 0
and with g(0) = 1. The formula under test is that queue.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import product

from kvproof.evidence.toolkit import Case, Claim, Exact, Mutant, Origin, Verdict, equal
from kvproof.model.policy import mlpt
from kvproof.model.queue import Queue
from kvproof.proofs.queue.mean_response import MEAN_RESPONSE
from kvproof.proofs.queue.support.chain import THREE_SIZES
from kvproof.queue.formulas import solve

_WITH_BASE_MEMORY = replace(THREE_SIZES, base_memory=Fraction(1))


def has_the_mean_of_fcfs(queue: Queue) -> Iterator[Case]:
    # The largest size is 10.
    for levels, quantum in product(range(2, 7), (0, 10)):
        label = (
            f"the mean response time at the quantum {quantum}, with {levels} levels and base memory "
            f"{queue.base_memory}, against FCFS's"
        )
        yield equal(label, solve(queue, mlpt(quantum, levels)).exact, solve(queue).exact)


ZERO_QUANTUM = Claim(
    id="queue.mlpt.zero-quantum-always-fcfs",
    title="The quantum 0 gives FCFS",
    origin=Origin.PAPER,
    source="Section 4.2, for any g",
    statement="The quantum 0 reduces MLPT to FCFS.",
    expected=Verdict.REFUTED,
    formula=_WITH_BASE_MEMORY,
    checks=[Exact("jobs that hold memory from their start", has_the_mean_of_fcfs)],
)

EXTREME_QUANTA = Claim(
    id="queue.mlpt.extreme-quanta",
    origin=Origin.NEW,
    source="Sections 4.2 and 5, repaired",
    statement=(
        "With finitely many levels, and if a job of age 0 holds no memory, the quantum 0 gives FCFS's mean "
        "response time. So does a quantum that no job reaches."
    ),
    uses=[MEAN_RESPONSE.id],
    formula=THREE_SIZES,
    checks=[Exact("three sizes, with k = 2 to 6", has_the_mean_of_fcfs)],
    mutants=[Mutant("lets a job of age 0 hold memory", _WITH_BASE_MEMORY)],
)

CLAIMS = (ZERO_QUANTUM, EXTREME_QUANTA)
