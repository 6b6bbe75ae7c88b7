"""The roots of the survival polynomial on the unit circle are roots of unity.

Result. If all classes have the same input length, then

    F = (l0 + L) A - z A'    and    (z - 1) A = z^L - sum_k p_k z^(L - l_k).

No root of A is outside the unit circle. Those on it are simple, and are the g-th roots of unity other than 1.

Source. Known from accounts of R. Ao, J. Dong, G. Luo and D. Simchi-Levi, "Service-Induced Congestion in
Memory-Constrained LLM Serving", arXiv:2606.15555.

Symbols.
- l0: the common input length.
- l_k, p_k: the decode length and the share of class k. The shares are positive and sum to 1.
- L, g: the greatest decode length, and the gcd of all of them.
- s_j: the total share of the classes with l_k > j, which are those that reach stage j = 0 .. L - 1.
- F(z) = sum_j s_j (l0 + 1 + j) z^(L-1-j): the characteristic polynomial.
- A(z) = sum_j s_j z^(L-1-j): the survival polynomial, which is the limit of F / l0. A' is its derivative.
- n: the decode length of one class.
- theta, u: for |z| >= 1, the angle and the number u >= 0 with z^(-n) = exp(i theta) / (1 + u).
- epsilon: a value of u that is positive, as it is when |z| > 1.

Argument.
1. The first identity holds for each power z^(L-1-j), and so for their sum.
2. One class adds z^L - z^(L-n) to (z - 1) A, times its share, since that sum telescopes.
3. So (z - 1) A / z^L = sum_k p_k (1 - z^(-l_k)). For |z| >= 1, the real part of 1 - z^(-n) is
   (u + 2 sin^2(theta / 2)) / (1 + u). That is positive if |z| > 1. If |z| = 1 it is positive unless z^n = 1.
4. So the roots of (z - 1) A with |z| >= 1 are the z that have z^(l_k) = 1 for every k. By Bezout's identity
   these are the g-th roots of unity.
5. At such a root, z times the derivative of 1 - z^(-n) is n, which is positive. So the root is simple.
6. The root 1 belongs to the factor z - 1 and not to A, as A(1) is the mean decode length.

The machine checks the identities and signs of steps 1, 2, 3, 5 and 6 for one class, with symbols for all its
parameters. The sum over the classes and step 4 are left to the reader, and Bezout's identity is quoted. For
six sets of lengths it also compares (z^g - 1) / (z - 1) with the factor that the library derives from the
one-step map, and its degree with the number of modes that do not decay in the simulator.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import sympy
from sympy import Expr

from kvproof.batch import derive
from kvproof.evidence.toolkit import (
    WHOLE,
    Case,
    Claim,
    Mutant,
    Observed,
    Origin,
    Symbolic,
    Verdict,
    at_most,
    equal,
    less,
)
from kvproof.proofs.batching.classical import BEZOUT
from kvproof.proofs.batching.model.recurrence import RECURRENCE
from kvproof.proofs.batching.support.credits import KNOWN
from kvproof.proofs.batching.support.departures import departures
from kvproof.proofs.batching.support.induction import sums_to
from kvproof.proofs.batching.support.workloads import LENGTH_SETS, mix
from kvproof.theory.batching import derivation

l0, u = sympy.symbols("l_0 u", nonnegative=True)
L, n = sympy.symbols("L n", integer=True, positive=True)
j = sympy.Symbol("j", integer=True, nonnegative=True)
z = sympy.Symbol("z", nonzero=True)
theta = sympy.Symbol("theta", real=True)
epsilon = sympy.Symbol("epsilon", positive=True)


def characteristic(A: Expr) -> Expr:
    """F, from the survival polynomial."""
    return (l0 + L) * A - z * A.diff(z)


def class_term(n: Expr) -> Expr:
    """What a class of decode length n adds to (z - 1) A, for each unit of its share."""
    return z**L - z ** (L - n)


def unit_factor(g: int) -> Expr:
    """The factor of A that holds its roots on the unit circle."""
    return sympy.cancel((z**g - 1) / (z - 1))


@dataclass(frozen=True)
class SurvivalFormulas:
    """The three formulas of the statement. A mutant replaces one of them."""

    characteristic: Callable[[Expr], Expr] = characteristic
    class_term: Callable[[Expr], Expr] = class_term
    unit_factor: Callable[[int], Expr] = unit_factor


def locates_the_roots(formulas: SurvivalFormulas) -> Iterator[Case]:
    # Step 1.
    power = z ** (L - 1 - j)
    yield equal(
        "one term of F, computed from A against its definition",
        formulas.characteristic(power),
        (l0 + 1 + j) * power,
    )
    # Step 2.
    yield from sums_to("(z - 1) A", formulas.class_term, lambda j: (z - 1) * z ** (L - 1 - j))
    # Step 3.
    scaled_term = formulas.class_term(n) / z**L
    in_polar_form = sympy.expand(scaled_term).subs(
        z**-n, (sympy.cos(theta) + sympy.I * sympy.sin(theta)) / (1 + u)
    )
    real_part = (u + 2 * sympy.sin(theta / 2) ** 2) / (1 + u)
    yield equal("the real part of a class's term against its closed form", sympy.re(in_polar_form), real_part)
    yield less("0 against the real part outside the circle", 0, real_part.subs(u, epsilon))
    yield at_most("0 against the real part on the circle", 0, real_part.subs(u, 0))
    # Step 5.
    slope = sympy.expand(z * scaled_term.diff(z)).subs(z**n, 1)
    yield less("0 against z times the derivative at a root of unity", 0, slope)
    # Step 6. The derivative of (z - 1) A at 1 is A(1).
    yield equal("a class's part of A(1) against its length", formulas.class_term(n).diff(z).subs(z, 1), n)


@cache
def derived_unit_factor(lengths: tuple[int, ...]) -> Expr:
    return derive(lengths).unit_factor.subs(derivation.z, z)


def matches_the_derivation(formulas: SurvivalFormulas) -> Iterator[Case]:
    for lengths in LENGTH_SETS:
        yield equal(
            f"the stated against the derived factor of A for decode lengths {lengths}",
            formulas.unit_factor(math.gcd(*lengths)),
            derived_unit_factor(lengths),
        )


@cache
def lasting_modes() -> list[int]:
    """For each set of lengths, the number of independent departures that do not decay in the simulator.

    The input is so long that F / l0 is close to A. After many steps, random departures lie in the span of the
    slowest modes, so the rank of their directions counts those modes. If they too decay, the count is 0.
    """
    found = departures([mix(10**9, *lengths) for lengths in LENGTH_SETS], seed=0, starts=12, steps=3000)
    counts = []
    for rates, directions in zip(found.rates, found.directions, strict=True):
        lasts = rates.max() > -1e-5
        counts.append(int(np.linalg.matrix_rank(directions, 1e-3)) if lasts else 0)
    return counts


def counts_the_lasting_modes(formulas: SurvivalFormulas) -> Iterator[Case]:
    for lengths, modes in zip(LENGTH_SETS, lasting_modes(), strict=True):
        yield equal(
            f"the roots on the circle against the simulated modes that last, for decode lengths {lengths}",
            sympy.degree(formulas.unit_factor(math.gcd(*lengths)), z),
            modes,
        )


def primitive_factor(g: int) -> Expr:
    return sympy.cyclotomic_poly(g, z) if g > 1 else 1


UNIT_CIRCLE = Claim(
    id="batching.roots.unit-circle",
    title="The roots of unity",
    origin=Origin.PAPER,
    source=KNOWN,
    statement=(
        "With a common input l0, the characteristic polynomial is F = (l0 + L) A - z A'. Here L is the "
        "greatest of the decode lengths l_k, whose shares are p_k, and the survival polynomial A is given by "
        "(z - 1) A = z^L - sum p_k z^(L - l_k). No root of A is outside the unit circle. Those on it are "
        "simple, and are the g-th roots of unity other than 1, where g is the gcd of the decode lengths."
    ),
    uses=[RECURRENCE.id, BEZOUT.id],
    expected=Verdict.PROVED,
    formula=SurvivalFormulas(),
    checks=[
        Symbolic(
            "any number of classes, with any lengths and shares",
            locates_the_roots,
            points=[{L: 7, n: 3, j: 2}],
            proves=(WHOLE,),
        ),
        Symbolic(
            "the factor derived from the map for six sets of lengths, with any shares", matches_the_derivation
        ),
        Observed("the modes that do not decay in six mixes at l0 = 1e9", counts_the_lasting_modes),
    ],
    mutants=[
        Mutant(
            "has l0 + L - 1 in F", SurvivalFormulas(characteristic=lambda A: (l0 + L - 1) * A - z * A.diff(z))
        ),
        Mutant("keeps only the primitive roots", SurvivalFormulas(unit_factor=primitive_factor)),
    ],
)
