"""The library's bounds on a polynomial's radius hold, on polynomials whose roots are known.

The radius is the largest modulus of a root. Where faster methods fail, the library bounds it from the
coefficients, and narrows the bounds by counting the roots within circles. Workloads seldom reach that method,
but a user's own polynomial can.

Nothing here is proved. The machine tries it on products of distinct factors b x - a, whose roots are a / b.
With mixed signs the coefficients partly cancel, so that they understate the radius.
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import combinations

from flint import fmpz_poly

from kvproof.evidence.toolkit import Case, Claim, Exact, Mutant, Origin, at_most
from kvproof.proofs.batching.classical import ROOT_COUNTING
from kvproof.theory.polynomial.budget import Budget
from kvproof.theory.polynomial.radius import Bounds, by_bisection

# It takes the coefficients, with the constant term first, and whether every root is inside the unit circle.
Bounder = Callable[[list[int], bool], Bounds]

ROOTS = (Fraction(5), Fraction(-2), Fraction(3, 4), Fraction(-1, 3), Fraction(1, 7))
ROOT_SETS = [roots for count in (2, 3) for roots in combinations(ROOTS, count)]
_WIDEST = Fraction(1, 1000)


def bisected(coefficients: list[int], stable: bool) -> Bounds:
    return by_bisection(coefficients, stable, Budget(3e4))


def holds_the_radius(bounder: Bounder) -> Iterator[Case]:
    for roots in ROOT_SETS:
        factors = (fmpz_poly([-root.numerator, root.denominator]) for root in roots)
        polynomial = math.prod(factors, start=fmpz_poly([1]))
        radius = max(map(abs, roots))
        low, high = bounder([int(c) for c in polynomial.coeffs()], radius < 1)
        where = f"with the roots {', '.join(map(str, roots))}"
        yield at_most(f"{where}, the lower bound against the radius", low, radius)
        yield at_most(f"{where}, the radius against the upper bound", radius, high)
        yield at_most(f"{where}, the relative width against {_WIDEST}", (high - low) / radius, _WIDEST)


def without_the_constant_term(coefficients: list[int], stable: bool) -> Bounds:
    return bisected(coefficients[1:], stable)


BISECTION = Claim(
    id="batching.stability.bisection",
    origin=Origin.SELF_CHECK,
    source="kvproof",
    statement=(
        f"For each polynomial whose roots are two or three of {', '.join(map(str, ROOTS))}, the library's "
        "bisection gives bounds that hold the largest modulus of a root. The gap between the bounds is at "
        f"most {_WIDEST} of that modulus."
    ),
    uses=[*ROOT_COUNTING],
    formula=bisected,
    checks=[Exact(f"{len(ROOT_SETS)} polynomials with two or three known roots", holds_the_radius)],
    mutants=[Mutant("drops the constant term", without_the_constant_term)],
)
