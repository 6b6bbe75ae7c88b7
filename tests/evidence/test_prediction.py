"""The rule that turns an interval into an outcome, for each relation, and the numbers that are kept."""

import numpy as np
import pytest

from kvproof.evidence.check import RunContext
from kvproof.evidence.records import Relation
from kvproof.evidence.statistics import mean_interval
from kvproof.evidence.toolkit import Prediction, Sample, Simulation


def spanning(low, high):
    """Replications whose interval, at the default error level, has these ends."""
    steps = np.linspace(-1, 1, 32)
    return (low + high) / 2 + steps * (high - low) / 2 / mean_interval(steps, 1e-4).half_width


def evidence_of(*predictions):
    check = Simulation("", Sample("", lambda *_: None), lambda *_: predictions, margin=0.01)
    return check.run(None, RunContext())


@pytest.mark.parametrize(
    ("relation", "predicted", "interval", "outcome"),
    [
        ("equal", [100], (100.2, 100.8), "agrees"),
        ("at most", [100], (10, 90), "agrees"),
        ("at most", [100], (99.9, 100.9), "agrees"),
        ("at most", [100], (100.2, 100.8), "undecided"),
        ("at most", [100], (90, 101.1), "undecided"),
        ("at most", [100], (100.9, 200), "undecided"),
        ("at most", [100], (101.1, 200), "refutes"),
        ("at most", [-100], (-100.1, -99.1), "agrees"),
        ("at most", [np.inf], (1, 2), "undecided"),
        ("at least", [100], (99.1, 200), "agrees"),
        ("at least", [100], (99.2, 99.8), "undecided"),
        ("at least", [100], (10, 98.9), "refutes"),
        ("at least", [0], (1, 2), "agrees"),
        ("at least", [0], (-1, 2), "undecided"),
        ("between", [10, 100], (9.91, 100.9), "agrees"),
        ("between", [10, 100], (9.8, 50), "undecided"),
        ("between", [10, 100], (9.92, 9.98), "undecided"),
        ("between", [10, 100], (5, 9.8), "refutes"),
        ("between", [10, 100], (102, 110), "refutes"),
        ("between", [10, np.nan], (20, 30), "undecided"),
        ("above", [0], (0.011, 0.5), "agrees"),
        ("above", [0], (0.002, 0.5), "undecided"),
        ("above", [0], (-0.5, -0.002), "undecided"),
        ("above", [0], (-0.5, -0.011), "refutes"),
    ],
)
def test_outcomes(relation, predicted, interval, outcome):
    low, high = [*predicted, None][:2]
    prediction = Prediction("", low, spanning(*interval), relation=Relation(relation), predicted_high=high)
    assert evidence_of(prediction).outcome == outcome


def test_a_shared_error_widens_the_interval():
    rows = spanning(101.2, 101.4)
    assert evidence_of(Prediction("", 100, rows)).outcome == "refutes"
    assert evidence_of(Prediction("", 100, rows, resolution=0.3)).outcome == "undecided"


def test_every_point_is_kept_and_a_doubted_one_has_no_interval():
    wrong, doubted, right = evidence_of(
        Prediction("a", 1, spanning(1.9, 2.1), parameters={"x": 1}, quantity="mean"),
        Prediction("b", 2, spanning(1.999, 2.001), doubt="too short"),
        Prediction("c", 2, spanning(1.999, 2.001)),
    ).points
    assert [point.outcome for point in (wrong, doubted, right)] == ["refutes", "undecided", "agrees"]
    assert (wrong.predicted, wrong.parameters, wrong.quantity) == (1, {"x": 1}, "mean")
    assert wrong.interval[0] < wrong.measured == pytest.approx(2)
    assert doubted.interval is None
