"""The arguments and questions that `derive` refuses."""

import pytest
import sympy

from kvproof import InputError, batch


def test_symbolic_shares_must_sum_to_one():
    q = sympy.Symbol("q")
    assert batch.derive([1, 2], [1 - q, q]).limit == batch.derive([1]).z + q
    with pytest.raises(InputError, match="sum to 1"):
        batch.derive([1, 2], [q, q])


@pytest.mark.parametrize("shares", ["p, 2 - p, -1", "z, 1/2 - z, 1/2"])
def test_unusable_symbolic_shares_are_refused(shares):
    with pytest.raises(InputError):
        batch.derive([2, 3, 4], sympy.sympify(shares))


def test_decode_length_one_has_no_crossing_and_no_drift():
    assert batch.derive([1]).crossings == ()
    with pytest.raises(InputError, match="no root to drift"):
        _ = batch.derive([1]).drift


@pytest.mark.parametrize(("lengths", "longest"), [([2, 13], 12), ([2, 3, 8], 7)])
def test_symbols_shorten_the_elimination_and_rule_out_crossings(lengths, longest):
    with pytest.raises(InputError, match=f"limit of {longest}"):
        _ = batch.derive(lengths).crossing_equation
    with pytest.raises(InputError, match="needs numbers"):
        _ = batch.derive(lengths).crossings
