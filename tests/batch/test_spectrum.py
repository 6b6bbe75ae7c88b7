"""What `stability` reports when part of its answer is trivial or out of reach."""

from dataclasses import replace
from fractions import Fraction

import mpmath
import pytest

from kvproof import InputError, batch
from kvproof.batch import spectrum, text
from kvproof.runtime import limits
from kvproof.theory.polynomial.budget import TooHard


def with_common_input(l0, *lengths):
    return batch.workload(*((l0, length) for length in lengths))


def test_decode_length_one_is_stable():
    result = batch.stability(with_common_input(5, 1), 12, digits=5)
    assert (result.stable, result.spectral_radius, result.throughput) == (True, 0, 2)
    assert batch.roots(with_common_input(5, 1)) == []
    assert batch.threshold([1]).threshold == 0


def test_tied_roots_get_only_the_digits_that_are_proved():
    result = batch.stability(with_common_input(1000, 32768), digits=30)
    with mpmath.workdps(40):
        exact = mpmath.findroot(
            lambda r: 32768 * mpmath.log(r) - mpmath.log((33769 * r + 33768) / (1001 * r + 1000)), 1.0001
        )
        assert abs(result.spectral_radius - exact) <= result.error_bound < 1e-12
    assert result.digits is None and "tie" in result.notes[0]


def test_an_even_gcd_is_unstable_even_if_its_roots_cannot_be_counted(monkeypatch):
    monkeypatch.setattr(spectrum, "RADIUS_WORK", 10)
    result = batch.stability(with_common_input(10**30, 64, 128))
    assert (result.stable, result.certified, result.unstable_roots) == (False, True, None)
    assert "even" in result.notes[0]


def test_a_radius_that_cannot_be_found_is_left_out(monkeypatch):
    monkeypatch.setattr("kvproof.theory.batching.stability.RADIUS_WORK", 1)
    result = batch.stability(with_common_input(1000, 300, 301))
    assert (result.stable, result.spectral_radius) == (False, None)
    assert "left out" in result.notes[0]


@pytest.mark.parametrize(
    "ask",
    [lambda: batch.stability(batch.workload("17:2", "17:7")), lambda: batch.threshold([2, 7])],
    ids=["stability", "threshold"],
)
def test_roots_that_cannot_be_counted_get_a_message(monkeypatch, ask):
    def give_up(*_):
        raise TooHard

    monkeypatch.setattr("kvproof.theory.batching.stability.count_roots", give_up)
    monkeypatch.setattr("kvproof.theory.batching.threshold.count_roots", give_up)
    with pytest.raises(InputError, match="Too many roots lie too close"):
        ask()


def test_a_share_and_an_input_that_differ_by_48_orders(cli):
    line = "batch stability --class 1e24:4:0.999999999999999999999999 --class 1:5:1e-24 --json"
    result = cli(line).json
    # The first class alone has three roots, at the modulus 1 + 1 / l0 to first order.
    assert (result["stable"], result["unstable_roots"]) == (False, 3)
    assert result["margin"] == pytest.approx(-1e-24, rel=1e-9, abs=0)


def test_a_margin_too_small_for_a_float_is_left_out():
    # The one root is -(1 - p)(l0 + 2) / (l0 + 1), which is -1 at p = 1/2 and l0 = 0.
    share = Fraction(1, 2) + Fraction(1, 10**400)
    result = batch.stability(batch.workload((0, 1, share), (0, 2, 1 - share)), digits=402)
    assert (result.stable, result.margin, result.time_scale) == (True, None, None)
    assert result.error_bound > 0
    assert Fraction(result.digits) == 2 * (1 - share)
    assert "1e-300" in result.notes[0]


def test_only_a_root_below_minus_one_stands_in_for_a_count(monkeypatch):
    monkeypatch.setattr(spectrum, "has_root_below_minus_one", lambda _: False)
    monkeypatch.setattr(spectrum, "VERDICT_WORK", 10)
    with pytest.raises(InputError, match="Too many roots"):
        batch.stability(with_common_input(10**30, 64, 128))


def test_roots_that_cannot_be_found_get_a_message(monkeypatch, refused, tmp_path):
    monkeypatch.setattr("kvproof.theory.polynomial.guesses._SWEEPS", 1)
    assert abs(batch.roots(with_common_input(18, 2, 7))[0]) == pytest.approx(0.9984827726161128)
    monkeypatch.setattr(limits, "PRECISION_BITS", 32)
    with pytest.raises(InputError, match="too close together"):
        batch.roots(with_common_input(18, 2, 7))
    assert "--plot" in refused("batch stability --class 18:2 --class 18:7 --plot", tmp_path / "roots.png")


def test_digits_need_the_radius():
    with pytest.raises(InputError, match="need `radius`"):
        batch.stability(with_common_input(18, 2, 7), digits=5, radius=False)


def test_a_radius_that_needs_more_bits_than_the_limit_is_left_out(monkeypatch, cli):
    monkeypatch.setattr(limits, "PRECISION_BITS", 32)
    result = cli("batch stability --class 18:2 --class 18:7")
    assert "yes (certified)" in result.out
    assert "spectral radius is left out" in result.err
    assert "0.998" not in result.out


def test_a_radius_is_shown_to_the_digits_that_are_known():
    result = batch.stability(with_common_input(18, 2, 7), digits=20)
    assert text._radius(result) == "0.99848277261611283912"
    bracketed = replace(result, digits=None, margin=None, spectral_radius=0.999, error_bound=1e-3)
    assert text._radius(bracketed) == "0.999 +- 1e-03"


def test_bounds_that_are_wide_beside_the_margin_give_no_margin(monkeypatch):
    monkeypatch.setattr(spectrum, "radius_bounds", lambda *_: (Fraction(998, 1000), Fraction(999, 1000)))
    result = batch.stability(with_common_input(18, 2, 7))
    assert (result.spectral_radius, result.margin, result.time_scale) == (0.9985, None, None)
    assert "known to 5e-04 only" in result.notes[0]
