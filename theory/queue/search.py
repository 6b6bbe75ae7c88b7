"""Looks for the best thresholds in floats. Nothing here is certified."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from kvproof.model.queue import Queue
from kvproof.runtime.progress import Task
from kvproof.theory.numbers.systems import Floats
from kvproof.theory.queue import slices
from kvproof.theory.queue.cutoff import Cutoff
from kvproof.theory.queue.grids import Array, atoms, size_quantiles
from kvproof.theory.queue.service import server

# The mean response time E[T] at each of some candidates, or infinity where it is not known to be finite.
Objective = Callable[[Array], Array]

# The search runs between the sizes that these shares of jobs exceed.
_SURVIVALS = np.array([0.99, 1e-11])
# Its start is moved into this range of shares of the mean size.
_LOWEST_START = 1e-6
_HIGHEST_START = 1e-2
# More atoms than this are thinned out.
_MOST_ATOMS = 3000

# Up to this many times the cut, all levels are summed.
_SUMMED_CUTS = 4
# An estimate from the first levels is used only if its bounds are within this ratio.
_WIDEST_BOUNDS = 1.1
_ROUGH_CUT = 128
_FINE_CUT = 1024

_QUANTUM_POINTS = 500
# The grid of quanta starts low enough for so many thresholds to lie below the start of the search.
_THRESHOLDS_BELOW_START = 64
# It has the quanta at which one of the first thresholds meets a mark, within a budget, and those just below.
_MARKED_THRESHOLDS = 32
_MARKED_QUANTA = 4000
_JUST_BELOW = 1 - 1e-12
_QUANTA_AT_ONCE = 512
# So many local minima are refined, if they are within this ratio of the least.
_DIPS = 4
_PROMISING = 1.02
# A dip is followed this many points at a time, since marked quanta come in pairs that are nearly equal.
_STRIDE = 3

_THRESHOLD_POINTS = 200
_MOST_SWEEPS = 60
# Sweeps stop once one gains no more than this share.
_LEAST_SWEEP_GAIN = 1e-10
# After a sweep, these multiples of its whole move are tried on top.
_LEAPS = np.array([0, 1, 2, 4, 8, 16])

_QUANTUM_ZOOMS = 7
_THRESHOLD_ZOOMS = 4
# A zoom takes this many steps to each side, and moves only for a gain of more than this share.
_ZOOM_STEPS = 8
_LEAST_ZOOM_GAIN = 1e-14


class Search:
    """A search in a queue that is stable under FCFS. Ages are on the queue's clock.

    Thresholds are sought from `least` to `most`. The `marks` are the ages at which E[T] may jump or have a
    kink: the atoms and the slowdown.
    """

    def __init__(self, queue: Queue) -> None:
        numbers = server(queue, Floats())
        self._queue = queue
        self._server = numbers
        ends = size_quantiles(queue, _SURVIVALS)
        jumps = atoms(queue)
        if not numbers.counts_work:
            ends = numbers.service_age(ends)
            jumps = numbers.service_age(jumps)
        kinks = np.array([] if numbers.lC is None else [numbers.lC])
        mean_size = numbers.size.moment(1)
        self.least = max(min(ends[0], _HIGHEST_START * mean_size), _LOWEST_START * mean_size)
        self.most = ends[1]
        self.marks = np.r_[jumps[:: len(jumps) // _MOST_ATOMS + 1], kinks]

    def at_thresholds(self, ages: Array) -> Array:
        """E[T] for each row of increasing ages, the first of which is 0."""
        levels = slices.slices(self._server, ages, closed=True)
        stable = self._server.lam * slices.effective_service(self._server, levels) < 1
        mean, _ = slices.mean_response(self._server, levels)
        return _where_usable(stable, mean)

    def at_quanta(self, quanta: Array, levels: int | None, cut: int) -> Array:
        """E[T] for each quantum. With many more than `cut` levels, those past it are only estimated."""
        count = levels or math.inf
        ages = quanta[:, None] * np.arange(min(count, _SUMMED_CUTS * cut))
        if count <= _SUMMED_CUTS * cut:
            return self.at_thresholds(ages)
        if self._queue.memory is not None:
            # No estimate of the later levels is at hand, so they are left out where they matter little.
            mean = self.at_thresholds(ages)
            with_half = self.at_thresholds(ages[:, : ages.shape[1] // 2])
            return _where_usable(np.maximum(with_half / mean, mean / with_half) < _WIDEST_BOUNDS, mean)
        head = slices.slices(self._server, quanta[:, None] * np.arange(cut + 1), closed=False)
        cutoff = Cutoff(self._queue, self._server, quanta[:, None], cut)
        (low, high), _ = cutoff.mean_response(head)
        _, most_service = cutoff.effective_service(head)
        stable = self._server.lam * most_service < 1
        return _where_usable(stable & (high < _WIDEST_BOUNDS * low), (low + high) / 2)

    def _quantum_grid(self, levels: int | None) -> Array:
        affordable = max(_MARKED_QUANTA // max(len(self.marks), 1), 1)
        thresholds = min((levels or math.inf) - 1, affordable, _MARKED_THRESHOLDS)
        marked = np.unique(self.marks[:, None] / np.arange(1, thresholds + 1))
        marked = marked[marked > 0]
        start = self.least / min(levels or 1, _THRESHOLDS_BELOW_START)
        return np.unique(np.r_[np.geomspace(start, self.most, _QUANTUM_POINTS), marked, marked * _JUST_BELOW])

    def quantum(self, levels: int | None) -> float | None:
        """The best of the deepest few minima on a grid that includes every kink, each refined."""
        grid = self._quantum_grid(levels)
        parts = np.array_split(grid, len(grid) // _QUANTA_AT_ONCE + 1)
        values = np.concatenate([self.at_quanta(part, levels, _ROUGH_CUT) for part in parts])
        padded = np.r_[np.inf, values, np.inf]
        dips = np.flatnonzero((values <= padded[:-2]) & (values < padded[2:]))
        deepest = dips[np.argsort(values[dips])][:_DIPS]
        promising = deepest[values[deepest] < _PROMISING * values.min()]
        if not len(promising):
            return None

        def objective(quanta: Array) -> Array:
            return self.at_quanta(quanta, levels, _FINE_CUT)

        # With more levels summed, a dip may lie elsewhere.
        bottoms = {_downhill(objective, grid, int(dip)) for dip in promising}
        _, best = min(_zoom(objective, grid, bottom, _QUANTUM_ZOOMS) for bottom in bottoms)
        return best

    def thresholds(self, levels: int, quantum: float) -> Array:
        """Moves one threshold at a time to its best place anywhere, from equal and from widening spacings."""
        steps = np.arange(1.0, levels)
        starts = (quantum * steps, quantum * steps**1.5, quantum * 2 ** (steps - 1))
        spread = np.geomspace(self.least, self.most, _THRESHOLD_POINTS)
        grid = np.unique(np.r_[spread, self.marks[self.marks > 0]])
        task = Task("searching for thresholds", len(starts) * _MOST_SWEEPS)
        results = []
        for ages in starts:
            value = math.inf
            for _ in range(_MOST_SWEEPS):
                before = value
                value, ages = self._sweep(ages, grid)
                task.advance()
                if not value < before * (1 - _LEAST_SWEEP_GAIN):
                    break
            results.append((value, ages.tolist()))
        _, best = min(results)
        return np.unique(best)

    def _sweep(self, start: Array, grid: Array) -> tuple[float, Array]:
        """E[T] and the thresholds, after each has moved once."""
        ages = start
        for index in range(len(ages)):
            ages = self._move(ages, index, grid)
        # Neighbours pull on each other, so go on in the direction of the whole sweep.
        ahead = np.sort(np.abs(ages + _LEAPS[:, None] * (ages - start)), axis=1)
        values = self.at_thresholds(np.c_[np.zeros(len(ahead)), ahead])
        return values.min(), ahead[np.argmin(values)]

    def _move(self, ages: Array, index: int, grid: Array) -> Array:
        """The thresholds, with the one at `index` moved to its best place."""
        others = np.delete(ages, index)

        def objective(places: Array) -> Array:
            rows = np.c_[np.zeros(len(places)), np.tile(others, (len(places), 1)), places]
            return self.at_thresholds(np.sort(rows, axis=1))

        places = np.union1d(grid, ages[index : index + 1])
        _, place = _zoom(objective, places, int(np.argmin(objective(places))), _THRESHOLD_ZOOMS)
        return np.sort(np.r_[others, place])


def _where_usable(usable: NDArray[np.bool_], values: Array) -> Array:
    """The values in a flat array, with infinity for each that is not usable or not positive."""
    return np.where(usable & (values > 0), values, np.inf).ravel()


def _downhill(objective: Objective, grid: Array, index: int) -> int:
    """The index of a point that is no higher than its neighbours, so that they bracket a minimum."""
    while True:
        first = max(index - _STRIDE, 0)
        values = objective(grid[first : index + _STRIDE + 1])
        if not values.min() < values[index - first] * (1 - _LEAST_ZOOM_GAIN):
            return index
        index = first + int(np.argmin(values))


def _zoom(objective: Objective, grid: Array, index: int, rounds: int) -> tuple[float, float]:
    """The least value near a grid point, and its place. The point itself always stays a candidate."""
    for _ in range(rounds):
        low = grid[max(index - 1, 0)]
        here = grid[index]
        high = grid[min(index + 1, len(grid) - 1)]
        grid = np.r_[np.linspace(low, here, _ZOOM_STEPS + 1), np.linspace(here, high, _ZOOM_STEPS + 1)[1:]]
        values = objective(grid)
        index = _ZOOM_STEPS  # where the point now is
        if values.min() < values[index] * (1 - _LEAST_ZOOM_GAIN):
            index = int(np.argmin(values))
    return float(values[index]), float(grid[index])
