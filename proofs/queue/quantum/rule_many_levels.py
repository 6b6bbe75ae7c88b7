"""Equation (31): a quantum that is close to the best with many levels.

Result. With infinitely many levels, the quantum E[S] + 2 sqrt(gamma E[S^2] / (1 - rho0)) has a regret below
5% on 11 of the paper's queues. It can be far worse close to the stability limit: at lC = 3 E[L] and
beta = 0.25, it more than doubles the best mean.

Source. Equation (31) of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1, which offers it as an empirical rule.

The queue is the paper's: Poisson arrivals at rate 0.0036, and sizes L from LogNormal(5, 0.9^2). Work slows
from rate 1 to rate beta at age lC, and resuming a job of age a costs gamma a. Unless they are varied,
beta = 0.39 and gamma = 0.1. MLPT with k levels demotes a job after each quantum of service, at most k - 1
times.

Symbols.
- S: a job's service time, which includes its slowdown but no resume cost.
- rho0: the base load, which is the arrival rate times E[S].
- The regret of a quantum is the share by which its mean response time exceeds the best one.

The machine evaluates Theorem 4.5 in floats, for 11 queues with infinitely many levels, and finds each regret
below 5%. The best quantum comes from a search, without a certificate.
"""

from collections.abc import Iterator

from kvproof.evidence.toolkit import Case, Claim, Ordered, Origin
from kvproof.model.queue import Queue
from kvproof.proofs.queue.mean_response import MEAN_RESPONSE
from kvproof.proofs.queue.solver.infinite_levels import INFINITE_LEVELS
from kvproof.proofs.queue.support.paper import setup
from kvproof.proofs.queue.support.regret import QUARTER_QUANTUM, QuantumRule, regret_below
from kvproof.theory.queue.rule_of_thumb import rule_of_thumb


def _queues() -> Iterator[Queue]:
    yield setup(6)
    for memory in (3, 8):
        yield setup(memory)
        yield setup(memory, beta=0.3)
        yield setup(memory, beta=0.8)
        yield setup(memory, gamma=0.02)
        yield setup(memory, gamma=0.2)


def has_small_regret(rule: QuantumRule) -> Iterator[Case]:
    for queue in _queues():
        yield regret_below(0.05, rule, queue, levels=None)


MANY_LEVEL_RULE = Claim(
    id="queue.rule-of-thumb.many-levels",
    title="The rule of thumb for the quantum",
    origin=Origin.PAPER,
    source="Eq. (31)",
    statement=(
        "With infinitely many levels, the quantum E[S] + 2 sqrt(gamma E[S^2] / (1 - rho0)) gives a mean "
        "response time within 5% of the best on the paper's queue, with the slowdown at 3, 6 or 8 mean "
        "sizes. At 3 and 8 it also does if beta becomes 0.3 or 0.8, or if gamma becomes 0.02 or 0.2. Here S "
        "is a job's service time, beta is the slowed rate, resuming at age a costs gamma a, and rho0 is the "
        "load without resume costs."
    ),
    uses=[MEAN_RESPONSE.id, INFINITE_LEVELS.id],
    formula=rule_of_thumb,
    checks=[Ordered("11 of the paper's queues with k = inf, to a regret of 5%", has_small_regret)],
    mutants=[QUARTER_QUANTUM],
)

CLAIMS = (MANY_LEVEL_RULE,)
