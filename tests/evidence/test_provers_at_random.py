"""The provers against an evaluator that shares no code with them, on random statements."""

import math
import random
from fractions import Fraction
from itertools import product

import mpmath
import pytest
import z3

from kvproof import InputError, prove
from kvproof.evidence.deciding.coefficients import by_coefficients
from kvproof.evidence.deciding.encoding import Question
from kvproof.evidence.deciding.from_text import read_text
from kvproof.evidence.deciding.goal import Goal
from kvproof.evidence.deciding.wording import written

GRID = [Fraction(text) for text in ("-3", "-2", "-1", "-1/2", "0", "1/3", "1/2", "1", "2", "3")]
FORMS = [
    *("({} + {})", "({} - {})", "({} * {})", "({} / {})", "(-{})", "({})**2", "({})**(-1)"),
    *("abs({})", "min({}, {})", "max({}, {})", "floor({})"),
]


def term(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(["x", "x", "y", "0", "1", "2"])
    form = rng.choice(FORMS)
    return form.format(*(term(rng, depth - 1) for _ in range(form.count("{}"))))


def comparison(rng, depth):
    return f"{term(rng, depth)} {rng.choice(['<', '<=', '<=', '==', '!='])} {term(rng, depth)}"


def evaluated(text, point):
    """Python's own value of the text in fractions, or None where it divides by 0."""
    names = {"floor": lambda value: Fraction(math.floor(value)), "zero": Fraction(0), **point}
    for digit in "012":
        text = text.replace(digit, f"(zero + {digit})")
    try:
        return eval(text, names)
    except ZeroDivisionError:
        return None


@pytest.mark.parametrize("seed", range(4))
def test_verdicts_agree_with_a_grid(seed):
    rng = random.Random(seed)
    points = [{"x": x, "y": y} for x, y in product(GRID, GRID)]
    verdicts = []
    for _ in range(30):
        goal = comparison(rng, 2)
        given = [comparison(rng, 1) for _ in range(rng.randrange(3))]
        domain = [point for point in points if all(evaluated(text, point) for text in given)]
        try:
            result = prove(goal, given)
        except InputError:
            assert domain == [], (goal, given)
            continue
        verdicts.append(result.verdict)
        if result.verdict == "proved":
            assert all(evaluated(goal, point) for point in domain), result
        elif result.verdict == "refuted" and all(value.is_Rational for value in result.witness.values()):
            point = {name: Fraction(str(value)) for name, value in result.witness.items()}
            assert all(evaluated(text, point) for text in given), result
            assert not evaluated(goal, point), result
    assert {"proved", "refuted"} <= set(verdicts)


def test_the_signs_of_coefficients_prove_only_what_a_grid_confirms():
    rng = random.Random(0)
    domain = tuple(read_text(text, {}) for text in ("x >= -1", "x <= 2", "y >= 0"))
    points = [{"x": x, "y": y} for x, y in product(GRID, GRID) if -1 <= x <= 2 and y >= 0]
    atoms = ["x", "y", "1", "2", "(x + 1)", "(2 - x)", "(-x)"]
    proved = 0
    for _ in range(600):
        terms = (" * ".join(rng.choices(atoms, k=rng.randint(1, 3))) for _ in range(rng.randint(1, 3)))
        goal = f"{' + '.join(terms)} {rng.choice(['>', '>=', '!=', '<='])} 0"
        if list(by_coefficients(Goal(read_text(goal, {}), domain))):
            proved += 1
            assert all(evaluated(goal, point) for point in points), goal
    assert proved > 50


def test_the_text_shown_has_the_value_of_the_text_typed():
    rng = random.Random(0)
    for _ in range(500):
        typed = term(rng, 4)
        shown = written(read_text(f"{typed} < 0", {})).removesuffix(" < 0")
        point = {"x": rng.choice(GRID), "y": rng.choice(GRID)}
        assert evaluated(shown, point) == evaluated(typed, point), (typed, shown)


def real_power(base, exponent):
    is_defined = base > 0 or (base == 0 and exponent >= 0) or (base < 0 and exponent == int(exponent))
    return base**exponent if is_defined else None


FUNCTIONS = {
    **{f"{name}({{}})": getattr(mpmath, name) for name in ("exp", "sin", "cos", "erf", "erfc", "floor")},
    "ceiling({})": mpmath.ceil,
    "log({})": lambda value: mpmath.log(value) if value > 0 else None,
}
PAIRS = [(text, text) for text in FUNCTIONS] + [
    ("exp({})", "log({})"),
    ("log({})", "exp({})"),
    ("sin({})", "cos({})"),
]


def allows(texts, point, values):
    """Whether all that z3 is told of these terms can hold with each of them close to its true value."""
    close = []
    for text, value in zip(texts, values, strict=True):
        digits = mpmath.nstr(value, 30, min_fixed=-50, max_fixed=50)
        close.append(f"abs({text} - ({digits})) < 1e-20")
    given = [*(f"{name} = {value}" for name, value in point.items()), *close]
    question = Question(Goal(read_text("0 > 1", {}), tuple(read_text(text, {}) for text in given)), True)
    solver = z3.Solver(ctx=question.context)
    solver.add(question.constraints)
    return solver.check() == z3.sat


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_the_facts_about_functions_are_true(first, second):
    with mpmath.workdps(40):
        for x, y in product(["-2", "-0.5", "0", "1", "2"], repeat=2):
            values = [FUNCTIONS[first](mpmath.mpf(x)), FUNCTIONS[second](mpmath.mpf(y))]
            if None not in values:
                assert allows([first.format("x"), second.format("y")], {"x": x, "y": y}, values), (x, y)


def test_the_facts_about_powers_are_true():
    with mpmath.workdps(40):
        for x, y, p in product(["-2", "0", "0.5", "1", "3"], ["0", "2"], ["-1", "0", "0.5", "1", "2"]):
            base, other, exponent = map(mpmath.mpf, (x, y, p))
            values = [real_power(base, exponent), real_power(base, exponent + 2), real_power(other, exponent)]
            if None not in values:
                assert allows(["x^p", "x^(p + 2)", "y^p"], {"x": x, "y": y, "p": p}, values), (x, y, p)


def test_a_wrong_value_is_not_allowed():
    assert not allows(["exp(x)"], {"x": "1"}, [mpmath.mpf(2)])
