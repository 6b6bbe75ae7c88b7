"""A small departure from the equilibrium grows or decays by the spectral radius at each step.

Source. Known from accounts of R. Ao, J. Dong, G. Luo and D. Simchi-Levi, "Service-Induced Congestion in
Memory-Constrained LLM Serving", arXiv:2606.15555.

Symbols.
- W_j: the weight of stage j = 0 .. L - 1, which is the memory that a unit of admitted mass holds there.
- F(z) = sum_j W_j z^(L-1-j): the characteristic polynomial, where L is the greatest decode length.
- The spectral radius: the largest modulus of a root of F.

Argument. A small departure causes no eviction, so it obeys the linear recurrence of
claim batching.recurrence. It is therefore a combination of the powers of F's roots, in which those of the
largest modulus come to dominate.

The machine does not check this argument. For six workloads, it compares the logarithm of the spectral radius
with the mean growth rate of random departures in the simulator.
"""

import math
from collections.abc import Callable, Iterator

from kvproof.batch.spectrum import stability
from kvproof.evidence.toolkit import Claim, Mutant, Origin, Prediction, Simulation
from kvproof.model.batching import Workload
from kvproof.proofs.batching.model.recurrence import RECURRENCE
from kvproof.proofs.batching.support.credits import KNOWN
from kvproof.proofs.batching.support.departures import Floats, growth_sample
from kvproof.proofs.batching.support.wording import described
from kvproof.proofs.batching.support.workloads import STABLE_AND_UNSTABLE
from kvproof.theory.batching.formulas import weights

Radius = Callable[[Workload], float]


def spectral_radius(workload: Workload) -> float:
    radius = stability(workload).spectral_radius
    assert radius is not None
    return radius


def predicts_the_growth(radius: Radius, simulated: Floats) -> Iterator[Prediction]:
    for workload, rates in zip(STABLE_AND_UNSTABLE, simulated, strict=True):
        yield Prediction(f"the growth rate for {described(workload)}", math.log(radius(workload)), rates)


def geometric_mean_of_moduli(workload: Workload) -> float:
    W = weights(workload)
    return math.pow(W[-1] / W[0], 1 / (workload.length - 1))


GROWTH = Claim(
    id="batching.stability.growth",
    title="Departures grow by the spectral radius",
    origin=Origin.PAPER,
    source=KNOWN,
    statement=(
        "A small departure from the equilibrium grows or decays at each step by the spectral radius, which "
        "is the largest modulus of a root of the characteristic polynomial F."
    ),
    uses=[RECURRENCE.id],
    formula=spectral_radius,
    checks=[
        Simulation(
            "one class, and coprime, non-coprime and three-class mixes",
            growth_sample("growth", STABLE_AND_UNSTABLE),
            predicts_the_growth,
        )
    ],
    mutants=[Mutant("uses the geometric mean of the moduli", geometric_mean_of_moduli)],
)
