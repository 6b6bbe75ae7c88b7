"""`prove`: its verdicts, its witnesses, and the statements that it shows."""

import json
from pathlib import Path

import pytest
import sympy
from sympy import Eq, Ne, Rational, Sum

from kvproof import InputError, prove
from kvproof.checks import equal
from kvproof.evidence.deciding import process
from kvproof.runtime import limits

GOALS = json.loads(Path(__file__).with_name("goals.json").read_text())
x, y, r = sympy.symbols("x y r")
j, k = sympy.symbols("j k", integer=True)
n = sympy.Symbol("n", integer=True, positive=True)
m = sympy.Symbol("m", integer=True, nonnegative=True)
f = sympy.Function("f")
cost = sympy.Function("c", nonnegative=True)


@pytest.mark.parametrize("goal", GOALS, ids=lambda goal: goal["name"])
def test_reference_goals(cli, goal):
    hypotheses = [word for condition in goal["given"] for word in ("--given", condition)]
    result = cli(["prove", goal["goal"], *hypotheses, "--json"])
    verdict = result.json["verdict"]
    assert (verdict, result.status) == (("proved", 0) if goal["true"] else ("refuted", 1))
    assert result.json["basis"] == ("decided" if goal["true"] else None)
    if not goal["true"]:
        point = {name: sympy.sympify(value) for name, value in result.json["witness"].items()}
        assert all(sympy.sympify(condition, locals=point) for condition in goal["given"])
        assert not sympy.sympify(goal["goal"], locals=point)


@pytest.mark.parametrize(
    ("goal", "given"),
    [
        ("x^2 - x + 1 > 0", []),
        ("lambda/(mu - lambda) > 0", ["0 < lambda < mu"]),
        ("0.1 + 0.2 = 0.3", []),
        ("x \N{LESS-THAN OR EQUAL TO} x^2 + 1/4", []),
        ("E^2 + I^2 + S^2 + gamma^2 >= 0", []),
        ("Implies(x > 0, 1/x > 0)", []),
        ("x > 0", ["1/x > 0"]),
        ("(x > 0) | (x <= 0)", []),
        ("abs(x - y) <= abs(x) + abs(y)", []),
        ("floor(x) + floor(y) <= floor(x + y)", []),
        ("sqrt(x*y) <= (x + y)/2", ["x >= 0", "y >= 0"]),
        ("exp(x) >= 1 + x", []),
        ("exp(x + y) = exp(x)*exp(y)", []),
        ("log(1/(1 - x)) = -log(1 - x)", ["x < 1"]),
        ("sin(x)^2 + cos(x)^2 = 1", []),
        ("exp(x + y) >= exp(x)*exp(y)", []),
        ("x^a*x^b = x^(a + b)", ["x > 0"]),
        ("x*exp(-x) <= 1/2", ["x >= 0"]),
        ("rho < 1", ["rho = exp(-t)", "t > 0"]),
        ("3.14 < pi < 3.15", []),
        ("x*log(x) > -0.368", ["0.001 <= x <= 5"]),
        ("x^x > 0.69", ["x > 0.01", "2*x < 4"]),
        ("exp(x*y) < x + y + 1.8", ["0 <= x <= 1", "0 <= y <= 1"]),
        (k**2 >= k, []),
        (x * 0.1 < x, [x > 0]),
        (sympy.Piecewise((1 / x, x > 0), (1, True)) > 0, []),
        (equal("", (x**2 - 1) / (x - 1), x + 1), ["x > 1"]),
    ],
    ids=str,
)
def test_true_statements_are_decided(goal, given):
    result = prove(goal, given)
    assert (result.verdict, result.basis, result.witness) == ("proved", "decided", None)


