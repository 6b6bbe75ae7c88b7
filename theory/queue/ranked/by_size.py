"""The mean response time of a job of a given service time under a `Ranking`, averaged over its noise."""

from collections.abc import Callable

import numpy as np

from kvproof.runtime.progress import tracked
from kvproof.theory.numbers.systems import TIE
from kvproof.theory.queue.grids import Array
from kvproof.theory.queue.ranked import panels
from kvproof.theory.queue.ranked.contention import last_factor, noise_cuts
from kvproof.theory.queue.ranked.laws import Atoms, Smooth
from kvproof.theory.queue.ranked.means import POINTS
from kvproof.theory.queue.ranked.panels import Interpolant, Panels
from kvproof.theory.queue.ranked.ranking import Ranking

_TOLERANCE = 1e-9
# So many sizes are averaged over the noise at once.
_BLOCK = 64
_AVERAGING = "averaging over the noise"


# The integral of 1 / idle - 1 from rank 0, which is the time that a job loses as its rank falls to 0.
TimeLost = Callable[[Array], Array]


def mean_by_size(ranking: Ranking, service: Array) -> Array:
    """The means at these service times, which are in the queue's own unit of time, as the means are."""
    x = service / ranking.unit
    low, high = ranking.span()
    high = max(high, 2 * float(x.max()) * ranking.noise.marks[-1])
    if isinstance(ranking.noise, Smooth):
        means = _over_density(ranking, ranking.noise, _tabulated(ranking, low, high), x)
    elif ranking.is_atomic:
        means = _over_atoms(ranking, ranking.noise, _lost_by_steps(ranking, high), x)
    else:
        means = _over_atoms(ranking, ranking.noise, _lost_by_table(_tabulated(ranking, low, high)), x)
    # No job leaves before its service is done, whatever the rounding.
    return np.asarray(np.maximum(means * ranking.unit, service))


def _over_atoms(ranking: Ranking, noise: Atoms, lost: TimeLost, x: Array) -> Array:
    means = np.zeros_like(x)
    for factor, share in tracked(list(zip(noise.values, noise.shares, strict=True)), _AVERAGING):
        before = ranking.at(x * factor * (1 - TIE), POINTS)
        state = ranking.at(x * factor * (1 + TIE), POINTS)
        waits = ranking.wait(state.old_square, before.idle, state.idle)
        means += share * (waits + _residence(ranking, lost, x, factor, 1 / before.idle))
    return means


def _over_density(ranking: Ranking, noise: Smooth, table: Panels, x: Array) -> Array:
    smooth = Interpolant(table)
    lost = _lost_by_table(table)
    blocks = []
    for block in tracked(np.array_split(x, len(x) // _BLOCK + 1), _AVERAGING):
        rows, factors, weights = noise.rule(noise_cuts(smooth.edges / block[:, None], ranking.until), POINTS)
        waits, stretch = smooth(block[rows] * factors)
        times = waits + _residence(ranking, lost, block[rows], factors, stretch)
        blocks.append(np.bincount(rows, weights * times, len(block)))
    return np.concatenate(blocks)


def _residence(ranking: Ranking, lost: TimeLost, x: Array, noise: Array, stretch: Array) -> Array:
    """The time from a job's first service to its end. `stretch` is 1 / idle just below its key."""
    if ranking.until is None:
        return x * stretch
    return x + lost(x * noise) - lost(x * last_factor(noise, ranking.until))


def _tabulated(ranking: Ranking, low: float, high: float) -> Panels:
    """The wait of a key that no other job has, and 1 / idle."""

    def sampled(ranks: Array) -> Array:
        state = ranking.at(ranks, POINTS)
        return np.array([ranking.wait(state.old_square, state.idle, state.idle), 1 / state.idle])

    def excess(found: Panels) -> Array:
        # A wait that is far shorter than the job itself needs no relative accuracy.
        scales = found.values.max(axis=-1)
        scales[0] += found.left / ranking.noise.marks[-1]
        return np.asarray((panels.misfit(found.values) / scales).max(axis=0) / _TOLERANCE)

    left, right = ranking.first_panels(low, high)
    return panels.refined(sampled, left, right, excess, ranking.most_halvings)


def _lost_by_table(table: Panels) -> TimeLost:
    parts = panels.running_integral((table.values[1] - 1) * table.points, table.widths)
    totals = parts + np.r_[0, np.cumsum(parts[:-1, -1])][:, None]
    integral = Interpolant(Panels(table.left, table.right, totals[None]))
    return lambda ranks: np.asarray(integral(ranks)[0])


def _lost_by_steps(ranking: Ranking, high: float) -> TimeLost:
    """For a ranking whose idle share changes only at its jumps."""
    edges = np.r_[0, ranking.jumps()[1], high]
    totals = np.r_[0, np.cumsum((1 / ranking.at(edges[:-1], POINTS).idle - 1) * np.diff(edges))]
    return lambda ranks: np.asarray(np.interp(ranks, edges, totals))
