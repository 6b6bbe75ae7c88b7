"""Equation (14): the mean response time of a job of a given size under MLPT.

Result. A job with the service time S that ends at level j has the mean response time d_j + S + sum_(r<j) c_r.

Source. Equation (14) of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1, which averages this over the jobs that end at level j.

Symbols.
- S: a job's service time, which includes its slowdown but no resume cost.
- c_r: the cost of resuming a job that was stopped at the r-th threshold.
- d_j: the mean total wait of a job that ends at level j (Lemma 4.4, claim queue.mlpt.level-wait).

Argument. A response time is the sum of the job's waits, its service and its resume costs. The last slice is
not interrupted, so the waits depend on the size only through j.

The machine does not check this argument. It averages the library's `response_by_size` over the sizes that end
at each level, and compares that with a simulation.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from kvproof.evidence.toolkit import Claim, Mutant, Origin, Prediction, Simulation
from kvproof.model.policy import Mlpt
from kvproof.model.queue import Queue
from kvproof.proofs.queue.level_wait import LEVEL_WAIT
from kvproof.proofs.queue.support.workloads import ATOMS, ATOMS_BY_LEVEL, mean_by_level, size_shares
from kvproof.queue.formulas import response_by_size
from kvproof.sim.queue.outcomes import Replications

# The mean response time for each of the given sizes.
MeanBySize = Callable[[Queue, Mlpt, list[int]], NDArray[np.float64]]


def matches_the_simulation(formula: MeanBySize, runs: Replications) -> Iterator[Prediction]:
    shares = size_shares(ATOMS.queue)
    for level, sizes in ATOMS_BY_LEVEL.items():
        weights = [float(shares[Fraction(size)]) for size in sizes]
        mean = np.average(formula(ATOMS.queue, ATOMS.policy, list(sizes)), weights=weights)
        yield Prediction(f"jobs that end at level {level}", mean, mean_by_level(runs, runs.response, level))


BY_SIZE = Claim(
    id="queue.mlpt.response-by-size",
    title="The mean response time by size",
    origin=Origin.PAPER,
    source="Eq. (14)",
    statement=(
        "A job of service time S that ends at level j has the mean response time d_j + S + sum_(r<j) c_r. "
        "Here d_j is the mean total wait of such jobs, and c_r is the cost of resuming from the r-th "
        "threshold."
    ),
    uses=[LEVEL_WAIT.id],
    formula=response_by_size,
    checks=[Simulation(ATOMS.name, ATOMS.sample, matches_the_simulation)],
    mutants=[
        Mutant(
            "gives every size FCFS's wait", lambda queue, policy, sizes: response_by_size(queue, None, sizes)
        )
    ],
)

CLAIMS = (BY_SIZE,)
