"""An approximation to the mean overhead with infinitely many levels.

Result. With memory g(a) = a at age a, and E[S^2] finite, a job's mean resume costs are within gamma E[S] / 2
of gamma E[S^2] / (2 theta).

Source. The approximation is in Section 4.3 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory
Footprints and Costly Preemption", arXiv:2610.33923v1. The bound on its error is derived here.

Symbols.
- S: a job's service time, which includes its slowdown but no resume cost.
- theta, gamma: MLPT's quantum, and the resume cost for each unit of memory.

Argument. Write S = theta (N + f), with N whole and 0 < f <= 1. The job pays gamma theta N (N + 1) / 2 (claim
queue.mlpt.overhead), which is within gamma S / 2 of gamma S^2 / (2 theta). Then take the mean.

The machine proves both bounds for every job, and leaves the mean to the reader. It also compares the
approximation with a simulation at a small quantum.
"""

from collections.abc import Callable, Iterator

import sympy

from kvproof.evidence.toolkit import (
    WHOLE,
    Case,
    Claim,
    Mutant,
    Origin,
    Prediction,
    Simulation,
    Symbolic,
    Verdict,
    at_most,
)
from kvproof.model.policy import mlpt
from kvproof.proofs.queue.quantum.overhead import OVERHEAD, overhead
from kvproof.proofs.queue.support.workloads import Scenario
from kvproof.queue.construction import model
from kvproof.sim.queue.outcomes import Replications
from kvproof.theory.numbers.systems import Value

gamma, theta = sympy.symbols("gamma theta", positive=True)
N = sympy.Symbol("N", integer=True, nonnegative=True)
# As u ranges over the non-negative numbers, f ranges over (0, 1].
u = sympy.Symbol("u", nonnegative=True)
f = 1 / (1 + u)

Approximation = Callable[[Value, Value, Value], Value]


def approximate_overhead(gamma: Value, theta: Value, square_S: Value) -> Value:
    return gamma * square_S / (2 * theta)


def is_close_for_every_job(formula: Approximation) -> Iterator[Case]:
    S = theta * (N + f)
    paid = overhead(gamma, theta, N)
    approximate = formula(gamma, theta, S**2)
    yield at_most("the overhead against its upper bound", paid, approximate + gamma * S / 2)
    yield at_most("the lower bound against the overhead", approximate - gamma * S / 2, paid)


_GAMMA = 0.02
_QUANTUM = 0.2
_SCENARIO = Scenario(
    "exponential sizes with a quantum of a fifth of their mean",
    model("exponential:1", arrival_rate=0.3, gamma=_GAMMA),
    mlpt(_QUANTUM, "inf"),
    100_000,
)


def matches_the_simulation(formula: Approximation, runs: Replications) -> Iterator[Prediction]:
    square_S = 2
    yield Prediction("the mean overhead", formula(_GAMMA, _QUANTUM, square_S), runs.per_job(runs.overhead))


APPROXIMATION = Claim(
    id="queue.mlpt.overhead-approximation",
    title="An approximation of the mean overhead",
    origin=Origin.PAPER,
    source="Section 4.3",
    statement=(
        "With infinitely many levels the mean overhead is about gamma E[S^2] / (2 theta): it is within "
        "gamma E[S] / 2 of that. Here S is a job's service time, theta is the quantum, and resuming at age "
        "a costs gamma a."
    ),
    assumptions=["A job of age a holds the memory g(a) = a.", "E[S^2] is finite."],
    uses=[OVERHEAD.id],
    expected=Verdict.PROVED,
    formula=approximate_overhead,
    checks=[
        Symbolic("every size distribution and quantum", is_close_for_every_job, proves=(WHOLE,)),
        Simulation(_SCENARIO.name, _SCENARIO.sample, matches_the_simulation, margin=0.02),
    ],
    mutants=[Mutant("drops the 2", lambda gamma, theta, square_S: gamma * square_S / theta)],
)

CLAIMS = (APPROXIMATION,)
