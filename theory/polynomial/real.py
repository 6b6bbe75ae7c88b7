"""The real roots of rational polynomials, as Arb balls and as exact sympy numbers."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import cast

import sympy
from flint import acb, arb, fmpq_poly

from kvproof.theory.polynomial.exact import integers

_FACTORED_BITS = 80


@dataclass(frozen=True)
class RealRoot:
    """A real root of an irreducible polynomial. `index` counts its real roots from the least."""

    ball: arb
    minimal: fmpq_poly
    index: int

    def exact(self) -> sympy.Expr:
        """The root in radicals if its polynomial is quadratic or has two terms, and else as a `CRootOf`."""
        highest_first = integers(self.minimal.numer())[::-1]
        polynomial = sympy.PurePoly(highest_first, sympy.Symbol("x"))
        in_radicals = polynomial.degree() <= 2 or polynomial.length() == 2
        # `rootof` tries to scale the variable. For that it factors this gcd, which could take for ever.
        if not in_radicals and math.gcd(*highest_first[1:]).bit_length() > _FACTORED_BITS:
            return sympy.CRootOf._new(polynomial, self.index)
        return sympy.rootof(polynomial, self.index)


def irreducible_factors(polynomial: fmpq_poly) -> list[fmpq_poly]:
    _, factors = polynomial.factor()
    return [factor for factor, _ in factors]


def conjugates(minimal: fmpq_poly) -> list[acb]:
    """Disjoint balls around all the roots of an irreducible polynomial, at Arb's working precision."""
    # The stubs of python-flint leave out the multiplicities.
    roots = cast(list[tuple[acb, int]], minimal.numer().complex_roots())
    return [root for root, _ in roots]


def real_roots(minimal: fmpq_poly) -> list[RealRoot]:
    """The real roots of an irreducible polynomial, at Arb's working precision."""
    # Arb lists the real roots first, in increasing order, and with an imaginary part of exactly 0.
    balls = [root.real for root in conjugates(minimal) if root.imag.is_zero()]
    return [RealRoot(ball, minimal, index) for index, ball in enumerate(balls)]


def in_order(roots: Iterable[RealRoot]) -> list[RealRoot] | None:
    """Distinct roots in increasing order, or None if their balls are too wide to prove that order."""
    ordered = sorted(roots, key=lambda root: root.ball.mid())
    return ordered if all(left.ball < right.ball for left, right in pairwise(ordered)) else None
