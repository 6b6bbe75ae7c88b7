import json
import math
from base64 import b64encode
from dataclasses import replace
from functools import cache

import pytest

import kvproof
from kvproof import InputError, checks, tables
from kvproof.checks import Claim
from kvproof.evidence.records import Outcome, Reading, Relation
from kvproof.render.figures import rendered
from kvproof.report.plots import plot


@cache
def slip():
    check = checks.sampled(lambda rng, x: rng.normal(x * x, 0.001), [{"x": 1}, {"x": 2}, {"x": 3}])
    return kvproof.verify(
        Claim(id="slip", statement="", formula=lambda x: x, checks=check, expected="refuted")
    )


def with_points(*points):
    claim = slip()["slip"]
    return replace(claim, evidence=(replace(claim.evidence[0], points=points, margin=0.01),))


def drawn(axes, label):
    return next(line for line in axes.lines if line.get_label() == label).get_xydata()


def test_the_plot_shows_each_point_with_its_outcome_and_interval():
    values, gaps = plot(slip()["slip"]).axes
    assert drawn(values, "agrees").ravel() == pytest.approx([1, 1], abs=0.01)
    assert drawn(values, "refutes").ravel() == pytest.approx([2, 4, 3, 9], abs=0.01)
    assert drawn(gaps, "refutes")[:, 0] == pytest.approx([100, 200], abs=1)
    intervals = [tuple(segment[:, 1]) for segment in values.collections[-1].get_segments()]
    assert intervals == [point.interval for point in slip()["slip"].evidence[0].points]
    assert [label.get_text() for label in gaps.get_yticklabels()] == ["x = 1", "x = 2", "x = 3"]


@pytest.mark.parametrize(
    ("relation", "inside"),
    [
        (Relation.EQUAL, [0.5]),
        (Relation.AT_MOST, [-5]),
        (Relation.AT_LEAST, [0.5, 5, 55]),
        (Relation.BETWEEN, [0.5, 5]),
    ],
)
def test_the_shaded_gaps_are_those_that_the_claim_allows(relation, inside):
    high = 3.0 if relation is Relation.BETWEEN else None
    point = Reading("x", Outcome.UNDECIDED, 2.0, 2.5, (1.5, 3.5), relation=relation, predicted_high=high)
    band = plot(with_points(point)).axes[1].collections[0].get_paths()[0]
    assert [gap for gap in (-5, 0.5, 5, 55) if band.contains_point((gap, 1))] == inside


# An old matplotlib calls pyparsing by deprecated names, which is no fault of the plot.
@pytest.mark.filterwarnings("error", "ignore::DeprecationWarning")
def test_awkward_points_are_drawn_or_counted(awkward):
    unknown = Reading("none", Outcome.UNDECIDED, math.inf, None)
    figure = plot(
        with_points(Reading(rf"$\bad$ {awkward.statement}", Outcome.AGREES, 0.0, 0.0, (0.0, 0.0)), unknown)
    )
    assert rendered(figure, "png")
    assert "1 more point" in figure.subfigs[0].get_suptitle()
    assert plot(with_points(unknown)) is None


def test_the_report_holds_the_plot_and_the_table_and_can_be_written_again(tmp_path):
    assert kvproof.write_report(slip(), tmp_path) == []
    image = tmp_path / "figures" / "claim-slip.png"
    page = (tmp_path / "index.html").read_text()
    assert b64encode(image.read_bytes()).decode() in page.partition('id="claim-slip"')[2]
    assert tables.load(tmp_path / "tables" / "claim-slip.json") == tables.of(slip(), label="tab:slip")
    stored = json.loads((tmp_path / "results.json").read_text())
    assert {"figures/claim-slip.png", "tables/claim-slip.tex"} <= set(stored["files"])
    assert len(stored["claims"][0]["evidence"][0]["points"]) == 3

    (tmp_path / "index.html").unlink()
    kvproof.write_report(slip(), tmp_path)
    assert (tmp_path / "index.html").read_text() == page
    image.write_bytes(b"mine")
    with pytest.raises(InputError, match=r"claim-slip\.png"):
        kvproof.write_report(slip(), tmp_path)
