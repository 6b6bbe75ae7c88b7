"""The Gittins index, and the mean response time of its policy."""

import math

import numpy as np
import pytest
from scipy import stats

from kvproof import InputError
from kvproof.queue import gittins, gittins_index, model, simulate, solve

ATOMS = model({1: 0.7, 3: 0.2, 10: 0.1}, arrival_rate=0.2, gamma=0.1)


@pytest.mark.parametrize(
    ("size", "age", "index", "quantum"),
    [
        ("exponential:2", 3, 0.5, math.inf),
        ("uniform:1,4", 1.5, 0.8, 2.5),
        ("pareto:2.5,1", 2, 1.25, 0),
        ("weibull:0.999,1", 0, math.inf, 0),
        ("weibull:0.5,1", 1e-5, 158.11388, 0),
        ("hyperexponential:1=0.5,1e6=0.5", 0, 0.5, 0),
        ("pareto:1.0001,1", 2, 0.50005, 0),
        ("discrete:1=0.7,3=0.2,10=0.1", 1.5, 4 / 9, 1.5),
    ],
)
def test_gittins_indexes_known_in_closed_form(size, age, index, quantum):
    found = gittins_index(model(size, load=0.5), age)
    assert (found.index, found.quantum) == pytest.approx((index, quantum), rel=1e-5)


def test_gittins_has_a_formula_only_without_costs():
    free = model({1: 0.7, 3: 0.2, 10: 0.1}, arrival_rate=0.2)
    assert simulate(free, gittins(), jobs=300_000).interval == pytest.approx(
        [solve(free, gittins()).mean_response] * 2, rel=0.01
    )
    for queue, policy in ((ATOMS, gittins()), (free, gittins(2))):
        with pytest.raises(InputError, match="simulate"):
            solve(queue, policy)


def test_gittins_never_preempts_exponential_sizes():
    queue = model("exponential:1", load=0.7, gamma=1)
    assert simulate(queue, gittins(), jobs=20_000).replication_means == pytest.approx(
        simulate(queue, jobs=20_000).replication_means
    )


def test_gittins_is_never_worse_than_fcfs():
    queue = model("uniform:4.0516,25.8199", load=0.550561, slowdown_at="0.814095x", beta=0.458471)
    found = solve(queue, gittins())
    assert 0 <= solve(queue).mean_response - found.mean_response <= found.error_bound


@pytest.mark.parametrize("place", np.linspace(1, 1.01, 5))
def test_the_steeper_of_two_narrow_peaks(place):
    """Chords to the first two bumps differ in slope by 0.1%, less than a step of the grid can lose."""
    edges = place * np.array([1, 1.000001, 2.253, 2.253001, 100, 101])
    sizes = stats.rv_histogram(([0.4, 0, 0.3, 0, 0.3], edges), density=False)()
    first = 0.4 / place
    found = gittins_index(model(sizes, load=0.5), 0)
    assert (found.index, found.quantum) == pytest.approx((first, place), rel=1e-5)


@pytest.mark.parametrize(
    ("size", "age", "index"),
    [(stats.halfnorm(), 8, 8.2394), (stats.halfnorm(), 12, 12.16335), (stats.gamma(5), 50, 0.923254)],
)
def test_an_index_far_in_the_tail_of_a_scipy_distribution_is_right_or_refused(size, age, index):
    try:
        assert gittins_index(model(size, load=0.5), age).index == pytest.approx(index, rel=1e-5)
    except InputError as error:
        assert "Too few jobs" in str(error)


def test_an_index_far_in_a_power_tail():
    assert gittins_index(model(stats.pareto(2.5), load=0.5), 1e8).index == pytest.approx(2.5e-8, rel=1e-6)
