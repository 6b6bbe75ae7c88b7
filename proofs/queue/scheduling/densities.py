"""The library integrates the formulas for sizes and predictions correctly where they have densities.

Result. With continuous sizes or noise, and with slowdown, `solve` gives the mean response time under the
policies that rank jobs by size, by prediction or by age itself.

Source. This project's check of its own solver.

Argument. The other claims of this folder state each formula, and check it for discrete sizes, where its means
are sums. With densities they are integrals, which the library takes numerically. With slowdown, the service
time takes the place of the size in each formula.

The machine compares the library's mean with a simulation of four queues. Between them they have each kind of
integral: over the ranks that a job passes, over its key, and over its age. They pair continuous noise with
continuous sizes and with discrete ones, and mix a class of each kind.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from kvproof.evidence.toolkit import Claim, Mutant, Origin, Prediction, Simulation
from kvproof.model.policy import Policy
from kvproof.model.queue import Queue
from kvproof.model.ranked import fb, pspjf, sprpt
from kvproof.proofs.queue.scheduling.fb import FB
from kvproof.proofs.queue.scheduling.limited_preemption import LIMITED_PREEMPTION
from kvproof.proofs.queue.scheduling.pspjf import PSPJF
from kvproof.proofs.queue.scheduling.support import EARLIEST_WINS, FREE_PREEMPTION, MARGIN
from kvproof.proofs.queue.support.assumptions import STABLE
from kvproof.proofs.queue.support.workloads import Scenario
from kvproof.queue.construction import model
from kvproof.queue.formulas import solve
from kvproof.sim.queue.outcomes import Replications

Mean = Callable[[Queue, Policy], float]

_UNIFORM = model("uniform:0,2", arrival_rate=0.32, slowdown_at=1, beta=0.5, noise="uniform:0.2,2")
_MIXED = model(
    job_classes=["0.2@gamma:4,0.25", "0.1@discrete:1=1"], slowdown_at=0.8, beta=0.5, noise="lognormal:0,1"
)
_ATOMS = model({1: 0.8, 4: 0.2}, arrival_rate=0.2, slowdown_at=2, beta=0.5, noise="uniform:0.2,2")
_SCENARIOS = (
    Scenario("slowed uniform sizes with uniform noise and limited preemption", _UNIFORM, sprpt(0.5), 20_000),
    Scenario("slowed uniform sizes under FB", _UNIFORM, fb(), 40_000),
    Scenario("slowed gamma and fixed sizes with log-normal noise under PSPJF", _MIXED, pspjf(), 20_000),
    Scenario("two slowed sizes with uniform noise and limited preemption", _ATOMS, sprpt(0.25), 30_000),
)


def solved_mean(queue: Queue, policy: Policy) -> float:
    return solve(queue, policy).mean_response or math.inf


def _simulation(scenario: Scenario[Policy]) -> Simulation:
    def compare(formula: Mean, runs: Replications) -> Iterator[Prediction]:
        yield Prediction("E[T]", formula(scenario.queue, scenario.policy), runs.mean_response)

    return Simulation(scenario.name, scenario.sample, compare, MARGIN)


def _without_slowdown(queue: Queue, policy: Policy) -> float:
    return solved_mean(replace(queue, slowdown_at=None), policy)


DENSITIES = Claim(
    id="queue.scheduling.densities",
    origin=Origin.SELF_CHECK,
    source="the library's numerical integration",
    statement=(
        "With continuous sizes or noise, and with slowdown, the library's solver gives the mean response "
        "time under the policies that rank jobs by size, by prediction or by age itself."
    ),
    assumptions=[STABLE, FREE_PREEMPTION, EARLIEST_WINS],
    uses=[LIMITED_PREEMPTION.id, PSPJF.id, FB.id],
    formula=solved_mean,
    checks=[_simulation(scenario) for scenario in _SCENARIOS],
    mutants=[Mutant("ignores the slowdown", _without_slowdown)],
)

CLAIMS = (DENSITIES,)
