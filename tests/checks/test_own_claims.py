"""Claims as a user writes them: in her own file, with ready-made checks and no mutant."""

import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest
import sympy

import kvproof
from kvproof import InputError, queue
from kvproof.checks import (
    WHOLE,
    Claim,
    Exact,
    Symbolic,
    at_most,
    classical,
    equal,
    sampled,
    simulated,
    solved,
)

EXAMPLES = Path(__file__).parents[2] / "examples"
MM1 = """
from kvproof import queue
from kvproof.checks import Claim, solved

print("loading")
MM1 = Claim(
    id="mine.mm1",
    statement="E[T] = 1 / (1 - rate)",
    formula=lambda rate: 1 / (1 - rate),
    checks=solved(lambda rate: queue.model("exponential:1", arrival_rate=rate), at={"rate": 0.4}),
)
"""


def mm1(rate):
    return queue.model("exponential:1", arrival_rate=rate)


def judged(formula, check, **more):
    return kvproof.verify(Claim(id="mine", statement="", formula=formula, checks=check, **more))["mine"]


@pytest.mark.parametrize(
    ("name", "right", "slip"),
    [
        ("longest_first.py", "(1 - longer) ** 2", "(1 - longer)"),
        ("vacations.py", "+ vacation / 2", "+ vacation"),
    ],
)
def test_a_published_result_passes_and_a_slip_in_it_is_refuted(cli, tmp_path, name, right, slip):
    result = cli("verify --json", EXAMPLES / name)
    (claim,) = result.json["claims"]
    assert (result.status, claim["verdict"]) == (0, "supported")
    assert [mutant["refuted"] for mutant in claim["mutants"]] == [True]

    (tmp_path / name).write_text((EXAMPLES / name).read_text().replace(right, slip))
    result = cli("verify --json", tmp_path / name)
    (claim,) = result.json["claims"]
    assert (result.status, claim["verdict"]) == (1, "refuted")
    assert "predicted" in claim["witness"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_editors_save_it(cli, tmp_path, encoding):
    (path := tmp_path / "my claims.py").write_text(MM1, encoding=encoding, newline="\r\n")
    result = cli("verify --json", path, "queue.classical.little")
    assert {claim["id"] for claim in result.json["claims"]} == {"mine.mm1", "queue.classical.little"}
    assert (result.status, "loading" in result.err) == (0, True)
    assert cli("claims --json", path).json["claims"][0]["id"] == "mine.mm1"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = (", "line 1: SyntaxError"),
        ("\n1 / 0", "line 2: ZeroDivisionError"),
        ("import sys; sys.exit(0)", "SystemExit"),
        ("x = 1", "holds no claim"),
        ("CLAIMS = [1]", "list of Claim"),
        (MM1.replace("mine.mm1", "queue.mlpt.lazy"), "Two claims"),
        (MM1.replace("mine.mm1", "Mine"), "line 6: The claim id"),
        (MM1.replace("formula=", "uses='queue.mlpt.lazi', formula="), "Did you mean 'queue.mlpt.lazy'"),
        (MM1.replace("formula=", "expected='prooved', formula="), "Did you mean 'proved'"),
        (MM1.replace('{"rate": 0.4}', "[0.4]"), "each a dict"),
    ],
)
def test_bad_files(refused, tmp_path, text, message):
    (path := tmp_path / "mine.py").write_text(text.replace('print("loading")', ""))
    assert message in refused("verify", path)


def test_nothing_to_check_is_no_pass(refused):
    assert "Cannot read" in refused("verify absent.py")
    with pytest.raises(InputError, match="empty"):
        kvproof.verify([])


def test_under_her_own_pytest(tmp_path):
    wrong = MM1.replace("mine.mm1", "mine.slip").replace("1 / (1 - rate),", "1 / (1 + rate),")
    (tmp_path / "slip.py").write_text(wrong)
    tests = "from kvproof.checks import as_tests\ntest_claims = as_tests(MM1, 'slip.py')\n"
    (tmp_path / "test_mine.py").write_text(MM1 + tests)
    run = subprocess.run([sys.executable, "-m", "pytest", "-v"], cwd=tmp_path, capture_output=True, text=True)
    assert "test_claims[mine.mm1]" in run.stdout
    assert "1 failed, 1 passed" in run.stdout
    assert "Witness: rate = 0.4: 0.714285714285714 differs from 1.66666666666667" in run.stdout


n = sympy.Symbol("n", positive=True)


