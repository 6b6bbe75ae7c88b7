"""The Laplace transform of the response time T under MLPT. The symbols are those of `slices`.

Write Z~ for a transform, and rho for the load. A job that ends at level j starts its last slice after a time
with transform V_j~(e) exp(-e a_(j-1)), where e = s + lam (1 - X_(j-1)~(e)) and

    V_j~(e) = ((1 - rho) e + lam sum_(r>j) P(S > t_(r-1)) (1 - x_r~(e))) / (e - lam (1 - X_j~(e))).

A job that never waits has T = X_j. Such jobs hand every jump and kink of the sizes on to T, so they are left
out of the transform and counted exactly.
"""

from dataclasses import dataclass

import numpy as np

from kvproof.model.policy import Mlpt
from kvproof.model.queue import Queue
from kvproof.runtime import limits
from kvproof.runtime.errors import InputError
from kvproof.runtime.progress import Task
from kvproof.theory.queue.by_size import FloatLevels
from kvproof.theory.queue.pieces import Cells, Complexes, Pieces

_MOST_LEVELS = 2048
# At most this share of the jobs may pass that many levels.
_MOST_CUT_OFF = 1e-7

_SECANT_STEPS = 500
# A root is found once its residual is within this share of itself.
_ROOT_TOLERANCE = 1e-14
# The transform is evaluated at this many points at a time, which bounds its memory.
_CHUNK = 128


class KeptLevels:
    """The first levels of a stable queue whose load is known to within `load_error`, counted from 0.

    Later levels are cut off once they can change a probability by no more than `tolerance`.
    """

    def __init__(self, queue: Queue, policy: Mlpt, load: float, load_error: float, tolerance: float) -> None:
        levels = FloatLevels(queue, policy, _MOST_LEVELS + 1)
        self._levels = levels
        self.server = levels.server
        self.idle = 1 - load
        self._load_error = load_error

        passing = levels.slices.passing[:_MOST_LEVELS]
        if passing[-1] > _MOST_CUT_OFF:
            raise InputError(
                f"For `quantiles`, jobs pass more than {_MOST_LEVELS:,} levels, the limit. "
                "Estimate them with `simulate`."
            )
        work = np.cumsum(levels.slices.mean[:_MOST_LEVELS])
        later_load = np.abs(load - self.server.lam * work)
        enough = np.flatnonzero(passing + later_load / self.idle <= tolerance)
        self.count = int(enough[0]) + 1 if len(enough) else len(passing)
        self.work = float(work[self.count - 1])  # E[X_j] at the last level kept
        self.later_load = float(later_load[self.count - 1])
        self.passing = passing[: self.count]
        self.full = levels.slices.full[: self.count]
        self.elapsed = levels.elapsed[: self.count]
        self.cells = Cells(queue, levels, self.count)

        # A job never waits if it finds the server idle and no work arrives before its last slice.
        work_rate = self.server.lam * float(self.server.size.beyond(0, 0.0))
        self.never_waiting = self.idle * np.exp(-work_rate * self.elapsed)

    def ended_without_waiting(self, t: float) -> float:
        """P(T <= t, and the job never waits)."""
        numbers = self.server
        started = self._levels.work[: self.count]
        service_left = t - self.elapsed - self._levels.cost[: self.count]
        largest = numbers.work_age(numbers.service_age(started) + np.maximum(service_left, 0))
        reaching = np.r_[1, self.passing[:-1]]
        unfinished = np.clip(numbers.size.beyond(0, largest), self.passing, reaching)
        return float(self.never_waiting @ (reaching - unfinished))

    def cut_off_error(self, horizon: float) -> float:
        """How far the levels that were cut off can move P(T > t), for t up to the horizon.

        The transform treats their jobs as if they never ended, and their slices likewise.
        """
        cut_off_jobs = float(self.passing[-1]) if self.elapsed[-1] + self.full[-1] < horizon else 0.0
        # A slice much longer than the horizon is unlikely to end within it anyway.
        length = float(self.full[-1]) if self.passing[-1] else 0.0
        misplaced_load = self.later_load * horizon / max(length, horizon) + self._load_error
        return cut_off_jobs + misplaced_load / self.idle


@dataclass(frozen=True)
class Transformed:
    """E[exp(-s T)] over two sets of jobs, at each s.

    `waiting` is over all jobs that wait. `overtaken` is over those that start at once and wait only later.
    Their delay is a sum of whole slices, so its distribution can have jumps. Each level counts in `overtaken`
    only as far as it is rough.
    """

    waiting: Complexes
    overtaken: Complexes


