"""Equation (32): a quantum that is close to the best with two levels.

Result. With two levels, the rule takes the quantum lC if 3 <= lC / E[L] <= 7, and otherwise the quantum
E[S] + 2 sqrt(gamma E[S^2] / (1 - rho0)) of equation (31). Its regret is below 1% for lC from 3 to 10 E[L],
and below 8% from 2 to 3 E[L].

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

The machine evaluates Theorem 4.5 in floats at eight values of lC, and searches both ranges for a larger
regret. The regret is below 6% at 2 and 2.5 E[L], and peaks at 7.9% near 2.8 E[L], where lC is already the
best quantum but the rule does not yet take it. The best quantum comes from a search, without a certificate.
"""

from collections.abc import Iterator
from fractions import Fraction

from kvproof.evidence.toolkit import Case, Claim, Ordered, Origin, Searched, asserted, at_most
from kvproof.model.policy import mlpt
from kvproof.proofs.queue.mean_response import MEAN_RESPONSE
from kvproof.proofs.queue.support.mean_checks import mean_ball
from kvproof.proofs.queue.support.paper import best_quantum, setup
from kvproof.proofs.queue.support.regret import QUARTER_QUANTUM, QuantumRule, regret, regret_below
from kvproof.queue.formulas import solve
from kvproof.theory.queue.rule_of_thumb import rule_of_thumb


def has_small_regret(rule: QuantumRule) -> Iterator[Case]:
    for memory in (3, 4, 5, 6, 7, 8):
        yield regret_below(0.01, rule, setup(memory), levels=2)


def has_moderate_regret_with_little_memory(rule: QuantumRule) -> Iterator[Case]:
    for memory in (2, 2.5):
        yield regret_below(0.06, rule, setup(memory), levels=2)


def _search_for_regret(limit: str, least_memory: int, most_memory: int) -> Searched:
    """A search for a slowdown age, counted in mean sizes, at which the regret exceeds the limit."""

    def slack(rule: QuantumRule, memory: float) -> float:
        return float(limit) - regret(rule, setup(memory), levels=2)

    def confirm(rule: QuantumRule, memory: Fraction) -> Iterator[Case]:
        queue = setup(float(memory))
        by_rule = solve(queue, mlpt(rule(queue, 2), 2)).ball
        name = f"At lC = {float(memory):g} E[L], the rule"
        if by_rule is None:
            yield asserted(False, otherwise=f"{name} overloads the queue.")
            return
        best = mean_ball(queue, mlpt(best_quantum(queue, 2).theta, 2))
        yield at_most("the regret", by_rule / best - 1, Fraction(limit)).otherwise(
            f"{name} gives the mean response time {float(by_rule):.6g}, while {float(best):.6g} is possible."
        )

    return Searched(
        slack,
        {"memory": (least_memory, most_memory)},
        confirm=confirm,
        evaluations=35,
        scope=f"lC from {least_memory} to {most_memory} E[L], for a regret above {float(limit):.0%}",
    )


TWO_LEVEL_RULE = Claim(
    id="queue.rule-of-thumb.two-levels",
    title="The rule of thumb with two levels",
    origin=Origin.PAPER,
    source="Eq. (32)",
    statement=(
        "With two levels, the rule of thumb takes the slowdown age lC as the quantum if it is from 3 to 7 "
        "mean sizes, and otherwise the quantum of equation (31). On the paper's queue, its mean response "
        "time is within 1% of the best for lC from 3 to 10 mean sizes, and within 8% from 2 to 3."
    ),
    uses=[MEAN_RESPONSE.id],
    formula=rule_of_thumb,
    checks=[
        Ordered("the paper's queue with lC = 3, 4, ..., 8 E[L], to a regret of 1%", has_small_regret),
        Ordered("the same with lC = 2 and 2.5 E[L], to 6%", has_moderate_regret_with_little_memory),
        _search_for_regret("0.01", 3, 10),
        _search_for_regret("0.08", 2, 3),
    ],
    mutants=[QUARTER_QUANTUM],
)

CLAIMS = (TWO_LEVEL_RULE,)
