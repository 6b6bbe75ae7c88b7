"""Quantiles, sizes, classes, stable rates, bounds and orders, against values that are known exactly."""

import math

import pytest
import sympy
from scipy.optimize import brentq

import kvproof
from kvproof import InputError, queue
from kvproof.checks import Claim, Mutant, beats, sampled, simulated
from kvproof.evidence.run_length import Estimates
from kvproof.proofs.queue.support import measures
from kvproof.sim.queue import drift

ONE = {}
x, rate = sympy.symbols("x rate")
THREE_SIZES = queue.model({1: 0.7, 3: 0.2, 10: 0.1}, arrival_rate=0.2, gamma=0.1)
CLASSES = queue.model(job_classes=[(0.2, "exponential:1"), (0.3, {1: 1})])
# The mean residual service of CLASSES.
RESIDUAL = (0.2 * 2 + 0.3) / 2


def mm1(rate, **more):
    return queue.model("exponential:1", arrival_rate=rate, **more)


def judged(formula, check, **more):
    return kvproof.verify(Claim(id="mine", statement="", formula=formula, checks=check, **more))["mine"]


def assert_supported(formula, check):
    """The claim passes, and a slip of 10% in it is refuted."""
    result = judged(formula, check)
    assert result.verdict == "supported", result.scope
    assert "10% too high" in result.mutants[0].description
    return result.evidence[0].points


def test_quantiles_that_vary_by_point():
    at = [{"rate": 0.5, "p": p} for p in (0.5, 0.99)]
    check = simulated(lambda rate: mm1(rate), at, quantile="p", margin=0.03)
    points = assert_supported(lambda rate, p: -math.log(1 - p) / (1 - rate), check)
    assert [point.parameters for point in points] == at
    assert points[0].quantity == "quantile p of the response time"


def test_a_quantile_at_an_atom():
    # 60% of the jobs find the server idle, and take exactly 1.
    (point,) = assert_supported(1, simulated(queue.model({1: 1}, load=0.4), ONE, quantile=0.5))
    assert point.interval[0] <= 1 <= point.interval[1] < 1.002


def test_the_mean_for_a_size_on_both_sides_of_a_jump():
    policy = queue.mlpt(3, 2)
    check = simulated((THREE_SIZES, policy), [{x: 3}, {x: 3.000001}], size=x, margin=0.04)
    at, past = assert_supported(lambda x: queue.response_by_size(THREE_SIZES, policy, [x])[0], check)
    assert past.measured > 1.5 * at.measured


def test_cobhams_formula_by_class_and_by_size():
    waits = {1: RESIDUAL / 0.8, 2: RESIDUAL / 0.8 / 0.5}
    system = CLASSES, queue.priority()
    assert_supported(
        lambda k: 1 + waits[k], simulated(system, [{"k": 1}, {"k": 2}], job_class="k", margin=0.03)
    )
    assert_supported(3 + waits[2], simulated(system, ONE, size=3, job_class=2, margin=0.03))


def test_a_key_named_size_is_only_a_parameter():
    def system(size):
        return queue.model({size: 1}, load=0.5)

    assert_supported(lambda size: 1.5 * size, simulated(system, {"size": 2}))


FIVE_SIZES = {1: 0.4, 2: 0.25, 4: 0.2, 7: 0.1, 12: 0.05}


@pytest.mark.parametrize(
    ("system", "limit"),
    [
        (mm1(50, servers=3), 3),
        # The eager policy's limit is 0.1058, and a short queue looks calm at far higher rates.
        (
            (
                queue.model(FIVE_SIZES, arrival_rate=0.01, gamma=0.5, base_memory=10),
                queue.mlpt(thresholds=[1, 2, 4], lazy=True),
            ),
            0.1197467620818,
        ),
        # Each arrival during service preempts, and it then takes exp(rate) resumes of time 1 to go on.
        (
            (mm1(0.1, gamma=1, base_memory=1, alpha=0), queue.plcfs()),
            brentq(lambda rate: rate * (1 + rate * math.exp(rate)) - 1, 0, 1),
        ),
    ],
)
def test_the_highest_stable_rate(system, limit):
    (point,) = assert_supported(limit, simulated(system, ONE, of="max_rate", margin=0.03))
    assert point.interval[0] < limit < point.interval[1]


