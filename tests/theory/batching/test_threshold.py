"""The search for the threshold, against the exact Schur-Cohn test and at an exact crossing."""

import math
import random
from fractions import Fraction

import pytest
from flint import arb

from kvproof import InputError, batch
from kvproof.theory.batching import threshold
from kvproof.theory.batching.formulas import characteristic_polynomial
from kvproof.theory.polynomial.count import schur_cohn


def stable_by_schur_cohn(l0, lengths, shares):
    workload = batch.workload(*zip([l0] * len(lengths), lengths, shares, strict=True))
    return schur_cohn(characteristic_polynomial(workload))


@pytest.mark.parametrize("seed", range(40))
def test_thresholds_against_schur_cohn(seed):
    rng = random.Random(seed)
    lengths = rng.sample(range(1, 16), rng.randint(2, 5))
    parts = [rng.randint(1, 9) for _ in lengths]
    shares = [Fraction(part, sum(parts)) for part in parts]
    result = batch.threshold(lengths, shares)

    def stable(l0):
        return stable_by_schur_cohn(l0, lengths, shares)

    assert result.certified
    if math.gcd(*lengths) > 1:
        assert result.threshold is None and not stable(10**6)
        return
    assert all(stable(result.threshold + offset) for offset in (0, 1, 2, 10, 1000, 10**9))
    assert result.threshold == 0 or not stable(result.threshold - 1)


def test_a_tiny_share_and_an_exact_crossing():
    result = batch.threshold([2, 3], ["1e-9", "0.999999999"])
    assert result.threshold == 2 * 10**9 - 2
    below = batch.stability(
        batch.workload((result.threshold - 1, 2, "1e-9"), (result.threshold - 1, 3, "0.999999999"))
    )
    assert (below.stable, below.unit_roots, below.spectral_radius, below.margin) == (False, 2, 1, 0)


@pytest.mark.parametrize("tiny", [Fraction(1, 625 * 10**21 + 1), Fraction(1, 10**70)], ids=["1e-24", "1e-70"])
@pytest.mark.parametrize("lengths", [(5, 8), (8, 5)], ids=str)
def test_a_tiny_share_is_certified_with_little_work(monkeypatch, lengths, tiny):
    monkeypatch.setattr(threshold, "_WORK", 2e6)
    shares = [tiny, 1 - tiny]
    result = batch.threshold(lengths, shares)
    assert result.certified
    assert stable_by_schur_cohn(result.threshold, lengths, shares)
    assert not stable_by_schur_cohn(result.threshold - 1, lengths, shares)
    assert result.crossing == pytest.approx(result.threshold, rel=1e-15)


def test_a_crossing_is_not_reported_from_a_search_that_ran_out_of_steps(monkeypatch):
    monkeypatch.setattr(threshold, "_FALSE_POSITION_STEPS", 6)
    result = batch.threshold([2, 7])
    assert (result.threshold, result.certified, result.crossing) == (18, True, None)
    assert "could not be located" in result.scope


def test_a_search_that_is_stuck_certifies_only_the_neighbours(monkeypatch):
    monkeypatch.setattr(threshold, "_locate", lambda *_: threshold._Crossing(Fraction(0), proved=False))
    result = batch.threshold([2, 7])
    assert (result.threshold, result.certified, result.crossing) == (18, False, None)


def test_a_crossing_that_is_far_too_high_certifies_only_the_neighbours(monkeypatch):
    monkeypatch.setattr(threshold, "_locate", lambda *_: threshold._Crossing(Fraction(99), proved=False))
    result = batch.threshold([2, 7])
    assert (result.threshold, result.certified, result.crossing) == (18, False, None)


def test_the_verdicts_of_a_bisection_share_one_budget(monkeypatch):
    monkeypatch.setattr(threshold, "_WORK", 1)
    monkeypatch.setattr(threshold, "_VERDICTS_WORK", 3000)
    assert batch.threshold([1, 2]).threshold == 1
    with pytest.raises(InputError, match="limit on work"):
        batch.threshold([10, 11])


def test_a_search_that_diverges_certifies_only_the_neighbours(monkeypatch):
    monkeypatch.setattr(threshold, "_false_position", lambda *_: arb.nan())
    result = batch.threshold([2, 7])
    assert (result.threshold, result.certified, result.crossing) == (18, False, None)
