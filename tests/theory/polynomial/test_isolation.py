"""Every root, against Arb's own isolation, where floats alone would lose or confuse some."""

import pytest
from flint import acb, arb, ctx, fmpz_poly

from kvproof.runtime import limits
from kvproof.theory.polynomial import guesses
from kvproof.theory.polynomial.budget import TooHard
from kvproof.theory.polynomial.isolation import all_roots
from kvproof.theory.polynomial.polish import Disc, Polisher, are_disjoint

BIG = 10**40


def product(*factors):
    result = fmpz_poly([1])
    for factor in factors:
        result *= fmpz_poly(factor)
    return [int(c) for c in result.coeffs()]


NEARLY_DOUBLE = product([2 * BIG, BIG], [2 * BIG + 1, BIG], [1, 1, 1])
HARD = {
    "moduli from 1e-100 to 1e100": product([1, 10**100], [10**100, 1], [3, 1, 2]),
    "moduli beyond floats": product([1, 10**400], [-(10**400), 1], [-2 * 10**400, 1], [1, 0, 10**700]),
    "roots at 1 and -1": product([-1, 1], [1, 1], [3, -1, 2]),
    "the roots 1 to 30": product(*([-k, 1] for k in range(1, 31))),
    "a tiny leading coefficient": [10**48, 10**48 + 1, 10**48 + 2, 10**48 + 3, 6],
    "two real roots 1e-40 apart": NEARLY_DOUBLE,
    "a pair 1e-20 off the axis": [4 * BIG + 1, 4 * BIG, BIG],
    "two pairs 1e-40 apart": product([BIG, BIG, BIG], [BIG + 1, BIG, BIG]),
    "seven roots within 1e-5": [BIG * c + (power == 0) for power, c in enumerate(product(*[[1, 1]] * 7))],
}


@pytest.mark.parametrize("name", HARD)
def test_each_disc_holds_a_root_of_its_own(name):
    discs = all_roots(HARD[name], 200)
    with ctx.workprec(1000):
        isolated = [root for root, _ in fmpz_poly(HARD[name]).complex_roots()]
        assert len(discs) == len(isolated)
        for root in isolated:
            (disc,) = [disc for disc in discs if abs(disc.centre - root) < abs(root) * arb(2) ** -199]
            assert not abs(disc.centre - root) > disc.radius
            assert disc.centre.imag.is_zero() == root.imag.is_zero()


def test_roots_that_the_limit_on_precision_cannot_part_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "PRECISION_BITS", 64)
    with pytest.raises(TooHard):
        all_roots(NEARLY_DOUBLE, 64)


def test_guesses_that_have_not_settled_are_not_returned(monkeypatch):
    monkeypatch.setattr(guesses, "_SWEEPS", 2)
    with pytest.raises(TooHard):
        guesses.guess_roots(list(range(1, 30)))


@pytest.mark.parametrize("guess", [0.0, 1.0])
def test_a_guess_at_which_newtons_method_would_divide_by_zero_gives_no_accurate_disc(guess):
    assert not Polisher([6, 5, 1]).polish(complex(guess), 64).is_accurate_to(64)


@pytest.mark.parametrize(("radius", "disjoint"), [(2.0**-102, True), (2.0**-101, False)])
def test_discs_that_floats_confuse_are_compared_in_arb(radius, disjoint):
    with ctx.workprec(200):
        discs = [Disc(acb(1), arb(radius)), Disc(1 + acb(2.0**-100), arb(radius))]
        assert are_disjoint(discs) == disjoint
