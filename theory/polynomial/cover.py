"""Covers the upper half of a circle with arcs on which curves provably keep away from 0.

On an arc of angle h, a curve H lies within h^2 max|H''| / 8 of its chord, a distance called the tube.
An arc is cleared when the chords of all the curves, thickened by their tubes and by their rounding
errors, lie in one open half plane. Then no curve vanishes there, and nor does any combination of them
with positive weights. Other arcs are cut in eight. The lower half of the circle is the mirror image.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from kvproof.theory.polynomial.budget import Budget, TooHard
from kvproof.theory.polynomial.curve import Curve
from kvproof.theory.polynomial.fourier import UNIT_ROUNDOFF, Complexes, Floats, Indexes

# Much deeper, the values at the ends of an arc would underflow.
DEEPEST = 900
_MOST_ARCS = 2**22
# Past this depth an index is a Python integer, because it could overflow an int64.
_INT64_DEPTH = 60
# The cover gives up if, past this depth, more than so many levels in a row have cleared no arc.
_STALLED_DEPTH = 60
_STALLED_LEVELS = 2
# The work of one level of arcs, however few they are, in the units of `Budget`.
_LEVEL_COST = 100


@dataclass(frozen=True)
class Arcs:
    """Arcs from index / 2^depth of a turn to the next such point.

    `ends[c, e]` is curve c at the start (e = 0) or end of each arc, and `slack[c, e]` its thickening.
    """

    depth: int
    index: Indexes
    ends: Complexes
    slack: Floats
    cleared: NDArray[np.bool_]

    def without_first(self) -> "Arcs":
        return Arcs(self.depth, self.index[1:], self.ends[..., 1:], self.slack[..., 1:], self.cleared[1:])


def cover(curves: Sequence[Curve], budget: Budget, deepest: int = DEEPEST) -> Iterator[Arcs]:
    """Yields ever finer arcs, until all are cleared.

    The arc that starts on the positive axis, where 1 - x may vanish, is left out once it is so short
    that each curve's `slope` keeps its polynomial G away from 0 there.
    """
    depth = max(curve.grid_depth for curve in curves) + 2
    # The arcs still to cover start at `starts`, and each is cut into `pieces`. The first is the half circle.
    starts = np.zeros(1, dtype=np.int64)
    pieces = 2 ** (depth - 1)
    stalled_levels = 0
    while len(starts):
        stalled = stalled_levels > _STALLED_LEVELS and depth > _STALLED_DEPTH
        if depth > deepest or stalled or len(starts) * pieces > _MOST_ARCS:
            raise TooHard
        points = starts[:, None] + np.arange(pieces + 1).astype(starts.dtype)
        arcs = _arcs_between(points, depth, curves, budget)
        # An arc's angle must be at most 1 / (2 slope), and 13 is just above 4 pi.
        skip_first = arcs.index[0] == 0 and all(13 * curve.slope <= 2**depth for curve in curves)
        stalled_levels = 0 if arcs.cleared.any() or skip_first else stalled_levels + 1
        if skip_first:
            arcs = arcs.without_first()
        yield arcs

        pieces = 8
        depth += 3
        starts = arcs.index[~arcs.cleared]
        if depth > _INT64_DEPTH:
            starts = starts.astype(object)
        starts = starts * pieces


def _arcs_between(points: Indexes, depth: int, curves: Sequence[Curve], budget: Budget) -> Arcs:
    """The arcs between neighbours in each row of `points`, with those marked that can be cleared."""
    ends_by_curve = []
    slack_by_curve = []
    for curve in curves:
        tube = (2 * math.pi / 2**depth) ** 2 / 8 * curve.bend
        # Arb is slow, so floats serve until their error exceeds the tube of arcs eight times as long.
        values, errors = curve.values(points.ravel(), depth, 64 * tube, budget)
        values = values.reshape(points.shape)
        errors = errors.reshape(points.shape)
        thickening = np.maximum(errors[:, :-1], errors[:, 1:]).ravel() + tube
        ends_by_curve.append([values[:, :-1].ravel(), values[:, 1:].ravel()])
        slack_by_curve.append([thickening, thickening])
    index = points[:, :-1].ravel()
    ends = np.array(ends_by_curve)
    slack = np.array(slack_by_curve)
    budget.spend((_LEVEL_COST + len(index) / 5) * len(curves) ** 2)
    # If one curve dwarfed another, every normal that is tried would graze the larger. So each is brought near
    # size 1 by a power of two, which is exact and moves no point across a line through 0.
    _, exponents = np.frexp(np.abs(ends).max(axis=1, keepdims=True) + slack.max(axis=1, keepdims=True))
    scale = np.ldexp(1.0, -exponents)
    rows = 2 * len(curves)
    cleared = _in_a_half_plane((ends * scale).reshape(rows, -1), (slack * scale).reshape(rows, -1))
    return Arcs(depth, index, ends, slack, cleared)


def _in_a_half_plane(points: Complexes, slack: Floats) -> NDArray[np.bool_]:
    """For each column, whether a line through 0 is found that has all its thickened points on one side.

    The normals that are tried point to the nearest point of each segment between two of the points.
    """
    sizes = np.abs(points)
    # The second term covers the rounding errors of the projection below.
    needed = slack + 64 * UNIT_ROUNDOFF * sizes
    found = np.zeros(points.shape[1], dtype=bool)
    with np.errstate(all="ignore"):
        for a, b in combinations(range(len(points)), 2):
            direction = points[b] - points[a]
            direction = direction / np.abs(direction)
            # These are the segment's ends, rotated so that it runs from left to right.
            left = points[a] / direction
            right = points[b] / direction
            passes_origin = (left.real < 0) & (right.real > 0)
            perpendicular = 1j * direction * np.sign(left.imag)
            nearer_end = np.where(sizes[a] < sizes[b], points[a], points[b])
            normal = np.where(passes_origin, perpendicular, nearer_end)
            projections = (points * (normal / np.abs(normal)).conj()).real
            found |= (projections > needed).all(axis=0)
    return found


def roots_inside(curve: Curve, budget: Budget, deepest: int = DEEPEST) -> int:
    """The number of roots of G within the circle, by the argument principle. G(radius) must be positive.

    The arguments of H at the ends of cleared arcs, in order, never step by as much as half a turn.
    H starts near the direction -i, and at the far end 1 - x is positive, so its argument is that of G.
    """
    depths = []
    indexes = []
    ends = []
    for arcs in cover([curve], budget, deepest):
        depths.append(arcs.depth)
        indexes.append(arcs.index[arcs.cleared])
        ends.append(arcs.ends[0][:, arcs.cleared])

    # Put the arcs of all depths in order around the circle.
    finest = depths[-1]
    dtype = object if finest > _INT64_DEPTH else np.int64
    positions = [
        index.astype(dtype) << (finest - depth) for depth, index in zip(depths, indexes, strict=True)
    ]
    order = np.argsort(np.concatenate(positions))
    angles = np.angle(np.concatenate(ends, axis=1))[:, order].T.ravel()

    # `np.angle` jumps by a whole turn where H crosses the negative axis. Those jumps are taken out.
    jumps = np.rint(np.diff(angles, prepend=-math.pi / 2) / (2 * math.pi)).sum()
    return round(float(angles[-1] / math.pi - 2 * jumps))
