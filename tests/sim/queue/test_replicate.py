"""Replications stay in bounded memory, and notice an overloaded queue."""

import tracemalloc

import numpy as np
import pytest

from kvproof.queue import fcfs, mlpt, model
from kvproof.runtime import limits
from kvproof.sim.queue import driver, histogram, lane_runs
from kvproof.sim.queue.replicate import replicate


def test_lanes_give_up_on_an_overloaded_queue(monkeypatch):
    monkeypatch.setattr(lane_runs, "_LONGEST_OVERRUN", 500)
    queue = model("exponential:1", arrival_rate=2)
    assert replicate(queue, mlpt(1, 2), jobs=100, warmup=0, replications=4, seed=0, backend="numpy").abandoned


def run_with_peak_bytes(queue, jobs):
    tracemalloc.start()
    runs = replicate(queue, mlpt(0.5, "inf"), jobs=jobs, warmup=0, replications=1, seed=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return runs, peak


def test_memory_does_not_grow_with_the_run():
    queue = model("exponential:1", arrival_rate=0.5, gamma=0.05)
    run_with_peak_bytes(queue, 10)  # loads the kernel
    _, long_peak = run_with_peak_bytes(queue, 10**7)
    _, short_peak = run_with_peak_bytes(queue, 10**5)
    assert long_peak < 1.2 * short_peak


def test_an_overloaded_queue_is_abandoned_in_bounded_memory():
    runs, peak = run_with_peak_bytes(model("exponential:1", arrival_rate=3), 10**12)
    assert runs.abandoned and runs.diverging
    assert peak < 400 * limits.BACKLOG


@pytest.mark.parametrize(("rate", "diverging"), [(0.98, False), (1.02, True)])
def test_the_simulator_sees_overload_without_theory(rate, diverging):
    queue = model("exponential:1", arrival_rate=rate)
    assert replicate(queue, fcfs(), jobs=10**6, warmup=0, replications=2, seed=0).diverging is diverging


@pytest.mark.parametrize("times", [[1.0, 1.0, 3.5], [0.0, 1e-200, 1e-60, 1e60], [0.0], [1.0, 1e200]])
def test_emptying_a_histogram_finds_every_time(times):
    counts = histogram.empty(True)
    histogram.add(counts, np.array(times))
    expected = histogram.sparse(counts)
    assert np.array_equal(histogram.emptied(counts, len(times), ceiling=sum(times)), expected)
    assert not counts.any()


def test_short_replications_share_a_histogram_and_do_not_mix(monkeypatch):
    queue = model("exponential:1", arrival_rate=0.5)
    options = {"jobs": 20, "warmup": 0, "seed": 0, "quantiles": [0.9], "workers": 1}
    alone = [replicate(queue, fcfs(), replications=1, first=first, **options) for first in range(8)]
    empty = histogram.empty
    wanted = []
    monkeypatch.setattr(histogram, "empty", lambda is_wanted: wanted.append(is_wanted) or empty(is_wanted))
    monkeypatch.setattr("kvproof.sim.queue.replicate._MOST_GROUPS", 2)
    together = replicate(queue, fcfs(), replications=8, **options)
    assert sum(wanted) == 2 * 2
    assert together.quantiles.tolist() == [run.quantiles[0].tolist() for run in alone]
    assert together.pooled[1].sum() == 8 * 20
    assert np.array_equal(together.peaks, histogram.merged([run.peaks for run in alone]))


def test_progress_moves_within_a_block_of_jobs_with_many_slices(progress, monkeypatch):
    monkeypatch.setattr(driver, "_SLICES_PER_CALL", 1000)
    queue = model("exponential:1", arrival_rate=0.5)
    policy = mlpt(0.001, "inf")
    replicate(queue, policy, jobs=60, warmup=0, replications=1, seed=0)
    driver.run_jobs(queue, policy, np.arange(60), np.full(60, 0.5))
    for task in ("simulating", "replaying"):
        assert len(set(progress[task])) > 10
        assert progress[task][-1] == 1
