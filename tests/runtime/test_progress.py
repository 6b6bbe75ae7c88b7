"""Work that can be long reports progress that moves."""

import pytest

from kvproof import engine, queue
from kvproof.queue import curves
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


def test_a_curve_advances_by_blocks_or_by_points(progress, monkeypatch):
    monkeypatch.setattr(curves, "_BLOCK", 6)
    model = queue.model({1: 0.5, 3: 0.5}, load=0.5)
    gammas = [0, 0.01, 0.02, 0.03]
    in_blocks = queue.mean_response(model, queue.mlpt(1, 3), gamma=gammas)
    assert queue.mean_response(model, queue.mlpt(1, "inf"), gamma=gammas) == pytest.approx(in_blocks)
    assert progress["evaluating the points"] == [0.5, 1]
    assert progress["solving point by point"] == [0.25, 0.5, 0.75, 1]
