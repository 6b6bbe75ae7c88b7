"""The integrals over the rank, against independent values, and their estimated errors."""

import mpmath
import numpy as np
import pytest
from scipy import stats

from kvproof import queue as q
from kvproof.theory.queue.ranked import panels, ranking

BY_SIZE = [q.srpt(), q.srpt(0.5), q.sjf(), q.psjf(), q.fb()]
BY_PREDICTION = [q.sprpt(), q.sprpt(0.5), q.spjf(), q.pspjf()]


def assert_within_its_error(solution, expected, most=1e-7):
    assert abs(solution.mean_response - expected) <= solution.error_bound <= most * expected


def mean(queue, policy):
    return q.solve(queue, policy).mean_response


@pytest.mark.parametrize("load", ["0.000001", "0.8", "0.999", "0.999999"])
def test_srpt_with_exponential_sizes(load):
    with mpmath.workdps(25):
        rho = mpmath.mpf(load)

        def term(x):
            work_above = (1 + x) * mpmath.exp(-x)
            idle = 1 - rho + rho * work_above
            return mpmath.exp(-x) * (rho * (1 - work_above) / idle**2 + 1 / idle)

        expected = float(mpmath.quad(term, range(0, 72, 4)))
    assert_within_its_error(q.solve(q.model("exponential:1", load=load), q.srpt()), expected)


@pytest.mark.parametrize("scale", ["1e-100", "1", "1e100"])
def test_fb_gains_nothing_with_exponential_sizes(scale):
    assert_within_its_error(q.solve(q.model(f"exponential:{scale}", load=0.999), q.fb()), 1000 * float(scale))


@pytest.mark.parametrize(("shape", "most"), [("1.04", 1e-4), ("1.5", 1e-9)])
def test_psjf_with_an_infinite_variance(shape, most):
    a = mpmath.mpf(shape)
    rate = (a - 1) / a / 2

    def term(log):
        x = mpmath.exp(log)
        idle = 1 - (1 - x ** (1 - a)) / 2
        return a * x**-a * (x / idle + rate * a * (x ** (2 - a) - 1) / (2 - a) / (2 * idle**2))

    expected = float(mpmath.quad(term, [0, 3, 10, 30, 100, 300, 1000]))
    assert_within_its_error(q.solve(q.model(f"pareto:{shape},1", load=0.5), q.psjf()), expected, most)


def test_pspjf_where_tiny_predictions_of_huge_jobs_matter():
    a = mpmath.mpf("1.2")
    rate = (a - 1) / a / 2

    def term(log):
        """Of the moments E[X^n; Y <= y], and their slopes, for a noise that is uniform on (0, 2)."""
        y = mpmath.exp(log)
        least = max(y / 2, 1)
        slopes = [a * least ** (n - 1 - a) / (a + 1 - n) / 2 for n in range(3)]
        moments = [a * (least ** (n - a) - 1) / (n - a) + y * slopes[n] for n in range(3)]
        idle = 1 - rate * moments[1]
        return y * (slopes[0] * rate * moments[2] / (2 * idle**2) + slopes[1] / idle)

    expected = float(mpmath.quad(term, [-40, -5, mpmath.log(2), 5, 20, 60, 200]))
    solution = q.solve(q.model("pareto:1.2,1", load=0.5, noise="uniform:0,2"), q.pspjf())
    assert_within_its_error(solution, expected)


@pytest.mark.parametrize("size", ["lognormal:0,1e-6", "uniform:0.9999999,1.0000001"])
def test_nearly_equal_sizes_do_not_tie(size):
    # The sizes' order is random, and a job whose size is at the share u is stretched by 1 / (1 - u / 2).
    assert mean(q.model(size, load=0.5), q.psjf()) == pytest.approx(1 + np.log(2), rel=1e-5)