class Transform:
    """The transform for these levels, with their last slices given by these pieces."""

    def __init__(self, levels: KeptLevels, pieces: Pieces) -> None:
        self._levels = levels
        self._pieces = pieces
        self._first_piece = np.searchsorted(pieces.level, np.arange(levels.count + 1))

    def work_error(self) -> float:
        """How far the mean of the pieces, where rounding has spoilt it, can move a probability."""
        levels = self._levels
        work = self._pieces.mean() + float(levels.passing @ levels.full)
        return float(levels.server.lam) * abs(work - levels.work) / levels.idle

    def _ending_levels(self, reach: float) -> list[int]:
        """The levels at which jobs can end within this time."""
        return [j for j in np.unique(self._pieces.level).tolist() if self._levels.elapsed[j] < reach]

    def cost(self, points: int, reach: float) -> int:
        """The number of terms in the transform at so many points."""
        return len(self._ending_levels(reach)) * points * (len(self._pieces.level) + self._levels.count)

    def _one_minus_merged(self, e: Complexes, j: int) -> Complexes:
        """1 - X_j~(e), where X_j is a job's slices up to level j."""
        levels = self._levels
        up_to_j = slice(self._first_piece[j + 1])
        ended = self._pieces.one_minus_transform(e, up_to_j, levels.elapsed[self._pieces.level[up_to_j]])
        return np.asarray(ended - levels.passing[j] * np.expm1(-e * (levels.elapsed[j] + levels.full[j])))

    def _busy_root(self, s: Complexes, j: int, guess: Complexes) -> Complexes:
        """The root of e = s + lam (1 - X_j~(e)) in the right half plane, by the secant method."""
        roots = guess.copy()
        sought = np.arange(len(s))
        previous_e = previous_residual = np.full_like(s, np.nan)
        for _ in range(_SECANT_STEPS):
            e = roots[sought]
            residual = s[sought] + self._levels.server.lam * self._one_minus_merged(e, j) - e
            # A root that is found stays put: a secant through rounding noise would throw it off again.
            going_on = ~(np.abs(residual) < _ROOT_TOLERANCE * np.abs(e))
            if not going_on.any():
                return roots
            with np.errstate(invalid="ignore", divide="ignore"):
                secant = e - residual * (e - previous_e) / (residual - previous_residual)
            # A step of the fixed-point iteration stands in where a secant is missing or goes too far left.
            following = np.where(np.isfinite(secant) & (secant.real >= s[sought].real), secant, e + residual)
            sought = sought[going_on]
            roots[sought] = following[going_on]
            previous_e = e[going_on]
            previous_residual = residual[going_on]
        raise InputError("The transform for `quantiles` did not converge. Estimate them with `simulate`.")

    def _merged_wait(self, e: Complexes, j: int) -> Complexes:
        """V_j~(e)."""
        levels = self._levels
        lam = levels.server.lam
        # The sum over r > j has two parts: slices in which a job ends, and full ones.
        ending = self._pieces.one_minus_transform(e, slice(self._first_piece[j + 1], None))
        going_on = -np.expm1(-e[:, None] * levels.full[j + 1 :]) @ levels.passing[j + 1 :]
        vacations = levels.idle * e + lam * (ending + going_on)
        return np.asarray(vacations / (e - lam * self._one_minus_merged(e, j)))

    def _roughness(self, values: Complexes) -> float:
        """The share of a distribution with this transform that these frequencies may not resolve.

        The transform of a sum of lumpy sizes can die down and then revive at a higher frequency.
        """
        if self._levels.cells.lumpy:
            return 1.0
        magnitudes = np.abs(values)
        return float(np.fmin(magnitudes[len(magnitudes) // 2 :].max() / magnitudes[0], 1))

    def __call__(self, s: Complexes, reach: float) -> Transformed:
        """The transforms at points of rising frequency, without the levels that start after `reach`."""
        what = "For `quantiles`, the number of terms"
        limits.at_most(self.cost(len(s), reach), limits.TRANSFORM_TERMS, what, "Use `simulate`.")
        levels = self._levels
        ending_levels = self._ending_levels(reach)
        chunks = [slice(first, first + _CHUNK) for first in range(0, len(s), _CHUNK)]
        task = Task("inverting the transform", len(ending_levels) * len(chunks))
        waiting = np.zeros_like(s)
        overtaken = np.zeros_like(s)
        e = s.copy()
        V = np.empty_like(s)
        last_slice = np.empty_like(s)
        for j in ending_levels:
            own = slice(self._first_piece[j], self._first_piece[j + 1])
            share = self._pieces.weight[own].sum()
            for chunk in chunks:
                if j > 0:
                    e[chunk] = self._busy_root(s[chunk], j - 1, guess=e[chunk])
                V[chunk] = self._merged_wait(e[chunk], j)
                last_slice[chunk] = share - self._pieces.one_minus_transform(s[chunk], own)
                task.advance()
            earlier_slices = np.exp(-e * levels.elapsed[j])
            unhindered = levels.never_waiting[j] * np.exp(-s * levels.elapsed[j])
            waiting += (V * earlier_slices - unhindered) * last_slice
            started_at_once = (levels.idle * earlier_slices - unhindered) * last_slice
            overtaken += self._roughness(started_at_once) * started_at_once
        return Transformed(waiting, overtaken)
