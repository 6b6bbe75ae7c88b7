"""For one class, the characteristic polynomial times (z - 1)^2 has only four terms.

Result. (z - 1)^2 F = (l0 + 1) z^(L+1) - l0 z^L - (l0 + L + 1) z + (l0 + L).

Source. Derived here, with no claim to priority.

Symbols.
- l0, L: the input length and the decode length.
- F(z) = sum_j (l0 + 1 + j) z^(L-1-j): the characteristic polynomial, over the stages j = 0 .. L - 1.

That F is the characteristic polynomial is claim batching.recurrence. The identity here is about the sum as
written, and takes nothing from that claim.

The machine decides the identity, divided by z^(L-1), for every real z other than 0, by induction on L. Both
sides are polynomials, so they then agree at every complex z. It also checks, for four classes, that the
simulator's admissions obey the recurrence that has these four terms.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction

import sympy
from sympy import Expr

from kvproof.evidence.toolkit import (
    Case,
    Claim,
    ForAll,
    Mutant,
    Observed,
    Origin,
    Verdict,
    equal,
)
from kvproof.model.batching import BatchServer
from kvproof.proofs.batching.support.credits import DERIVED
from kvproof.proofs.batching.support.lemmas import summed
from kvproof.proofs.batching.support.runs import history
from kvproof.proofs.batching.support.wording import described
from kvproof.proofs.batching.support.workloads import MEMORY, SINGLE_CLASSES
from kvproof.theory.batching.formulas import equilibrium, tokens

l0 = sympy.Symbol("l_0", nonnegative=True)
L = sympy.Symbol("L", integer=True, positive=True)
z = sympy.Symbol("z", real=True, nonzero=True)

ShortForm = Callable[[Expr, Expr, Expr], Expr]


def four_terms(l0: Expr, L: Expr, z: Expr) -> Expr:
    return (l0 + 1) * z ** (L + 1) - l0 * z**L - (l0 + L + 1) * z + (l0 + L)


def multiplies_out(form: ShortForm) -> Case:
    scaled_F = summed(lambda j: tokens(l0, j) / z**j, 0, L - 1)
    return equal(
        "(z - 1)^2 F against the four terms, each over z^(L-1)",
        (z - 1) ** 2 * scaled_F,
        form(l0, L, z) / z ** (L - 1),
    )


def holds_in_the_simulator(form: ShortForm) -> Iterator[Case]:
    for workload in SINGLE_CLASSES:
        length = workload.length
        # The start is so near the equilibrium that nothing is evicted in these steps.
        x_star = equilibrium(workload, MEMORY)
        start = tuple(x_star * (1 - Fraction(stage % 3, 10**6)) for stage in range(length))
        admitted = [step.admitted for step in history(BatchServer(workload, MEMORY), start, 2 * length + 2)]
        terms = sympy.Poly(form(sympy.Rational(workload.classes[0].input), length, z), z).terms()
        yield equal(
            f"the four terms applied to the admissions against 0, for {described(workload)}",
            sum(coefficient * admitted[length + power] for (power,), coefficient in terms),
            0,
        )


FOUR_TERMS = Claim(
    id="batching.one-class.four-terms",
    origin=Origin.NEW,
    source=DERIVED,
    statement=(
        "For one class with input l0 and decode length L, let F = sum (l0 + 1 + j) z^(L-1-j) over the stages "
        "j = 0 .. L - 1. Then (z - 1)^2 F = (l0 + 1) z^(L+1) - l0 z^L - (l0 + L + 1) z + (l0 + L)."
    ),
    expected=Verdict.PROVED,
    formula=four_terms,
    checks=[
        ForAll(multiplies_out),
        Observed("the admissions of four classes", holds_in_the_simulator),
    ],
    mutants=[Mutant("has l0 + L - 1 as its last term", lambda l0, L, z: four_terms(l0, L, z) - 1)],
)
