"""`falsify`, and the check that runs it."""

import math
from fractions import Fraction

import pytest

import kvproof
from kvproof import InputError, falsify
from kvproof.checks import Claim, Mutant, Searched, at_most


def test_it_finds_a_narrow_dip_and_confirms_it():
    found = falsify(
        lambda x, y: (3 * x - 1) ** 2 + (y - 2) ** 2 - Fraction(1, 10**6), {"x": (0, 1), "y": (0, 9)}
    )
    assert found.exact
    assert found.witness == pytest.approx({"x": 1 / 3, "y": 2}, abs=1e-3)
    assert found.slack == pytest.approx(-1e-6, rel=0.1)


def test_it_searches_a_wide_range_by_ratios():
    found = falsify(lambda x: -1 if 1e-5 < x < 2e-5 else 1, {"x": (1e-6, 1e6)})
    assert 1e-5 < found.witness["x"] < 2e-5


def test_a_true_statement_has_no_witness():
    found = falsify(lambda x: x * x - x + 1, {"x": (-5, 5)}, evaluations=500)
    assert (found.witness, found.exact, found.evaluations) == (None, False, 500)
    assert found.slack == pytest.approx(0.75, abs=1e-3)


def test_ranges_and_lists_keep_their_values():
    found = falsify(
        lambda n, kind: (n - 40) ** 2 - (kind == "b"), {"n": range(1, 100, 3), "kind": ["a", "b"]}
    )
    assert (found.witness, found.evaluations) == ({"n": 40, "kind": "b"}, 66)
    assert falsify(lambda n: abs(n - 123_456) - 1, {"n": range(10**6)}).witness == {"n": 123_456}


@pytest.mark.parametrize("slack", [lambda x: math.sqrt(x) ** 2 - x, lambda x: (x + 10**12) - 10**12 - x])
def test_rounding_is_no_witness(slack):
    found = falsify(slack, {"x": (0, 1)}, evaluations=300)
    assert found.slack < 0
    assert found.witness is None


def test_integers_are_divided_exactly_when_a_witness_is_confirmed():
    assert math.floor(1 / 49 * 49) == 0
    assert falsify(lambda n: math.floor(1 / n * n) - 1, {"n": range(1, 99)}).witness is None
    assert falsify(lambda n: 1 / n - Fraction(1, 3), {"n": range(1, 9)}).exact
    assert falsify(lambda n: 9 - sum(range(n)), {"n": range(1, 9)}).exact


def test_a_witness_stays_inside_an_end_that_no_float_equals():
    assert falsify(lambda x: 10**20 * (x * 10 - 1 - Fraction(7, 3)), {"x": ("1/3", 1)}).witness is None


def test_the_seed_alone_decides_the_result():
    def search(seed):
        return falsify(lambda x: (x - 0.3) ** 2, {"x": (0, 1)}, seed, evaluations=50).slack

    assert search(1) == search(1) != search(2)


def test_points_without_a_value_are_skipped_and_reported():
    found = falsify(lambda rho: 1 / (1 - rho), {"rho": (0, 1)}, evaluations=100)
    assert found.witness is None
    assert "rho = 1.0" in found.notes[0]


@pytest.mark.parametrize(
    ("slack", "over", "message"),
    [
        (lambda x: x > 0, {"x": (0, 1)}, "not True or False"),
        (lambda x: None, {"x": (0, 1)}, "one real number"),
        (lambda x: math.log(-1), {"x": [1]}, "no finite number"),
        (lambda y: y, {"x": (0, 1)}, "must take the names"),
        (abs, {}, "must be a dict"),
        (3, {"x": (0, 1)}, "must be a function"),
        (lambda x: x, {"x": (1, 0)}, "Swap"),
        (lambda x: x, {"x": (0, math.inf)}, "finite number"),
        (lambda x: x, {"x": (0, 1, 2)}, "must be a pair"),
        (lambda x: x, {"x": []}, "empty"),
    ],
)
def test_bad_searches_are_refused(slack, over, message):
    with pytest.raises(InputError, match=message):
        falsify(slack, over)


def judged(bound, check):
    claim = Claim(id="mine", statement="", formula=bound, checks=check, mutants=Mutant("is too low", 5))
    return kvproof.verify(claim)["mine"]


RATES = {"rho": (0, 0.95)}
IN_FRACTIONS = Searched(lambda bound, rho: bound - rho / (1 - rho), RATES, evaluations=200)


def test_a_search_supports_or_refutes_and_never_proves():
    supported = judged(20, IN_FRACTIONS)
    assert (supported.verdict, supported.basis, supported.evidence[0].kind) == ("supported", None, "search")
    assert "a search of rho from 0 to 0.95" in supported.scope
    assert judged(10, IN_FRACTIONS).witness == "at rho = 0.95 the slack is -9, which is below 0"


def test_a_find_in_floats_refutes_only_once_it_is_confirmed():
    def slack(bound, rho):
        return bound - float(rho / (1 - rho))

    def confirm(bound, rho):
        return at_most(f"rho = {rho}", rho / (1 - rho), bound)

    assert judged(10, Searched(slack, RATES)).verdict == "undecided"
    assert judged(10, Searched(slack, RATES, confirm=confirm)).witness == "rho = 19/20: 19 is above 10"
    assert (
        judged(10, Searched(slack, RATES, confirm=lambda bound, rho: at_most("", 0, 1))).verdict
        == "undecided"
    )
