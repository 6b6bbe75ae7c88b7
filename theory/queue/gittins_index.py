"""The Gittins index at one age, to high accuracy. It is the slope of the steepest chord, as in `gittins`."""

import math

import numpy as np
from flint import arb

from kvproof.model.queue import Queue
from kvproof.model.sizes import Continuous, Gamma, Weibull
from kvproof.runtime.errors import InputError
from kvproof.theory.queue.densities import density
from kvproof.theory.queue.excess import Excess, excess, served_between
from kvproof.theory.queue.gittins import GittinsIndex, with_a_mean
from kvproof.theory.queue.grids import Array, atoms
from kvproof.theory.queue.service import Server

# An age times this, and no less than the least age, is just after it.
_JUST_AFTER = 1 + 1e-14
_LEAST_AGE = 1e-300
# A smaller mean excess counts as none.
_LEAST_EXCESS = 1e-290
# The lengths of the chords that are tried for a density, in units of the mean service that a job has left.
# At most one job in 1e9 outlasts the longest, so no longer chord is noticeably steeper.
_CHORD_LENGTHS = np.geomspace(1e-30, 1e9, 9500)
# A chord over a smaller share of the surviving jobs is rounding noise, and the hazard rate stands for it.
_LEAST_DONE = 1e-5
# If more jobs than this share survive, numerical integration has digits to spare.
_WELL_INTEGRATED = 1e-7
# Slopes this close, relatively, count as equal.
_ATOMS_TIE = 1e-13
_DENSITY_TIE = 1e-8
# The grid can miss the top of a peak by one step, so the highest few within this ratio are all refined.
_PEAKS = 8
_PROMISING = 0.98
_ZOOMS = 4
_ZOOM_POINTS = 41


def _hazard(queue: Queue, server: Server, work: float, survival: float) -> float:
    """The hazard rate just after this much work, for each unit of service time."""
    size = queue.size
    if isinstance(size, Continuous):
        height = float(size.distribution.pdf(work * _JUST_AFTER))
    elif work == 0 and isinstance(size, Weibull | Gamma) and size.shape < 1:
        height = math.inf
    else:
        height = float(density(size, arb(max(work * _JUST_AFTER, _LEAST_AGE))))
    rate: float = server.beta if server.lC is not None and work >= server.lC else 1.0
    return height / survival * rate


def _slopes(server: Server, here: Excess, ends: Array, least_done: float) -> Array:
    """The slopes of the chords to these work ages, or 0 where at most `least_done` of the jobs end."""
    there = excess(server, ends)
    done = here.survival - there.survival
    return np.where(done > least_done * here.survival, done / served_between(here, there), 0)


def _last_steepest(slopes: Array, tie: float) -> int:
    return int(np.flatnonzero(slopes >= slopes.max() * (1 - tie))[-1])


def _chord(server: Server, here: Excess, end: float, slope: float) -> GittinsIndex:
    return GittinsIndex(float(slope), float(server.service_age(end) - here.age[0]))


def _with_atoms(queue: Queue, server: Server, work: float, here: Excess) -> GittinsIndex:
    """The steepest chord ends at an atom."""
    sizes = atoms(queue)
    ends = sizes[sizes > work * _JUST_AFTER]
    slopes = _slopes(server, here, ends, least_done=0.0)
    best = _last_steepest(slopes, _ATOMS_TIE)
    return _chord(server, here, ends[best], slopes[best])


def _top_of_peak(server: Server, here: Excess, ends: Array, peak: int) -> float:
    """The end of the steepest chord between the neighbours of this one, by zooming in."""
    for _ in range(_ZOOMS):
        ends = np.linspace(ends[max(peak - 1, 0)], ends[min(peak + 1, len(ends) - 1)], _ZOOM_POINTS)
        peak = int(np.argmax(_slopes(server, here, ends, _LEAST_DONE)))
    return float(ends[peak])


def _steepest_peak(server: Server, here: Excess, ends: Array, slopes: Array) -> GittinsIndex:
    padded = np.r_[0, slopes, 0]
    peaks = np.flatnonzero((slopes >= padded[:-2]) & (slopes >= padded[2:]))
    peaks = peaks[slopes[peaks] >= _PROMISING * slopes.max()]
    highest = np.sort(peaks[np.argsort(slopes[peaks])[-_PEAKS:]])
    tops = np.array([_top_of_peak(server, here, ends, int(peak)) for peak in highest])
    heights = _slopes(server, here, tops, _LEAST_DONE)
    best = _last_steepest(heights, _DENSITY_TIE)
    return _chord(server, here, tops[best], heights[best])


def _with_density(queue: Queue, server: Server, work: float, here: Excess) -> GittinsIndex:
    """The steepest chord runs to the end, or is the tangent, or is found by zooming in on a grid."""
    mean_left = float(here.mean[0] / here.survival[0])
    ends = work + _CHORD_LENGTHS * mean_left
    slopes = _slopes(server, here, ends, _LEAST_DONE)
    peak = _steepest_peak(server, here, ends, slopes)
    hazard = _hazard(queue, server, work, float(here.survival[0]))
    if max(peak.index, hazard) * mean_left < 1 + _DENSITY_TIE:
        if server.size.largest == math.inf:
            return GittinsIndex(1 / mean_left, math.inf)
        return _chord(server, here, float(server.size.largest), 1 / mean_left)
    if hazard >= peak.index * (1 - _DENSITY_TIE):
        return GittinsIndex(float(hazard), 0.0)
    return peak


def _require_accuracy(queue: Queue, work: float, survival: float) -> None:
    """A scipy distribution is integrated to an absolute accuracy, which far in the tail may be no digit."""
    if not isinstance(queue.size, Continuous) or survival > _WELL_INTEGRATED:
        return
    if not math.isclose(survival, queue.size.distribution.sf(work), rel_tol=_DENSITY_TIE):
        raise InputError(
            "Too few jobs outlive that `age` to integrate a scipy.stats distribution there. "
            "Use a built-in distribution, or a lower `age`."
        )


def index_at(queue: Queue, age: float) -> GittinsIndex:
    """The index of a job that has had `age` of service time."""
    server = with_a_mean(queue)
    with np.errstate(all="ignore"):
        work = float(server.work_age(age))
        here = excess(server, np.array([work]))
        if not here.mean[0] > _LEAST_EXCESS:
            raise InputError("No job outlives that `age`, so it has no index.")
        _require_accuracy(queue, work, float(here.survival[0]))
        if len(atoms(queue)):
            return _with_atoms(queue, server, work, here)
        return _with_density(queue, server, work, here)
