"""Figure 4: the effect of the slowdown on the best quantum.

Result. With two levels and large memory (lC = 8 E[L]), the best quantum rises as beta falls from 0.8 to 0.39
to 0.3. With small memory (lC = 3 E[L]) it stays at lC. That does not extend to every beta: at 0.25 and at 0.9
it is above lC.

Source. Figure 4 and Section 4.3 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints
and Costly Preemption", arXiv:2610.33923v1.

The queue is the paper's: Poisson arrivals at rate 0.0036, and sizes L from LogNormal(5, 0.9^2). Work slows
from rate 1 to rate beta at age lC, and resuming a job of age a costs gamma a. Unless they are varied,
beta = 0.39 and gamma = 0.1. MLPT with k levels demotes a job after each quantum of service, at most k - 1
times.

The machine searches Theorem 4.5 for the best quantum, in floats, at three values of beta.
"""

from collections.abc import Iterator

from kvproof.evidence.toolkit import Case, Claim, Ordered, Origin
from kvproof.proofs.queue.mean_response import MEAN_RESPONSE
from kvproof.proofs.queue.support.figure_checks import (
    NO_SLOWDOWN,
    QueueMaker,
    raises_the_quantum_only_with_large_memory,
)
from kvproof.proofs.queue.support.paper import setup


def responds_to_beta(make_queue: QueueMaker) -> Iterator[Case]:
    return raises_the_quantum_only_with_large_memory(make_queue, "beta", (0.8, 0.39, 0.3))


EFFECT_OF_BETA = Claim(
    id="queue.figure-4.beta",
    title="The best quantum against the slowdown",
    origin=Origin.PAPER,
    source="Fig. 4",
    statement=(
        "On the paper's queue with two levels, let the rate beta after the slowdown fall from 0.8 to 0.39 to "
        "0.3. If the slowdown age lC is 8 mean sizes, each step raises the best quantum. If it is 3 mean "
        "sizes, the best quantum stays at lC."
    ),
    uses=[MEAN_RESPONSE.id],
    formula=setup,
    checks=[Ordered("beta = 0.8, 0.39 and 0.3", responds_to_beta)],
    mutants=[NO_SLOWDOWN],
)

CLAIMS = (EFFECT_OF_BETA,)
