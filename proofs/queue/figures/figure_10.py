"""Figure 10: how the best quantum depends on the memory, beta and gamma.

Result. At lC = 2, 2.5, 3 and 3.25 E[L], infinitely many levels take a larger best quantum than two do, and at
8 E[L] a smaller one. With infinitely many levels, at lC = 3 or 8 E[L], the best quantum rises as beta falls
and as gamma rises. At 3 E[L] it has a plateau at lC in each.

Source. Figure 10 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1.

The queue is the paper's: Poisson arrivals at rate 0.0036, and sizes L from LogNormal(5, 0.9^2). Work slows
from rate 1 to rate beta at age lC, and resuming a job of age a costs gamma a. Unless they are varied,
beta = 0.39 and gamma = 0.1. MLPT with k levels demotes a job after each quantum of service, at most k - 1
times.

The machine searches Theorem 4.5 for the best quanta, in floats, at the points that the statement names. The
paper gives no grid, so they are this project's choice. The paper's bound of 3.5 E[L] is a rounded one: at
3.48 E[L], both best quanta are already lC. The trends with two levels are those of Figures 4 and 5 (claims
queue.figure-4.beta and queue.figure-5.gamma).
"""

from collections.abc import Iterator

from kvproof.evidence.toolkit import Case, Claim, Ordered, Origin, less
from kvproof.model.queue import Queue
from kvproof.proofs.queue.mean_response import MEAN_RESPONSE
from kvproof.proofs.queue.solver.infinite_levels import INFINITE_LEVELS
from kvproof.proofs.queue.support.figure_checks import (
    NO_SLOWDOWN,
    QueueMaker,
    best_is_lC,
    lC,
    raises_the_quantum,
)
from kvproof.proofs.queue.support.paper import best_quantum, setup


def _with_two_levels(queue: Queue) -> float:
    return best_quantum(queue, 2).theta


def _with_many_levels(queue: Queue) -> float:
    return best_quantum(queue, None).theta


def follows_the_trends(make_queue: QueueMaker) -> Iterator[Case]:
    queue = make_queue(2)
    smaller_quantum = min(_with_two_levels(queue), _with_many_levels(queue))
    yield less("very small memory needs a quantum far above lC", 3 * lC(queue), smaller_quantum)

    for memory in (2, 2.5, 3, 3.25):
        queue = make_queue(memory)
        label = f"lC = {memory} E[L]: two levels take the smaller quantum"
        yield less(label, _with_two_levels(queue), _with_many_levels(queue))

    for name, queue in (
        ("the paper's beta and gamma", make_queue(8)),
        ("beta = 0.3", make_queue(8, beta=0.3)),
        ("beta = 0.8", make_queue(8, beta=0.8)),
        ("gamma = 0.02", make_queue(8, gamma=0.02)),
        ("gamma = 0.2", make_queue(8, gamma=0.2)),
    ):
        label = f"lC = 8 E[L], {name}: two levels take the larger quantum"
        yield less(label, _with_many_levels(queue), _with_two_levels(queue))

    for memory in (3, 8):
        yield from raises_the_quantum(make_queue, memory, None, "beta", (0.8, 0.39, 0.3))
        yield from raises_the_quantum(make_queue, memory, None, "gamma", (0.02, 0.1, 0.2))

    for parameter, value in (("beta", 0.6), ("beta", 0.8), ("gamma", 0.02), ("gamma", 0.05)):
        label = f"lC = 3 E[L], k = inf, {parameter} = {value}"
        yield best_is_lC(label, make_queue(3, **{parameter: value}), None)


TRENDS = Claim(
    id="queue.figure-10.trends",
    title="Trends of the best quantum",
    origin=Origin.PAPER,
    source="Fig. 10",
    statement=(
        "On the paper's queue with the slowdown age lC at 2, 2.5, 3 or 3.25 mean sizes, infinitely many "
        "levels take a larger best quantum than two do, and at 8 mean sizes a smaller one. At 3 and at 8 "
        "mean sizes, their best quantum rises as the slowed rate beta falls from 0.8 to 0.39 to 0.3, and as "
        "the resume cost gamma rises from 0.02 to 0.1 to 0.2. At 3 mean sizes it is lC for beta = 0.6 and "
        "0.8, and for gamma = 0.02 and 0.05."
    ),
    uses=[MEAN_RESPONSE.id, INFINITE_LEVELS.id],
    formula=setup,
    checks=[Ordered("five values of lC, four of beta and four of gamma", follows_the_trends)],
    mutants=[NO_SLOWDOWN],
)

CLAIMS = (TRENDS,)
