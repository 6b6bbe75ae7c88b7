"""Grids of work ages that resolve a size distribution, for the methods that discretise it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from kvproof.model.queue import Queue
from kvproof.model.sizes import Discrete, as_classes
from kvproof.runtime.errors import InputError
from kvproof.theory.numbers.systems import Floats
from kvproof.theory.queue.service import Server
from kvproof.theory.queue.tails import tails

Array = NDArray[np.float64]

_LARGEST_SIZE = 1e300
# A grid starts at the size that jobs survive with these odds.
_FIRST_ODDS = 1e4
# Two ages of a grid differ by more than this share.
_LEAST_SPACING = 1e-9


def atoms(queue: Queue) -> Array:
    """The sizes that have a probability of their own. Only discrete sizes have any."""
    parts = [part.values for part in as_classes(queue.size).sizes if isinstance(part, Discrete)]
    values = np.array([value for part in parts for value in part], dtype=float)
    return np.unique(values) if len(parts) > 1 else values


def size_quantiles(queue: Queue, survivals: Array) -> Array:
    """The least floats that sizes exceed with at most these probabilities."""
    beyond = tails(queue.size, Floats()).beyond
    with np.errstate(all="ignore"):
        if beyond(0, _LARGEST_SIZE) > survivals.min():
            raise InputError(f"`size` exceeds {_LARGEST_SIZE:g} too often for floating point. Truncate it.")
    return inverse_survival(lambda size: beyond(0, size), survivals)


def inverse_survival(survival: Callable[[Array], Array], survivals: Array) -> Array:
    """The least floats at which a survival function is at most these values, or else 1e300.

    Positive floats are in the order of their bits, so a bisection of those covers them all.
    """
    with np.errstate(all="ignore"):
        # `low` starts just before the bits of 0, so that 0 can be the answer.
        low = np.full(len(survivals), -1, dtype=np.int64)
        high = np.full(len(survivals), _LARGEST_SIZE).view(np.int64)
        while (high - low > 1).any():
            middle = high - (high - low) // 2
            exceeded = survival(middle.view(np.float64)) > survivals
            low = np.where(exceeded, middle, low)
            high = np.where(exceeded, high, middle)
    return high.view(np.float64)


def age_grid(queue: Queue, server: Server, points: int, rarest: float) -> Array:
    """Ages from 0 to the size that only a share `rarest` of jobs exceeds, with the atoms and the slowdown.

    Half the points are evenly spaced in log(1 + age / mean size), and half in the log-odds of survival.
    """
    size_atoms = atoms(queue)
    odds = np.geomspace(_FIRST_ODDS, rarest, 2 if len(size_atoms) else points // 2)
    by_share = size_quantiles(queue, odds / (1 + odds))
    last = size_atoms[-1] if len(size_atoms) else by_share[-1]
    mean = float(server.size.moment(1))
    by_age = mean * np.expm1(np.linspace(0, np.log1p(last / mean), points - len(odds)))[:-1]

    slowdown = [] if server.lC is None or server.lC >= last else [server.lC]
    required = np.unique(np.r_[0.0, size_atoms, last, slowdown])
    # The other ages are dropped where they crowd each other or a required one.
    others = np.unique(np.r_[by_age, by_share])
    others = others[(others < last) & (np.diff(others, prepend=-np.inf) > _LEAST_SPACING * others)]
    after = np.searchsorted(required, others)
    distance = np.minimum(required[after] - others, others - required[after - 1])
    return np.union1d(required, others[distance > _LEAST_SPACING * others])
