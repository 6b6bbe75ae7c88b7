"""The mean response time of a job of a given service time under a `Ranking`, averaged over its noise."""

import numpy as np

from kvproof.model.ranked import ShortestRemaining
from kvproof.runtime.progress import tracked
from kvproof.theory.numbers.systems import TIE
from kvproof.theory.queue.grids import Array
from kvproof.theory.queue.ranked import panels
from kvproof.theory.queue.ranked.contention import last_factor, noise_cuts
from kvproof.theory.queue.ranked.laws import Atoms
from kvproof.theory.queue.ranked.means import POINTS
from kvproof.theory.queue.ranked.panels import Interpolant, Panels
from kvproof.theory.queue.ranked.ranking import Ranking

_TOLERANCE = 1e-9
# So many sizes are averaged over the noise at once.
_BLOCK = 64


def mean_by_size(ranking: Ranking, service: Array) -> Array:
    """The means at these service times, which are in the queue's own unit of time, as the means are."""
    x = service / ranking.unit
    low, high = ranking.span()
    high = max(high, 2 * float(x.max()) * ranking.noise.marks[-1])
    table = _tabulated(ranking, low, high)
    stretched = _stretched_time(table)
    noise = ranking.noise
    if isinstance(noise, Atoms):
        means = np.zeros_like(x)
        for factor, share in zip(noise.values, noise.shares, strict=True):
            # The table is smooth across a key that jobs have, where the wait follows the tie rule.
            keys = np.maximum(x * factor, low)
            before = ranking.at(keys * (1 - TIE), POINTS)
            state = ranking.at(keys * (1 + TIE), POINTS)
            waits = ranking.wait(state.old_square, before.idle, state.idle)
            means += share * (waits + _residence(ranking, stretched, x, factor, 1 / before.idle))
        return np.asarray(means * ranking.unit)

    smooth = Interpolant(table)
    blocks = []
    for block in tracked(np.array_split(x, len(x) // _BLOCK + 1), "averaging over the noise"):
        cuts = noise_cuts(smooth.edges / block[:, None], ranking.until)
        rows, factors, weights = noise.rule(cuts, POINTS)
        waits, stretch = smooth(block[rows] * factors)
        times = waits + _residence(ranking, stretched, block[rows], factors, stretch)
        blocks.append(np.bincount(rows, weights * times, len(block)))
    return np.concatenate(blocks) * ranking.unit


def _residence(ranking: Ranking, stretched: Interpolant, x: Array, noise: Array, stretch: Array) -> Array:
    """The time from a job's first service to its end. `stretch` is 1 / idle just below its key."""
    if not isinstance(ranking.policy, ShortestRemaining):
        return x * stretch
    last_rank = x * last_factor(noise, float(ranking.policy.preempt_until))
    return np.asarray(x + stretched(x * noise)[0] - stretched(last_rank)[0])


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


def _stretched_time(table: Panels) -> Interpolant:
    """The integral of 1 / idle - 1 from rank 0, which is the time that a job loses as its rank falls."""
    parts = panels.running_integral((table.values[1] - 1) * table.points, table.widths)
    totals = parts + np.r_[0, np.cumsum(parts[:-1, -1])][:, None]
    return Interpolant(Panels(table.left, table.right, totals[None]))
