"""The library computes the paper's rule of thumb for the quantum.

Result. `rule_of_thumb` gives lC if there are two levels and 3 <= lC / E[L] <= 7. Otherwise it gives

    E[S] + 2 sqrt(gamma alpha E[S^2] / (1 - rho0)).

Source. Equations (31) and (32) of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints
and Costly Preemption", arXiv:2610.33923v1. They have alpha = 1.

Symbols.
- L: a job's size, which is the time that it would take at rate 1.
- lC: the work after which a job's memory is full, and it slows down.
- S: a job's service time, which includes its slowdown but no resume cost.
- alpha, gamma: the memory that a job gains in each unit of age, and the resume cost for each unit of memory.
- rho0: the base load, which is the arrival rate times E[S].

The machine compares the library with that formula for one distribution, whose moments are written out below.
Whether the quantum is a good one is the subject of other claims.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from kvproof.evidence.toolkit import Case, Claim, Mutant, Numeric, Origin, equal
from kvproof.proofs.queue.support.regret import QuantumRule
from kvproof.queue.construction import model
from kvproof.theory.queue.rule_of_thumb import rule_of_thumb


def matches_the_formula(rule: QuantumRule, effort: int) -> Iterator[Case]:
    # Here E[L] = 3 and gamma alpha = 0.3.
    queue = model({1: 0.75, 9: 0.25}, arrival_rate=0.15, slowdown_at=5, beta=0.5, gamma=0.1, alpha=3)
    # Slowed at 5, the sizes take 1 and 13. So E[S] = 4, E[S^2] = 43 and rho0 = 0.6.
    slowed_quantum = 4 + 2 * (0.3 * 43 / 0.4) ** 0.5
    for levels in (2, 5, None):
        yield equal(f"k = {levels or 'inf'}", rule(queue, levels), slowed_quantum)
    # From lC = 9 on, no job is slowed. So E[S] = 3, E[S^2] = 21 and rho0 = 0.45.
    unslowed_quantum = 3 + 2 * (0.3 * 21 / 0.55) ** 0.5
    for lC in (9, 15, 21, 22):
        unslowed = replace(queue, slowdown_at=Fraction(lC))
        yield equal(f"lC = {lC}, k = 2", rule(unslowed, 2), lC if lC <= 21 else unslowed_quantum)
        yield equal(f"lC = {lC}, k = 3", rule(unslowed, 3), unslowed_quantum)


RULE_VALUE = Claim(
    id="queue.rule-of-thumb.value",
    origin=Origin.SELF_CHECK,
    source="kvproof, for Eqs. (31) and (32)",
    statement=(
        "The library's rule of thumb for the quantum is the slowdown age lC, if there are two levels and lC "
        "is from 3 to 7 mean sizes. Otherwise it is E[S] + 2 sqrt(gamma alpha E[S^2] / (1 - rho0)). Here S "
        "is a job's service time, gamma alpha is the resume cost for each unit of age, and rho0 is the load "
        "without resume costs."
    ),
    formula=rule_of_thumb,
    checks=[
        Numeric(
            "two sizes, with lC inside, outside and at both ends of that range", matches_the_formula, 1e-12
        )
    ],
    mutants=[
        Mutant(
            "ignores alpha", lambda queue, levels: rule_of_thumb(replace(queue, alpha=Fraction(1)), levels)
        )
    ],
)

CLAIMS = (RULE_VALUE,)
