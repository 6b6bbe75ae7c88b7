"""Tail moments E[L^n; L > x]: all that the queue's formulas know of a size distribution.

L is a job's size. Throughout, `ar` is the number system in which the moments are computed.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache, partial
from itertools import accumulate

import numpy as np

from kvproof.model import sizes
from kvproof.model.ratios import Ratios
from kvproof.runtime.progress import tracked
from kvproof.theory.numbers.systems import Arithmetic, Value


@dataclass(frozen=True)
class Tails:
    """`moment(n)` is E[L^n], and `beyond(n, x)` is E[L^n; L > x].

    Moments are finite only below `order`. From there up, `beyond` leaves out an infinite
    constant, so only its differences have a meaning. No size exceeds `largest`.
    """

    moment: Callable[[int], Value]
    beyond: Callable[[int, Value], Value]
    order: Fraction | float = math.inf
    largest: Fraction | float = math.inf


def tails(size: sizes.Size, ar: Arithmetic) -> Tails:
    """The tail moments of a size distribution, in one number system.

    >>> from kvproof.theory.numbers.systems import Rationals
    >>> ar = Rationals()
    >>> tails(sizes.as_size("uniform:0,4"), ar).beyond(1, ar.number(3))
    7/8
    """
    match size:
        case sizes.LogNormal():
            return _lognormal(size, ar)
        case sizes.Exponential(mean):
            return _exponentials((mean,), (Fraction(1),), ar)
        case sizes.HyperExponential(means, shares):
            return _exponentials(means, shares, ar)
        case sizes.Pareto():
            return _pareto(size, ar)
        case sizes.Weibull():
            return _weibull(size, ar)
        case sizes.Gamma():
            return _gamma(size, ar)
        case sizes.Uniform():
            return _uniform(size, ar)
        case sizes.Discrete():
            return _discrete(size, ar)
        case sizes.Continuous(distribution):
            from kvproof.theory.queue.quadrature import Quadrature

            integrals = Quadrature(distribution)
            moment = partial(integrals.beyond, x=0.0)
            return Tails(moment, integrals.beyond, integrals.order, integrals.largest)
        case sizes.Classes():
            return _mixture(size, ar)


def _mixture(size: sizes.Classes, ar: Arithmetic) -> Tails:
    pairs = zip(size.shares, size.sizes, strict=True)
    parts = [(ar.number(share), tails(part, ar)) for share, part in pairs]
    return Tails(
        moment=lambda n: sum(share * part.moment(n) for share, part in parts),
        beyond=lambda n, x: sum(part.beyond(n, x) * share for share, part in parts),
        order=min(part.order for _, part in parts),
        largest=max(part.largest for _, part in parts),
    )


def _size_biased(
    moment: Callable[[int], Value], share: Callable[[int, Value], Value], ar: Arithmetic
) -> Tails:
    """For a density on (0, inf): each moment times the share of it that lies beyond x."""
    moment = cache(moment)
    one = ar.number(1)

    def beyond(n: int, x: Value) -> Value:
        # Age 0 is set apart: neither balls nor fractions can take its logarithm.
        x = np.asarray(x)
        positive = ~np.asarray(x == 0, dtype=bool)
        shares = np.full(x.shape, one, dtype=x.dtype)
        if positive.any():
            shares[positive] = share(n, x[positive])
        return moment(n) * shares[()]

    return Tails(moment, beyond)


def _lognormal(size: sizes.LogNormal, ar: Arithmetic) -> Tails:
    mu = size.mu
    variance = size.sigma**2

    def share(n: int, x: Value) -> Value:
        width = ar.power(ar.number(2 * variance), ar.number(Fraction(1, 2)))
        return ar.erfc((ar.log(x) - ar.number(mu + n * variance)) / width) / 2

    return _size_biased(lambda n: ar.exp(ar.number(n * mu + n * n * variance / 2)), share, ar)


def _gamma(size: sizes.Gamma, ar: Arithmetic) -> Tails:
    return _size_biased(
        lambda n: ar.number(size.scale**n * math.prod(size.shape + i for i in range(n))),
        lambda n, x: ar.gamma_tail(ar.number(size.shape + n), x / ar.number(size.scale)),
        ar,
    )


def _weibull(size: sizes.Weibull, ar: Arithmetic) -> Tails:
    scale = ar.number(size.scale)
    shape = ar.number(size.shape)
    return _size_biased(
        lambda n: scale**n * ar.gamma(ar.number(1 + n / size.shape)),
        lambda n, x: ar.gamma_tail(ar.number(1 + n / size.shape), ar.power(x / scale, shape)),
        ar,
    )


def _exponentials(means: tuple[Fraction, ...], shares: tuple[Fraction, ...], ar: Arithmetic) -> Tails:
    def parts(n: int) -> list[Fraction]:
        """What each exponential of the mixture adds to E[L^n]."""
        return [p * math.factorial(n) * mean**n for mean, p in zip(means, shares, strict=True)]

    def erlang_tail(n: int, y: Value) -> Value:
        """exp(-y) (1 + y + ... + y^n / n!), by Horner's rule."""
        series = ar.number(1)
        for i in range(n, 0, -1):
            series = 1 + series * y / i
        return series * ar.exp(-y)

    def share(n: int, x: Value) -> Value:
        weights = parts(n)
        whole = sum(weights)
        result = 0
        for mean, weight in tracked(list(zip(means, weights, strict=True)), "adding up the exponentials"):
            result = result + ar.number(weight / whole) * erlang_tail(n, x / ar.number(mean))
        return result

    return _size_biased(lambda n: ar.number(sum(parts(n))), share, ar)