def test_drifts_of_one_sign_give_no_rate(monkeypatch):
    monkeypatch.setattr(drift, "_roughly", lambda plan: (1.5, 0.01))
    result = judged(1.5, simulated(mm1(1), ONE, of="max_rate", jobs=5000))
    assert (result.verdict, "does not change its sign" in result.scope) == ("undecided", True)


@pytest.mark.parametrize(
    ("system", "asked", "reason"),
    [
        (mm1(0.5), {"quantile": 0.9999, "jobs": 20_000}, "far too short"),
        (mm1(0.9), {"quantile": 0.99, "jobs": 5000}, "Too few long busy periods"),
        (queue.model("pareto:2.5,1", load=0.5), {"quantile": 0.9}, "too heavy a tail"),
        (queue.model("pareto:2.5,1", load=0.5), {"of": "max_rate"}, "too heavy a tail"),
        (queue.model("pareto:3.5,1", load=0.5), {"size": 2}, "fourth moment"),
        (queue.model({1: 0.999999999, 1e9: 1e-9}, load=0.5), {"of": "max_rate"}, "too short"),
        (
            (queue.model({1: 0.999999999, 2: 1e-9}, load=0.5, gamma=1, base_memory=1e9), queue.mlpt(1, 2)),
            {"of": "max_rate"},
            "too short",
        ),
        (
            (queue.model("lognormal:0,1", load=0.5, gamma=0.1), queue.srpt()),
            {"of": "max_rate"},
            "never finish",
        ),
        # Its mean is twice its size, through interruptions that no run would see.
        ((mm1(0.5), queue.plcfs()), {"size": 1e-7}, "too little"),
        ((mm1(0.5), queue.ps()), {"size": 1e8}, "too long to replay"),
        (queue.model(job_classes=[(1e-8, {1: 1}), (0.5, {1: 1})]), {"job_class": 1}, "too little"),
    ],
)
def test_an_interval_that_cannot_be_trusted(system, asked, reason):
    result = judged(1000, simulated(system, ONE, **asked))
    assert (result.verdict, reason in result.scope) == ("undecided", True), result.scope


@pytest.mark.parametrize(
    ("relation", "formula", "verdict"),
    [
        ("at most", 1 / (1 - rate), "supported"),
        ("at most", 1e12, "supported"),
        ("at most", 1.9, "refuted"),
        ("at least", 0, "supported"),
        ("at least", 2.1, "refuted"),
        ("between", (1 + rate, 2 / (1 - rate)), "supported"),
        ("between", sympy.Tuple(1, 1 / rate**2), "supported"),
        ("between", lambda rate: (0, 1e6), "supported"),
        ("between", (2.1, 3), "refuted"),
        ("between", (3, 1), "error"),
        ("between", 2, "error"),
    ],
)
def test_bounds(relation, formula, verdict):
    def experiment(rng, rate):
        return rng.exponential(1 / (1 - rate), 100_000).mean()

    for make, source in ((simulated, mm1), (sampled, experiment)):
        result = judged(formula, make(source, {"rate": 0.5}, relation=relation))
        assert result.verdict == verdict, result.scope


def test_a_loose_bound_has_short_runs_unless_a_listed_mutant_needs_more(monkeypatch):
    lengths = []

    def counted(system, policy, jobs, seed, of_all=measures.of_all) -> Estimates:
        lengths.append(jobs)
        return of_all(system, policy, jobs, seed)

    monkeypatch.setattr(measures, "of_all", counted)
    check = simulated(mm1(0.5), ONE, relation="at most", margin=0.004)
    # The machine's mutant that is halved lands on the truth.
    assert (judged(4, check).verdict, lengths) == ("supported", [20_000, 40_000])
    assert judged(4, check, mutants=Mutant("is just too low", 1.98)).verdict == "supported"
    assert max(lengths) > 200_000


