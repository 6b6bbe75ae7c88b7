"""The distribution of a job's last slice under MLPT, approximated by uniform pieces.

The sizes are cut into intervals called cells, each within one level. The jobs of a cell are replaced by a
uniform distribution with their mean and variance. The symbols are those of `slices`.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kvproof.model.queue import Queue
from kvproof.theory.queue.by_size import FloatLevels
from kvproof.theory.queue.grids import Array, atoms, size_quantiles

Complexes = NDArray[np.complex128]

# Up to this many discrete sizes each get a cell of their own.
_FEW_ATOMS = 256
# Otherwise cells end at the sizes that jobs exceed with these odds, and at this many ages on each of a linear
# and a logarithmic scale.
_ODDS = np.geomspace(1e7, 1e-14, 64)
_SURVIVALS = _ODDS / (1 + _ODDS)
_AGES = 32
# Sizes are lumpy if somewhere their density on a logarithmic scale is above this.
_LUMPY_DENSITY = 3

# 1 - (1 - exp(-z)) / z = z/2! - z^2/3! + ..., which is summed where the closed form would cancel.
_SERIES = [0.0, *((-1) ** (k + 1) / math.factorial(k + 1) for k in range(1, 10))]
_SERIES_RADIUS = 0.1


@dataclass(frozen=True)
class Pieces:
    """Uniform pieces in order of `level`. Each is a share `weight` of all jobs. Width 0 is an atom."""

    level: NDArray[np.intp]
    weight: Array
    start: Array
    width: Array

    def mean(self) -> float:
        return float(self.weight @ (self.start + self.width / 2))

    def one_minus_transform(self, s: Complexes, part: slice, delay: Array | float = 0.0) -> Complexes:
        """E[1 - exp(-s (Y + delay))] over the jobs in `part`, where Y is the last slice.

        It is accurate relative to itself even for small s. Near load 1, the wait depends on its last digits.
        """
        until_start = np.expm1(-s[:, None] * (self.start[part] + delay))
        if not self.width[part].any():
            return np.asarray(-until_start @ self.weight[part])
        z = s[:, None] * self.width[part]
        small = np.abs(z) < _SERIES_RADIUS
        spread = np.empty_like(z)
        spread[small] = np.polynomial.polynomial.polyval(z[small], _SERIES)
        spread[~small] = 1 + np.expm1(-z[~small]) / z[~small]
        return np.asarray(((1 + until_start) * spread - until_start) @ self.weight[part])


class Cells:
    """Cuts up the sizes of the jobs that end in the first `count` levels."""

    def __init__(self, queue: Queue, levels: FloatLevels, count: int) -> None:
        self._levels = levels
        self._count = count
        self._has_last_level = levels.closed and count == len(levels.work)
        self._atoms = atoms(queue)
        self._exact = 0 < len(self._atoms) <= _FEW_ATOMS
        self._by_share = self._atoms if self._exact else size_quantiles(queue, _SURVIVALS)
        shares = -np.diff(_SURVIVALS)
        self.lumpy = len(self._atoms) > 0 or any(shares > _LUMPY_DENSITY * np.diff(np.log(self._by_share)))

    def _last_edge(self, reach: float) -> float:
        levels = self._levels
        if not self._has_last_level:
            return float(levels.work[self._count])
        if self._exact:
            return max(float(self._atoms[-1]), float(levels.work[-1]))
        numbers = levels.server
        return float(numbers.work_age(numbers.service_age(levels.work[-1]) + reach))

    def _edges(self, reach: float, halvings: int) -> Array:
        numbers = self._levels.server
        last = self._last_edge(reach)
        slowdown = [] if numbers.lC is None else [numbers.lC]
        edges = np.r_[self._levels.work[: self._count], self._by_share, slowdown, last]
        if self._exact:
            return np.unique(edges[edges <= last])
        unit = min(float(numbers.size.moment(1)), reach)
        logarithmic = unit * np.expm1(np.linspace(0, np.log1p(last / unit), _AGES, endpoint=False))
        linear = numbers.work_age(np.linspace(0, reach, _AGES))
        edges = np.r_[edges, logarithmic, linear]
        edges = np.unique(edges[edges <= last])
        # Every cell is halved, so that two resolutions have no cell in common to hide an error in.
        for _ in range(halvings):
            edges = np.union1d(edges, (edges[:-1] + edges[1:]) / 2)
        return edges

    def pieces(self, reach: float, halvings: int) -> Pieces:
        """Pieces that resolve slices up to the length `reach`. Longer ones may be lumped at their mean."""
        levels = self._levels
        numbers = levels.server
        edges = self._edges(reach, halvings)
        tails = numbers.service_tails(edges, 2)
        # E[S^n; L is in the cell], for n = 0, 1, 2.
        weight, first, second = (-np.diff(tail) for tail in tails)
        level = np.searchsorted(levels.work, edges[:-1], side="right") - 1

        low = numbers.service_age(edges[:-1])
        high = numbers.service_age(edges[1:])
        mean = np.clip(np.nan_to_num(first / weight), low, high)
        variance = np.maximum(np.nan_to_num(second / weight) - mean**2, 0)
        # A uniform distribution of width w has the variance w^2 / 12. No piece may start before its cell.
        width = np.minimum(np.sqrt(12 * variance), np.minimum(2 * (mean - low), high - low))
        if self._exact:
            mean = high
            width = np.zeros_like(width)
        start = levels.last_slice(edges[:-1], level) + (mean - low) - width / 2

        # Two atoms complete the cells: the jobs of size 0, and those that end beyond the last edge.
        empty = 1 - tails[0][0] if 0 in self._atoms[:1] else 0.0
        longer = tails[0][-1] if self._has_last_level else 0.0
        last_level = np.array([self._count - 1])
        excess = np.fmax(tails[1][-1] / tails[0][-1] - high[-1], 0)
        longer_start = levels.last_slice(edges[-1:], last_level) + excess

        weight = np.r_[empty, weight, longer]
        kept = weight > 0
        return Pieces(
            level=np.r_[0, level, last_level][kept],
            weight=weight[kept],
            start=np.r_[0, start, longer_start][kept],
            width=np.r_[0, width, 0][kept],
        )
