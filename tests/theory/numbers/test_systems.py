"""Fractions refuse what is irrational, and slopes enclose a formula over an interval."""

import numpy as np
import pytest
from flint import arb, fmpq

from kvproof.theory.numbers.slopes import Sloped, Slopes
from kvproof.theory.numbers.systems import NotRational, Rationals


@pytest.mark.parametrize("name", ["exp", "log", "erfc", "gamma"])
def test_fractions_refuse_an_irrational_value(name):
    with pytest.raises(NotRational):
        getattr(Rationals(), name)(fmpq(1, 2))


def test_fractions_refuse_a_root_and_a_vast_power():
    assert Rationals().power(fmpq(2, 3), fmpq(-2)) == fmpq(9, 4)
    for exponent in (fmpq(1, 2), fmpq(10**9)):
        with pytest.raises(NotRational):
            Rationals().power(fmpq(2, 3), exponent)


def formula(x, maximum):
    return (np.array([1, 2]) + x * np.array([3, -1]) + (x + np.array([0, 5]))) * (1 / x) + maximum(2, x)


@pytest.mark.parametrize("centre", [1, 2, 3])
def test_slopes_enclose_a_formula_with_a_kink(centre):
    x = Sloped(arb(centre), arb(1), arb(0, 0.125))
    enclosures = formula(x, lambda constant, value: Slopes().maximum(arb(constant), value))
    for offset in (-0.12, -0.05, 0.05, 0.12):
        for enclosure, value in zip(enclosures, formula(centre + offset, max), strict=True):
            assert (enclosure.centre + enclosure.slope * offset).contains(arb(value))
            assert enclosure.slope.rad() < 1.5


def test_a_maximum_needs_a_constant():
    assert Slopes().maximum(arb(1), arb(2)) == 2
    x = Sloped(arb(1), arb(1), arb(0, 0.125))
    with pytest.raises(TypeError, match="constant"):
        Slopes().maximum(x, -x)
