"""The symbolic theory against results worked by hand."""

import pytest
import sympy

from kvproof import InputError, batch
from kvproof.runtime import limits
from kvproof.theory.batching import crossings
from kvproof.theory.batching.derivation import a, l0, t, z


def test_the_derivation_in_symbols():
    d = batch.derive([2, 3])
    p, _ = d.shares
    held = (l0 + 1) * a(t) + (l0 + 2) * a(t - 1) + (1 - p) * (l0 + 3) * a(t - 2)
    assert sympy.expand(d.recurrence.lhs - held) == 0
    assert (d.z, d.l0, d.a, d.t) == (z, l0, a, t)
    assert sympy.expand(d.limit - (z**2 + z + 1 - p)) == 0
    assert (d.unit_factor, d.drift) == (1, d.alpha + d.alpha / l0)
    crossings = sympy.solve(d.crossing_equation.subs(p, sympy.Rational(1, 4)), l0)
    assert {sympy.simplify(root) for root in crossings} == {5}
    assert sympy.solve(d.angle_equation.subs(p, sympy.S.Half), d.c) == [sympy.Rational(-3, 4)]


def test_exact_crossings_solve_the_crossing_equation():
    d = batch.derive([3, 4], "1/2,1/2")
    error = sympy.simplify(d.crossings[-1].evalf(40) - 2 - 2 * sympy.sqrt(3))
    assert error.evalf() == pytest.approx(0, abs=1e-30)
    assert all(abs(d.crossing_equation.lhs.subs(d.l0, value.evalf(40))) < 1e-30 for value in d.crossings)


def test_the_unit_factor_has_every_root_of_unity():
    assert sympy.expand(batch.derive([12, 18, 30]).unit_factor * (z - 1)) == z**6 - 1


def test_a_crossing_at_several_angles_is_listed_once():
    assert batch.derive([1, 2, 3, 4, 5], ["1/5"] * 5).crossings == (0,)


def test_the_highest_crossing_of_a_tiny_share_is_at_the_threshold():
    share = sympy.Rational(1, 10**30)
    d = batch.derive([5, 8], [1 - share, share])
    assert len(d.crossings) == 2
    assert sympy.ceiling(d.crossings[-1].evalf(60)) == batch.threshold([5, 8], [1 - share, share]).threshold


def test_crossings_that_the_limit_on_precision_confuses_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "PRECISION_BITS", 32)
    with pytest.raises(InputError, match="too close to tell apart"):
        _ = batch.derive([3, 4], "1/2,1/2").crossings


@pytest.mark.parametrize("lengths", [(3, 6), (9, 10)], ids=str)
def test_too_few_bits_are_noticed_and_raised(lengths, monkeypatch):
    expected = batch.derive(lengths, "1/2,1/2").crossings
    monkeypatch.setattr(crossings, "_FIRST_BITS", 2)
    assert batch.derive(lengths, "1/2,1/2").crossings == expected
    for value in expected:
        mix = batch.workload(*((str(value.evalf(30)), length) for length in lengths))
        assert min(abs(abs(root) - 1) for root in batch.roots(mix)) < 1e-15
