import pytest

from kvproof import InputError
from kvproof.queue import mlpt, model
from kvproof.theory.queue import markov
from kvproof.theory.queue.markov import markov_mean_response


@pytest.mark.parametrize(
    ("thresholds", "mean"), [("1", 4.1524138094), ("3", 3.9466344835), ("2,4", 4.0703171657)]
)
def test_lazy_policy_matches_independent_values(thresholds, mean):
    queue = model({1: 0.7, 3: 0.2, 10: 0.1}, arrival_rate=0.2, gamma=0.1)
    assert markov_mean_response(queue, mlpt(thresholds=thresholds, lazy=True), 44) == pytest.approx(
        mean, abs=1e-10
    )


@pytest.mark.parametrize("rate", [0.4, 0.5])
def test_a_chain_that_is_cut_off_too_soon_gives_no_number(rate):
    queue = model({1: 0.7, 3: 0.2, 10: 0.1}, arrival_rate=rate)
    with pytest.raises(InputError, match="often holds 19 jobs"):
        markov_mean_response(queue, mlpt(thresholds=[3]), 20)


def test_a_solution_that_does_not_balance_gives_no_number(monkeypatch):
    monkeypatch.setattr(markov, "_PASS_TOLERANCES", (1e-3,))
    with pytest.raises(InputError, match="did not converge"):
        markov_mean_response(model({1: 0.7, 3: 0.3}, arrival_rate=0.3), mlpt(thresholds=[1]), 30)
