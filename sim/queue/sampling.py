"""Random arrivals and sizes."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

import numpy as np
from numpy.random import SFC64, Generator, SeedSequence
from numpy.typing import NDArray

from kvproof.model import sizes
from kvproof.model.queue import Queue
from kvproof.sim.queue.rules import arrival_rate

Floats = NDArray[np.float64]
# Draws so many sizes from a generator.
Sampler = Callable[[Generator, int], Floats]
# The families that need only exponential or normal numbers.
_BasicSize = sizes.LogNormal | sizes.Exponential | sizes.Pareto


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


class Streams:
    """Streams of jobs that depend on the seed and the replication, and never on the policy.

    If `compiled`, numba draws those of numpy's numbers that it can draw faster.
    """

    def __init__(self, queue: Queue, seed: int, compiled: bool = True) -> None:
        self._mean_gap = 1 / arrival_rate(queue)
        self._size = queue.size
        self._sampler = size_sampler(queue.size)
        self._seed = seed
        self._basic_generator: Callable[[SFC64], _BasicGenerator] = Generator
        if compiled:
            from kvproof.sim.queue.ziggurat import Ziggurat

            self._basic_generator = Ziggurat

    def _bits(self, replication: int, part: int) -> SFC64:
        return SFC64(SeedSequence(self._seed, spawn_key=(replication, part)))

    def stream(self, replication: int) -> Callable[[int], tuple[Floats, Floats]]:
        """A function that draws the next so many gaps between arrivals, and sizes."""
        gap_generator = self._basic_generator(self._bits(replication, part=0))
        size_bits = self._bits(replication, part=1)
        if isinstance(self._size, _BasicSize):
            draw_sizes = partial(_draw_basic, self._size, self._basic_generator(size_bits))
        else:
            draw_sizes = partial(self._sampler, Generator(size_bits))
        return lambda n: (gap_generator.exponential(self._mean_gap, n), draw_sizes(n))
