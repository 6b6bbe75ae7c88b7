"""Figure 8: the gains with large memory.

Result. At lC = 8 E[L] the gains are smaller than at 3 E[L], and more levels add more.

Source. Figure 8 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1.

The queue is the paper's: Poisson arrivals at rate 0.0036, and sizes L from LogNormal(5, 0.9^2). Work slows
from rate 1 to rate beta at age lC, and resuming a job of age a costs gamma a. Unless they are varied,
beta = 0.39 and gamma = 0.1. MLPT with k levels demotes a job after each quantum of service, at most k - 1
times. A policy's gain is the share by which it cuts the mean response time of FCFS.

The machine searches Theorem 4.5 for the best quanta, in floats. With two levels and with infinitely many, the
gain with small memory is over 1.5 times that with large memory. The step from two levels to infinitely many
adds more points with large memory.
"""

from collections.abc import Iterator

from kvproof.evidence.toolkit import Case, Claim, Ordered, Origin, less
from kvproof.proofs.queue.mean_response import MEAN_RESPONSE
from kvproof.proofs.queue.solver.infinite_levels import INFINITE_LEVELS
from kvproof.proofs.queue.support.figure_checks import NO_SLOWDOWN, QueueMaker, best_gain
from kvproof.proofs.queue.support.paper import setup


def gains_less_and_needs_levels(make_queue: QueueMaker) -> Iterator[Case]:
    small = make_queue(3)
    large = make_queue(8)
    for levels in (2, None):
        label = f"k = {levels or 'inf'}: 1.5 times the gain with large memory, against that with small memory"
        yield less(label, 1.5 * best_gain(large, levels), best_gain(small, levels))
    added_with_small = best_gain(small, None) - best_gain(small, 2)
    added_with_large = best_gain(large, None) - best_gain(large, 2)
    yield less("what more levels add with small memory, against large", added_with_small, added_with_large)


LARGE_MEMORY = Claim(
    id="queue.figure-8.large-memory",
    title="The gains with a large memory",
    origin=Origin.PAPER,
    source="Fig. 8",
    statement=(
        "On the paper's queue, the best gains over FCFS with two and with infinitely many levels are smaller "
        "if the slowdown is at 8 mean sizes than if it is at 3. The step from two levels to infinitely many "
        "adds more at 8."
    ),
    uses=[MEAN_RESPONSE.id, INFINITE_LEVELS.id],
    formula=setup,
    checks=[Ordered("the figure's parameters", gains_less_and_needs_levels)],
    mutants=[NO_SLOWDOWN],
)

CLAIMS = (LARGE_MEMORY,)
