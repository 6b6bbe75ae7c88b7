import pytest
import sympy

from kvproof.proofs.support.sums import plain_total, total

k = sympy.Symbol("k", integer=True)


@pytest.mark.parametrize("offset", range(-4, 3))
def test_a_symbolic_limit_gives_the_ordinary_sum(offset):
    def nested(last):
        return total(lambda r: r * total(lambda i: i * i + r, 2, r), 3, last)

    assert nested(k + offset).subs(k, 9).doit() == nested(9 + offset)


def test_the_term_past_the_limit_is_never_read():
    assert total(lambda r: 1000 if r == k else r, 1, k - 1).subs(k, 5).doit() == 10


def test_nested_plain_sums_keep_their_indices_apart():
    def nested(summed, last):
        return summed(lambda r: r * summed(lambda i: i * i + r, 2, r), 3, last)

    assert nested(plain_total, k).subs(k, 9).doit() == nested(total, 9)
