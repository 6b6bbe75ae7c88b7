"""Quantiles out to 1 - 1e-6 lie within their stated errors of exact ones."""

import os
from itertools import pairwise

import mpmath as mp
import numpy as np
import pytest
from scipy.special import comb

from kvproof.queue import fcfs, mlpt, model, solve
from kvproof.runtime.errors import InputError
from kvproof.theory.queue import quantiles
from kvproof.theory.queue.grids import size_quantiles
from kvproof.theory.queue.survival import Errors, Resolution, Survival

SHARES = [0.0001, 0.1, 0.5, 0.9, 0.99, 0.9999, 0.99999, 0.999999]
SEEDS = range(int(os.environ.get("KVPROOF_TEST_EXAMPLES", "12")))


def hyperexponential_fcfs(means, shares, load):
    """P(T > t) as a sum of exponentials, one for each pole of the Pollaczek-Khinchine transform."""
    rates = [1 / mp.mpf(mean) for mean in means]
    lam = mp.mpf(load) / mp.fsum(p / rate for p, rate in zip(shares, rates, strict=True))

    def total(term):
        return mp.fsum(p * term(rate) for p, rate in zip(shares, rates, strict=True))

    terms = []
    ends = [0, *sorted(rates)]
    for low, high in pairwise(ends):
        for _ in range(150):
            decay = (low + high) / 2
            if lam * total(lambda rate, decay=decay: 1 / (rate - decay)) < 1:
                low = decay
            else:
                high = decay
        service = total(lambda rate, decay=decay: rate / (rate - decay))
        slope = lam * total(lambda rate, decay=decay: 1 / (rate - decay) ** 2)
        terms.append(((1 - mp.mpf(load)) * service / slope / decay, decay))
    return lambda t: float(mp.fsum(weight * mp.exp(-decay * t) for weight, decay in terms))


def deterministic_fcfs(load):
    """P(T > t) for jobs of size 1, by Erlang's formula, whose terms cancel to many digits."""

    def survival(t):
        with mp.workdps(50 + int(2 * t)):
            lam = mp.mpf(load)
            behind = [lam * (k + 1 - mp.mpf(t)) for k in range(int(t))]
            return float(
                1 - (1 - lam) * mp.fsum(x**k * mp.exp(-x) / mp.factorial(k) for k, x in enumerate(behind))
            )

    return survival


def hyperexponential_mlpt(means, shares, lam, gamma, thresholds):
    """P(T > t) from the transform in closed form, by the Euler summation of Abate and Whitt (1995)."""
    rates = 1 / np.array(means, dtype=float)
    starts = np.array([0, *thresholds], dtype=float)
    lengths = np.diff(starts, append=1e15)
    costs = gamma * starts
    full = costs + lengths
    elapsed = np.r_[0, np.cumsum(full)]
    reaching = np.array(shares) * np.exp(-starts[:, None] * rates)
    load = lam * (np.sum(np.array(shares) / rates) + costs @ reaching.sum(axis=1))
    levels = range(len(starts))

    def ending(r, s):
        both = s[:, None] + rates
        return np.exp(-s * costs[r]) * ((rates / both * -np.expm1(-both * lengths[r])) @ reaching[r])

    def in_slice(r, s):
        """(1 - the transform of the slice at level r) / s, as a sum in which nothing cancels."""
        both = s[:, None] + rates
        resuming = -np.expm1(-s * costs[r]) / s * reaching[r].sum()
        return resuming + np.exp(-s * costs[r]) * ((-np.expm1(-both * lengths[r]) / both) @ reaching[r])

    def in_levels_to(j, s):
        return sum(np.exp(-s * elapsed[r]) * in_slice(r, s) for r in range(j + 1))

    def transform(s):
        total = 0
        e = s
        for j in levels:
            for _ in range(300 if j else 0):
                before, e = e, s + lam * e * in_levels_to(j - 1, e)
                if np.allclose(e, before, rtol=5e-16, atol=0):
                    break
            later = sum(in_slice(r, e) for r in levels[j + 1 :])
            wait = (1 - load + lam * later) / (1 - lam * in_levels_to(j, e))
            total = total + wait * np.exp(-e * elapsed[j]) * ending(j, s)
        return total

    def survival(t, terms=1500, averaged=30, damping=17):
        k = np.arange(terms + averaged + 1)
        s = (damping + 2j * np.pi * k) / (2 * t)
        series = (-1.0) ** k * ((1 - transform(s)) / s).real * np.where(k, 1, 0.5)
        weights = comb(averaged, np.arange(averaged + 1)) / 2**averaged
        return np.exp(damping / 2) / t * (np.cumsum(series)[terms:] @ weights)

    return survival, load


def assert_bracketed(result, survival, noise=0.0):
    """The true quantile is within the stated error, which is stricter than the three times promised.

    `noise` is the absolute error of `survival` itself.
    """
    assert list(result.quantiles.values()) == sorted(result.quantiles.values())
    for share, value in result.quantiles.items():
        error = result.quantile_errors[share]
        assert survival(value - error) + noise > 1 - float(share) >= survival(value + error) - noise, share
        assert error < 0.01 * value, share


