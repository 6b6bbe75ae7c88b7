"""The quanta at which MLPT has the mean response time of FCFS.

Result. For finite k, positive sizes and g(0) = 0, the quantum 0 gives the mean of FCFS. So does a quantum
that no job's service time exceeds. The quantum 0 need not if g(0) > 0, or if some jobs have the size 0.

Source. Section 4.2 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1, says that the quanta 0 and infinity reduce MLPT to FCFS. Its Section 5 adds
that k must be finite.

Model. One server runs MLPT with k levels and the quantum theta. A job that has not ended after r theta of
service, for r < k, is preempted and demoted to level r + 1. Lower-numbered levels go first.

Symbols.
- g(a): the memory of a job of age a. The cost of resuming the job is proportional to it.

Argument. At the quantum 0, each job drops to level k without any service, and is served there in order of
arrival. On the way it is resumed k - 1 times at age 0, which is free only if g(0) = 0. A job of size 0 would
end at level 1 instead, ahead of older jobs. At a quantum that no job exceeds, every job ends at level 1.

The machine does not check this argument. It searches queues with three sizes for one at which the means
differ, and compares them in fractions. The formula under test builds each queue, so that a mutant can break
one of the conditions.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction

from kvproof.evidence.toolkit import Case, Claim, Exact, Mutant, Origin, Searched, Verdict, equal
from kvproof.model.numbers import Number
from kvproof.model.policy import fcfs, mlpt
from kvproof.model.queue import CLOCKS, Queue
from kvproof.model.sizes import as_size
from kvproof.proofs.queue.mean_response import MEAN_RESPONSE
from kvproof.proofs.queue.support.chain import THREE_SIZES
from kvproof.proofs.queue.support.mean_checks import exact_mean
from kvproof.queue.construction import model

# Turns a queue that meets the conditions into the queue that is tested.
Variation = Callable[[Queue], Queue]

# No service time in the search exceeds this, since its sizes are at most 10 and its beta is at least 0.1.
_LONGEST_SERVICE = 100


def _with_base_memory(queue: Queue) -> Queue:
    return replace(queue, base_memory=Fraction(1))


def _with_empty_jobs(queue: Queue) -> Queue:
    return replace(queue, size=as_size({0: 0.5, 2: 0.5}))


def zero_quantum_is_fcfs(queue: Queue) -> Iterator[Case]:
    mean = exact_mean(queue, mlpt(0, 2))
    fcfs_mean = exact_mean(queue, fcfs())
    yield equal("the quantum 0", mean, fcfs_mean).otherwise(
        f"If resuming at age 0 costs {float(queue.gamma * queue.base_memory):g}, the quantum 0 with two "
        f"levels gives the mean response time {float(mean):.4g}, while FCFS gives {float(fcfs_mean):.4g}."
    )


ZERO_QUANTUM = Claim(
    id="queue.mlpt.zero-quantum-always-fcfs",
    title="The quantum 0 gives FCFS",
    origin=Origin.PAPER,
    source="Section 4.2, for any g",
    statement="The quantum 0 reduces MLPT to FCFS.",
    expected=Verdict.REFUTED,
    formula=_with_base_memory(THREE_SIZES),
    checks=[Exact("jobs that hold memory from their start", zero_quantum_is_fcfs)],
)


def closeness_to_fcfs(
    vary: Variation,
    *,
    middle_size: Number,
    load: Number,
    slowdown_at: Number,
    beta: Number,
    gamma: Number,
    clock: str,
    levels: int,
) -> Fraction:
    """Minus the larger of the two quanta's distances from the mean of FCFS."""
    sizes = {1: 0.7, middle_size: 0.2, 10: 0.1}
    queue = vary(model(sizes, load=load, slowdown_at=slowdown_at, beta=beta, gamma=gamma, clock=clock))
    fcfs_mean = exact_mean(queue, fcfs())
    means = [exact_mean(queue, mlpt(quantum, levels)) for quantum in (0, _LONGEST_SERVICE)]
    return -max(abs(mean - fcfs_mean) for mean in means)


EXTREME_QUANTA = Claim(
    id="queue.mlpt.extreme-quanta",
    origin=Origin.NEW,
    source="Sections 4.2 and 5, repaired",
    statement=(
        "With finitely many levels, if every size is positive and a job of age 0 holds no memory, the "
        "quantum 0 gives FCFS's mean response time. So does a quantum that no job's service time exceeds."
    ),
    uses=[MEAN_RESPONSE.id],
    formula=lambda queue: queue,
    checks=[
        Searched(
            closeness_to_fcfs,
            {
                "middle_size": (1.5, 9.5),
                "load": (0.01, 0.99),
                "slowdown_at": (0, 12),
                "beta": (0.1, 1),
                "gamma": (0, 5),
                "clock": list(CLOCKS),
                "levels": range(2, 13),
            },
            evaluations=60,
            scope="queues with three sizes, a slowdown and a resume cost, on both clocks, with k = 2 to 12",
        )
    ],
    mutants=[
        Mutant("lets a job of age 0 hold memory", _with_base_memory),
        Mutant("lets a job have the size 0", _with_empty_jobs),
    ],
)

CLAIMS = (ZERO_QUANTUM, EXTREME_QUANTA)
