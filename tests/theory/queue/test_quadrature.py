"""A scipy.stats distribution keeps all of its probability, and its tail is read rightly or refused."""

import math

import numpy as np
import pytest
from scipy import stats

from kvproof.queue import mlpt, model, solve
from kvproof.runtime.errors import InputError
from kvproof.theory.queue.quadrature import Quadrature


def as_method(function):
    return lambda self, x: function(x)


def custom(pdf=None, cdf=None, least=0.0):
    """A distribution as a user writes one."""
    methods = {"_pdf": pdf, "_cdf": cdf}
    members = {name: as_method(function) for name, function in methods.items() if function}
    return type("Custom", (stats.rv_continuous,), members)(a=least, name="custom")()


def mixture(parts, shares):
    def mixed(method):
        return lambda x: sum(p * getattr(part, method)(x) for part, p in zip(parts, shares, strict=True))

    return custom(mixed("pdf"), mixed("cdf"))


def fcfs_mean(parts, shares, rate):
    mean = np.dot(shares, [part.mean() for part in parts])
    square = np.dot(shares, [part.var() + part.mean() ** 2 for part in parts])
    return mean + rate * square / (2 * (1 - rate * mean))


def assert_right(result, true):
    assert abs(result.mean_response - true) <= 3 * result.error_bound < 1e-6 * true


@pytest.mark.parametrize(
    ("body", "bump", "share", "rate", "true"),
    [
        (stats.lognorm(0.9, scale=150), stats.uniform(32000, 768), 0.0009, 0.002758, 5116.16),
        (stats.expon(), stats.norm(2000, 20), 0.0005, 0.25, 502.42),
        (stats.lognorm(0.9, scale=150), stats.uniform(32768, 16), 0.0001, 0.001, 371.38),
    ],
)
def test_a_bump_far_out(body, bump, share, rate, true):
    parts = [body, bump]
    shares = [1 - share, share]
    result = solve(model(mixture(parts, shares), arrival_rate=rate))
    assert result.mean_response == pytest.approx(true, abs=0.005)
    assert_right(result, fcfs_mean(parts, shares, rate))


@pytest.mark.parametrize("seed", range(6))
def test_random_bumps(seed):
    rng = np.random.default_rng(seed)
    parts = [[stats.expon(), stats.lognorm(1.2), stats.lomax(3.5)][seed % 3]]
    for place in 10 ** rng.uniform(1.5, 6, rng.integers(1, 4)):
        shape = [stats.norm, stats.uniform][rng.integers(2)]
        parts.append(shape(place, place * 10 ** rng.uniform(-4, -1.5)))
    rare = 10 ** rng.uniform(-10, -3.5, len(parts) - 1)
    shares = [1 - rare.sum(), *rare]
    rate = 0.5 / np.dot(shares, [part.mean() for part in parts])
    assert_right(solve(model(mixture(parts, shares), arrival_rate=rate)), fcfs_mean(parts, shares, rate))


def test_a_bump_so_narrow_that_rounding_blurs_its_ends():
    parts = [stats.lognorm(0.9, scale=150), stats.uniform(202413.77, 0.0768)]
    shares = [1 - 1e-5, 1e-5]
    found = solve(model(mixture(parts, shares), arrival_rate=0.002))
    assert found.mean_response == pytest.approx(fcfs_mean(parts, shares, 0.002), rel=1e-9)


@pytest.mark.parametrize("seed", range(10, 13))
def test_a_histogram_with_lone_counts_in_its_tail(seed):
    counts, edges = np.histogram(np.random.default_rng(seed).lognormal(5, 0.9, 100_000), 1000)
    parts = [stats.uniform(low, edges[1] - edges[0]) for low in edges[:-1][counts > 0]]
    size = stats.rv_histogram((counts, edges), density=False)()
    assert_right(solve(model(size, arrival_rate=0.002)), fcfs_mean(parts, counts[counts > 0] / 1e5, 0.002))


def test_a_bump_counts_at_every_level():
    """A bump this narrow acts like one size, and the rest of the jobs end before the first threshold."""
    sizes = mixture([stats.uniform(1, 1e-4), stats.uniform(5000, 1e-2)], [0.9995, 0.0005])
    setting = {"arrival_rate": 0.1, "gamma": 0.1}
    found = solve(model(sizes, **setting), mlpt(300, 4))
    like = solve(model({1.00005: 0.9995, 5000.005: 0.0005}, **setting), mlpt(300, 4))
    assert found.mean_response == pytest.approx(like.mean_response, rel=1e-7)


@pytest.mark.parametrize(
    "size",
    [
        stats.ncf(27, 27, 0.4),
        stats.burr12(40, 0.06),
        stats.geninvgauss(1, 0.5),
        stats.fisk(8),
        stats.pareto(30),
        stats.pareto(60),
        stats.lognorm(6),
    ],
    ids=lambda size: f"{size.dist.name}{size.args}",
)
def test_a_density_that_underflows_or_overflows(size):
    result = solve(model(size, load=0.5))
    assert result.mean_response == pytest.approx(fcfs_mean([size], [1], 0.5 / size.mean()), rel=1e-9)


def truncated_pareto(shape, end):
    """Its support is declared to have no end."""
    size = stats.truncpareto(shape, end)
    return custom(size.pdf, size.cdf, least=1.0), size


def test_a_power_law_that_stops_is_not_carried_on():
    unbounded, size = truncated_pareto(1.5, 1e6)
    assert_right(solve(model(unbounded, arrival_rate=0.1)), fcfs_mean([size], [1], 0.1))


def test_a_density_alone_is_enough():
    result = solve(model(custom(pdf=lambda x: x * np.exp(-x)), arrival_rate=0.25))
    assert result.mean_response == pytest.approx(3.5, rel=1e-10)


CAPPED = custom(lambda x: np.exp(-x) * (x < 12), lambda x: np.where(x < 12, -np.expm1(-x), 1.0))
# The second moment is finite, but barely: the density falls like x^-3 / log(x)^2.
BARELY_FINITE = custom(
    lambda x: 2 * math.e**2 * (np.log(x) + 1) / (x * np.log(x)) ** 3,
    lambda x: 1 - (math.e / (x * np.log(x))) ** 2,
    least=math.e,
)


@pytest.mark.parametrize(
    ("size", "cause"),
    [
        (CAPPED, "disagree by 6.1e-06"),
        (custom(stats.expon(scale=2).pdf, stats.expon().cdf), "disagree"),
        (custom(lambda x: np.where(abs(x - 20) < 9, np.nan, np.exp(-x)), stats.expon().cdf), "evaluated"),
        (truncated_pareto(1.5, 1e12)[0], "give it that upper end"),
        (BARELY_FINITE, "settles too slowly"),
        (stats.lognorm(8), "settles too slowly"),
        (stats.lognorm(12), "settles too slowly"),
    ],
)
def test_a_tail_that_cannot_be_trusted_is_refused(size, cause):
    with pytest.raises(InputError, match=cause):
        solve(model(size, load=0.5))


@pytest.mark.parametrize("a", [4, 4.05])
def test_a_moment_that_a_drifting_tail_leaves_open_is_refused(a):
    """The density falls like x^-(a + 1) / log(x), whose order seems larger than a at any finite x."""
    size = custom(
        lambda x: np.exp(a * (1 - np.log(x))) * (a * np.log(x) + 1) / (x * np.log(x) ** 2),
        lambda x: 1 - np.exp(a * (1 - np.log(x))) / np.log(x),
        least=math.e,
    )
    with pytest.raises(InputError, match="moment of order 4"):
        Quadrature(size).beyond(4, 0.0)
