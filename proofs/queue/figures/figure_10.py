"""Figure 10: how the best quantum depends on the memory, beta and gamma.

Result. Below lC = 3.5 E[L], infinitely many levels take a larger best quantum than two do, and at 8 E[L] a
smaller one. The best quantum falls with beta and rises with gamma, with a plateau at lC.

Source. Figure 10 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1.

The queue is the paper's: Poisson arrivals at rate 0.0036, and sizes L from LogNormal(5, 0.9^2). Work slows
from rate 1 to rate beta at age lC, and resuming a job of age a costs gamma a. Unless they are varied,
beta = 0.39 and gamma = 0.1. MLPT with k levels demotes a job after each quantum of service, at most k - 1
times.

The machine searches Theorem 4.5 for the best quanta, in floats, at the points below. The paper gives no grid,
so they are this project's choice. It checks the trends in beta and gamma, and the plateau, only for
infinitely many levels at lC = 3 E[L].
"""

from collections.abc import Iterator

from kvproof.evidence.toolkit import Case, Claim, Ordered, Origin, less
from kvproof.model.queue import Queue
from kvproof.proofs.queue.mean_response import MEAN_RESPONSE
from kvproof.proofs.queue.support.figure_checks import NO_SLOWDOWN, QueueMaker, best_is_lC, lC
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

    label = "lC = 3 E[L], k = inf"
    usual = _with_many_levels(make_queue(3))
    yield less(
        f"{label}: a smaller beta raises the quantum", usual, _with_many_levels(make_queue(3, beta=0.3))
    )
    yield less(
        f"{label}: a larger gamma raises the quantum", usual, _with_many_levels(make_queue(3, gamma=0.2))
    )
    yield best_is_lC(f"{label}, beta = 0.8", make_queue(3, beta=0.8), None)
    yield best_is_lC(f"{label}, gamma = 0.02", make_queue(3, gamma=0.02), None)


TRENDS = Claim(
    id="queue.figure-10.trends",
    title="Trends of the best quantum",
    origin=Origin.PAPER,
    source="Fig. 10",
    statement=(
        "With the slowdown age lC below 3.5 mean sizes, infinitely many levels take a larger best quantum "
        "than two do, and at 8 mean sizes a smaller one. The best quantum falls with the slowed rate beta "
        "and rises with the resume cost gamma, with a plateau at lC."
    ),
    uses=[MEAN_RESPONSE.id],
    formula=setup,
    checks=[
        Ordered("lC from 2 to 8 E[L], beta from 0.3 to 0.8 and gamma from 0.02 to 0.2", follows_the_trends)
    ],
    mutants=[NO_SLOWDOWN],
)

CLAIMS = (TRENDS,)
