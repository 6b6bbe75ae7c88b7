"""In the long run, almost every small departure from the equilibrium grows or decays by the spectral radius.

Result. While a departure is too small to cause eviction, it evolves linearly. For almost every direction, the
geometric mean of the factors by which its size changes in a step tends to the spectral radius.

Source. Known from accounts of R. Ao, J. Dong, G. Luo and D. Simchi-Levi, "Service-Induced Congestion in
Memory-Constrained LLM Serving", arXiv:2606.15555.

Symbols.
- W_j: the weight of stage j = 0 .. L - 1, which is the memory that a unit of admitted mass holds there.
- F(z) = sum_j W_j z^(L-1-j): the characteristic polynomial, where L is the greatest decode length.
- The spectral radius: the largest modulus of a root of F.

Argument. A small departure causes no eviction, so it obeys the linear recurrence of
claim batching.recurrence. It is therefore a combination of the powers of F's roots, in which those of the
largest modulus come to dominate, unless its direction is one of the few that leave them out. A single step
can change its size by quite another factor.

The machine does not check this argument. For six workloads, it compares the logarithm of the spectral radius
with the mean growth rate of random departures in the simulator. For random mixes of two classes, it compares
the radius with the eigenvalues of one exact step of the simulator.
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import combinations

from flint import fmpq, fmpq_mat

from kvproof.batch.spectrum import stability
from kvproof.evidence.toolkit import Claim, Mutant, Origin, Prediction, Simulation
from kvproof.model.batching import BatchServer, Workload, of_classes
from kvproof.proofs.batching.classical import ROOT_COUNTING
from kvproof.proofs.batching.model.recurrence import RECURRENCE
from kvproof.proofs.batching.support.credits import KNOWN
from kvproof.proofs.batching.support.departures import Floats, growth_sample
from kvproof.proofs.batching.support.isolation import isolated_roots
from kvproof.proofs.batching.support.runs import cohorts, history
from kvproof.proofs.batching.support.searches import trials
from kvproof.proofs.batching.support.wording import described
from kvproof.proofs.batching.support.workloads import MEMORY, STABLE_AND_UNSTABLE
from kvproof.theory.batching.formulas import equilibrium, weights

Radius = Callable[[Workload], float]


def spectral_radius(workload: Workload) -> float:
    radius = stability(workload).spectral_radius
    assert radius is not None
    return radius


def predicts_the_growth(radius: Radius, simulated: Floats) -> Iterator[Prediction]:
    for workload, rates in zip(STABLE_AND_UNSTABLE, simulated, strict=True):
        yield Prediction(f"the growth rate for {described(workload)}", math.log(radius(workload)), rates)


def simulated_radius(workload: Workload) -> float:
    """The largest modulus of an eigenvalue of the simulator's response to a small loss at each stage."""
    server = BatchServer(workload, MEMORY)
    x_star = equilibrium(workload, MEMORY)
    loss = x_star / 10**6
    responses = []
    for stage in range(workload.length):
        start = tuple(x_star - loss if j == stage else x_star for j in range(workload.length))
        (step,) = history(server, start, 1)
        changes = [(x_star - mass) / loss for mass in cohorts(server, step.state)]
        responses.append([fmpq(change.numerator, change.denominator) for change in changes])
    ascending = fmpq_mat(responses).charpoly().numer().coeffs()
    return max(float(abs(root)) for root in isolated_roots([int(c) for c in reversed(ascending)]))


def wrong_radius(
    radius: Radius, pair: tuple[int, int], first_input: int, second_input: int, percent: int
) -> str | None:
    share = Fraction(percent, 100)
    workload = of_classes([f"{first_input}:{pair[0]}:{share}", f"{second_input}:{pair[1]}:{1 - share}"])
    stated = radius(workload)
    simulated = simulated_radius(workload)
    if math.isclose(stated, simulated, rel_tol=1e-9):
        return None
    return f"For {described(workload)}, departures grow by {simulated:.10g} a step, and not by {stated:.10g}."


def geometric_mean_of_moduli(workload: Workload) -> float:
    W = weights(workload)
    return math.pow(W[-1] / W[0], 1 / (workload.length - 1))


GROWTH = Claim(
    id="batching.stability.growth",
    title="Departures grow by the spectral radius",
    origin=Origin.PAPER,
    source=KNOWN,
    statement=(
        "In the long run, almost every departure from the equilibrium that stays too small to cause eviction "
        "grows or decays by a mean factor of the spectral radius in a step. That radius is the largest "
        "modulus of a root of the characteristic polynomial F."
    ),
    uses=[RECURRENCE.id, *ROOT_COUNTING],
    formula=spectral_radius,
    checks=[
        Simulation(
            "one class, and coprime, non-coprime and three-class mixes",
            growth_sample("growth", STABLE_AND_UNSTABLE),
            predicts_the_growth,
        ),
        trials(
            "two classes with lengths up to 10 and inputs up to 50",
            wrong_radius,
            {
                "pair": list(combinations(range(1, 11), 2)),
                "first_input": range(51),
                "second_input": range(51),
                "percent": range(1, 100),
            },
            evaluations=25,
        ),
    ],
    mutants=[Mutant("uses the geometric mean of the moduli", geometric_mean_of_moduli)],
)
