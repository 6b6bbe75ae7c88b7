"""The enclosures that prove inequalities hold each function's values and slopes, as mpmath computes them."""

from fractions import Fraction
from itertools import pairwise

import mpmath
import pytest
import sympy
from flint import arb

from kvproof.evidence.deciding.enclosure import Enclosures
from kvproof.evidence.deciding.terms import COMPARISONS, CONNECTIVES, Operation, Operator, parts
from kvproof.evidence.proving import read_goal
from kvproof.runtime.precision import arb_precision

TERMS = [
    *(f"{name}(3*x - 1)" for name in ("exp", "sin", "cos", "erf", "erfc", "Abs", "floor", "ceiling")),
    "log(x + 2)",
    "-x*(x - 3)*pi",
    "(x + 3)/(2 - x)",
    "(x - 2)**3",
    "(x + 2)**(-2)",
    "(x + 2)**(1/3)",
    "(x + 2)**(x/2)",
    "Min(2*x, 1 - x)",
    "Max(2*x, 1 - x)",
]
# The second has the kinks and the jumps of those terms inside it.
INTERVALS = [("-0.9", "-0.89"), ("0.3", "0.4"), ("0.5", "0.5001"), ("0.8", "1.2")]


def read(text):
    goal = read_goal(f"{text} < 1000", ())
    (variable,) = goal.variables
    return goal.conclusion.operands[0], variable


@pytest.mark.parametrize("interval", INTERVALS, ids=str)
@pytest.mark.parametrize("text", TERMS)
def test_an_enclosure_holds_the_values_and_the_slopes_of_chords(text, interval):
    term, variable = read(text)
    low, high = map(Fraction, interval)
    with arb_precision(64):
        enclosure = Enclosures({variable: (low, high)}).of(term)
    function = sympy.lambdify("x", sympy.sympify(text), "mpmath")
    slope = enclosure.slopes[variable]
    with mpmath.workdps(50), arb_precision(200):
        points = mpmath.linspace(*map(mpmath.mpf, interval), 9)[1:-1]
        for point in points:
            assert enclosure.value.contains(arb(str(function(point))))
        for left, right in pairwise(points):
            chord = (function(right) - function(left)) / (right - left)
            assert not slope.is_finite() or slope.overlaps(arb(str(chord), "1e-40"))


def test_those_terms_have_every_arithmetic_operator():
    used = {part.operator for text in TERMS for part in parts(read(text)[0]) if isinstance(part, Operation)}
    logical = {*COMPARISONS, *CONNECTIVES, Operator.IF, Operator.DEFINED, Operator.HOLDS, Operator.UNDEFINED}
    assert used == set(Operator) - logical
