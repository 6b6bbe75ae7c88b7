import csv
import io
import itertools
import json
import math
import shutil
import subprocess
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
import sympy
from markdown_it import MarkdownIt

import kvproof
from kvproof import InputError, checks, queue, tables
from kvproof.checks import Certified, Claim, Exact, at_most, documents, equal, less
from kvproof.evidence import readings
from kvproof.evidence.records import Evidence, Kind, Outcome, Reading, Relation
from kvproof.render.documents import dumps

FORMATS = ("csv", "json", "markdown", "latex")
RHO = sympy.Symbol("rho_0")
LOADS = [{RHO: Fraction(1, 3)}, {RHO: 0.5}, {RHO: sympy.Rational(3, 4)}]
CAPTION = r"=50% of $a_b$ & #1 \input{x} <i>é</i> 中 when \(\lambda \le \tfrac12\)"


def noisy(rng, rho_0):
    return rng.normal(1 / (1 - float(rho_0)), 0.005)


@cache
def judged(formula=1 / (1 - RHO), **more):
    both = [
        checks.sampled(noisy, LOADS),
        checks.solved(lambda rho_0: queue.model("exponential:1", load=rho_0), LOADS),
    ]
    return kvproof.verify(Claim(id="mm1", statement="M/M/1", formula=formula, checks=both, **more), seed=7)


def with_points(*points, half_width=0.1):
    evidence = Evidence(Kind.SIMULATION, Outcome.AGREES, "a run", "", half_width=half_width, points=points)
    return replace(judged()["mm1"], evidence=(evidence,))


def at(**parameters):
    return Reading(str(parameters), Outcome.AGREES, 1.0, 1.0, (0.9, 1.1), parameters)


def exactly(cases, formula=2, kind=Exact):
    return kvproof.verify(Claim(id="mine", statement="", formula=formula, checks=kind("cases", cases)))[
        "mine"
    ]


def column(table, name):
    return [None if row[name] is None else str(row[name]) for row in table.rows]


def test_a_row_for_each_point_of_each_check():
    table = tables.of(judged())
    assert table == tables.of(judged()["mm1"])
    assert (table.passed, table.verdict, table.seed) == (True, "supported", 7)
    assert column(table, "rho_0") == ["1/3", "0.5", "0.75"] * 2
    assert column(table, "check") == list("111222")
    assert column(table, "predicted") == ["1.50000", "2.00000", "4.00000"] * 2
    assert column(table, "measured")[3:] == ["1.50000", "2.00000", "4.00000"]
    for row, point in zip(table.rows, judged()["mm1"].evidence[0].points, strict=False):
        assert (
            row["interval_low"]
            <= point.interval[0]
            < row["measured"]
            < point.interval[1]
            <= row["interval_high"]
        )
    text = tables.export(table, "markdown")
    assert all(part in text for part in ("within 1%", "error level", "1e-06", "seed 7", "Not proved"))
    assert "1/3 and at" not in text


@pytest.mark.parametrize(
    ("measured", "half_width", "texts"),
    [
        (2.123456, 0.031, ["2.12", "2.09", "2.16"]),
        (2.123456, 0.012, ["2.123", "2.111", "2.136"]),
        (123456.0, 4000, ["1.23E+5", "1.19E+5", "1.28E+5"]),
        (-0.0001, 0.5, ["0.0", "-0.6", "0.5"]),
        (3.0, 0, ["3.00000"] * 3),
    ],
)
def test_digits_end_where_the_interval_does(measured, half_width, texts):
    point = Reading("x", Outcome.AGREES, 1.0, measured, (measured - half_width, measured + half_width))
    row = tables.of(with_points(point)).rows[0]
    assert [str(row[name]) for name in ("measured", "interval_low", "interval_high")] == texts


def test_the_solvers_error_limits_its_digits_and_a_small_gap_is_shown():
    rough = Reading("a", Outcome.AGREES, 1.234567, 1.234567, errors=(0, 0.002))
    close = Reading("b", Outcome.REFUTES, 1.0, 1.00000002)
    assert column(tables.of(with_points(rough, close, half_width=None)), "measured") == ["1.23", "1.00000002"]


def test_an_estimate_without_an_interval_has_no_digits():
    check = checks.sampled(lambda rng: float(rng.random() < 0.05), {})
    table = tables.of(kvproof.verify(Claim(id="rare", statement="", formula=0.05, checks=check)))
    assert (table.verdict, column(table, "measured")) == ("undecided", [None])
    assert any("no reliable interval" in note for note in table.notes)


