"""What a proof rests on is computed, and wrong statements that once passed no longer do."""

from dataclasses import replace
from fractions import Fraction

import pytest
import sympy

import kvproof
from kvproof import InputError, queue
from kvproof.checks import (
    WHOLE,
    Claim,
    Exact,
    ForAll,
    Mutant,
    Observed,
    Symbolic,
    at_most,
    classical,
    equal,
    less,
)
from kvproof.evidence.toolkit import Origin
from kvproof.proofs import catalogue

rho, x, lam = sympy.symbols("rho x lambda", positive=True)
MEAN = 1 / (1 - rho)
ABOVE_ONE = ForAll(lambda f: f > 1, given=rho < 1)
AT_HALF = Exact("rho = 1/2", lambda f: equal("", f.subs(rho, sympy.Rational(1, 2)), 2))
ARGUED = Claim(
    id="mine.argued",
    statement="",
    assumptions="Arrivals are Poisson.",
    formula=MEAN,
    checks=replace(AT_HALF, proves=WHOLE),
)


def judged(formula, *checks, **more):
    claim = Claim(id="mine", statement="In my words.", formula=formula, checks=checks, **more)
    return kvproof.verify(claim)["mine"]


def proof(cases, **more):
    return Symbolic("every value", cases, proves=WHOLE, **more)


def test_a_decided_claim_shows_the_machines_statement():
    result = judged(MEAN, ABOVE_ONE)
    assert (result.verdict, result.basis, result.origin) == ("proved", "decided", "user")
    assert result.statement == "For all real rho with rho > 0, rho < 1: 1/(1 - rho) > 1."
    assert result.in_words == "In my words."


def test_a_false_goal_is_refuted_and_has_no_basis():
    result = judged(MEAN, ForAll(lambda f: f > 1))
    assert (result.verdict, result.basis, result.statement) == ("refuted", None, "In my words.")


def test_a_relation_that_sympy_would_reduce_to_true_is_still_checked():
    assert judged(MEAN, ForAll(lambda f: sympy.Eq(f, MEAN))).witness.startswith("at rho = 1,")
    assert (
        "1/(1 - rho) == 1/(1 - rho)" in judged(MEAN, ForAll(lambda f: sympy.Eq(f, MEAN), rho < 1)).statement
    )


def test_sympy_cannot_cancel_the_formulas_pole():
    assert judged(MEAN, ForAll(lambda f: equal("", f * (1 - rho), 1))).witness.startswith("at rho = 1,")
    as_function = judged(lambda load: 1 / (1 - load) ** 2, ForAll(lambda f: sympy.Eq(f(rho), MEAN**2)))
    assert as_function.witness.startswith("at rho = 1,")


Y = sympy.Symbol("y", real=True)


@pytest.mark.parametrize(
    ("formula", "goal", "verdict", "basis"),
    [
        (Y**2, lambda f: f >= 0, "proved", "decided"),
        (Y**3, lambda f: equal("", f.diff(Y), 3 * Y**2), "proved", "decided"),
        (Y**3, lambda f: sympy.Eq(f.diff(Y), 3 * Y**2), "proved", "argued"),
        (Y, lambda f: sympy.Eq((f * Y + Y).coeff(Y, 2) + f.subs(Y, 1), 1), "refuted", None),
    ],
)
def test_a_goal_may_compute_with_the_formula(formula, goal, verdict, basis):
    result = judged(formula, ForAll(goal))
    assert (result.verdict, result.basis) == (verdict, basis)


def test_a_goal_that_ignores_the_formula_is_an_error():
    assert judged(MEAN, ForAll(lambda f: rho**2 - rho + 1 > 0), AT_HALF).verdict == "error"


def test_impossible_hypotheses_are_an_error():
    result = judged(MEAN, ForAll(lambda f: f > 1, given=[rho < 1, rho > 2]))
    assert (result.verdict, "No values meet" in result.scope) == ("error", True)


def test_the_goal_must_be_a_function():
    with pytest.raises(InputError, match="function of the formula"):
        ForAll(MEAN > 1)


def test_a_proof_is_no_stronger_than_its_parts_and_premises():
    parts = [ForAll(lambda f: f > 1, rho < 1, proves="a"), replace(AT_HALF, proves="b")]
    assert judged(MEAN, *parts, parts=["a", "b"]).basis == "argued"
    assert judged(MEAN, ForAll(lambda f: f > 1, rho < 1, proves=()), ARGUED.checks[0]).basis == "argued"
    resting = judged(MEAN, ABOVE_ONE, uses=ARGUED)
    assert (resting.basis, "mine.argued" in resting.scope) == ("argued", True)
    assert judged(MEAN, ABOVE_ONE, uses=classical("mine.law", "a law", "")).basis == "decided"


