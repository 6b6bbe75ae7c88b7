"""A queue's arrivals and sizes, as the plain numbers from which gpu_draws.cu draws them."""

from enum import IntEnum
from importlib.resources import files
from typing import NamedTuple, assert_never

import numpy as np
from numpy.random import SeedSequence
from numpy.typing import NDArray

from kvproof.model import sizes
from kvproof.model.queue import Queue
from kvproof.runtime.gpu import Fields, Gpu
from kvproof.sim.queue.rules import arrival_rate

Floats = NDArray[np.float64]

SOURCE = files("kvproof.sim.queue").joinpath("gpu_draws.cu").read_text(encoding="utf-8")

# sampling.Streams has the parts 0 and 1 of a replication's seed.
_SEED_PART = 2
_KEY_WORDS = 3


class _Family(IntEnum):
    LOG_NORMAL = 0
    EXPONENTIAL = 1
    PARETO = 2
    WEIBULL = 3
    GAMMA = 4
    UNIFORM = 5
    HYPER_EXPONENTIAL = 6
    DISCRETE = 7


class _Sizes(NamedTuple):
    """A family with its one or two parameters, or with the values that it picks from and their shares."""

    family: _Family
    first: float = 0.0
    second: float = 0.0
    values: Floats = np.zeros(0)
    shares: Floats = np.zeros(0)


def _sizes(size: sizes.Size) -> _Sizes:
    match size:
        case sizes.LogNormal():
            return _Sizes(_Family.LOG_NORMAL, float(size.mu), float(size.sigma))
        case sizes.Exponential():
            return _Sizes(_Family.EXPONENTIAL, float(size.mean))
        case sizes.Pareto():
            return _Sizes(_Family.PARETO, float(1 / size.shape), float(size.min))
        case sizes.Weibull():
            return _Sizes(_Family.WEIBULL, float(1 / size.shape), float(size.scale))
        case sizes.Gamma():
            return _Sizes(_Family.GAMMA, float(size.shape), float(size.scale))
        case sizes.Uniform():
            return _Sizes(_Family.UNIFORM, float(size.lo), float(size.hi - size.lo))
        case sizes.HyperExponential():
            means = np.array(size.means, dtype=float)
            return _Sizes(_Family.HYPER_EXPONENTIAL, values=means, shares=np.array(size.shares, dtype=float))
        case sizes.Discrete():
            return _Sizes(_Family.DISCRETE, values=size.value_ratios.floats, shares=size.share_ratios.floats)
        case sizes.Continuous() | sizes.Classes():
            raise ValueError("A GPU draws neither job classes nor from a scipy.stats distribution.")
    assert_never(size)


def _key(seed: int, replication: int) -> NDArray[np.uint64]:
    """The words from which all the generators of one replication start."""
    sequence = SeedSequence(seed, spawn_key=(replication, _SEED_PART))
    return np.asarray(sequence.generate_state(_KEY_WORDS, np.uint64), np.uint64)


def draws(queue: Queue, seed: int, group: range, lanes_each: int, gpu: Gpu) -> Fields:
    """The struct `Draws` for these replications. It never depends on the policy."""
    size = _sizes(queue.size)
    return {
        "keys": gpu.xp.asarray(np.array([_key(seed, replication) for replication in group])),
        "lanes_each": lanes_each,
        "mean_gap": 1 / arrival_rate(queue),
        "family": size.family,
        "first": size.first,
        "second": size.second,
        "values": gpu.xp.asarray(size.values),
        "edges": gpu.xp.asarray(np.cumsum(size.shares)),
        "choices": len(size.values),
    }


def first_jobs(queue: Queue, seed: int, group: range, lanes_each: int, jobs: int, gpu: Gpu) -> Floats:
    """The gaps and the sizes that each lane of these replications draws first, with a row for each lane."""
    lanes = lanes_each * len(group)
    drawn = gpu.xp.zeros((2, lanes, jobs))
    sample = {"lanes": lanes, "jobs": jobs, "gaps": drawn[0], "sizes": drawn[1]}
    gpu.launch(SOURCE, "draw", lanes, draws(queue, seed, group, lanes_each, gpu), sample)
    return np.asarray(gpu.to_host(drawn))
