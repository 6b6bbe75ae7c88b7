"""The sign of the slope with two levels, and its jump at the slowdown age.

Result. In a stable queue B > 0, so the slope F (A - B h) has the sign of A / B - h. As a corollary, since
A / B jumps by the factor 1 / beta at lC, lC is a strict local minimum of equation (29) if h(lC) lies
strictly between the two values of A / B. Equation (29) is the paper's formula for the mean response time with
two levels. That it gives the queue's mean is only supported (claim queue.mlpt.two-levels).

Source. Section 4.3 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1.

Symbols.
- lam: the rate of the Poisson arrivals.
- lC, beta: the work after which a job's memory is full, and its rate from then on, with 0 < beta < 1.
- gamma >= 0: the resume cost for each unit of memory.
- x, q: the threshold in work, and in service time. q'(x) is 1 before lC and 1 / beta after it.
- F, h: the share of jobs whose size exceeds x, and the hazard rate of the size there.
- rho1, rho: the first level's load, and the whole load. Both lie between 0 and 1.
- d1, E[S2]: the mean wait at the first level, and a job's mean time holding the server at the second.
- A, B: the terms of the slope (claim queue.mlpt.two-level-slope). They are

    A = q'(x) (K (d1 + q - (1 - gamma) E[S2]) + gamma + rho / (1 - rho) + lam gamma F (q + d1) / (1 - rho)^2)
    B = K gamma^2 q^2 / 2 + gamma q + rho (q + d1) / (1 - rho) + lam gamma F q (q + d1) / (1 - rho)^2
    K = lam (1 + F rho / (1 - rho)) / (1 - rho1)

Argument.
1. No term of B is negative, and the third is positive.
2. At lC only q'(x) jumps. It is a factor of A, and does not occur in B.
3. So with h(lC) between the two values of A / B, the slope is negative just before lC and positive just
   after.

The machine proves step 1, the effect of q'(x) in step 2, and the two signs of step 3. That the other symbols
are continuous at lC is left to the reader.
"""

from collections.abc import Iterator

import sympy

from kvproof.evidence.toolkit import WHOLE, Case, Claim, Mutant, Origin, Symbolic, Verdict, equal, less
from kvproof.proofs.queue.quantum.slope import SLOPE, SLOPE_EXISTS, SlopeTerms
from kvproof.theory.numbers.systems import Value
from kvproof.theory.queue.two_levels import Parts, slope_terms

lam, q, F, beta, d1, mean_S2 = sympy.symbols("lambda q F beta d S_2", positive=True)
gamma = sympy.Symbol("gamma", nonnegative=True)
q_prime = sympy.Symbol("s", positive=True)
u, v = sympy.symbols("u v", positive=True)

# As u and v range over the positive numbers, each load ranges over (0, 1).
_ANY_STABLE_QUEUE = Parts(lam, gamma, q, F, u / (1 + u), v / (1 + v), d1, mean_S2)


def has_positive_B(formula: SlopeTerms) -> Iterator[Case]:
    _, B = formula(_ANY_STABLE_QUEUE, q_prime)
    yield less("0 against B", 0, B)


def _with_B_negated(given: Parts, q_prime: Value) -> tuple[Value, Value]:
    A, B = slope_terms(given, q_prime)
    return A, -B


SLOPE_SIGN = Claim(
    id="queue.mlpt.two-level-slope-sign",
    title="The sign of that slope",
    origin=Origin.PAPER,
    source="Section 4.3",
    statement=(
        "In a stable queue B > 0, so the derivative of equation (29) in the threshold has the sign of "
        "A / B - h. Here equation (29) is the paper's formula for the mean response time with two levels, A "
        "and B are the terms of equation (30), and h is the hazard rate of the size."
    ),
    assumptions=[SLOPE_EXISTS],
    uses=[SLOPE.id],
    expected=Verdict.PROVED,
    formula=slope_terms,
    checks=[Symbolic("all parameters", has_positive_B, proves=(WHOLE,))],
    mutants=[Mutant("has the other sign of B", _with_B_negated)],
)


def jumps_at_lC(formula: SlopeTerms) -> Iterator[Case]:
    A_before, B_before = formula(_ANY_STABLE_QUEUE, 1)
    A_after, B_after = formula(_ANY_STABLE_QUEUE, 1 / beta)
    yield equal("B is continuous", B_after, B_before)
    yield equal("A jumps by 1 / beta", A_after, A_before / beta)
    # For any positive A and B, h exceeds A / B by some u before lC, and falls short of it by some v after.
    A, B = sympy.symbols("A B", positive=True)
    yield less("E[T] falls before lC", A - B * (A / B + u), 0)
    yield less("E[T] rises after lC", 0, A - B * (A / B - v))


def _with_q_prime_in_B(given: Parts, q_prime: Value) -> tuple[Value, Value]:
    A, B = slope_terms(given, q_prime)
    return A, q_prime * B


SLOPE_JUMP = Claim(
    id="queue.mlpt.two-level-jump",
    title="The slope jumps at the slowdown age",
    origin=Origin.PAPER,
    source="Section 4.3",
    statement=(
        "At the age lC, where work slows to rate beta, the ratio A / B of the terms of equation (30) jumps "
        "by the factor 1 / beta. If the hazard rate of the size at lC lies strictly between its two values, "
        "the threshold lC is a strict local minimum of equation (29), the paper's formula for the mean "
        "response time with two levels."
    ),
    assumptions=[SLOPE_EXISTS, "beta < 1, and the hazard rate is continuous at lC."],
    uses=[SLOPE_SIGN.id],
    expected=Verdict.PROVED,
    formula=slope_terms,
    checks=[
        Symbolic("every size distribution and all parameters", jumps_at_lC, where=[beta < 1], proves=(WHOLE,))
    ],
    mutants=[Mutant("lets B jump as well as A", _with_q_prime_in_B)],
)

CLAIMS = (SLOPE_SIGN, SLOPE_JUMP)
