"""The questions that can be asked of a polynomial, and their answers where its coefficients are integers.

Each method raises `TooHard` if it cannot prove its answer within the limits on work and precision.
"""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, reduce
from typing import Protocol

from flint import acb, arb, fmpz_poly

from kvproof.runtime.progress import Task
from kvproof.theory.polynomial import radius
from kvproof.theory.polynomial.budget import Budget, TooHard
from kvproof.theory.polynomial.count import count_roots
from kvproof.theory.polynomial.cyclotomic import cyclotomic_orders, orders_of_roots
from kvproof.theory.polynomial.exact import integers, mirrored_factor, squarefree_factors, stride_of
from kvproof.theory.polynomial.isolation import all_roots
from kvproof.theory.polynomial.polish import Disc
from kvproof.theory.polynomial.sides import FIRST_BITS, Side, located_roots

# The work that one step may take, in the units of `Budget`.
WORK = 6e7
RADIUS_WORK = 2e7
# The highest degree at which all the roots are found.
ALL_ROOTS_DEGREE = 2_048
# Up to this degree, the radius is first sought among all the roots.
_LOW_DEGREE = 600

ZERO = Disc(acb(0), arb(0))


class Factor(Protocol):
    """A polynomial that is not 0."""

    @property
    def degree(self) -> int: ...

    @property
    def counts(self) -> Counter[Side]:
        """The number of roots on each side, by multiplicity."""

    def radius_bounds(self) -> radius.Bounds:
        """Bounds on the largest modulus of a root, which is taken to be 0 if there is no root."""

    def roots(self, bits: int) -> list[Disc]:
        """Every root to this many bits, repeated by multiplicity."""

    def orders(self) -> set[int]:
        """The orders of the roots that are roots of unity."""


def is_stable(factor: Factor) -> bool:
    return factor.counts[Side.INSIDE] == factor.degree


def radius_is_one(factor: Factor) -> bool:
    return factor.counts[Side.ON] > 0 and factor.counts[Side.OUTSIDE] == 0


class IntegerFactor:
    """A `Factor` with integer coefficients. It is x^m H(x^k), and most of the work is done on H."""

    def __init__(self, g: Sequence[int]) -> None:
        powers = [power for power, c in enumerate(g) if c]
        self.degree = powers[-1]
        self._zeros = powers[0]
        self._stride = stride_of(powers)
        self._without_zeros = g[self._zeros : self.degree + 1]
        self._h = self._without_zeros[:: self._stride]

    @cached_property
    def counts(self) -> Counter[Side]:
        counts = Counter({side: self._stride * number for side, number in _counts(self._h).items()})
        counts[Side.INSIDE] += self._zeros
        return counts

    def radius_bounds(self) -> radius.Bounds:
        if len(self._h) == 1:
            return radius.exactly(0)
        if radius_is_one(self):
            return radius.exactly(1)
        return radius.root_of(_radius_bounds(self._h, is_stable(self)), self._stride)

    def roots(self, bits: int) -> list[Disc]:
        return all_roots(self._without_zeros, bits, Budget(WORK)) + [ZERO] * self._zeros

    @cached_property
    def mirrored(self) -> fmpz_poly:
        """The factor of H in which `orders` searches."""
        return mirrored_factor(fmpz_poly(list(self._h)))

    def orders(self) -> set[int]:
        return {n for order in cyclotomic_orders(self.mirrored) for n in orders_of_roots(order, self._stride)}


def _counts(g: Sequence[int]) -> Counter[Side]:
    """Counts by the argument principle, or else by finding every root."""
    degree = len(g) - 1
    # The first method gets about as much work as the second would need.
    work = min(1e5 + 10 * degree**2, WORK)
    try:
        inside, on = count_roots(g, Budget(work, Task("counting roots", work)))
    except TooHard:
        if degree > ALL_ROOTS_DEGREE:
            raise
    else:
        return Counter({Side.INSIDE: inside, Side.ON: on, Side.OUTSIDE: degree - inside - on})
    budget = Budget(WORK)
    counts: Counter[Side] = Counter()
    for factor, multiplicity in squarefree_factors(g):
        for root in located_roots(factor, FIRST_BITS, budget):
            counts[root.side] += multiplicity
    return counts


def largest_modulus(discs: Sequence[Disc]) -> arb:
    return reduce(arb.max, (disc.modulus for disc in discs))


def _radius_bounds(g: Sequence[int], stable: bool) -> radius.Bounds:
    """The bounds of the first method that succeeds. The last always does, but its bounds may be wide."""

    def budget() -> Budget:
        return Budget(RADIUS_WORK, Task("finding the radius", RADIUS_WORK))

    with suppress(TooHard):
        if len(g) - 1 <= _LOW_DEGREE:
            shared = budget()
            return radius.narrowed(lambda bits: largest_modulus(all_roots(g, bits, shared)))
        if min(g) > 0:
            return radius.by_innermost(g[::-1], budget())
    # A repeated root near a circle would need far more arcs than a simple one.
    simple = math.prod((fmpz_poly(factor) for factor, _ in squarefree_factors(g)), start=fmpz_poly([1]))
    return radius.by_bisection(integers(simple), stable, budget())
