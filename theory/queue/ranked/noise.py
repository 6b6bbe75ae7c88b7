"""The noise Z, by which a job's prediction differs from its service time, and what its tails imply.

Both tails matter. A large Z makes a job wait behind large ones, and a small Z puts a large job ahead of all.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

import numpy as np

from kvproof.model import sizes
from kvproof.runtime.errors import InputError
from kvproof.theory.numbers.systems import Arithmetic, Floats
from kvproof.theory.queue.grids import Array, inverse_survival
from kvproof.theory.queue.ranked.laws import Atoms, Law, Source, tabulated
from kvproof.theory.queue.tails import tails

_LEAST = 1e-100
_MOST = 1e50
# The table starts where smaller noises matter this little. Noise is refused if more than the second is left.
_NEGLIGIBLE = 1e-15
_MOST_LEFT_OUT = 1e-5
# Below this sum of the tail indices of the sizes and the noise, the integrals converge too slowly.
_LEAST_INDEX_SUM = 2.3
_TOO_HEAVY = (
    "The tails of `size` and `noise` are too heavy together for floating point. Truncate one of them."
)


def noise_law(noise: sizes.PlainSize | None, ar: Arithmetic, square_below: Callable[[Array], Array]) -> Law:
    """The law of the noise. `square_below` gives E[X^2; X <= x] for service times X of mean 1."""
    if noise is None:
        return Atoms(ar.array([1]), ar.array([1]))
    if isinstance(noise, sizes.Discrete):
        return Atoms(ar.array(noise.values), ar.array(noise.shares))
    beyond = tails(noise, Floats()).beyond

    def survival(factor: Array) -> Array:
        return np.asarray(beyond(0, factor))

    def share_below(factor: Array) -> Array:
        return _share_below(noise, factor)

    outside = float(share_below(np.array(_LEAST)) + survival(np.array(_MOST)))
    if not outside <= _MOST_LEFT_OUT:
        raise InputError(
            f"`noise` lies outside {_LEAST:g} to {_MOST:g} too often for floating point. Use a narrower one."
        )
    median = float(inverse_survival(survival, np.array([0.5]))[0])
    # A noise z puts jobs of up to median / z mean sizes ahead of a typical one, who waits for their square.
    probes = np.geomspace(_LEAST, median, 500)
    weights = 1 + square_below(median / probes)
    left_out = share_below(probes) * weights
    if not left_out[0] <= _MOST_LEFT_OUT:
        raise InputError(_TOO_HEAVY)
    least_share = _NEGLIGIBLE / weights[max(int(np.argmax(left_out > _NEGLIGIBLE)) - 1, 0)]
    low = float(np.nextafter(inverse_survival(lambda z: -share_below(z), np.array([-least_share]))[0], 0))
    # The noise's mean may be infinite, and the formulas do not read `mean_above`.
    source = Source(survival, mean_above=lambda _: 0.0, scale=median, share_below=share_below)
    law = tabulated(source, max(low, _LEAST), _MOST)
    return replace(law, error=law.error + 3 * (outside + float(left_out[0])))


def _share_below(noise: sizes.PlainSize, z: Array) -> Array:
    """P(Z <= z), to its relative accuracy even where it is tiny."""
    from scipy import special

    match noise:
        case sizes.LogNormal(mu, sigma):
            shares = special.ndtr((np.log(z) - float(mu)) / float(sigma))
        case sizes.Exponential(mean):
            shares = -np.expm1(-z / float(mean))
        case sizes.HyperExponential(means, weights):
            pairs = zip(means, weights, strict=True)
            shares = sum(float(weight) * -np.expm1(-z / float(mean)) for mean, weight in pairs)
        case sizes.Weibull(shape, scale):
            shares = -np.expm1(-((z / float(scale)) ** float(shape)))
        case sizes.Gamma(shape, scale):
            shares = special.gammainc(float(shape), z / float(scale))
        case sizes.Uniform(lo, hi):
            shares = np.clip((z - float(lo)) / (float(hi) - float(lo)), 0, 1)
        case sizes.Continuous(distribution):
            shares = distribution.cdf(z)
        case _:
            shares = 1 - tails(noise, Floats()).beyond(0, z)
    return np.asarray(shares)


def outlasts_preemption(noise: sizes.PlainSize | None, until: Fraction) -> bool:
    """Whether some jobs run on past `until` times their prediction, and so hold the server to their end."""
    least: Fraction
    match noise:
        case None:
            least = Fraction(1)
        case sizes.Discrete():
            least = noise.values[0]
        case sizes.Uniform():
            least = noise.lo
        case sizes.Pareto():
            least = noise.min
        case sizes.Continuous():
            least = Fraction(repr(float(noise.distribution.support()[0])))
        case _:
            least = Fraction(0)
    return until * least < 1


def is_finite_despite(
    size_index: Fraction | float, noise: sizes.PlainSize | None, until: Fraction | None
) -> bool:
    """Whether the mean response time is finite, for sizes whose tail falls as the power -a, 1 < a <= 2.

    `until` is the share of its prediction for which a job can be preempted, or None under PSJF and PSPJF.
    If some jobs outlast that, their infinite variance makes every wait infinite. If none do, a job of key y
    waits for about E[(y / Z)^(2 - a)]. That is finite unless P(Z < z) vanishes no faster than z^(2 - a). Its
    mean over the keys is then finite if a + b > 2, where the tail of the noise falls as the power -b.
    """
    if until is not None and outlasts_preemption(noise, until):
        if until and isinstance(noise, sizes.Continuous) and not noise.distribution.cdf(float(1 / until)):
            raise InputError(
                "The mean is infinite if any job outlasts preemption, and floats cannot tell whether one "
                "does. Give `noise` a support that starts where its values do."
            )
        return False
    if isinstance(noise, sizes.Gamma | sizes.Weibull) and noise.shape <= 2 - size_index:
        return False
    index_sum = size_index + (math.inf if noise is None else tails(noise, Floats()).order)
    if 2 <= index_sum < _LEAST_INDEX_SUM:
        raise InputError(_TOO_HEAVY)
    return index_sum > 2
