"""Figure 3: where the mean response time with two levels has its first local minimum.

Result. At lC = 3 E[L], A / B first rises through the hazard rate in its jump at lC. At lC = 8 E[L] it does so
before lC, and not again in the jump.

Source. Figure 3 and Section 4.3 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints
and Costly Preemption", arXiv:2610.33923v1.

The queue is the paper's: Poisson arrivals at rate 0.0036, and sizes L from LogNormal(5, 0.9^2). Work slows
from rate 1 to rate beta at age lC, and resuming a job of age a costs gamma a. Unless they are varied,
beta = 0.39 and gamma = 0.1. MLPT with k levels demotes a job after each quantum of service, at most k - 1
times.

Symbols.
- A, B: the terms of equation (30). The slope of the mean in the threshold has the sign of A / B - h, where h
  is the hazard rate of L (claim queue.mlpt.two-level-slope-sign). So an upward crossing is a local minimum.

The machine evaluates that sign in floats, at 2,000 thresholds before lC and at one just after it. It would
miss a pair of crossings between two neighbouring thresholds.
"""

from collections.abc import Iterator

import numpy as np

from kvproof.evidence.toolkit import Case, Claim, Ordered, Origin, less
from kvproof.proofs.queue.mean_response import MEAN_RESPONSE
from kvproof.proofs.queue.quantum.slope_sign import SLOPE_JUMP
from kvproof.proofs.queue.support.figure_checks import NO_SLOWDOWN, QueueMaker, lC
from kvproof.proofs.queue.support.paper import setup
from kvproof.theory.queue.two_levels import ratio_and_hazard


def crosses_once(make_queue: QueueMaker) -> Iterator[Case]:
    for memory in (3, 8):
        queue = make_queue(memory)
        just_before = lC(queue) * (1 - 1e-5)
        just_after = lC(queue) * (1 + 1e-5)
        thresholds = np.append(np.linspace(1, just_before, 2000), just_after)
        ratio, hazard = ratio_and_hazard(queue, thresholds)
        above = ratio > hazard
        # The first threshold after each upward crossing.
        crossings = thresholds[1:][~above[:-1] & above[1:]]
        label = f"lC = {memory} E[L]"
        yield less(f"{label}: how far the number of upward crossings is from 1", abs(len(crossings) - 1), 0.5)
        if memory == 3:
            yield less(f"{label}: lC against the first threshold after the crossing", lC(queue), crossings[0])
        else:
            yield less(
                f"{label}: the crossing against the last threshold before lC", crossings[0], just_before
            )


CROSSINGS = Claim(
    id="queue.figure-3.crossings",
    title="Where the slope changes sign",
    origin=Origin.PAPER,
    source="Fig. 3",
    statement=(
        "On the paper's queue with the slowdown age lC at 3 mean sizes, the ratio A / B of the terms of "
        "equation (30) first rises through the hazard rate in its jump at lC. At 8 mean sizes it does so "
        "before lC, and not again in the jump."
    ),
    uses=[MEAN_RESPONSE.id, SLOPE_JUMP.id],
    formula=setup,
    checks=[Ordered("2,000 thresholds up to lC", crosses_once)],
    mutants=[NO_SLOWDOWN],
)

CLAIMS = (CROSSINGS,)
