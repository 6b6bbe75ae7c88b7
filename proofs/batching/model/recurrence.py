"""Without eviction, the admissions obey a linear recurrence.

Result. While nothing is evicted, sum_j W_j a_(t-j) = M. The characteristic polynomial of this recurrence is

    F(z) = sum_j W_j z^(L-1-j).

Source. Known from accounts of R. Ao, J. Dong, G. Luo and D. Simchi-Levi, "Service-Induced Congestion in
Memory-Constrained LLM Serving", arXiv:2606.15555.

Symbols.
- l0_k, l_k, p_k: the input length, the decode length and the share of class k. L is the greatest l_k.
- W_j: the weight of stage j = 0 .. L - 1, which is the sum of p_k (l0_k + 1 + j) over the classes with
  l_k > j.
- M, a_t: the memory, and the mass admitted in step t.
- l0, n: the input length and the decode length of one class.
- W, u + 1, y: in step 1, the weights of stages 0 and 1, and the mass that moves from the one to the other.

Argument.
1. Without eviction, what was admitted j steps ago is now at stage j, and greedy admission fills the memory.
   That is the recurrence.
2. A departure z^t from the fixed point changes the memory held by z^(t-L+1) F(z), which must be 0.

The machine checks step 1 on the one-step map with two stages, and one class's part of step 2 by induction on
n. More stages and the sum over the classes are left to the reader. For three sets of lengths, with symbols
for the inputs and shares, it compares F with the recurrence that the library derives from the map. It also
checks the recurrence on the simulator's admissions, for four workloads.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction

import sympy
from sympy import Expr

from kvproof.evidence.toolkit import WHOLE, Case, Claim, Mutant, Observed, Origin, Symbolic, Verdict, equal
from kvproof.model.batching import BatchServer
from kvproof.proofs.batching.model.equilibrium import EQUILIBRIUM
from kvproof.proofs.batching.support.credits import KNOWN
from kvproof.proofs.batching.support.induction import sums_to
from kvproof.proofs.batching.support.runs import history
from kvproof.proofs.batching.support.wording import described
from kvproof.proofs.batching.support.workloads import MEMORY, VARIED
from kvproof.proofs.support.sums import total
from kvproof.theory.batching import cohorts as cohort_map
from kvproof.theory.batching import derivation
from kvproof.theory.batching.formulas import equilibrium

l0, u = sympy.symbols("l_0 u", nonnegative=True)
M, W, y = sympy.symbols("M W y", positive=True)
L, n = sympy.symbols("L n", integer=True, positive=True)
t = sympy.Symbol("t", integer=True)
z = sympy.Symbol("z", nonzero=True)

ClassPolynomial = Callable[[Expr, Expr, Expr, Expr], Expr]


def class_polynomial(l0: Expr, n: Expr, L: Expr, z: Expr) -> Expr:
    """One class's part of F, for each unit of its share."""
    return total(lambda j: (l0 + 1 + j) * z ** (L - 1 - j), 0, n - 1)


def follows_from_the_map(part: ClassPolynomial) -> Iterator[Case]:
    # Step 1.
    admitted, moved_up = cohort_map.step([W, u + 1], M, [y, 0], keep=lambda mass, *_: mass)
    yield equal("the tokens held after admission against M", W * admitted + (u + 1) * moved_up, M)
    # Step 2.
    yield from sums_to(
        "the memory of a departure",
        lambda length: z ** (t - L + 1) * part(l0, length, L, z),
        lambda j: (l0 + 1 + j) * z ** (t - j),
    )
    # The library's derivation, for three classes.
    inputs = sympy.symbols("l_1:4", nonnegative=True)
    shares = sympy.symbols("p_1:4", positive=True)
    for lengths in ((4, 4, 4), (2, 7, 3), (1, 6, 9)):
        longest = max(lengths)
        held = derivation.derive_recurrence(lengths, inputs, shares).lhs
        held_by_a_departure = held.replace(derivation.a, lambda time: z ** (time - derivation.t))
        classes = zip(inputs, lengths, shares, strict=True)
        F = sum(share * part(input_length, length, longest, z) for input_length, length, share in classes)
        yield equal(
            f"the derived against the stated F for decode lengths {lengths}",
            held_by_a_departure * z ** (longest - 1),
            F,
        )


def holds_in_the_simulator(part: ClassPolynomial) -> Iterator[Case]:
    for workload in VARIED:
        longest = workload.length
        F = sum(
            sympy.Rational(c.share) * part(sympy.Rational(c.input), c.length, longest, z)
            for c in workload.classes
        )
        coefficients = sympy.Poly(F, z).all_coeffs()
        # The start is so near the equilibrium that nothing is evicted in these steps.
        x_star = equilibrium(workload, MEMORY)
        start = tuple(x_star * (1 - Fraction(stage % 3, 1000)) for stage in range(longest))
        admitted = [step.admitted for step in history(BatchServer(workload, MEMORY), start, 3 * longest)]
        for time in range(longest, 3 * longest):
            yield equal(
                f"sum W_j a_(t-j) against M in step {time + 1}, for {described(workload)}",
                sum(weight * admitted[time - j] for j, weight in enumerate(coefficients)),
                MEMORY,
            )


def reversed_coefficients(l0: Expr, n: Expr, L: Expr, z: Expr) -> Expr:
    return total(lambda j: (l0 + 1 + j) * z**j, 0, n - 1)


RECURRENCE = Claim(
    id="batching.recurrence",
    title="The recurrence without eviction",
    origin=Origin.PAPER,
    source=KNOWN,
    statement=(
        "Let class k have input l0_k, decode length l_k and share p_k, and let W_j be the sum of p_k "
        "(l0_k + 1 + j) over the classes with l_k > j. Without eviction, the masses a_t admitted to a memory "
        "M obey sum W_j a_(t-j) = M. The characteristic polynomial is F(z) = sum W_j z^(L-1-j), where L is "
        "the greatest l_k."
    ),
    uses=[EQUILIBRIUM.id],
    expected=Verdict.PROVED,
    formula=class_polynomial,
    checks=[
        Symbolic(
            "every workload, by induction on each length",
            follows_from_the_map,
            points=[{n: 3, L: 5}],
            proves=(WHOLE,),
        ),
        Observed("four workloads near their equilibria", holds_in_the_simulator),
    ],
    mutants=[Mutant("reverses the coefficients", reversed_coefficients)],
)
