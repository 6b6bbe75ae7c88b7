"""Claims and verdicts for the terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence

from kvproof.checks.scorecard import by_origin, tally, total_misleads
from kvproof.checks.wording import ORIGINS, fate, finding, not_rechecked, own_assumptions, standing
from kvproof.evidence.claim import Claim
from kvproof.evidence.records import Basis, ClaimResult, Origin, Report, Verdict
from kvproof.render.blocks import Block, Styled, facts, styled
from kvproof.runtime.words import counted, printable

_COLOURS = {Verdict.PROVED: "green", Verdict.REFUTED: "yellow"}


def colour(result: ClaimResult) -> str:
    return _COLOURS.get(result.verdict, "cyan") if result.passed else "red"


def verdict(result: ClaimResult) -> Iterator[Block]:
    heading = [(result.verdict.upper(), f"bold {colour(result)}")]
    if result.basis:
        heading.append((f" ({result.basis})", colour(result)))
    heading.append((f"  {result.id}  ({result.source})", ""))
    if not result.passed:
        heading.append((f"  FAILED: expected {result.expected}", "bold red"))
    yield Styled(tuple(heading))
    rows = [
        ("statement", result.statement),
        ("in words", result.in_words or None),
        ("provided", " ".join(own_assumptions(result)) or None),
        ("inherits", " ".join(result.inherited) or None),
        ("scope", result.scope),
        *((item.kind, finding(item, result)) for item in result.evidence),
        *(("mutant", fate(mutant)) for mutant in result.mutants),
    ]
    yield facts(rows, indented=True)


def failure(result: ClaimResult) -> str:
    """Why a claim's test failed. The scope holds the witness."""
    lines = [
        f"{result.id} is {standing(result)}, but was expected to be {result.expected}.",
        result.scope,
        f"Statement: {result.statement}",
    ]
    if result.in_words:
        lines.append(f"In words: {result.in_words}")
    formulas = dict.fromkeys(item.statement for item in result.evidence)
    lines += [f"Formula: {text}" for text in formulas if text and text not in result.statement]
    lines += _remedy(result)
    return printable("\n".join(lines))


def _remedy(result: ClaimResult) -> Iterator[str]:
    """A user's first proof fails only because a claim expects to be supported unless it says otherwise."""
    is_stronger = result.verdict is Verdict.PROVED and result.expected is Verdict.SUPPORTED
    if is_stronger and result.origin is Origin.USER:
        yield 'That is more than it expects. To make it pass, give the claim expected="proved".'


def summary(report: Report) -> Iterator[Block]:
    """What follows the evidence: the counts, and whether the run passed."""
    if total_misleads(report.claims):
        yield from origins(report.claims)
    else:
        yield f"{counted(len(report.claims), 'claim')}: {_verdict_counts(report.claims)}."
    yield from conclusion(report)


def _verdict_counts(claims: Sequence[ClaimResult]) -> str:
    counts = Counter(claim.verdict for claim in claims)
    parts = {each: f"{counts[each]} {each}" for each in Verdict if counts[each]}
    if bases := [f"{count} {grade}" for grade, count in tally(claims).items() if isinstance(grade, Basis)]:
        parts[Verdict.PROVED] += f" ({', '.join(bases)})"
    return ", ".join(parts.values())


def origins(claims: Sequence[ClaimResult]) -> Iterator[Block]:
    """The counts for each origin."""
    groups = by_origin(claims)
    heading = f"{counted(len(claims), 'claim')}, by origin."
    if Origin.PAPER in groups:
        heading += " Only the first row holds the papers' own statements."
    yield styled(heading, "bold underline")
    yield facts((ORIGINS[origin].name, _grade_counts(group)) for origin, group in groups.items())


def _grade_counts(claims: Sequence[ClaimResult]) -> str:
    return ", ".join(f"{count} {grade}" for grade, count in tally(claims).items())


def conclusion(report: Report) -> Iterator[Block]:
    if report.not_rechecked:
        yield not_rechecked(report.not_rechecked)
    for claim in report.claims:
        if not claim.passed:
            yield styled(f"FAILED  {claim.id}: {standing(claim)}, expected {claim.expected}.", "bold red")
            yield from _remedy(claim)
    if report.skipped:
        yield f"Stopped at the first failure; {len(report.skipped)} not run."
    if report.passed:
        yield styled("Every verdict is the expected one.", "bold green")


def listing(claims: Sequence[Claim]) -> Iterator[Block]:
    for claim in claims:
        yield Styled(((claim.id, "bold"), (f"  ({claim.source})", "")))
        rows = [
            ("title", claim.title),
            ("statement", claim.statement),
            ("expected", claim.expected),
            ("uses", ", ".join(claim.uses) or None),
        ]
        yield facts(rows, indented=True)
