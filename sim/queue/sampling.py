"""Random arrivals, with their sizes, predictions and classes."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np
from numpy.random import SFC64, Generator, SeedSequence
from numpy.typing import NDArray

from kvproof.model import sizes
from kvproof.model.queue import Queue
from kvproof.sim.queue.rules import arrival_rate

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
# Draws so many sizes from a generator.
Sampler = Callable[[Generator, int], Floats]
# The families that need only exponential or normal numbers.
_BasicSize = sizes.LogNormal | sizes.Exponential | sizes.Pareto


class Arrivals(NamedTuple):
    """Jobs in order of arrival, each its gap after the one before.

    A job's prediction is its service time multiplied by its factor. The classes count from 0.
    """

    gaps: Floats
    sizes: Floats
    factors: Floats
    classes: Integers

    @classmethod
    def plain(cls, gaps: Floats, sizes: Floats) -> "Arrivals":
        """Jobs of one class, with exact predictions."""
        return cls(gaps, sizes, np.ones(len(sizes)), np.zeros(len(sizes), np.int64))

    @classmethod
    def joined(cls, *parts: "Arrivals") -> "Arrivals":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def part(self, which: slice) -> "Arrivals":
        return Arrivals(self.gaps[which], self.sizes[which], self.factors[which], self.classes[which])


class _BasicGenerator(Protocol):
    """What numpy's `Generator` and the faster `Ziggurat` can both draw."""

    def exponential(self, scale: float, size: int, /) -> Floats: ...

    def normal(self, mean: float, deviation: float, size: int, /) -> Floats: ...


def _draw_basic(size: _BasicSize, rng: _BasicGenerator, n: int) -> Floats:
    match size:
        case sizes.LogNormal():
            return np.exp(rng.normal(float(size.mu), float(size.sigma), n))
        case sizes.Exponential():
            return rng.exponential(float(size.mean), n)
        case sizes.Pareto():
            return float(size.min) * np.exp(rng.exponential(1 / float(size.shape), n))


def _pick(values: Floats, shares: Floats) -> Sampler:
    """Draws each value with its share as the probability."""
    edges = np.cumsum(shares)[:-1]
    return lambda rng, n: values[np.searchsorted(edges, rng.random(n), side="right")]


def size_sampler(size: sizes.Size) -> Sampler:
    match size:
        case sizes.LogNormal() | sizes.Exponential() | sizes.Pareto():
            return partial(_draw_basic, size)
        case sizes.Weibull():
            return lambda rng, n: float(size.scale) * rng.weibull(float(size.shape), n)
        case sizes.Gamma():
            return lambda rng, n: rng.gamma(float(size.shape), float(size.scale), n)
        case sizes.Uniform():
            return lambda rng, n: rng.uniform(float(size.lo), float(size.hi), n)
        case sizes.HyperExponential():
            means = _pick(np.array(size.means, dtype=float), np.array(size.shares, dtype=float))
            return lambda rng, n: means(rng, n) * rng.standard_exponential(n)
        case sizes.Discrete():
            return _pick(size.value_ratios.floats, size.share_ratios.floats)
        case sizes.Continuous():
            return lambda rng, n: np.ascontiguousarray(
                size.distribution.rvs(n, random_state=rng), dtype=float
            )
        case sizes.Classes():
            with_classes = _class_sampler(size)
            return lambda rng, n: with_classes(rng, n)[0]


def _class_sampler(size: sizes.Classes) -> Callable[[Generator, int], tuple[Floats, Integers]]:
    """Draws sizes with their classes."""
    samplers = [size_sampler(part) for part in size.sizes]
    pick = _pick(np.arange(len(samplers), dtype=float), np.array(size.shares, dtype=float))

    def draw(rng: Generator, n: int) -> tuple[Floats, Integers]:
        classes = pick(rng, n).astype(np.int64)
        drawn = np.empty(n)
        for number, sampler in enumerate(samplers):
            members = np.flatnonzero(classes == number)
            drawn[members] = sampler(rng, len(members))
        return drawn, classes

    return draw


class Streams:
    """Streams of jobs that depend on the seed and the replication, and never on the policy.

    If `compiled`, numba draws those of numpy's numbers that it can draw faster.
    """

    def __init__(self, queue: Queue, seed: int, compiled: bool = True) -> None:
        self._mean_gap = 1 / arrival_rate(queue)
        self._size = queue.size
        self._sampler = size_sampler(queue.size)
        self._noise = queue.noise
        self._seed = seed
        self._basic_generator: Callable[[SFC64], _BasicGenerator] = Generator
        if compiled:
            from kvproof.sim.queue.ziggurat import Ziggurat

            self._basic_generator = Ziggurat

    def _bits(self, replication: int, part: int) -> SFC64:
        return SFC64(SeedSequence(self._seed, spawn_key=(replication, part)))

    def _drawing(self, size: sizes.Size, sampler: Sampler, bits: SFC64) -> Callable[[int], Floats]:
        if isinstance(size, _BasicSize):
            return partial(_draw_basic, size, self._basic_generator(bits))
        return partial(sampler, Generator(bits))

    def _gaps(self, replication: int) -> Callable[[int], Floats]:
        return partial(self._basic_generator(self._bits(replication, part=0)).exponential, self._mean_gap)

    def stream(self, replication: int) -> Callable[[int], tuple[Floats, Floats]]:
        """A function that draws the next so many gaps between arrivals, and sizes."""
        draw_gaps = self._gaps(replication)
        draw_sizes = self._drawing(self._size, self._sampler, self._bits(replication, part=1))
        return lambda n: (draw_gaps(n), draw_sizes(n))

    def factors(self, replication: int) -> Callable[[int], Floats]:
        """A function that draws the next so many factors from the noise. They disturb no other stream."""
        if self._noise is None:
            return np.ones
        return self._drawing(self._noise, size_sampler(self._noise), self._bits(replication, part=2))

    def arrivals(self, replication: int) -> Callable[[int], Arrivals]:
        """As `stream`, with the jobs' factors and classes."""
        draw_factors = self.factors(replication)
        if not isinstance(self._size, sizes.Classes):
            draw = self.stream(replication)
            return lambda n: Arrivals(*draw(n), draw_factors(n), np.zeros(n, np.int64))
        draw_gaps = self._gaps(replication)
        draw_classes = partial(_class_sampler(self._size), Generator(self._bits(replication, part=1)))

        def with_classes(n: int) -> Arrivals:
            drawn, classes = draw_classes(n)
            return Arrivals(draw_gaps(n), drawn, draw_factors(n), classes)

        return with_classes
