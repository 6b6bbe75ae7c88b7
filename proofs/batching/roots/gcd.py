"""With long inputs, a mix is stable if and only if its decode lengths are coprime.

Result. For every long enough common input, F has exactly g - 1 roots outside the unit circle. So the
equilibrium is stable if and only if g = 1.

Source. The abstract of R. Ao, J. Dong, G. Luo and D. Simchi-Levi, "Service-Induced Congestion in
Memory-Constrained LLM Serving", arXiv:2606.15555. The count of the roots is known from accounts of it.

Symbols.
- l0: the common input length. How long is long enough depends on the decode lengths and their shares.
- L, g: the greatest decode length, and the gcd of all of them.
- F: the characteristic polynomial. The equilibrium is stable if all its roots have modulus below 1.
- A: the survival polynomial, which is the limit of F / l0 as l0 grows.
- alpha: a root of A on the unit circle.

Argument.
1. A has g - 1 roots on the unit circle. They are simple, and its other roots are strictly inside (claim
   batching.roots.unit-circle).
2. The roots of F tend to those of A. So those that tend to a point inside are inside for long enough inputs.
3. The root near alpha is alpha (1 + 1 / (l0 + L)) + O(l0^-2) (claim batching.roots.drift). Its modulus
   exceeds 1 by a positive term of order 1 / l0, which outweighs the error for long enough inputs.

The machine checks, with symbols for alpha and L, that the term in step 3 is positive. Step 2 and the count
g - 1 are left to the reader. For six mixes it also compares that count with the library's exact one, and
with whether a departure from the equilibrium grows in the simulator.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import sympy

from kvproof.evidence.toolkit import (
    WHOLE,
    Case,
    Claim,
    Exact,
    Mutant,
    Observed,
    Origin,
    Symbolic,
    Verdict,
    equal,
    less,
)
from kvproof.proofs.batching.roots.drift import DRIFT, MovedRoot, moved_root
from kvproof.proofs.batching.roots.unit_circle import UNIT_CIRCLE
from kvproof.proofs.batching.support.credits import PAPER
from kvproof.proofs.batching.support.departures import growth_rates
from kvproof.proofs.batching.support.wording import described, growth_or_not
from kvproof.proofs.batching.support.workloads import LENGTH_SETS, mix
from kvproof.theory.batching.stability import root_counts

l0 = sympy.Symbol("l_0", nonnegative=True)
L = sympy.Symbol("L", integer=True, positive=True)
alpha = sympy.Symbol("alpha", nonzero=True)


def roots_outside(lengths: tuple[int, ...]) -> int:
    return math.gcd(*lengths) - 1


@dataclass(frozen=True)
class GcdCriterion:
    """Where a root on the circle moves, and how many roots end up outside. A mutant replaces one of these."""

    moved_root: MovedRoot = moved_root
    roots_outside: Callable[[tuple[int, ...]], int] = roots_outside


def leaves_the_circle(criterion: GcdCriterion) -> Iterator[Case]:
    gain = criterion.moved_root(alpha, l0, L) / alpha - 1
    yield less(
        "0 against the coefficient of 1 / l0 in the moved root's modulus",
        0,
        sympy.limit(l0 * gain, l0, sympy.oo),
    )


def matches_the_exact_count(criterion: GcdCriterion) -> Iterator[Case]:
    for lengths in LENGTH_SETS:
        for input_length in (10**4, 10**12):
            workload = mix(input_length, *lengths)
            yield equal(
                f"the predicted against the counted roots (outside, on the circle) for {described(workload)}",
                (criterion.roots_outside(lengths), 0),
                root_counts(workload),
            )


def predicts_growth(criterion: GcdCriterion) -> Iterator[Case]:
    workloads = [mix(300, *lengths) for lengths in LENGTH_SETS]
    for lengths, workload, rate in zip(LENGTH_SETS, workloads, growth_rates(*workloads), strict=True):
        yield equal(
            f"the prediction against a simulated departure for {described(workload)}",
            growth_or_not(criterion.roots_outside(lengths) > 0),
            growth_or_not(rate > 0),
        )


GCD = Claim(
    id="batching.roots.gcd",
    title="The gcd criterion for long inputs",
    origin=Origin.PAPER,
    source=f"{PAPER}; the count is known from accounts of it",
    statement=(
        "Let g be the gcd of the decode lengths. For every long enough common input, the characteristic "
        "polynomial F has exactly g - 1 unstable roots. So the mix is stable if and only if g = 1."
    ),
    uses=[UNIT_CIRCLE.id, DRIFT.id],
    expected=Verdict.PROVED,
    formula=GcdCriterion(),
    checks=[
        Symbolic("every mix", leaves_the_circle, proves=(WHOLE,)),
        Exact("six mixes at l0 = 1e4 and 1e12", matches_the_exact_count),
        Observed("six mixes at l0 = 300", predicts_growth),
    ],
    mutants=[
        Mutant(
            "lets the roots drift inward",
            GcdCriterion(moved_root=lambda alpha, l0, L: alpha * (1 - 1 / (l0 + L))),
        ),
        Mutant(
            "takes the gcd of the two shortest lengths",
            GcdCriterion(roots_outside=lambda lengths: math.gcd(*lengths[:2]) - 1),
        ),
    ],
)
