"""Each kind of check, on the traps that make a checker overstate."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from flint import arb, fmpq

from kvproof.evidence.check import RunContext
from kvproof.evidence.statistics import Interval
from kvproof.evidence.toolkit import (
    Certified,
    Exact,
    Numeric,
    Observed,
    Prediction,
    Sample,
    Simulation,
    Symbolic,
    at_most,
    equal,
    less,
)

x, y = sympy.symbols("x y", positive=True)
z = sympy.Symbol("z", real=True)
f = sympy.Function("f")


def outcome(check):
    return check.run(None, RunContext()).outcome


@pytest.mark.parametrize(
    ("case", "options", "expected"),
    [
        (equal("", (x**2 - y**2) / (x + y), x - y), {}, "agrees"),
        (equal("", sympy.sin(z) ** 2 + sympy.cos(z) ** 2, 1), {}, "agrees"),
        (equal("", sympy.sqrt(x**2), x), {}, "agrees"),
        (equal("", sympy.sqrt(z**2), z), {}, "refutes"),
        (equal("", sympy.exp(x), sympy.exp(x) + sympy.Rational(1, 10**50)), {}, "refutes"),
        (less("", x / (1 + x), 1), {}, "agrees"),
        (less("", x, x), {}, "refutes"),
        (at_most("", 2 * x * y, x**2 + y**2), {}, "agrees"),
        (less("", x**2, x), {}, "refutes"),
        (less("", x**2, x), {"where": [x < 1]}, "agrees"),
        # Only the author knows which meanings an unknown function may have.
        (equal("", sympy.erf(x) + sympy.erfc(x) + f(x), 1 + f(y)), {}, "undecided"),
        (equal("", f(x), f(y)), {"points": [{f: sympy.Lambda(z, z**2)}]}, "refutes"),
        (equal("", x / (y - y), x / (y - y)), {}, "undecided"),
    ],
)
def test_symbolic(case, options, expected):
    assert outcome(Symbolic("", lambda _: [case], **options)) == expected


@pytest.mark.parametrize("check", [Symbolic, Exact, Certified])
def test_rigorous_checks_reject_floats(check):
    with pytest.raises(TypeError):
        outcome(check("", lambda _: [equal("", 0.1, Fraction(1, 10))]))


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        (lambda: less("", arb.pi(), Fraction(22, 7)), "agrees"),
        (lambda: less("", Fraction(22, 7), arb.pi()), "refutes"),
        (lambda: less("", arb.pi(), arb.pi() + arb(2) ** -300), "agrees"),
        (lambda: less("", arb(0, 1), 0), "undecided"),
        (lambda: at_most("", arb.nan(), 0), "undecided"),
        (lambda: equal("", arb(2).sqrt() ** 2, 2), "undecided"),
        (lambda: equal("", sympy.sqrt(2), Fraction(99, 70)), "refutes"),
    ],
)
def test_certified(case, expected):
    assert outcome(Certified("", lambda _: [case()])) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (lambda effort: mpmath.sqrt(2) ** 2, "agrees"),
        (lambda effort: 2 + mpmath.mpf("1e-15"), "refutes"),
        (lambda effort: 2 + mpmath.mpf("1e-5") ** effort, "undecided"),
        (lambda effort: mpmath.nan, "undecided"),
    ],
)
def test_numeric(value, expected):
    assert outcome(Numeric("", lambda _, effort: [equal("", value(effort), 2)], 1e-20)) == expected


@pytest.mark.parametrize(
    ("mean", "noise", "expected"),
    [
        (1.0, 0.001, "agrees"),
        (1.005, 0.001, "agrees"),
        (1.01, 0.001, "undecided"),
        (1.02, 0.001, "refutes"),
        (1.05, 0.2, "undecided"),  # the interval holds the prediction, which is 5% wrong
        (np.nan, 0.001, "undecided"),
        (0.0, 0.0, "undecided"),  # an event too rare to have happened yet
        (1.0, 0.0, "undecided"),
    ],
)
def test_simulation_is_an_equivalence_test(mean, noise, expected):
    sample = Sample("", lambda *_: mean + noise * np.tile([-1, 1], 16))
    assert outcome(Simulation("", sample, lambda _, data: [Prediction("", 1, data)])) == expected


@pytest.mark.parametrize("check", [Exact, Observed])
def test_equal_values_of_different_types_are_equal(check):
    halves = equal("", [fmpq(1, 2), {sympy.Integer(1)}], (Fraction(1, 2), frozenset([1])))
    assert outcome(check("", lambda _: [halves, less("", {1}, {1, 2})])) == "agrees"
    for case in (at_most("", (1, 9), (2, 3)), equal("", 0.5, 0.5)):
        with pytest.raises(TypeError):
            outcome(check("", lambda _, case=case: [case]))


def test_rounding_noise_refutes_no_zero():
    assert outcome(Numeric("", lambda *_: [equal("", 0, 0.1 + 0.2 - 0.3)], 1e-9)) == "agrees"


@pytest.mark.parametrize(("bound", "outcome"), [(3.5, "agrees"), (2.5, "undecided"), (0.5, "refutes")])
def test_an_interval_that_straddles_a_bound_refutes_nothing(bound, outcome):
    check = Observed("", lambda _: less("", Interval(2.0, 0.5, 1.0), bound))
    assert check.run(None, RunContext()).outcome == outcome