@pytest.mark.parametrize("format", FORMATS)
def test_a_refuted_claim_keeps_every_point_and_never_looks_like_a_pass(format):
    report = judged(1 + 2 * RHO, expected="refuted")
    table = tables.of(report, "A slip")
    assert (report.passed, table.passed) == (True, False)
    assert column(table, "outcome") == ["refutes", "agrees", "refutes"] * 2
    marks = {"csv": ",refuted,", "json": '"verdict": "refuted"', "markdown": "**Refuted. A slip**"}
    assert marks.get(format, r"\caption{\textbf{Refuted.} A slip}") in tables.export(table, format)


def test_no_row_passes_if_the_claim_fails_for_another_reason():
    false = Claim(id="false", statement="", formula=1, checks=Exact("a", lambda f: equal("a", f, 2)))
    table = tables.of(judged(uses=(false,))["mm1"])
    assert set(column(table, "outcome")) == {"agrees"}
    assert not any(row["passed"] for row in table.rows)
    assert "Undecided." in table._repr_html_()
    assert "rests on false" in table.notes[-1]


def test_bounds_brackets_and_quantities_stay_apart():
    points = [
        replace(at(x=1), relation=Relation.AT_MOST, quantity="p99"),
        replace(at(x=1), relation=Relation.BETWEEN, predicted_high=2.0, quantity="mean"),
        replace(at(y=2), relation=Relation.ABOVE, predicted=0.0, quantity="gain"),
        Reading("z", Outcome.UNDECIDED, math.inf, math.nan),
    ]
    text = tables.export(tables.of(with_points(*points)), "markdown")
    assert "| 1 |  |  | p99 | ≤ 1.00000 | 1.00 |" in text
    assert r"| mean | \[1.00000, 2.00000\] |" in text
    assert "|  | 2 |  | gain | &gt; 0 |" in text
    assert "| z |  | inf |  |  | **undecided** |" in text


def test_any_parameter_keeps_its_own_column(tmp_path):
    given = {
        "predicted": "exponential:1",
        "predicted (parameter)": sympy.sqrt(2),
        "seed": np.int64(3),
        "passed": False,
        "=sum": np.linspace(0, 1, 11)[3],
        "rank": noisy,
        "limit": math.inf,
    }
    claim = with_points(at(**given))
    table = tables.of(claim)
    cells = ["exponential:1", "sqrt(2)", 3, False, Decimal("0.3"), "noisy", "inf"]
    assert list(table.rows[0].values())[:7] == cells
    assert (table.rows[0]["predicted"], table.passed) == (1, True)
    header = next(csv.reader(io.StringIO(tables.export(table, "csv"))))
    assert len(set(header)) == len(header)
    assert "'=sum" in header
    stored = json.loads(dumps(documents.report(replace(judged(), claims=(claim,)))))
    assert list(stored["claims"][0]["evidence"][0]["points"][0]["parameters"]) == list(given)


def test_results_hold_the_points_as_valid_json():
    claim = with_points(Reading("z", Outcome.UNDECIDED, math.inf, math.nan, (-math.inf, 1.0)))
    stored = json.loads(dumps(documents.report(replace(judged(), claims=(judged()["mm1"], claim)))))
    whole, odd = (each["evidence"][-1]["points"] for each in stored["claims"])
    assert [point["parameters"]["rho_0"] for point in whole] == ["1/3", 0.5, 0.75]
    assert [point["measured"] for point in whole] == pytest.approx([1.5, 2, 4])
    assert (odd[0]["predicted"], odd[0]["measured"], odd[0]["interval"]) == (None, None, [None, 1.0])
    assert "points" not in stored["claims"][0]["mutants"][0]["evidence"][0]


def test_every_format_carries_the_caption_and_the_label(tmp_path):
    table = tables.of(judged(), CAPTION, "tab:mm1_a")
    tables.save(table, tmp_path / "t.json")
    again = tables.load(tmp_path / "t.json")
    assert again == table
    for format in FORMATS:
        assert tables.export(again, format) == tables.export(table, format)
        assert "tab:mm1_a" in tables.export(table, format)
    assert next(csv.DictReader(io.StringIO(tables.export(table, "csv"))))["caption"] == f"'{CAPTION}"
    markdown = tables.export(table, "markdown")
    assert r"$\lambda \leq \frac{1}{2}$" in markdown
    for page in (MarkdownIt("commonmark").enable("table").render(markdown), table._repr_html_()):
        assert r"=50% of $a_b$ &amp; #1 \input{x} &lt;i&gt;é&lt;/i&gt; 中 when " in page
    assert "<mi>λ</mi>" in table._repr_html_()


@pytest.mark.parametrize(
    "edit", [{"formula": r"\input{x}"}, {"label": "}"}, {"rows": []}, {"verdict": "fine"}]
)
def test_an_edited_file_brings_in_no_command(tmp_path, edit):
    (tmp_path / "t.json").write_text(
        json.dumps(json.loads(tables.export(tables.of(judged()), "json")) | edit)
    )
    with pytest.raises(InputError, match=r"not a table|label"):
        tables.load(tmp_path / "t.json")


