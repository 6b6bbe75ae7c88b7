"""Equation (32): a quantum that is close to the best with two levels.

Result. With two levels, the quantum lC is close to the best if 3 <= lC / E[L] <= 7. Outside that range, so is
the quantum E[S] + 2 sqrt(gamma E[S^2] / (1 - rho0)) of equation (31).

Source. Equation (32) of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1, which offers it as an empirical rule.

The queue is the paper's: Poisson arrivals at rate 0.0036, and sizes L from LogNormal(5, 0.9^2). Work slows
from rate 1 to rate beta at age lC, and resuming a job of age a costs gamma a. Unless they are varied,
beta = 0.39 and gamma = 0.1. MLPT with k levels demotes a job after each quantum of service, at most k - 1
times.

Symbols.
- S: a job's service time, which includes its slowdown but no resume cost.
- rho0: the base load, which is the arrival rate times E[S].
- The regret of a quantum is the share by which its mean response time exceeds the best one.

The machine evaluates Theorem 4.5 in floats, at eight values of lC. The regret is below 1% from 3 to 8 mean
sizes, and below 6% at 2 and 2.5. The best quantum comes from a search, without a certificate.
"""

from collections.abc import Iterator

from kvproof.evidence.toolkit import Case, Claim, Ordered, Origin
from kvproof.proofs.queue.mean_response import MEAN_RESPONSE
from kvproof.proofs.queue.support.paper import setup
from kvproof.proofs.queue.support.regret import QUARTER_QUANTUM, QuantumRule, regret_below
from kvproof.theory.queue.rule_of_thumb import rule_of_thumb


def has_small_regret(rule: QuantumRule) -> Iterator[Case]:
    for memory in (3, 4, 5, 6, 7, 8):
        yield regret_below(0.01, rule, setup(memory), levels=2)


def has_moderate_regret_with_little_memory(rule: QuantumRule) -> Iterator[Case]:
    for memory in (2, 2.5):
        yield regret_below(0.06, rule, setup(memory), levels=2)


TWO_LEVEL_RULE = Claim(
    id="queue.rule-of-thumb.two-levels",
    title="The rule of thumb with two levels",
    origin=Origin.PAPER,
    source="Eq. (32)",
    statement=(
        "With two levels, the slowdown age lC is close to the best quantum if it is from 3 to 7 mean sizes. "
        "Outside that range, the quantum of equation (31) is."
    ),
    uses=[MEAN_RESPONSE.id],
    formula=rule_of_thumb,
    checks=[
        Ordered("the paper's queue with lC from 3 to 8 E[L], to a regret of 1%", has_small_regret),
        Ordered("the same with lC = 2 and 2.5 E[L], to 6%", has_moderate_regret_with_little_memory),
    ],
    mutants=[QUARTER_QUANTUM],
)

CLAIMS = (TWO_LEVEL_RULE,)
