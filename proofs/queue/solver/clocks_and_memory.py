"""`solve` is right on either clock and for any memory function.

Result. `solve` gives the mean response time under MLPT on either clock, with base memory, and for any memory
function.

Source. This extends Theorem 4.5 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints
and Costly Preemption", arXiv:2610.33923v1.

Terms.
- The clock says what a job's age counts, for its thresholds and its memory. The service clock counts time in
  service, slowdown included. The work clock counts work done.
- The memory function g gives the memory that a job of age a holds. Resuming the job costs gamma g(a), for a
  constant gamma.
- Base memory is g(0), which a job holds from its start.

Argument. The theorem (claim queue.mlpt.mean-response) holds for any thresholds in service time and any resume
costs. A clock and a memory function only choose those. The machine does not check this argument. For one
queue of each kind, it compares `solve` with a Markov chain and with a simulation.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from kvproof.evidence.toolkit import Case, Claim, Mutant, Numeric, Origin, equal
from kvproof.model.policy import mlpt
from kvproof.proofs.queue.mean_response import MEAN_RESPONSE
from kvproof.proofs.queue.slowdown.service_tails import SERVICE_TAILS
from kvproof.proofs.queue.support.chain import CHAIN_TOLERANCE, THREE_SLOWED_SIZES, mean_by_chain
from kvproof.proofs.queue.support.mean_checks import MeanFormula, mean_simulation, solved_mean
from kvproof.proofs.queue.support.workloads import Scenario

_SCENARIOS = (
    Scenario("the work clock", replace(THREE_SLOWED_SIZES, clock="work"), mlpt(3, 2), 200_000),
    Scenario(
        "base memory",
        replace(THREE_SLOWED_SIZES, base_memory=Fraction(2), alpha=Fraction(1, 2)),
        mlpt(thresholds=[1, 4]),
        200_000,
    ),
    Scenario(
        "quadratic memory", replace(THREE_SLOWED_SIZES, memory=lambda age: age * age / 3), mlpt(2, 3), 200_000
    ),
)


def matches_the_chain(formula: MeanFormula, effort: int) -> Iterator[Case]:
    for scenario in _SCENARIOS:
        by_chain = mean_by_chain(scenario.queue, scenario.policy, effort)
        yield equal(scenario.name, formula(scenario.queue, scenario.policy), by_chain)


CLOCKS_AND_MEMORY = Claim(
    id="queue.mlpt.clocks-and-memory",
    origin=Origin.SELF_CHECK,
    source="kvproof",
    statement=(
        "`solve` gives the mean response time on either clock (ages count service time, or work done), with "
        "base memory, and for any memory function."
    ),
    uses=[MEAN_RESPONSE.id, SERVICE_TAILS.id],
    formula=solved_mean,
    checks=[
        Numeric("the Markov chain of one queue of each kind", matches_the_chain, CHAIN_TOLERANCE),
        mean_simulation("one queue of each kind", _SCENARIOS),
    ],
    mutants=[
        Mutant(
            "always counts service time",
            lambda queue, policy: solved_mean(replace(queue, clock="service"), policy),
        ),
        Mutant(
            "drops the base memory",
            lambda queue, policy: solved_mean(replace(queue, base_memory=Fraction(0)), policy),
        ),
    ],
)

CLAIMS = (CLOCKS_AND_MEMORY,)
