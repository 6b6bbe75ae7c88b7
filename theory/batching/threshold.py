"""The least input length from which a mix of decode lengths is always stable.

G is the reversed characteristic polynomial of `stability`. With a common input l0, G = l0 a + b for two
fixed polynomials a and b. A crossing is a real l0 at which G has a root on the unit circle.

Write G_c for G at l0 = c. For l0 >= c, G is a combination of a and G_c with non-negative weights. So if
arcs cover the circle on each of which both lie in one half plane, there is no crossing at or above c,
and one verdict holds for every l0 >= c.

The search for c uses the same cover. An arc on which a and G_c plainly point in opposite directions
holds a crossing above c. It is located in high precision, c moves just above it, and the cover restarts.
The cover needs no proof of that crossing, but the crossing is reported only if Arb has bracketed it.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from flint import arb, fmpq

from kvproof.model.batching import Workload, with_input
from kvproof.runtime.precision import arb_precision
from kvproof.runtime.progress import Task
from kvproof.theory.batching.formulas import scaled_weights
from kvproof.theory.batching.stability import VERDICT_WORK
from kvproof.theory.numbers.systems import ends
from kvproof.theory.polynomial.budget import Budget, TooHard
from kvproof.theory.polynomial.count import count_roots
from kvproof.theory.polynomial.cover import Arcs, cover
from kvproof.theory.polynomial.curve import Curve

_WORK = 1.2e8
_VERDICTS_WORK = 2 * VERDICT_WORK
# The work of setting up a verdict, for each stage.
_COST_OF_A_STAGE = 1
# c is a multiple of this, and lies between a half and one and a half of it above the highest crossing.
_RESOLUTION = Fraction(1, 2**24)
# Rounding up past a crossing can skip a stable integer, so up to this many lower ones are tried.
_STEPS_DOWN = 4
# A value is plainly not 0 if it is this many times its uncertainty.
_PLAIN = 8
_FALSE_POSITION_STEPS = 200


@dataclass(frozen=True)
class Boundary:
    """An integer `input` length that is proved stable, where the one below it, if any, is proved unstable.

    `stable_above` says that every longer integer input is proved stable too. In that case `crossing` is
    the highest crossing, if there is one that is not negative and it was `located` with proof.
    """

    input: int
    stable_above: bool
    crossing: Fraction | None = None
    located: bool = True


@dataclass(frozen=True)
class _Crossing:
    """An input length. It is `proved` if a crossing is shown to lie within the resolution of it."""

    input: Fraction
    proved: bool


def find_boundary(mix: Workload) -> Boundary:
    """The boundary of a mix whose inputs are 0 and whose decode lengths have gcd 1.

    Raises `TooHard` if the stability of some input length cannot be decided.
    """

    def stable(l0: int) -> bool:
        g, _ = scaled_weights(with_input(mix, Fraction(l0)))
        budget.spend(_COST_OF_A_STAGE * len(g))
        return count_roots(g, budget) == (0, 0)

    highest, covered = _highest_crossing(mix)
    crossing = highest.input if highest.input >= 0 else None
    # A bisection can take hundreds of verdicts, so they share one budget.
    budget = Budget(_VERDICTS_WORK, Task("testing input lengths", _VERDICTS_WORK))
    least = 0 if crossing is None else math.ceil(crossing + _RESOLUTION)
    # c is always positive, so the cover says nothing of l0 = 0.
    if covered and stable(max(least, 1)):
        least = max(least, 1)
        for _ in range(_STEPS_DOWN):
            if least == 0 or not stable(least - 1):
                if not highest.proved:
                    return Boundary(least, stable_above=True, located=False)
                if crossing is None and least == 1:
                    # 0 is unstable and every input from just above it is stable.
                    crossing = Fraction(0)
                return Boundary(least, stable_above=True, crossing=crossing)
            least -= 1
    return Boundary(_bisect(stable, least), stable_above=False)


def _bisect(stable: Callable[[int], bool], start: int) -> int:
    """A stable input length whose predecessor is not, by bisection."""
    low, high = -1, start
    while not stable(high):
        low, high = high, 2 * high + 1
    while high - low > 1:
        middle = (low + high) // 2
        if stable(middle):
            high = middle
        else:
            low = middle
    return high


def _highest_crossing(mix: Workload) -> tuple[_Crossing, bool]:
    """The highest crossing found, and whether the cover just above it succeeded."""
    b, _ = scaled_weights(mix)
    # At l0 = 0, a request at stage j holds j + 1 tokens. Each unit of l0 adds one more.
    a = [weight // (stage + 1) for stage, weight in enumerate(b)]
    limit = Curve(a)
    budget = Budget(_WORK, Task("searching for the threshold", _WORK))
    # At x = -1 both polynomials are real, so there is always a crossing there.
    highest = _Crossing(-Fraction(_at_minus_one(b), _at_minus_one(a)), proved=True)
    covered = False
    with suppress(TooHard):
        while True:
            c = math.ceil(max(highest.input, Fraction(0)) / _RESOLUTION + Fraction(1, 2)) * _RESOLUTION
            # This is G_c times the denominator of c, which keeps its coefficients whole.
            at_c = Curve([c.numerator * a_j + c.denominator * b_j for a_j, b_j in zip(a, b, strict=True)])
            arc = _arc_with_a_crossing(limit, at_c, budget)
            if arc is None:
                covered = True
                break
            depth, index = arc
            crossing = _locate(limit, at_c, c, depth, index, budget)
            if crossing.input <= c:
                break  # The search is stuck, and the cover stays incomplete.
            highest = crossing
    return highest, covered


def _at_minus_one(coefficients: Sequence[int]) -> int:
    return sum(coefficients[::2]) - sum(coefficients[1::2])


def _arc_with_a_crossing(limit: Curve, at_c: Curve, budget: Budget) -> tuple[int, int] | None:
    """The depth and index of an arc with a crossing above c, or None if the whole circle is covered."""
    for arcs in cover([limit, at_c], budget):
        index = _plain_crossing(arcs)
        if index is not None:
            return arcs.depth, index
    return None


def _plain_crossing(arcs: Arcs) -> int | None:
    """The index of the arc with the highest crossing that its ends leave in no doubt, if there is one."""
    uncleared = ~arcs.cleared
    limit_ends, at_c_ends = arcs.ends[..., uncleared]
    limit_slack, at_c_slack = arcs.slack[:, 0, uncleared]
    with np.errstate(all="ignore"):
        # The cross product of the two curves changes sign where they are parallel.
        limit_scaled = limit_ends / np.abs(limit_ends).max(axis=0)
        at_c_scaled = at_c_ends / np.abs(at_c_ends).max(axis=0)
        cross_at_start, cross_at_end = (limit_scaled.conj() * at_c_scaled).imag
        # Interpolate both curves to that point. There -G_c / a is the height of the crossing above c.
        share_of_arc = cross_at_start / (cross_at_start - cross_at_end)
        limit = limit_ends[0] + share_of_arc * (limit_ends[1] - limit_ends[0])
        at_c = at_c_ends[0] + share_of_arc * (at_c_ends[1] - at_c_ends[0])
        height = -(at_c / limit).real
        plain = (
            (cross_at_start * cross_at_end <= 0)
            & (np.abs(limit) > _PLAIN * limit_slack)
            & (np.abs(at_c) > _PLAIN * at_c_slack)
            & (height > 0)
        )
    if not plain.any():
        return None
    return int(arcs.index[uncleared][np.argmax(np.where(plain, height, 0))])


def _locate(limit: Curve, at_c: Curve, c: Fraction, depth: int, index: int, budget: Budget) -> _Crossing:
    """The crossing on an arc: c - G_c / a at the turn where that is real."""
    shift = at_c.shift - limit.shift
    bits = 4 * depth + 3 * abs(shift) + 128

    def cross_product(turn: arb) -> arb:
        budget.spend(2 * at_c.sparse.cost)
        return (limit.ball(turn).conjugate() * at_c.ball(turn)).imag

    def input_at(turn: arb) -> arb:
        height = -(at_c.ball(turn) / limit.ball(turn)).real * arb(2) ** shift
        return (c.numerator + height) / c.denominator

    # The search narrows the turn to `bits`. The bracket is a little wider, and its signs need more bits.
    with arb_precision(2 * bits + limit.sparse.guard):
        start = arb(fmpq(index, 2**depth))
        end = arb(fmpq(index + 1, 2**depth))
        turn = _false_position(cross_product, start, end, arb(2) ** -bits)
        estimate = input_at(turn)
        if not estimate.is_finite():
            raise TooHard
        reach = arb(2) ** (8 - bits)
        changes_sign = cross_product(turn - reach) * cross_product(turn + reach) < 0
        is_narrow = input_at(turn + arb(0, reach)).rad() < float(_RESOLUTION / 4)
        lower_end, _ = ends(estimate)
        return _Crossing(lower_end, proved=changes_sign and is_narrow)


def _false_position(function: Callable[[arb], arb], old: arb, new: arb, tolerance: arb) -> arb:
    """A guess of a zero between two points, by the Illinois variant. It may be wrong, so test it."""
    at_old = function(old).mid()
    at_new = function(new).mid()
    for _ in range(_FALSE_POSITION_STEPS):
        if at_new == at_old or at_new.is_zero() or abs(new - old) < tolerance:
            break
        point = (new - at_new * (new - old) / (at_new - at_old)).mid()
        at_point = function(point).mid()
        if at_point * at_new < 0:
            old = new
            at_old = at_new
        else:
            at_old = at_old / 2
        new = point
        at_new = at_point
    return new
