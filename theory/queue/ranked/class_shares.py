"""The classes that jobs of a given size belong to, by Bayes's rule."""

import numpy as np
from flint import arb

from kvproof.model.sizes import Classes, Continuous, Discrete, PlainSize
from kvproof.runtime.precision import arb_precision
from kvproof.runtime.progress import tracked
from kvproof.theory.numbers.systems import TIE, Floats
from kvproof.theory.queue.densities import density
from kvproof.theory.queue.grids import Array
from kvproof.theory.queue.tails import tails

_BITS = 128


def class_shares(classes: Classes, sizes: Array) -> Array:
    """P(class | size), with a row for each class. It is NaN at a size that no class has.

    A size that has a probability of its own in some class outweighs every density.
    """
    shares = np.array(classes.shares, dtype=float)[:, None]
    masses = shares * [_masses(size, sizes) for size in classes.sizes]
    logs = np.log(shares) + [_log_densities(size, sizes) for size in classes.sizes]
    weights = np.where(masses.any(axis=0), masses, np.exp(logs - logs.max(axis=0)))
    return np.asarray(weights / weights.sum(axis=0))


def _masses(size: PlainSize, sizes: Array) -> Array:
    if not isinstance(size, Discrete):
        return np.zeros_like(sizes)
    beyond = tails(size, Floats()).beyond
    return np.asarray(np.where(sizes > 0, beyond(0, sizes * (1 - 4 * TIE)), 1) - beyond(0, sizes))


def _log_densities(size: PlainSize, sizes: Array) -> Array:
    """In logarithms, since far in the tails every class's density may be below the least float."""
    sizes = np.maximum(sizes, np.finfo(float).tiny)
    if isinstance(size, Continuous):
        return np.asarray(size.distribution.logpdf(sizes))
    with arb_precision(_BITS):
        found = [density(size, arb(x)).mid() for x in tracked(sizes.tolist(), "weighing the classes")]
        return np.array([float(value.log()) if value > 0 else -np.inf for value in found])