@pytest.mark.parametrize(
    ("goal", "given"),
    [
        (Eq(Sum(j**2, (j, 1, n)), n * (n + 1) * (2 * n + 1) / 6), []),
        (Eq(Sum(r**j, (j, 0, n - 1)), (1 - r**n) / (1 - r)), [Ne(r, 1)]),
        (Eq(Sum(f(j) - f(j - 1), (j, 1, n)), f(n) - f(0)), []),
        (
            Eq(
                Sum(cost(j), (j, 1, n)) ** 2,
                Sum(cost(j) * (cost(j) + 2 * Sum(cost(k), (k, 1, j - 1))), (j, 1, n)),
            ),
            [],
        ),
        (Sum(1 / j**2, (j, 1, n)) <= 2 - 1 / n, []),
        (2**n >= n**2, [n >= 4]),
        # The step from n to n + 1 holds only from n = 3 on.
        (2**n + 1 >= n**2, []),
        ((1 + x) ** m >= 1 + m * x, [x >= -1]),
    ],
    ids=str,
)
def test_induction(goal, given):
    result = prove(goal, given)
    assert result.verdict == "proved"
    assert "induction on" in result.scope


@pytest.mark.parametrize(
    ("goal", "given", "witness"),
    [
        ("x/x = 1", [], {"x": 0}),
        ("0*(1/(x - 7/3)) = 0", [], {"x": Rational(7, 3)}),
        ("1/(1 + 1/x) < 2", ["x >= 0"], {"x": 0}),
        ("1/x > 0 or 1/x <= 0", [], {"x": 0}),
        ("Implies(1/x > 0, x > 0)", [], {"x": 0}),
        ("log(x) < x", ["0 <= x <= 1"], {"x": 0}),
        ("x^y > 0", ["x = -1", "y = 1/2"], {"x": -1, "y": Rational(1, 2)}),
        ("x > 0", ["x^y > 0", "x = -1", "y = 2"], {"x": -1, "y": 2}),
        ("x > 1/2", ["x = 0 or 1/x = 1"], {"x": 0}),
        ("x^2 != 2", ["x > 0"], {"x": sympy.sqrt(2)}),
        ("x^5 - x - 1 != 0", [], {"x": sympy.CRootOf(x**5 - x - 1, 0)}),
        ("(x - 1/3)^2 > 0", [], {"x": Rational(1, 3)}),
        ("x*(5/7 - x) + x^3*(5/7 - x)^2 > 0", ["0 < x <= 5/7"], {"x": Rational(5, 7)}),
        ("1.00000000000000000001 = 1", [], {}),
        (2**n >= n**2, [], {"n": 3}),
        # The step holds here, and the base does not.
        (Eq(Sum(j, (j, 1, n)), n * (n + 1) / 2 + 1), [n < 2], {"n": 1}),
    ],
    ids=str,
)
def test_false_statements_have_exact_witnesses(goal, given, witness):
    result = prove(goal, given)
    assert (result.verdict, result.basis, result.witness) == ("refuted", None, witness)


@pytest.mark.parametrize(
    ("goal", "given"),
    [
        (Sum(1 / j, (j, 1, n)) < 20, []),
        (Sum(1 / (j - 5000) ** 2, (j, 1, n)) <= 4 * n, []),
        # Each case implies the next, but 9,000 and 9,001 are not neighbours within the domain.
        (2**n < 2**100 * n**8, [Ne(n, 9000)]),
        (Eq(Sum(1, (j, 1, k)), k), []),
        (sympy.Symbol("z", complex=True) ** 2 >= 0, []),
        (sympy.gamma(x) > 0, []),
        # At x = 0 and k = -1, the power is 0 and not a denominator.
        (Eq(y, 0), [Eq(y * x**-k, 0)]),
        (Eq(y, 7), [Eq(y * (x - 19) ** -k, 7 * (x - 19) ** -k), k <= 0]),
        # Below k = -1, this depends on what a reversed sum means.
        (Eq(f(k + 1), 0), [Eq(Sum(f(j), (j, 1, k)), 0), Eq(Sum(f(j), (j, 1, k + 1)), 0)]),
        ("exp(x) < 1 + x + x^2 + 1e-30", ["1.7932821329 <= x <= 1.7932821330"]),
        ("x*log(x) > -0.3678794411", ["0.001 <= x <= 5"]),
    ],
    ids=str,
)
def test_statements_that_fail_far_out_are_not_proved(goal, given):
    assert prove(goal, given).verdict != "proved"


@pytest.mark.parametrize(
    ("goal", "given"),
    [
        (Sum(j**2, (j, 1, k)) + k**2 >= 0, []),
        (sympy.Symbol("p", prime=True) ** 2 + x**2 >= 4, []),
        ("x*exp(-x) <= exp(-1)", ["0.99 <= x <= 1.01"]),
    ],
    ids=str,
)
def test_true_statements_beyond_the_provers_are_not_refuted(goal, given):
    assert prove(goal, given).verdict == "undecided"