def test_assumptions_are_inherited_all_the_way_down():
    middle = replace(ARGUED, id="mine.middle", assumptions="It is stable.", uses=ARGUED)
    result = judged(MEAN, ABOVE_ONE, uses=middle, assumptions="It is stable.")
    assert result.assumptions == ("It is stable.", "Arrivals are Poisson.")
    assert result.inherited == ("Arrivals are Poisson.",)


DOUBLED = [Mutant("has the wrong sign", -MEAN), Mutant("is doubled", 2 * MEAN)]


def test_a_users_proof_that_misses_a_mutant_is_only_argued():
    result = judged(MEAN, ABOVE_ONE, AT_HALF, mutants=DOUBLED)
    assert (result.verdict, result.basis) == ("proved", "argued")
    assert "does not refute the mutant that is doubled" in result.scope


def test_a_built_in_proof_that_misses_a_mutant_is_an_error(monkeypatch):
    checks = [ABOVE_ONE, AT_HALF]
    claim = Claim(id="toy", origin=Origin.NEW, statement="", formula=MEAN, checks=checks, mutants=DOUBLED)
    monkeypatch.setattr(catalogue, "CLAIMS", (claim,))
    assert kvproof.verify()["toy"].verdict == "error"


def test_a_made_mutant_does_not_cost_a_bound_its_basis():
    assert judged(MEAN, ABOVE_ONE, AT_HALF).basis == "decided"


def test_a_changed_copy_of_a_papers_claim_is_the_users():
    (built_in,) = kvproof.claims("queue.slowdown.service-time")
    assert kvproof.verify(replace(built_in, id="mine"))["mine"].origin == "user"


@pytest.mark.parametrize(
    ("formula", "cases"),
    [
        (lambda rate: 1 + rate, lambda f: equal("", f(Fraction(1, 2)), Fraction(3, 2))),
        (10, lambda f: [less("", Fraction(i, 10 - i), f) for i in range(1, 10)]),
    ],
)
def test_coverage_on_the_authors_word_is_shown_as_such(formula, cases):
    result = judged(formula, Exact("every rate", cases, proves=WHOLE))
    assert (result.verdict, result.basis) == ("proved", "argued")
    assert "on its author's argument" in result.scope


def test_two_missing_values_do_not_agree():
    system = queue.model("lognormal:0,1", load=0.5)

    def cases(policy):
        return equal("", queue.solve(system, policy).exact, queue.solve(system).exact)

    result = judged(queue.mlpt(1, 2), Exact("a queue", cases, proves=WHOLE))
    assert (result.verdict, "None" in result.scope) == ("undecided", True)


@pytest.mark.parametrize(
    ("check", "right", "verdict"),
    [(Exact, 2, "undecided"), (Observed, None, "undecided"), (Observed, 2, "refuted")],
)
def test_a_missing_value_refutes_only_as_an_observation(check, right, verdict):
    assert judged(1, check("a run", lambda f: equal("", (f, None), (1, right)))).verdict == verdict


@pytest.mark.parametrize("points", [[], [{rho: 1}]])
def test_an_identity_with_one_side_undefined_is_not_proved(points):
    right = 1 / (1 + rho + rho**2 + rho**3)
    left = (1 - rho) / (1 - rho**4)
    result = judged(left, proof(lambda f: equal("", f, right), points=points))
    assert (result.verdict, "rho = 1" in result.scope) == ("undecided", True)
    excluded = judged(left, proof(lambda f: equal("", f, right), where=[rho < 1]))
    assert (excluded.verdict, "wherever defined" in excluded.scope) == ("proved", False)


COUNT, INDEX = sympy.symbols("n r", integer=True, positive=True)


