"""How verdicts are shown. The records are built here, so that no built-in check has to run."""

import itertools
import re
import sys
from dataclasses import replace

import pytest
from rich.text import Text

from kvproof import tables
from kvproof.checks import Claim, Exact, equal, text
from kvproof.checks.scorecard_text import scorecard
from kvproof.checks.wording import MEANINGS, ORIGINS
from kvproof.cli import output
from kvproof.evidence.records import Basis, ClaimResult, Evidence, Kind, Origin, Outcome, Report, Verdict
from kvproof.proofs import catalogue
from kvproof.proofs.papers import BATCHING, paper_of
from kvproof.render.terminal import drawn
from kvproof.report.page import page

DOMAIN = "all real rho with 0 < rho < 1"
FORMULA = f"For {DOMAIN}: 1/(1 - rho) > 1."
DECISION = Evidence(Kind.SYMBOLIC, Outcome.AGREES, DOMAIN, "settled", statement=FORMULA)
ARGUED = ClaimResult(
    id="mine",
    source="me",
    statement="The mean exceeds 1.",
    assumptions=("Own.", "Borrowed."),
    inherited=("Borrowed.",),
    uses=(),
    expected=Verdict.PROVED,
    verdict=Verdict.PROVED,
    scope="Everywhere.",
    evidence=(DECISION,),
    basis=Basis.ARGUED,
)
DECIDED = replace(ARGUED, statement=FORMULA, in_words=ARGUED.statement, basis=Basis.DECIDED)


def as_expected(claim, basis=Basis.ARGUED):
    names = ("id", "source", "statement", "assumptions", "uses", "expected", "origin", "title")
    return ClaimResult(
        **{name: getattr(claim, name) for name in names},
        verdict=claim.expected,
        scope=f"The scope of {claim.id}.",
        basis=basis if claim.expected is Verdict.PROVED else None,
    )


def report_of(*claims):
    return Report(claims, seed=0, thorough=False)


BUILT_IN = report_of(*map(as_expected, catalogue.CLAIMS))


def lines_of(blocks):
    return [" ".join(line.split()) for line in drawn(blocks).splitlines()]


@pytest.mark.parametrize("width", [80, 110])
def test_the_scorecard_fits_and_has_each_papers_results(monkeypatch, width):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", str(width))
    monkeypatch.setenv("TERM", "xterm")
    bases = list(Basis)
    mixed = [as_expected(claim, bases[index % len(bases)]) for index, claim in enumerate(catalogue.CLAIMS)]
    coloured = drawn(scorecard(report_of(*mixed)))
    lines = [line.rstrip() for line in Text.from_ansi(coloured).plain.splitlines()]
    assert len(lines) <= 80
    assert max(map(len, lines)) <= width
    for claim in mixed:
        if claim.origin in (Origin.PAPER, Origin.READING):
            verdict = f"proved, {claim.basis}" if claim.basis else claim.verdict
            rows = [line for line in lines if line.startswith(verdict) and claim.title in line]
            assert rows, claim.id
            if width == 110:
                assert any(row.endswith(claim.id.partition(".")[2]) for row in rows)


def test_refutations_are_counted_by_origin_and_never_in_one_total():
    refuted = [claim.origin for claim in BUILT_IN.claims if claim.verdict is Verdict.REFUTED]
    for lines in (lines_of(scorecard(BUILT_IN)), lines_of(text.summary(BUILT_IN))):
        assert f"This project's tempting guesses {refuted.count(Origin.GUESS)} refuted" in lines
        papers = next(line for line in lines if line.startswith("The papers' statements"))
        assert papers.endswith(f" {refuted.count(Origin.PAPER)} refuted")
        assert f"{len(refuted)} refuted" not in " ".join(lines)


def test_readings_stand_apart_and_a_condition_stays_with_its_statement():
    card = " ".join(lines_of(scorecard(BUILT_IN)))
    statements, _, readings = card.partition("which are not errors in it")
    title = BUILT_IN["queue.figure-2.mean"].title
    assert (title in statements, title in readings) == (False, True)
    assert f"{BUILT_IN['queue.mlpt.zero-quantum-always-fcfs'].title}, for any g" in statements


def test_no_row_gives_the_batching_paper_more_than_its_source_does():
    for claim in BUILT_IN.claims:
        assert (paper_of(claim) is not None) == (claim.origin in (Origin.PAPER, Origin.READING))
        if paper_of(claim) is BATCHING:
            short, _ = BATCHING.cite(claim.source)
            assert (short == "the paper") == (claim.source == BATCHING.authors)
            assert short.startswith("accounts") == claim.source.startswith("Known from accounts")
            assert short.endswith("in part") or "derived" not in claim.source


@pytest.mark.parametrize("id", ["queue.mlpt.mean-response", "queue.simulator.kernel"])
def test_only_what_is_unexpected_is_shown_in_full(id):
    claims = [replace(c, verdict=Verdict.UNDECIDED) if c.id == id else c for c in BUILT_IN.claims]
    lines = lines_of(scorecard(report_of(*claims)))
    assert [line for line in lines if line.startswith("scope")] == [f"scope The scope of {id}."]
    assert lines[-1] == f"FAILED {id}: undecided, expected supported."


