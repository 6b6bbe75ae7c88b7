"""Aberth's method in Arb, with ever more bits, for roots that floats cannot hold or cannot tell apart.

The method only proposes points. The proof is that of `isolation`: as many disjoint discs as the degree.
"""

import math
from collections.abc import Sequence

import numpy as np
from flint import acb, acb_poly, arb

from kvproof.runtime import limits
from kvproof.runtime.precision import arb_precision
from kvproof.runtime.progress import Task
from kvproof.theory.polynomial.budget import Budget, TooHard
from kvproof.theory.polynomial.polish import Disc, are_disjoint, far_in_floats

# Floats give the repulsion between two points that differ by this share of their size.
_FAR = 1e-6


class _Points:
    """One point for each root of G, where G has no repeated root and G(0) is not 0."""

    def __init__(self, g: Sequence[int], starts: Sequence[acb], budget: Budget) -> None:
        self._value = acb_poly([acb(c) for c in g])
        self._slope = acb_poly([acb(power * c) for power, c in enumerate(g)][1:])
        self._budget = budget
        self._points = list(starts)
        self._floats = np.array([complex(x) for x in starts])

    def separate(self, bits: int) -> None:
        """Moves each point toward a root and away from the other points, as far as these bits allow."""
        degree = len(self._points)
        product_cost = 0.3 + (bits / 1000) ** 1.6
        task = Task(f"separating roots with {bits:,} bits", degree)
        moving = list(range(degree))
        # Each sweep brings the points about one bit nearer to a cluster that they have not yet resolved.
        for _ in range(bits + degree):
            still_moving = []
            for i in moving:
                self._budget.spend(50 + (degree + 10) * product_cost)
                if self._move(i, bits):
                    still_moving.append(i)
                else:
                    task.advance()
            moving = still_moving

    def _move(self, i: int, bits: int) -> bool:
        """Takes one step, and says whether another would help."""
        x = self._points[i]
        value = self._value(x)
        if value.contains(0):
            return False
        step = (1 / (self._slope(x).mid() / value.mid() - self._repulsion(i)).mid()).mid()
        if not step.is_finite():
            return False
        self._points[i] = (x - step).mid()
        self._floats[i] = complex(self._points[i])
        return abs(step) > abs(x) * arb(2) ** -(bits // 2)

    def _repulsion(self, i: int) -> acb:
        """The sum of 1 / (x - y) over the points y other than x, which is point i."""
        x = self._points[i]
        far = far_in_floats(self._floats, self._floats[i], _FAR)
        total = acb(complex((1 / (self._floats[i] - self._floats[far])).sum()))
        near = [self._points[j] for j in np.flatnonzero(~far).tolist()]
        self._budget.spend(3 * len(near))
        with arb_precision(64):
            return sum((1 / (x - y) for y in near if y != x), total)

    def discs(self) -> list[Disc]:
        """A disc for each point on or above the real axis, and the mirror image of each one above it."""
        discs = []
        for x in self._points:
            disc = self._disc(x)
            if not abs(x.imag) > disc.radius:
                discs.append(self._disc(acb(x.real)))
            elif x.imag > 0:
                discs += [disc, disc.mirrored()]
        return discs

    def _disc(self, x: acb) -> Disc:
        """The disc around x of radius degree * |G / G'|. Such a disc holds a root, whatever x is."""
        return Disc(x, (len(self._points) * abs(self._value(x) / self._slope(x))).upper())


def separated_roots(g: Sequence[int], starts: Sequence[acb], bits: int, budget: Budget) -> list[Disc]:
    """Disjoint discs around all the roots, from a starting point for each. May raise `TooHard`."""
    points = _Points(g, starts, budget)
    # Complex balls are boxes, which widen at each of the products in Arb's two-level Horner scheme.
    guard = 3 * math.isqrt(len(g))
    working_bits = 2 * bits
    while working_bits <= 2 * limits.PRECISION_BITS:
        with arb_precision(working_bits + guard):
            points.separate(working_bits)
            discs = points.discs()
            accurate = all(disc.is_accurate_to(bits) for disc in discs)
            if accurate and len(discs) == len(starts) and are_disjoint(discs):
                return discs
        working_bits *= 2
    raise TooHard
