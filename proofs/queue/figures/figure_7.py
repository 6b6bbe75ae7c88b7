"""Figure 7: the gains with small memory.

Result. At lC = 3 E[L], one preemption gains much, and more levels add little.

Source. Figure 7 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1.

The queue is the paper's: Poisson arrivals at rate 0.0036, and sizes L from LogNormal(5, 0.9^2). Work slows
from rate 1 to rate beta at age lC, and resuming a job of age a costs gamma a. Unless they are varied,
beta = 0.39 and gamma = 0.1. MLPT with k levels demotes a job after each quantum of service, at most k - 1
times. A policy's gain is the share by which it cuts the mean response time of FCFS.

The machine searches Theorem 4.5 for the best quanta, in floats. It reads "much" as a gain of over 40% with
two levels, and "little" as under 5 points more with infinitely many.
"""

from collections.abc import Iterator

from kvproof.evidence.toolkit import Case, Claim, Ordered, Origin, less
from kvproof.proofs.queue.mean_response import MEAN_RESPONSE
from kvproof.proofs.queue.solver.infinite_levels import INFINITE_LEVELS
from kvproof.proofs.queue.support.figure_checks import NO_SLOWDOWN, QueueMaker, best_gain
from kvproof.proofs.queue.support.paper import setup


def two_levels_gain_most_of_it(make_queue: QueueMaker) -> Iterator[Case]:
    two_levels = best_gain(make_queue(3), 2)
    many_levels = best_gain(make_queue(3), None)
    yield less("two levels gain over 40%", 0.4, two_levels)
    yield less("more levels add under 5 points", many_levels - two_levels, 0.05)


SMALL_MEMORY = Claim(
    id="queue.figure-7.small-memory",
    title="The gains with a small memory",
    origin=Origin.PAPER,
    source="Fig. 7",
    statement=(
        "On the paper's queue with the slowdown at 3 mean sizes, two levels gain over 40% against FCFS at "
        "their best quantum. Infinitely many levels add under 5 percentage points to that."
    ),
    uses=[MEAN_RESPONSE.id, INFINITE_LEVELS.id],
    formula=setup,
    checks=[Ordered("the figure's parameters", two_levels_gain_most_of_it)],
    mutants=[NO_SLOWDOWN],
)

CLAIMS = (SMALL_MEMORY,)