def test_a_density_that_is_infinite_at_its_end():
    # A tenth of a percent of these sizes is within rounding of 1, and still no two tie.
    size = stats.beta(2, 0.2)
    rate = 0.999 / size.mean()
    shares = np.polynomial.legendre.leggauss(400)
    u = 1 - ((shares[0] + 1) / 2) ** 2
    idle = 1 - 0.999 * (1 - stats.beta(3, 0.2).sf(size.ppf(u)))
    # Near 1 each job brings the work 1, which floats resolve better than the quantiles do.
    idle = np.where(size.ppf(u) > 1 - 1e-7, 0.001 + rate * (1 - u), idle)
    expected = size.mean() + rate * size.moment(2) / 2 * (shares[1] * (shares[0] + 1) / 2 / idle**2).sum()
    assert mean(q.model(size, load=0.999), q.sjf()) == pytest.approx(expected, rel=1e-6)


def test_a_step_between_two_points_of_a_panel_counts_as_an_error():
    # Within the step the integrand may rise first or last, so the integral is anywhere from 0 to 1.
    steps = np.triu(np.ones((panels.POINTS - 1, panels.POINTS)), 1)
    values, errors = panels.stieltjes(steps, steps)
    assert values == pytest.approx(0.5)
    assert errors.min() >= 0.499


@pytest.mark.parametrize("policy", BY_SIZE + BY_PREDICTION, ids=str)
def test_floats_tie_where_fractions_do(policy, monkeypatch):
    sizes = {0: 0.2, 0.1: 0.2, 0.3: 0.3, 0.6: 0.2, 1.2: 0.1}
    queue = q.model(sizes, load=0.99, noise={0.5: 0.3, 1: 0.4, 3: 0.3}, slowdown_at=0.9, beta=0.5)
    exact = q.solve(queue, policy).exact
    by_size = q.response_by_size(queue, policy, list(sizes))
    assert by_size @ list(sizes.values()) == pytest.approx(float(exact), rel=1e-11)
    monkeypatch.setattr(ranking, "_MOST_EXACT_KEYS", 0)
    assert_within_its_error(q.solve(queue, policy), float(exact))


@pytest.mark.parametrize("policy", BY_PREDICTION, ids=str)
def test_discrete_sizes_are_the_limit_of_narrow_classes(policy):
    def solved(first, second):
        return mean(q.model(job_classes=[(0.3, first), (0.2, second)], noise="uniform:0.3,2.5"), policy)

    narrow = solved("uniform:0.9999,1.0001", "uniform:2.9999,3.0001")
    assert solved({1: 1}, {3: 1}) == pytest.approx(narrow, rel=1e-6)


@pytest.mark.parametrize("policy", BY_PREDICTION, ids=str)
def test_discrete_noise_is_the_limit_of_narrow_noise(policy):
    def solved(noise):
        return mean(q.model("gamma:0.5,1", load=0.9, noise=noise, slowdown_at=1, beta=0.5), policy)

    assert solved({0.7: 1}) == pytest.approx(solved("uniform:0.6999,0.7001"), rel=1e-6)


@pytest.mark.parametrize("policy", [*BY_SIZE, *BY_PREDICTION, q.steps([1], [1, 2])], ids=str)
def test_the_means_by_size_average_to_the_mean(policy):
    queue = q.model("uniform:0,2", load=0.9, noise="uniform:0.5,1.5", slowdown_at=1, beta=0.5)
    nodes, weights = np.polynomial.legendre.leggauss(100)
    by_size = q.response_by_size(queue, policy, [(nodes + 1) / 2, (nodes + 3) / 2])
    assert (by_size @ weights).sum() / 4 == pytest.approx(mean(queue, policy), rel=1e-7)


@pytest.mark.parametrize("policy", [q.srpt(), q.fb(), q.pspjf()], ids=str)
def test_scipy_gives_what_a_spec_does(policy):
    from_specs = q.model("pareto:1.5,1", load=0.8, noise="lognormal:0,1")
    from_scipy = q.model(stats.pareto(1.5), load=0.8, noise=stats.lognorm(1))
    assert mean(from_scipy, policy) == pytest.approx(mean(from_specs, policy), rel=1e-9)