def test_full_or_a_name_gives_the_evidence(cli, monkeypatch):
    check = Exact("one sum", lambda f: [equal("1 + 1", 2, f)])
    claims = [Claim(id=f"toy.{name}", statement="It is 2.", formula=2, checks=check) for name in "abc"]
    monkeypatch.setattr(catalogue, "CLAIMS", claims)
    short = cli("verify")
    assert (short.status, "It is 2." in short.out, "3 supported" in short.out) == (0, False, True)
    assert cli("verify --full").out == cli("verify toy").out
    assert cli("verify --full").out.count("It is 2.") == 3
    assert cli("verify --full --json").json == cli("verify --json").json


def test_a_log_gets_the_first_claim_and_then_a_line_every_ten_seconds(monkeypatch, capsys):
    now = 0
    monkeypatch.setattr(output.time, "monotonic", lambda: now)
    progress = output.ProgressLine()
    for index in range(25):
        progress(f"claim {index + 1} of 25, toy", index / 25)
        now += 1
        progress("simulating", 0.5)
    assert re.findall(r"claim (\d+)", capsys.readouterr().err) == ["1", "10", "20"]


def test_a_terminal_keeps_the_count_of_claims_in_view(monkeypatch, capsys):
    clock = itertools.count()
    monkeypatch.setattr(output.time, "monotonic", lambda: next(clock))
    monkeypatch.setattr(output.sys.stderr, "isatty", lambda: True)
    progress = output.ProgressLine()
    progress("claim 2 of 4, toy", 0.25)
    for done in (0.5, 0.9, 1):
        progress("simulating", done)
    assert capsys.readouterr().err.split("\r\x1b[K")[1:] == [
        "[ 25%] claim 2 of 4, toy",
        "[ 25%] claim 2 of 4, toy: simulating, 50%",
        "[ 25%] claim 2 of 4, toy: simulating, 90%",
    ]


def test_a_users_claim_that_is_proved_unexpectedly_is_told_what_to_expect():
    mine = replace(DECIDED, origin=Origin.USER, expected=Verdict.SUPPORTED)
    assert 'expected="proved"' in " ".join(lines_of(text.summary(report_of(mine))))
    assert 'expected="proved"' in text.failure(mine)
    assert 'expected="proved"' not in text.failure(replace(mine, expected=Verdict.REFUTED))


@pytest.mark.parametrize("claim", [DECIDED, ARGUED], ids=["decided", "argued"])
def test_proved_is_never_shown_without_its_basis(claim):
    report = report_of(claim)
    surprising = replace(claim, expected=Verdict.REFUTED)
    for shown in (
        lines_of(text.verdict(claim))[0].lower(),
        lines_of(text.summary(report_of(surprising)))[1],
        text.failure(surprising),
        claim._repr_html_(),
        report._repr_html_(),
        page(report, [], {}, {}).partition("<svg")[2],
    ):
        assert shown.count("proved") == shown.count(f"proved ({claim.basis})") > 0


def test_the_summary_counts_the_bases_apart():
    report = report_of(DECIDED, ARGUED, ARGUED, replace(ARGUED, verdict=Verdict.REFUTED, basis=None))
    assert lines_of(text.summary(report))[0] == "4 claims: 3 proved (1 decided, 2 argued), 1 refuted."


def test_a_decided_claim_shows_its_formula_once_and_its_assumptions_apart():
    assert lines_of(text.verdict(DECIDED))[1:7] == [
        f"statement {FORMULA}",
        "in words The mean exceeds 1.",
        "provided Own.",
        "inherits Borrowed.",
        "scope Everywhere.",
        "symbolic agrees on the statement: settled",
    ]
    row = tables.claims(report_of(DECIDED)).rows[0]
    assert row["statement"] == (
        f"{FORMULA} In words: The mean exceeds 1. Provided: Own. Provided, as in its premises: Borrowed."
    )


def test_any_other_claim_shows_the_formula_with_its_check():
    assert f'symbolic agrees on the formula "{FORMULA[:-1]}": settled' in lines_of(text.verdict(ARGUED))
    assert f"Formula: {FORMULA}" in text.failure(ARGUED)
    assert "1/(1 - rho) &gt; 1" in ARGUED._repr_html_()
    named = replace(ARGUED, evidence=(replace(DECISION, scope="the base case"),))
    assert "agrees on the base case, as the formula" in drawn(text.verdict(named))


def test_the_machines_statement_is_escaped_and_never_typeset():
    written = BUILT_IN["queue.slowdown.service-time"]
    claim = replace(written, basis=Basis.DECIDED, statement="rho_1 <b", in_words=written.statement)
    for html in (claim._repr_html_(), report_of(claim)._repr_html_()):
        assert "<code>rho_1 &lt;b</code>" in html
        assert "&beta;" in html


def test_every_grade_and_origin_has_words():
    assert (set(MEANINGS), set(ORIGINS)) == ({*Basis, *Verdict}, set(Origin))
