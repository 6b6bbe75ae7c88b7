"""Work that can be long reports progress that moves."""

import pytest

from kvproof import engine, queue
from kvproof.sim.engine import driver


@pytest.mark.parametrize(("prompt", "output"), [(10**8, 5), (5, 20_000)])
def test_the_engine_advances_within_one_long_request(prompt, output, monkeypatch):
    monkeypatch.setattr(driver, "_WORK_PER_CALL", 1000)
    amounts = []
    driver.run(engine.config(10**9), [10, prompt, 30], [20, output, 40], tick=amounts.append)
    assert sum(amounts) == pytest.approx(3)
    assert 0 < min(amounts) <= max(amounts) < 0.5


def test_digits_of_many_levels_advance_within_one_evaluation(progress):
    model = queue.model("gamma:0.3,1", load=0.5, gamma=0.001)
    policy = queue.mlpt(0.01, 400)
    digits = queue.solve(model, policy, digits=20).digits
    assert float(digits) == pytest.approx(queue.solve(model, policy).mean_response, rel=1e-15)
    assert progress["evaluating the incomplete gamma function"][:3] == pytest.approx([0.32, 0.64, 0.96], 0.01)