def _pareto(size: sizes.Pareto, ar: Arithmetic) -> Tails:
    least = ar.number(size.min)

    def beyond(n: int, x: Value) -> Value:
        ratio = ar.maximum(x, least) / least
        factor = size.shape * size.min**n
        if n == size.shape:
            return -ar.number(factor) * ar.log(ratio)
        return ar.number(factor / (size.shape - n)) * ar.power(ratio, ar.number(n - size.shape))

    return Tails(lambda n: beyond(n, least), beyond, order=size.shape)


def _uniform(size: sizes.Uniform, ar: Arithmetic) -> Tails:
    lo = ar.number(size.lo)
    hi = ar.number(size.hi)

    def beyond(n: int, x: Value) -> Value:
        start = ar.minimum(ar.maximum(x, lo), hi)
        # hi^(n+1) - start^(n+1), factored so that a narrow range loses no digits.
        powers = sum(math.prod([hi] * i + [start] * (n - i)) for i in range(n + 1))
        return (hi - start) / (hi - lo) * powers / (n + 1)

    return Tails(lambda n: beyond(n, lo), beyond, largest=size.hi)


@lru_cache(maxsize=5)
def _tail_sums(values: Ratios, shares: Ratios, n: int) -> Ratios:
    """The tail moment before the first atom, and from each atom on. One solution asks for it many times."""
    terms = [share * value**n for value, share in zip(values.numerators, shares.numerators, strict=True)]
    sums = list(accumulate(reversed(terms), initial=0))
    return Ratios(sums[::-1], shares.denominator * values.denominator**n)


def _discrete(size: sizes.Discrete, ar: Arithmetic) -> Tails:
    def heights(n: int) -> Ratios:
        return _tail_sums(size.value_ratios, size.share_ratios, n)

    def beyond(n: int, x: Value) -> Value:
        return ar.step(size.value_ratios, heights(n))(x)

    return Tails(lambda n: ar.number(heights(n)[0]), beyond, largest=size.values[-1])


def abstract_tails() -> Tails:
    """Any distribution of positive sizes, by its tail moments M_n(x)."""
    import sympy

    def at(n: int, x: Value) -> Value:
        return sympy.S.One if n == 0 and x == 0 else sympy.Function(f"M_{n}")(x)

    return Tails(lambda n: at(n, 0), np.frompyfunc(at, 2, 1))
