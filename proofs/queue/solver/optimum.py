"""A certified optimum is as good as any quantum of a fine scan.

Result. On four queues, `optimize` certifies a quantum, and neither FCFS nor any of 20,000 other quanta gives
a mean response time that is lower by a share of 1e-8 or more.

Source. This is a property of kvproof's own code. That the best quantum is never worse than FCFS is in
Section 4.2 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1.

The mean is not convex in the quantum, and has a kink wherever a threshold meets the slowdown age. The four
queues are ones on which a local search could fail. Almost no job reaches the largest quantum of the scan, so
the scan includes FCFS. The machine does not check the method of certification itself, and so this claim says
nothing of other queues.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from kvproof.evidence.toolkit import Case, Claim, Mutant, Ordered, Origin, less
from kvproof.model.policy import mlpt
from kvproof.model.queue import Queue
from kvproof.proofs.queue.mean_response import MEAN_RESPONSE
from kvproof.proofs.queue.support.chain import THREE_SIZES
from kvproof.proofs.queue.support.paper import setup
from kvproof.proofs.queue.support.regret import mean_by_rule
from kvproof.queue.construction import model
from kvproof.queue.curves import mean_response
from kvproof.queue.formulas import solve
from kvproof.queue.optimum import optimize
from kvproof.theory.queue.rule_of_thumb import rule_of_thumb


def certified_mean(queue: Queue, levels: int) -> float:
    """The least mean response time, or infinity if it is not certified."""
    optimum = optimize(queue, levels)
    return optimum.mean_response if optimum.certified and optimum.mean_response else np.inf


def beats_a_scan(least_mean: Callable[[Queue, int], float]) -> Iterator[Case]:
    for name, queue, levels in (
        ("two close minima", setup(7), 2),
        ("a kink", setup(3), 2),
        ("atoms", THREE_SIZES, 4),
        ("FCFS is best", model("uniform:1,4", load=0.6, gamma=0.1), 3),
    ):
        scale = solve(queue).mean_response or 1
        quanta = np.geomspace(scale / 1000, 100 * scale, 20_000)
        least_scanned = mean_response(queue, mlpt(1, levels), quantum=quanta).min()
        label = f"{name}: the optimum against a scan of 20,000 quanta, FCFS among them"
        yield less(label, least_mean(queue, levels), least_scanned * (1 + 1e-8))


OPTIMUM = Claim(
    id="queue.optimize.global",
    origin=Origin.SELF_CHECK,
    source="kvproof; Section 4.2, for never being worse than FCFS",
    statement=(
        "On four queues where a local search could fail, `optimize` certifies an optimum. Neither FCFS nor "
        "any of 20,000 quanta has a mean response time that is lower by a share of 1e-8 or more."
    ),
    uses=[MEAN_RESPONSE.id],
    formula=certified_mean,
    checks=[Ordered("queues with two close minima, a kink, atoms, and nothing to gain", beats_a_scan)],
    mutants=[Mutant("stops at the quantum of the rule of thumb", partial(mean_by_rule, rule_of_thumb))],
)

CLAIMS = (OPTIMUM,)
