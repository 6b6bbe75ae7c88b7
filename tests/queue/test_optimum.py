import random
from fractions import Fraction

import numpy as np
import pytest
from flint import ctx
from scipy import stats
from scipy.integrate import cumulative_trapezoid

from kvproof import InputError
from kvproof.proofs.queue.support import paper
from kvproof.queue import mean_response, mlpt, model, optimize, solve
from kvproof.theory.queue import certify
from kvproof.theory.queue.lower_bounds import LowerBounds


@pytest.mark.parametrize(
    ("memory", "levels", "base_load", "theta", "mean", "gain"),
    [
        (3, 2, 0.899127, 667.549, 2502.3078, 45.32),
        (3, "inf", 0.899127, 956.51, 2362.5206, 48.38),
        (6, 2, 0.823258, 1335.097, 1447.0780, 21.31),
        (6, "inf", 0.823258, 674.45, 1250.6516, 31.99),
        (8, 2, 0.811486, 882.43, 1321.2483, 14.57),
        (8, "inf", 0.811486, 721.30, 1167.7706, 24.50),
    ],
)
def test_the_papers_optima(memory, levels, base_load, theta, mean, gain):
    best = optimize(paper.setup(memory), levels)
    assert round(solve(paper.setup(memory)).base_load, 6) == base_load
    assert best.theta == pytest.approx(theta, abs=0.006)
    assert (round(best.mean_response, 4), round(100 * best.gain, 2), best.certified) == (
        mean,
        gain,
        levels == 2,
    )
    assert best.lower_bound == pytest.approx({3: 1495.98, 6: 1001.88, 8: 973.98}[memory], abs=0.02)
    assert best.mean_response == pytest.approx(
        solve(paper.setup(memory), best.policy).mean_response, rel=1e-10
    )


def test_the_papers_rule_of_thumb():
    best = paper.best(6, "inf")
    assert round(best.rule_of_thumb, 3) == 826.864
    assert round(100 * paper.exact_gain(paper.PRINTED_GAINS[2]), 2) == 31.61


@pytest.mark.parametrize(
    ("memory", "best", "other"),
    [(2.5, (837.77, 4145.551), (556.29, 4150.896)), (7, (1005.50, 1379.271), (1557.61, 1382.288))],
)
def test_two_close_minima(memory, best, other):
    queue = paper.setup(memory)
    found = optimize(paper.setup(memory), 2)
    assert (round(found.theta, 2), round(found.mean_response, 3), found.certified) == (*best, True)
    left, here, right = mean_response(queue, mlpt(1, 2), quantum=other[0] + np.array([-1, 0, 1]))
    assert left > here < right and here == pytest.approx(other[1], abs=0.005)


def test_the_certificate_finds_the_minimum_that_a_search_missed():
    with ctx.workprec(64):
        lower, better = certify.certify(paper.setup(7), 2, 1382.288, Fraction("1557.61"))
    assert float(better) == pytest.approx(1005.5, abs=0.5)
    assert 1379.27102 < lower <= 1379.271022658233


def test_the_stable_quanta_can_be_disconnected():
    loads = [solve(paper.setup(6), mlpt(theta, 10)).load for theta in (10, 30, 120)]
    assert [round(load, 2) for load in loads] == [0.96, 1.03, 0.96]
    assert optimize(paper.setup(6), 10).certified


def test_free_thresholds():
    five = optimize(paper.setup(3), 5, free=True)
    ten = optimize(paper.setup(6), 10, free=True)
    assert five.thresholds == pytest.approx([667.55, 2265, 4367, 7507], abs=0.5)
    assert (round(five.mean_response, 3), five.certified) == (2195.995, False)
    assert round(100 * optimize(paper.setup(3), 5, certify=False).gain, 1) == 47.7
    assert 1245.8 < ten.mean_response <= 1245.86
    assert optimize(paper.setup(3), 2, free=True).certified


SIZES = [
    "discrete:1=0.6,2.1=0.2,10/3=0.1,10=0.1",
    "pareto:2.5,1",
    "uniform:1,9",
    "gamma:0.4,5",
    "weibull:0.6,1",
    "lognormal:0,1",
    "hyperexponential:1=0.9,9=0.1",
]