@pytest.mark.parametrize(
    ("left", "right", "where"),
    [
        ((1 - 4 * rho**2) / (1 - 2 * rho), 1 + 2 * rho, [rho < 2 / 3]),
        ((sympy.exp(2 * x) - 4) / (sympy.exp(x) - 2), sympy.exp(x) + 2, []),
        (sympy.sin(2 * x) / sympy.sin(x), 2 * sympy.cos(x), []),
        (sympy.tan(x) * sympy.cos(x), sympy.sin(x), []),
        (sympy.Sum((1 - x**2) / (1 - x), (INDEX, 1, COUNT)), COUNT * (1 + x), []),
        (sympy.Piecewise(((1 - x**2) / (1 - x), x < 2), (1 + x, True)), 1 + x, []),
    ],
    ids=str,
)
def test_a_pole_of_one_side_is_found_wherever_it_hides(left, right, where):
    result = judged(left, proof(lambda f: equal("", f, right), where=where))
    assert (result.verdict, "only one side is defined" in result.scope) == ("undecided", True)


def test_a_pole_outside_its_piece_is_none():
    guarded = sympy.Piecewise(((1 - x**2) / (1 - x), x > 2), (1 + x, True))
    result = judged(guarded, proof(lambda f: equal("", f, 1 + x)))
    assert (result.verdict, "wherever defined" in result.scope) == ("proved", False)


def test_other_gaps_qualify_the_scope_or_leave_no_order():
    assert (
        "wherever defined"
        in judged(Y * sympy.gamma(Y), proof(lambda f: equal("", f, sympy.gamma(Y + 1)))).scope
    )
    assert judged(sympy.I * x, proof(lambda f: less("", f, f + 1))).verdict == "undecided"


def test_an_identity_whose_sides_share_their_poles_says_so():
    result = judged(MEAN, proof(lambda f: equal("", f, 1 + 2 * rho / (2 - 2 * rho))))
    assert (result.verdict, "wherever defined" in result.scope) == ("proved", True)


def test_only_a_sum_of_real_terms_is_taken_to_be_real():
    r, n = sympy.symbols("r n", integer=True, positive=True)

    def verdict(term):
        square = sympy.Sum(term, (r, 1, n)) ** 2
        check = proof(lambda sign: at_most("", 0, sign * square), points=[{n: 2}])
        return judged(1, check, mutants=Mutant("has the wrong sign", -1)).verdict

    assert verdict(sympy.exp(sympy.I * x * r)) == "undecided"
    assert verdict(sympy.sqrt(x - r)) != "proved"
    assert verdict(sympy.cos(x * r)) == "proved"


def test_a_statement_beyond_the_stability_limit_is_never_decided_under_the_condition():
    system = queue.model("exponential:1", load=0.5)
    mean = queue.expression(system, symbols="arrival_rate")
    stable = queue.stability_condition(system, symbols="arrival_rate")
    overloaded = proof(lambda f: less("", f, 1), where=[lam > 2])
    assert judged(mean, overloaded, mutants=Mutant("is linear", 1 + lam)).basis == "argued"
    assert judged(mean, ForAll(lambda f: f < 1, given=[stable, lam > 2])).verdict == "error"


def test_a_point_outside_the_assumptions_refutes_nothing():
    assert judged(x, proof(lambda f: at_most("", f, x**3 + 1), points=[{x: -2}])).verdict == "proved"


@pytest.mark.parametrize(
    "case", [at_most("", 0.1 + 0.2, 0.3), less("", 0.3, 0.1 + 0.2), at_most("", 0.1 + 0.2 - 0.3, 0)]
)
def test_a_rounding_error_settles_nothing(case):
    result = judged(1, Observed("a sum", lambda f: case))
    assert (result.verdict, "rounding" in result.scope) == ("undecided", True)


@pytest.mark.parametrize(("name", "verdict"), [("lam", "undecided"), ("rate", "refuted")])
def test_sides_that_share_no_symbol_get_a_hint(name, verdict):
    built_in = queue.expression(queue.model("exponential:1", load=0.5), symbols="arrival_rate")
    result = judged(1 / (1 - sympy.Symbol(name, positive=True)), proof(lambda f: equal("", f, built_in)))
    assert result.verdict == verdict
    assert f"only the left side has {name}, and only the right side has lambda" in result.scope


@pytest.mark.parametrize(
    ("formula", "cases", "where", "verdict"),
    [
        (MEAN, lambda f: less("", 1, f), [rho < 1], "proved"),
        (x**2 - x + 1, lambda f: less("", 0, f), [], "proved"),
        (MEAN, lambda f: less("", f, 2), [rho > sympy.Rational(95, 100), rho < 1], "refuted"),
    ],
)
def test_symbolic_inequalities_are_settled(formula, cases, where, verdict):
    assert judged(formula, proof(cases, where=where)).verdict == verdict
