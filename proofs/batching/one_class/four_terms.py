"""For one class, the characteristic polynomial times (z - 1)^2 has only four terms.

Result. (z - 1)^2 F = (l0 + 1) z^(L+1) - l0 z^L - (l0 + L + 1) z + (l0 + L).

Source. Derived here, with no claim to priority.

Symbols.
- l0, L: the input length and the decode length.
- F(z) = sum_j (l0 + 1 + j) z^(L-1-j): the characteristic polynomial, over the stages j = 0 .. L - 1.

Argument. By induction on L. At L = 1, F is l0 + 1. One more stage multiplies F by z and adds l0 + 1 + L.

The machine checks the base case and the step, with symbols for l0 and L. It also checks, for four classes,
that the simulator's admissions obey the recurrence that has these four terms.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction

import sympy
from sympy import Expr

from kvproof.evidence.toolkit import WHOLE, Case, Claim, Mutant, Observed, Origin, Symbolic, Verdict, equal
from kvproof.model.batching import BatchServer
from kvproof.proofs.batching.model.recurrence import RECURRENCE, class_polynomial
from kvproof.proofs.batching.support.credits import DERIVED
from kvproof.proofs.batching.support.runs import history
from kvproof.proofs.batching.support.wording import described
from kvproof.proofs.batching.support.workloads import MEMORY, SINGLE_CLASSES
from kvproof.theory.batching.formulas import equilibrium

l0 = sympy.Symbol("l_0", nonnegative=True)
L = sympy.Symbol("L", integer=True, positive=True)
z = sympy.Symbol("z", nonzero=True)

ShortForm = Callable[[Expr, Expr, Expr], Expr]


def four_terms(l0: Expr, L: Expr, z: Expr) -> Expr:
    return (l0 + 1) * z ** (L + 1) - l0 * z**L - (l0 + L + 1) * z + (l0 + L)


def holds_by_induction(form: ShortForm) -> Iterator[Case]:
    yield equal(
        "the four terms against (z - 1)^2 F at L = 1",
        form(l0, 1, z),
        (z - 1) ** 2 * class_polynomial(l0, 1, 1, z),
    )
    yield equal(
        "the four terms at L + 1 against those at L with one more stage",
        form(l0, L + 1, z),
        z * form(l0, L, z) + (z - 1) ** 2 * (l0 + 1 + L),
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
        "For one class with input l0 and decode length L, the characteristic polynomial F has (z - 1)^2 "
        "F = (l0 + 1) z^(L+1) - l0 z^L - (l0 + L + 1) z + (l0 + L)."
    ),
    uses=[RECURRENCE.id],
    expected=Verdict.PROVED,
    formula=four_terms,
    checks=[
        Symbolic("every l0 and L, by induction", holds_by_induction, proves=(WHOLE,)),
        Observed("the admissions of four classes", holds_in_the_simulator),
    ],
    mutants=[Mutant("has l0 + L - 1 as its last term", lambda l0, L, z: four_terms(l0, L, z) - 1)],
)