def test_the_statement_shows_what_the_symbols_assume():
    rho = sympy.Symbol("rho", positive=True)
    shown = prove(n / (1 - rho) > 1, rho < 1).statement
    assert shown == "For all real rho and all integer n with n > 0, rho > 0, rho < 1: n/(1 - rho) > 1."


def test_a_name_cannot_pass_for_a_formula():
    a_plus_b, pi = sympy.symbols(["a+b", "pi"])
    assert "all real 'a+b', 'pi': 2*'a+b' > pi*'pi'." in prove(2 * a_plus_b > sympy.pi * pi).statement


def test_names_in_text_can_be_integers(cli):
    assert cli(["prove", "n^2 >= n"]).status == 1
    assert cli(["prove", "n^2 >= n", "--integers", "n"]).status == 0


def test_a_goal_may_start_with_a_minus_sign(cli):
    assert "-x**2 <= 0" in cli(["prove", "-x^2 <= 0"]).out


def test_a_second_spelling_is_pointed_out():
    assert "lam and lambda are different symbols" in prove("lambda < 2", "lam < 1").scope


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["x > 5", "--given", "x > 1", "--given", "x < 0"], "No values meet"),
        (["Implies(x^2 < 0, x > 5)"], "No values meet"),
        (["n > 5", "--given", "0 < n < 1", "--integers", "n"], "No values meet"),
        (["x > 5", "--given", "exp(x) < 0"], "No values meet"),
        (["2x > 1"], "with * for each product"),
        ([""], "Cannot read"),
        (["x\N{SUPERSCRIPT TWO}\N{SUPERSCRIPT THREE} = x^8"], "Write a power as"),
        (["x^2 >= 0 # and x > 0"], "no comment"),
        (["x + 1"], "no statement"),
        (["x(1 - x) < 1"], "For a product"),
        (["sqr(x) < 1"], "no function"),
        (["e^x > 0"], "exp(x)"),
        (["x < oo"], "no real number"),
        (["x > 0 & y > 0"], "Write 'and' or 'or'"),
        (["x != y != z"], "chains !="),
        (["min(x) > 0"], "two or more"),
        (["x > 1j"], "not a number"),
        (["x > 1e999"], "limit"),
        (["(" * 500 + "x" + ")" * 500 + " > 0"], "Cannot read"),
        (["x > 0", "--integers", "n"], "--integers"),
    ],
)
def test_bad_statements_are_refused(refused, words, message):
    assert message in refused(["prove", *words])


def test_text_is_never_run(refused, tmp_path):
    marker = tmp_path / "ran"
    refused(["prove", f"open({str(marker)!r}, 'w').write('x') > 0"])
    assert not marker.exists()


@pytest.mark.parametrize(
    ("goal", "given", "message"),
    [
        ((x + 1) ** 2 == x**2 + 2 * x + 1, [], "sympy.Eq"),
        (x > 0, [x != 0], "sympy.Eq"),
        (x < 1 / 3, [], "looks rounded"),
        (x + 1, [], "no statement"),
        (x > 0, [sympy.Symbol("x", positive=True) > 1], "Two symbols"),
        (n > 5, [n < 0], "No values meet"),
        ([], [], "empty"),
        (None, [], "must be a sympy relation"),
    ],
)
def test_slips_in_sympy_are_refused(goal, given, message):
    with pytest.raises(InputError, match=message):
        prove(goal, given)


def test_provers_that_stall_are_ended_and_start_again(monkeypatch):
    assert prove("x^4 >= 0").verdict == "proved"
    with monkeypatch.context() as patch:
        patch.setattr(limits, "PROOF_SECONDS", 0.05)
        stalled = prove("(a + b + c + d + 1)^40 = ((a + b + c + d)^2 + 2*(a + b + c + d) + 1)^20")
    process.answer.cache_clear()
    assert stalled.verdict == "undecided"
    assert "0.05 seconds" in stalled.scope
    assert prove("x^6 >= 0").verdict == "proved"