@pytest.mark.parametrize(
    ("system", "better", "worse", "asked"),
    [
        (mm1(0.7), queue.srpt(), queue.fcfs(), {}),
        (mm1(0.5), queue.fcfs(), queue.plcfs(), {"quantile": 0.99}),
        (mm1(0.5), queue.fcfs(), queue.srpt(), {"size": 8, "jobs": 20_000}),
        (CLASSES, queue.fcfs(), queue.priority(), {"job_class": 2}),
        (mm1(0.9, gamma=1), queue.fcfs(), queue.mlpt(1, 3), {"of": "max_rate", "jobs": 10_000}),
    ],
)
def test_an_order_holds_one_way_only(system, better, worse, asked):
    check = beats(system, ONE, **asked)
    result = judged((better, worse), check)
    assert result.verdict == "supported", result.scope
    (mutant,) = result.mutants
    assert mutant.evidence[0].points[0].measured == -result.evidence[0].points[0].measured
    assert judged(lambda: (worse, better), check).verdict == "refuted"


def test_the_gain_is_a_share_of_the_larger_mean():
    system = queue.model({1: 1}, load=0.5)
    (point,) = judged((queue.fcfs(), queue.ps()), beats(system, ONE)).evidence[0].points
    assert point.interval[0] < 1 - 1.5 / 2 < point.interval[1]


@pytest.mark.parametrize(
    ("system", "pair", "reason"),
    [
        (mm1(0.5), (queue.ps(), queue.plcfs()), "rules out a gain above"),
        (mm1(0.5), (queue.fcfs(), queue.ps()), "rules out a gain above"),
        (mm1(0.5), (queue.srpt(), queue.sprpt()), "same result"),
        (mm1(0.9, gamma=1), (queue.fcfs(), queue.mlpt(1, 5)), "overloaded"),
    ],
)
def test_equal_or_diverging_policies_are_never_ordered(system, pair, reason):
    for formula in (pair, pair[::-1]):
        result = judged(formula, beats(system, ONE, margin=0.02))
        assert (result.verdict, reason in result.scope) == ("undecided", True), result.scope


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"quantile": 99}, "`quantile` must be a share"),
        ({"quantile": 0.5, "margin": 1e-4}, "at least 0.001"),
        ({"quantile": 0.5, "size": 1}, "Leave out `size`"),
        ({"size": "x"}, "missing at rate = 0.5"),
        ({"size": -1}, "positive"),
        ({"job_class": 0}, "at least 1"),
        ({"of": "rate"}, "Did you mean 'max_rate'"),
        ({"of": "max_rate", "job_class": 1}, "Leave out `job_class`"),
        ({"relation": "above"}, "`relation` cannot be"),
    ],
)
def test_bad_arguments(asked, message):
    with pytest.raises(InputError, match=message):
        simulated(mm1, {"rate": 0.5}, **asked)


@pytest.mark.parametrize(
    ("formula", "check", "message"),
    [
        (1, simulated(mm1(0.5), ONE, job_class=1), "needs a queue with `job_classes`"),
        (1, simulated(CLASSES, ONE, job_class=3), "from 1 to 2"),
        (1, simulated(CLASSES, ONE, size=1), "give the `job_class`"),
        (1, simulated(mm1(1.2), ONE, quantile=0.5), "overloaded"),
        (1, simulated(mm1(1.2), ONE, size=1), "overloaded"),
        (1, beats(mm1(0.5), ONE), "two policies"),
        ((queue.ps(), queue.fb()), beats((mm1(0.5), queue.ps()), ONE), "only a queue"),
    ],
)
def test_what_does_not_fit_the_queue(formula, check, message):
    result = judged(formula, check)
    assert (result.verdict, message in result.scope) == ("error", True), result.scope
