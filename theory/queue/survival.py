"""The survival function P(T > t) of the response time under MLPT, with an estimate of its error.

Up to a time called the horizon, the part that comes from jobs that wait is a damped Fourier series, whose
coefficients are values of the Laplace transform. Its higher terms are tapered off.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kvproof.theory.numbers.systems import Floats
from kvproof.theory.queue.grids import Array
from kvproof.theory.queue.pieces import Complexes
from kvproof.theory.queue.transform import KeptLevels, Transform

# The period of the series is this many horizons, and over one period it is damped by exp(-_DAMPING).
_PERIOD = 2.0
_DAMPING = 20.0
# Slices and levels are resolved up to this many horizons. What is longer cannot act before the horizon.
_REACH = 1.5
# Term k of n is multiplied by erfc(_STEEPNESS (k / n - 1/2)) / 2. The ringing from the jump at t = 0, which
# is far larger than the tail, then dies out like a Gaussian.
_STEEPNESS = 10
# The series blurs a jump over this many horizons, divided by its number of terms.
_BLUR = 2.0

# Two series are compared at this many times for each term, and within this many blurs of the time in
# question, so that they cannot agree by crossing there.
_TIMES_PER_TERM = 4
_BLURS_COMPARED = 2
_SAFETY = 2.0
# The error of a value of the transform at load 0.
_ROUNDING = 1e-14


def _tapered(coefficients: Complexes) -> Complexes:
    terms = len(coefficients)
    return np.asarray(coefficients * Floats().erfc(_STEEPNESS * (np.arange(terms) / terms - 0.5)) / 2)


@dataclass(frozen=True)
class Resolution:
    """The number of terms of the series, and how often each cell of sizes is halved."""

    terms: int
    halvings: int


@dataclass(frozen=True)
class Errors:
    """The estimated error of one value of P(T > t), by its cause."""

    series: float  # from too few terms
    cells: float  # from too few cells
    cut_off: float  # from the levels that were cut off
    rounding: float

    @property
    def total(self) -> float:
        return self.series + self.cells + self.cut_off + self.rounding


class Survival:
    """P(T > t), for t between about 0.4 horizons and one. Nothing is computed until a value is asked for."""

    def __init__(self, levels: KeptLevels, horizon: float, resolution: Resolution) -> None:
        self.horizon = horizon
        self.resolution = resolution
        self._levels = levels
        self._period = _PERIOD * horizon
        self._reach = _REACH * horizon
        self._blur = _BLUR * horizon / resolution.terms
        self._s = np.asarray((_DAMPING + 2j * np.pi * np.arange(resolution.terms)) / self._period, complex)
        self._transform = self._transform_with(resolution.halvings)

    def _transform_with(self, halvings: int) -> Transform:
        return Transform(self._levels, self._levels.cells.pieces(self._reach, halvings))

    @property
    def cost(self) -> int:
        return self._transform.cost(self.resolution.terms, self._reach)

    def _coefficients(self, values: Complexes) -> Complexes:
        """The coefficients of P(T <= t) for a set of jobs, from E[exp(-s T)] over that set."""
        coefficients = np.asarray(2 / self._period * values / self._s)
        coefficients[0] /= 2
        return coefficients

    @cached_property
    def _series(self) -> tuple[Complexes, Complexes]:
        """The coefficients for the jobs that wait, and for those that are overtaken."""
        transformed = self._transform(self._s, self._reach)
        # The series for the jobs that have not ended is the one with no aliasing from far in the tail.
        not_ended = self._waiting_share - transformed.waiting
        return self._coefficients(not_ended), self._coefficients(transformed.overtaken)

    @cached_property
    def _waiting_share(self) -> float:
        return 1 - self._levels.ended_without_waiting(math.inf)

    @cached_property
    def _tapered_series(self) -> Complexes:
        return _tapered(self._series[0])

    def at(self, t: float) -> float:
        waiting = (self._tapered_series @ np.exp(self._s * t)).real
        return float(waiting + (1 - self._waiting_share - self._levels.ended_without_waiting(t)))

    @cached_property
    def _times(self) -> Array:
        return np.linspace(0, self._period, _TIMES_PER_TERM * self.resolution.terms, endpoint=False)

    def _at_all_times(self, coefficients: Complexes) -> Array:
        waves = np.fft.ifft(_tapered(coefficients), len(self._times), norm="forward")
        return np.asarray(waves.real * np.exp(self._s[0].real * self._times))

    @cached_property
    def _differences(self) -> tuple[Array, Array]:
        """How the survival changes with half the terms, and with cells twice as wide."""
        series = self._series[0]
        coarse = self._transform_with(self.resolution.halvings - 1)(self._s, self._reach)
        with_wider_cells = self._coefficients(self._waiting_share - coarse.waiting)
        by_terms = self._at_all_times(series) - self._at_all_times(series[: len(series) // 2])
        return np.abs(by_terms), np.abs(self._at_all_times(series - with_wider_cells))

    @cached_property
    def _overtaken(self) -> Array:
        return self._at_all_times(self._series[1])

    def rounding(self, t: float) -> float:
        """The transform is a ratio of differences as small as the idle share, and the damping is undone."""
        undamped = _ROUNDING * math.exp(_DAMPING * t / self._period) / self._levels.idle
        return undamped + self._transform.work_error()

    def errors(self, t: float) -> Errors:
        nearby = np.abs(self._times - t) <= _BLURS_COMPARED * self._blur
        by_terms, by_cells = (_SAFETY * float(difference[nearby].max()) for difference in self._differences)
        # Jumps that lie closer together than the blur look alike with any number of terms so far.
        hidden_jumps = float(np.ptp(self._overtaken[np.abs(self._times - t) <= self._blur / 2]))
        aliasing = math.exp(-_DAMPING) * abs(self.at(t))
        return Errors(
            series=by_terms + hidden_jumps,
            cells=by_cells,
            cut_off=self._levels.cut_off_error(self.horizon),
            rounding=self.rounding(t) + aliasing,
        )
