"""An interval is given only if enough independent busy periods stand behind it."""

import math
import re

import numpy as np
import pytest

from kvproof.queue import by_age, compare, fcfs, gittins, mlpt, model, replay, simulate
from kvproof.sim.queue import histogram
from kvproof.sim.queue.driver import Driver
from kvproof.sim.queue.replicate import replicate
from kvproof.sim.queue.sampling import Arrivals

BUSY = model("exponential:1", load=0.9)


def jobs_that_would_do(notes):
    (jobs,) = [found[1] for note in notes if (found := re.search(r"About (\S+) `jobs` would", note))]
    return float(jobs)


@pytest.mark.parametrize("policy", [fcfs(), mlpt(1, 3), by_age(lambda age: age, [0.5, 1, 2])])
def test_the_kernels_record_the_longest_response_of_each_busy_period(policy):
    rng = np.random.default_rng(0)
    gaps, sizes = rng.exponential([[1.6], [1]], (2, 2000))
    arrivals = np.cumsum(gaps)
    queue = model("exponential:1", arrival_rate=1, gamma=0.1)
    response = replay(queue, policy, arrivals=arrivals, sizes=sizes).response
    all_gone = np.maximum.accumulate(arrivals + response)
    starts = np.flatnonzero(np.r_[True, arrivals[1:] > all_gone[:-1]])
    expected = histogram.empty(True)
    histogram.add(expected, np.maximum.reduceat(response, starts))

    tally = histogram.Tally(True)
    driver = Driver(queue, policy, range(2000), tally=tally)
    for block in (slice(700), slice(700, None)):
        driver.feed(Arrivals.plain(gaps, sizes).part(block), lambda _: None, drain=block.stop is None)
    assert np.array_equal(tally.emptied(2000, response.sum())[1], histogram.sparse(expected))
    assert not tally.peaks.any()


def test_the_lanes_record_a_peak_for_each_busy_period():

    queue = model("exponential:1", arrival_rate=0.5)
    options = {"jobs": 10_000, "warmup": 0, "replications": 3, "seed": 0, "quantiles": [0.9]}
    lanes = replicate(queue, fcfs(), backend="numpy", **options)
    kernel = replicate(queue, fcfs(), **options)
    assert lanes.peaks[1].sum() == lanes.busy_periods.sum()
    assert lanes.peaks[0][-1] == lanes.pooled[0][-1]
    assert histogram.at_least(lanes.peaks, 3) == pytest.approx(histogram.at_least(kernel.peaks, 3), rel=0.1)


@pytest.mark.parametrize("seed", range(5))
def test_a_quantile_that_few_busy_periods_reach_has_no_interval(seed):
    found = simulate(BUSY, jobs=100_000, quantiles=[0.9, 0.9999], seed=seed)
    assert found.quantile_intervals["0.9999"] is None
    assert found.quantiles["0.9"] == pytest.approx(10 * math.log(10), rel=0.1)
    assert found.quantile_intervals["0.9"] is not None
    # About 50 late jobs come together, so 5e6 jobs make ten such busy periods.
    assert 5e6 < jobs_that_would_do(found.notes) < 1e8


@pytest.mark.parametrize("jobs", [300, 2_000, 10_000])
def test_the_length_that_is_named_gives_a_quantile_its_interval(jobs):
    short = simulate(BUSY, jobs=jobs, quantiles=[0.99])
    assert short.quantile_intervals == {"0.99": None}
    needed = jobs_that_would_do(note for note in short.notes if "quantile" in note)
    low, high = simulate(BUSY, jobs=needed, quantiles=[0.99]).quantile_intervals["0.99"]
    assert 40 < low < high < 53  # the truth is 46.05


def test_a_queue_that_is_still_filling_has_no_mean():
    found = simulate(model("exponential:1", load=0.999), jobs=200_000)
    assert (found.mean_response, found.interval) == (None, None)
    assert "Raise `jobs` to 2.0e8" in found.notes[-1]


@pytest.mark.parametrize(
    ("queue", "options"),
    [
        (BUSY, {"jobs": 1000}),
        (BUSY, {"jobs": 400, "replications": 300}),
        (BUSY, {"jobs": 400, "replications": 300, "warmup": 0}),
        (model("lognormal:0,1.2", load=0.3), {"jobs": 1500}),
    ],
)
def test_a_short_run_has_a_mean_and_names_the_length_for_an_interval(queue, options):
    short = simulate(queue, **options)
    assert short.mean_response and short.interval is None
    assert all(level.interval is None for level in short.levels)
    assert simulate(queue, **options | {"jobs": jobs_that_would_do(short.notes)}).interval


def test_no_run_gives_an_interval_if_the_third_moment_is_infinite():
    queue = model("pareto:2.5,1", load=0.5)
    found = simulate(queue, jobs=20_000, quantiles=[0.5])
    assert found.interval is None and "no run is long enough" in found.notes[-1]
    assert found.quantile_intervals["0.5"]
    assert simulate(queue, gittins(), jobs=20_000).interval


def test_a_gain_has_no_interval_if_its_means_have_none():
    found = compare(model("hyperexponential:1=0.9,20=0.1", load=0.8), 2, jobs=1000, replications=4)
    assert all(row.gain is not None and row.gain_interval is None for row in found.policies)


def test_a_quantile_of_no_time_at_all():
    found = simulate(model({0: 0.9, 1: 0.1}, load=0.1), jobs=20_000, quantiles=[0.5])
    assert (found.quantiles, found.quantile_intervals) == ({"0.5": 0}, {"0.5": (0, 0)})


def test_a_quantile_can_have_a_value_and_no_interval():
    found = simulate(BUSY, jobs=40_000, quantiles=[0.99])
    assert found.quantiles["0.99"] == pytest.approx(46.05, rel=0.2)
    assert found.quantile_intervals["0.99"] is None
    assert simulate(BUSY, jobs=jobs_that_would_do(found.notes), quantiles=[0.99]).quantile_intervals["0.99"]
    alone = simulate(BUSY, jobs=100_000, replications=1, quantiles=[0.5])
    assert alone.quantiles["0.5"] and alone.quantile_intervals["0.5"] is None
