"""Figure 6: the effect of the number of levels, with medium memory.

Result. At lC = 6 E[L] the base load, which leaves out resume costs, is 0.8233. The best gain rises along the
figure's k = 2, 5, 10 and infinity, and the mean response time nears that of infinitely many levels as k
grows. The gain does not rise with every k: 30 levels gain slightly more than infinitely many.

Source. Figure 6 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1.

The queue is the paper's: Poisson arrivals at rate 0.0036, and sizes L from LogNormal(5, 0.9^2). Work slows
from rate 1 to rate beta at age lC, and resuming a job of age a costs gamma a. Unless they are varied,
beta = 0.39 and gamma = 0.1. MLPT with k levels demotes a job after each quantum of service, at most k - 1
times. A policy's gain is the share by which it cuts the mean response time of FCFS.

The machine evaluates Theorem 4.5 in floats. The best gain rises along k = 2, 5, 10 and infinity. At three
quanta, the mean comes closer to that of infinitely many levels along k = 10, 30 and 100.
"""

from collections.abc import Iterator
from itertools import pairwise

from kvproof.evidence.toolkit import Case, Claim, Ordered, Origin, less
from kvproof.proofs.queue.mean_response import MEAN_RESPONSE
from kvproof.proofs.queue.solver.infinite_levels import INFINITE_LEVELS
from kvproof.proofs.queue.support.figure_checks import NO_SLOWDOWN, QueueMaker, best_gain
from kvproof.proofs.queue.support.paper import mean_at, setup
from kvproof.queue.formulas import solve


def improves_with_levels(make_queue: QueueMaker) -> Iterator[Case]:
    queue = make_queue(6)
    base_load = solve(queue).base_load or 0
    yield less("the base load's distance from the printed 0.8233", abs(base_load - 0.8233), 5e-5)
    gains = [best_gain(queue, levels) for levels in (2, 5, 10, None)]
    for before, after in pairwise(gains):
        yield less("the best gain as k rises", before, after)
    for theta in (400, 800, 2000):
        limit = mean_at(queue, None, theta)
        distances = [abs(mean_at(queue, levels, theta) - limit) for levels in (10, 30, 100)]
        for before, after in pairwise(distances):
            yield less(f"theta = {theta}: the distance from k = inf as k rises", after, before)


MORE_LEVELS = Claim(
    id="queue.figure-6.levels",
    title="More levels gain more",
    origin=Origin.PAPER,
    source="Fig. 6",
    statement=(
        "On the paper's queue with the slowdown at 6 mean sizes, the load without resume costs is 0.8233. "
        "The best gain over FCFS rises along the figure's 2, 5, 10 and infinitely many levels. At the quanta "
        "400, 800 and 2,000, the mean response time comes closer to that of infinitely many levels along 10, "
        "30 and 100 levels."
    ),
    uses=[MEAN_RESPONSE.id, INFINITE_LEVELS.id],
    formula=setup,
    checks=[Ordered("k = 2 to 100 and infinity, at three quanta", improves_with_levels)],
    mutants=[NO_SLOWDOWN],
)

CLAIMS = (MORE_LEVELS,)