def random_mixture(rng):
    """Two to four exponentials, of which the long ones are rare."""
    count = rng.integers(2, 5)
    means = [1, *np.cumprod(rng.integers(2, 200, count - 1)).tolist()]
    rare = [float(f"{share:.1g}") for share in np.cumprod(10 ** rng.uniform(-3.5, -0.4, count - 1))]
    shares = [round(1 - sum(rare), 14), *rare]
    return (
        means,
        shares,
        "hyperexponential:" + ",".join(f"{m}={p}" for m, p in zip(means, shares, strict=True)),
    )


@pytest.mark.parametrize(
    ("size", "load", "share", "true"),
    [
        ("hyperexponential:1=0.999,9=0.001", 0.5, "0.9999", 44.928152),
        ("hyperexponential:1=0.99,53=0.01", 0.7, "0.999999", 1263.783852),
        ("hyperexponential:1=0.99,162=0.01", 0.1, "0.5", 0.806553),
    ],
)
def test_a_rare_long_phase(size, load, share, true):
    result = solve(model(size, load=load), quantiles=[share])
    assert abs(result.quantiles[share] - true) <= result.quantile_errors[share] < 1e-4 * true


@pytest.mark.parametrize("seed", SEEDS)
def test_hyperexponential_sizes_under_fcfs(seed):
    rng = np.random.default_rng(seed)
    means, shares, spec = random_mixture(rng)
    load = float(rng.choice([0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99]))
    with mp.workdps(50):
        assert_bracketed(
            solve(model(spec, load=load), quantiles=SHARES), hyperexponential_fcfs(means, shares, load)
        )


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 3])
def test_hyperexponential_sizes_under_mlpt(seed):
    rng = np.random.default_rng(seed)
    means, shares, spec = random_mixture(rng)
    thresholds = np.cumsum(10 ** rng.uniform(-0.5, 2, rng.integers(1, 4))).round(2).tolist()
    gamma = float(rng.choice([0, 0.05, 0.2]))
    rate = round(rng.uniform(0.05, 0.6) / np.dot(means, shares), 6)
    survival, load = hyperexponential_mlpt(means, shares, rate, gamma, thresholds)
    queue = model(spec, arrival_rate=rate, gamma=gamma)
    result = solve(queue, mlpt(thresholds=thresholds), quantiles=[0.5, 0.99, 0.999999])
    assert result.load == pytest.approx(load)
    assert_bracketed(result, survival, noise=2e-11)


@pytest.mark.parametrize("load", [0.001, 0.2, 0.6, 0.95])
def test_one_size(load):
    assert_bracketed(solve(model({1: 1}, load=load), quantiles=SHARES), deterministic_fcfs(load))


def test_the_far_tail_of_the_papers_queue():
    queue = model("lognormal:5,0.9", load=0.9, slowdown_at="6x", beta=0.39)
    result = solve(queue, fcfs(), quantiles=[0.99999, 0.999999])
    assert result.quantiles == pytest.approx({"0.99999": 59_886, "0.999999": 83_057}, abs=3)
    assert all(result.quantile_errors[share] < 1e-3 * value for share, value in result.quantiles.items())


def with_quantiles_found(monkeypatch, *found):
    remaining = iter(found)
    monkeypatch.setattr(quantiles, "_quantile", lambda *_: quantiles.Quantile(*next(remaining)))
    return solve(model("exponential:1", load=0.5), quantiles=[0.6, 0.5])


def test_a_higher_quantile_is_never_lower(monkeypatch):
    result = with_quantiles_found(monkeypatch, (10, 0.5), (9.9, 0.1))
    assert (result.quantiles["0.6"], result.quantile_errors["0.6"]) == (10, 0.5)


def test_brackets_in_the_wrong_order_are_refused(monkeypatch):
    with pytest.raises(InputError, match="below an earlier one"):
        with_quantiles_found(monkeypatch, (10, 0.5), (9, 0.1))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("rounding", "Rounding swamps"),
        ("cut_off", "more levels than"),
        ("series", "cannot be found to within"),
        ("cells", "cannot be found to within"),
    ],
)
def test_an_error_that_will_not_shrink_is_named(monkeypatch, source, cause):
    errors = Errors(**{"series": 0, "cells": 0, "cut_off": 0, "rounding": 0, source: 1})
    monkeypatch.setattr(Survival, "errors", lambda self, t: errors)
    monkeypatch.setattr(quantiles, "_FINEST", Resolution(terms=256, halvings=2))
    with pytest.raises(InputError, match=cause):
        solve(model("exponential:1", load=0.5), quantiles=[0.9])


def test_sizes_beyond_floating_point_have_no_quantile():
    with pytest.raises(InputError, match="too often for floating point"):
        size_quantiles(model("pareto:0.05,1", arrival_rate=1), np.array([1e-16]))