@pytest.mark.parametrize(
    ("formula", "check", "mutant"),
    [
        (
            n**2 - 1,
            Symbolic("all n", lambda f: [equal("", f, (n - 1) * (n + 1))], proves=WHOLE),
            "10% too high",
        ),
        (sympy.Lambda(n, 2 * n), Symbolic("all n", lambda f: [equal("", f(n), n + n)]), "10% too high"),
        (lambda k: k * k, Exact("an upper bound", lambda f: [at_most("", 6, f(3))]), "halved"),
        (lambda k: k, Exact("a count", lambda f: [equal("", len(range(f(3))), 3)]), "doubled"),
        (0, Exact("zero", lambda f: [equal("", f, 0)]), "1 too high"),
        (lambda k: k > 2, Exact("a predicate", lambda f: [equal("", f(3), True)]), "10% too high"),
        (
            {"a": (Fraction(1, 3), 2)},
            Exact("a table", lambda f: [equal("", 3 * f["a"][0], 1)]),
            "10% too high",
        ),
        (1 / (1 - n), solved(lambda n: mm1(n), at=[{n: "1/3"}, {"n": 0.9}]), "10% too high"),
    ],
)
def test_a_missing_mutant_is_made(formula, check, mutant):
    result = judged(formula, check)
    assert result.verdict == ("proved" if check.proves else "supported")
    assert [(mutant in item.description, item.refuted) for item in result.mutants] == [(True, True)]


@pytest.mark.parametrize(
    ("check", "verdict", "scope"),
    [
        (simulated(mm1, at={"rate": 0.5}), "supported", "rate = 0.5, within 1%"),
        (simulated(mm1, at={"rate": 0.5}, jobs=2000), "undecided", "straddles"),
        (simulated(mm1, at={"rate": 0.98}, jobs=1000), "undecided", "short for this load"),
        (simulated(mm1, at={"rate": 0.98}, jobs=10_000), "undecided", "short for this load"),
        (
            simulated(lambda rate: queue.model("pareto:2.1,1", load=rate), at={"rate": 0.5}),
            "undecided",
            "fourth moment",
        ),
        (simulated(mm1, at={"rate": 0.5}, margin=1e-6), "undecided", "widen it"),
        (solved(mm1(0.5), at={"rate": 0.5}), "supported", "rate = 0.5"),
        (sampled(lambda rng, rate: rng.random(3), at={"rate": 0.5}), "error", "must give one real number"),
        (Exact("one case", lambda f: equal("", f(Fraction(1, 2)), 2)), "supported", "one case"),
        (Exact("a comparison", lambda f: [f(0.5) == 2]), "error", "must return equal"),
        (
            Symbolic("twins", lambda f: equal("", f(n), 1 / (1 - sympy.Symbol("n")))),
            "error",
            "Two symbols are named n",
        ),
        (Symbolic("n < 1", lambda f: at_most("", 1, f(n)), where=[n < 1], proves=True), "proved", "n < 1"),
        (Symbolic("n < 1", lambda f: at_most("", 1, f(n / (1 + n))), proves=True), "proved", "n < 1"),
        (simulated(mm1, at={"rate": 1.5}), "error", "overloaded"),
        (solved(mm1, at={"rate": 1.5}), "error", "no finite mean"),
        (solved(lambda rate: rate, at={"rate": 0.5}), "error", "must return a queue"),
        (solved(lambda rate: 1 / 0, at={"rate": 0.5}), "error", "test_own_claims.py, line"),
        (sampled(lambda rng, rate: 2.0, at={"rate": 0.5}), "undecided", "hardly differ"),
    ],
)
def test_ready_made_checks(check, verdict, scope):
    result = judged(lambda rate: 1 / (1 - rate), check)
    assert (result.verdict, scope in result.scope) == (verdict, True), result.scope


def test_a_built_in_premise_caps_the_verdict():
    check = Symbolic("all n", lambda f: [equal("", f, n + n)], proves=WHOLE)
    assert judged(2 * n, check, uses="queue.slowdown.service-time").verdict == "proved"
    assert judged(2 * n, check, uses="queue.figure-2.mean").verdict == "undecided"


def test_a_premise_given_as_a_claim_comes_along():
    little = classical("her.little", "Little's law", "L = lam W.")
    check = Symbolic("all n", lambda f: equal("", f, n + n), proves=True)
    assert judged(2 * n, check, uses=little).assumed == ("Little's law",)
    with pytest.raises(InputError, match="select it too"):
        judged(2 * n, check, uses="her.little")


def test_a_rule_of_ones_own():
    q = queue.model("exponential:1", load=0.5, gamma=0.5)
    young_first = queue.by_age(lambda age: age > 2, ages=[2])
    # The long job gives way as soon as it is 2 old, and pays 0.5 * 2 to resume.
    assert queue.replay(q, young_first, arrivals=[0, 1], sizes=[5, 1]).response.tolist() == [7, 2]
    assert queue.replay(q, young_first, arrivals=[0, 3], sizes=[5, 1]).response.tolist() == [7.5, 1]
    old_first = queue.by_age(lambda age: -age, ages=[1, 2])
    assert queue.replay(q, old_first, arrivals=[0, 1], sizes=[5, 1]).response.tolist() == [5, 5]
    with pytest.raises(InputError, match="rule of your own"):
        queue.solve(q, young_first)
    assert queue.simulate(queue.model("pareto:1.5,1", load=0.5), old_first, jobs=1000).mean_response is None


@pytest.mark.parametrize(
    ("rank", "ages"),
    [(3, [1]), (abs, []), (abs, [-1]), (lambda age: None, [1]), (lambda age: float("nan"), [1])],
)
def test_bad_rules(rank, ages):
    with pytest.raises(InputError):
        queue.by_age(rank, ages)