@pytest.mark.parametrize("clock", ["service", "work"])
@pytest.mark.parametrize("size", SIZES)
def test_both_lower_bounds_hold_on_any_interval(size, clock):
    queue = model(size, load=0.7, gamma=0.1, base_memory=1, slowdown_at="1.5x", beta=0.5, clock=clock)
    rng = random.Random(0)
    breaks = certify.breakpoints(queue, 4)
    with ctx.workprec(128):
        bounds = LowerBounds(queue, 4)
        for _ in range(25):
            lo = Fraction(10 ** rng.uniform(-1, 1.3))
            hi = lo * (1 + Fraction(10 ** rng.uniform(-4, 0.5)))
            least = mean_response(queue, mlpt(1, 4), quantum=np.linspace(float(lo), float(hi), 200)).min()
            assert bounds.monotone(lo, None) <= bounds.monotone(lo, hi) <= least * (1 + 1e-12)
            assert bounds.monotone(Fraction(0), hi) <= least * (1 + 1e-12)
            if not any(lo < point < hi for point in breaks):
                assert bounds.by_slopes(lo, hi)[0] <= least * (1 + 1e-12)


def test_an_optimum_at_an_atom_that_no_decimal_meets():
    queue = model("discrete:10/9=0.7,10/3=0.2,100/9=0.1", load=0.46, gamma=0.1)
    best = optimize(queue, 2)
    assert best.certified and 0 < Fraction(repr(best.theta)) - Fraction(10, 3) < 1e-9


@pytest.mark.parametrize("size", ["exponential:1", "uniform:1,4", "discrete:5=1"])
def test_when_nothing_beats_fcfs(size):
    best = optimize(model(size, load=0.7, gamma=0.1), 3)
    assert (best.theta, best.gain, best.certified, best.notes) == (None, 0, True, ("Nothing beats FCFS.",))
    assert best.lower_bound == pytest.approx(best.mean_response, rel=1e-4)


def test_what_is_not_certified_says_why(monkeypatch):
    assert "floats" in optimize(model(stats.lognorm(1), load=0.5, gamma=0.1), 2).notes[0]
    monkeypatch.setattr(certify, "_WORK", 20)
    best = optimize(paper.setup(8), 2)
    assert not best.certified and "limit on work" in best.notes[0]


@pytest.mark.parametrize(
    ("size", "frozen"), [("gamma:0.2,1", stats.gamma(0.2)), ("weibull:0.25,1", stats.weibull_min(0.25))]
)
def test_the_bound_is_schrages_mean_where_sizes_crowd_near_zero(size, frozen):
    x = np.geomspace(1e-40, 1e8, 400_000)
    rate = 0.7 / frozen.mean()
    spare = 1 - rate * cumulative_trapezoid(frozen.sf(x), x, initial=0)
    square = cumulative_trapezoid(2 * x * frozen.sf(x), x, initial=0)
    expected = np.trapezoid((rate * square / (2 * spare**2) + x / spare) * frozen.pdf(x), x)
    best = optimize(model(size, load=0.7, gamma=0.1), 2, certify=False)
    assert best.lower_bound == pytest.approx(expected, rel=1e-4)


def test_one_level_is_certified_only_if_its_mean_is():
    rate = 1 - Fraction(3, 10**8)
    in_floats = optimize(model(stats.expon(), arrival_rate=rate), 1)
    assert not in_floats.certified and "only in floats" in in_floats.notes[0]
    proved = optimize(model("exponential:1", arrival_rate=rate), 1)
    assert proved.certified and proved.mean_response == pytest.approx(1e8 / 3, rel=1e-12)
    assert not optimize(model(stats.pareto(1.5), load=0.5), 1).certified
    assert optimize(model("pareto:1.5,1", load=0.5), 1).certified


@pytest.mark.parametrize(
    ("queue", "levels"),
    [
        (model("hyperexponential:1=0.9,10=0.1", load=0.5, gamma=1e-12), "inf"),
        (model("lognormal:0,1.5", load=0.7, gamma=1e-5, memory=lambda age: age), 20_000),
    ],
)
def test_a_quantum_where_the_search_had_to_stop_says_so(queue, levels):
    assert "could not judge every quantum" in optimize(queue, levels, certify=False).notes[0]


def test_levels_left_out_of_the_search_do_not_move_its_answer():
    setting = {"size": "lognormal:0,1.5", "load": 0.7, "gamma": 0.002}
    found = optimize(model(**setting, memory=lambda age: age), 2000, certify=False)
    linear = optimize(model(**setting), 2000, certify=False)
    assert found.mean_response == pytest.approx(linear.mean_response, rel=1e-4)


def test_no_finite_optimum_is_invented():
    assert optimize(model("pareto:1.05,1", load=0.5, gamma=0.1), 2).lower_bound is None
    with pytest.raises(InputError, match="too slowly"):
        optimize(model("pareto:1.2,1", load=0.7), "inf")
    assert not optimize(model("exponential:1", load=1), 2).stable
    assert optimize(model("pareto:1.5,1", load=0.5, gamma=0.1), 3).mean_response is None
