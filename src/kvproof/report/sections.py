"""The headings under which the report gives the claims' evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kvproof.checks.scorecard import by_origin, by_paper
from kvproof.checks.wording import ORIGINS
from kvproof.evidence.records import ClaimResult, Origin
from kvproof.proofs.papers import paper_of


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    about: str
    claims: Sequence[ClaimResult]


def sections(claims: Sequence[ClaimResult]) -> list[Section]:
    """Each claim under one heading: the unexpected verdicts, then each paper, then each other origin."""
    return [section for section in _all(claims) if section.claims]


def _all(claims: Sequence[ClaimResult]) -> Iterator[Section]:
    yield Section(
        "unexpected",
        "Unexpected verdicts",
        "These verdicts differ from what the claim's author expected, so the run fails.",
        [claim for claim in claims if not claim.passed],
    )
    expected = [claim for claim in claims if claim.passed]
    for card in by_paper(expected):
        paper = card.paper
        about = " ".join(filter(None, [paper.caveat, ORIGINS[Origin.PAPER].about]))
        yield Section(f"{paper.family}-paper", f"Statements of {paper.authors}", about, card.statements)
        yield Section(
            f"{paper.family}-readings",
            f"This project's readings of {paper.authors}",
            ORIGINS[Origin.READING].about,
            card.readings,
        )
    for origin, group in by_origin([claim for claim in expected if not paper_of(claim)]).items():
        yield Section(origin, ORIGINS[origin].name, ORIGINS[origin].about, group)