def test_exact_cases_are_kept_after_a_refutation_and_shown_exactly():
    claim = exactly(
        lambda f: [equal("a", f, 3), at_most("b", Fraction(1, 3), f), equal("c", 2**70, 2**70 + 1)]
    )
    table = tables.of(claim)
    assert (claim.witness, table.seed) == ("a: 2 differs from 3", None)
    assert column(table, "predicted") == ["2", "1/3", str(2**70)]
    assert column(table, "measured") == ["3", "2", str(2**70 + 1)]
    assert "| b | 1/3 | ≤ 2 | agrees |" in tables.export(table, "markdown")
    certified = tables.of(exactly(lambda f: less("pi", sympy.pi, f), Fraction(22, 7), Certified))
    assert column(certified, "predicted") + column(certified, "measured") == ["3.14159", "3.14286"]


def test_a_table_says_when_it_is_cut(monkeypatch):
    monkeypatch.setattr(readings, "MOST_POINTS", 5)
    for cases, verdict, rows, note in (
        (lambda f: (equal(str(n), f, 2) for n in range(8)), "supported", 5, "leaves out 3 cases"),
        (lambda f: (less(str(n), n, 4 * f) for n in itertools.count()), "refuted", 6, "has more"),
        (lambda f: (equal(str(n), f, 1 // n) for n in (1, 0, 2)), "refuted", 1, "ZeroDivisionError"),
    ):
        table = tables.of(exactly(cases))
        assert (table.verdict, len(table.rows)) == (verdict, rows)
        assert all(note in tables.export(table, format) for format in FORMATS)


def test_a_mutant_stops_at_its_first_refutation():
    seen = []

    def cases(formula):
        for n in range(5):
            seen.append(formula)
            yield equal(str(n), formula, 2)

    assert exactly(cases).verdict == "supported"
    assert len(seen) == 5 + len(set(seen) - {2})


def test_bad_input():
    claim = Claim(id="mine", statement="", formula=True, checks=Exact("a", lambda f: equal("a", f, True)))
    crashing = replace(claim, checks=checks.solved(lambda: 1, {}))
    for arguments, message in (
        ((claim,), "not been judged"),
        (("mm1",), "must be a claim"),
        ((kvproof.verify(claim),), "compared numbers"),
        ((kvproof.verify(crashing),), "crashed: `system` must"),
        ((kvproof.verify("queue.classical.little"),), "keeps no points"),
        ((kvproof.verify(claim, replace(claim, id="other")),), r"report\['other'\]"),
        ((judged(), 3), "`caption`"),
        ((judged(), r"\(\input{x}\)"), r"does not typeset \\input"),
        *(((judged(), None, label), "`label`") for label in ("", "a b", "a}", "a%", "é", "a,b", "a\n", 1)),
    ):
        with pytest.raises(InputError, match=message):
            tables.of(*arguments)
    assert tables.of(
        replace(judged(), claims=(*kvproof.verify("queue.classical.little").claims, *judged().claims))
    )


@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex and pdftotext"
)
def test_latex_compiles_within_the_page_and_loses_no_row(awkward, tmp_path):
    wide = at(size="hyperexponential:1=0.9,5=0.05,70=0.05", policy="shortest remaining time first", eps=1e-7)
    long_formula = sympy.expand((1 + RHO) ** 19) / (1 - RHO)
    made = [
        tables.of(judged(), CAPTION, "tab:mm1_a"),
        tables.of(kvproof.verify(awkward), awkward.statement),
        tables.of(replace(with_points(wide), formula=long_formula)),
        tables.of(replace(with_points(at(x=1)), formula=sympy.Symbol(r"\input{y}"))),
        tables.of(exactly(lambda f: [equal(f"row{n}", f, 2) for n in range(900)])),
    ]
    body = "".join(tables.export(table, "latex") for table in made)
    assert body.isascii()
    assert all(part in body for part in (r"$\rho_{0}$ &", r"\frac{1}{1 - \rho_{0}}"))
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}\listoftables See \ref{tab:mm1_a}."
    (tmp_path / "t.tex").write_text(f"{start}\n{body}\\end{{document}}\n")
    for _ in range(2):
        run = subprocess.run(
            ["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, capture_output=True, text=True, input=""
        )
    assert (run.returncode, "Overfull" in run.stdout, "Warning" in run.stdout) == (0, False, False), (
        run.stdout
    )
    text = subprocess.check_output(["pdftotext", "t.pdf", "-"], cwd=tmp_path, text=True)
    assert all(part in text for part in ("See 1.", "50% of $a", r"#1 \input{x}", r"\input{y}", "λ ≤"))
    assert {f"row{n}" for n in range(900)} <= set(text.split())
