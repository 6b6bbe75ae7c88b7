"""A run's claims, sorted by paper and counted by origin."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from kvproof.checks.wording import Grade, grade
from kvproof.evidence.records import Basis, ClaimResult, Origin, Verdict
from kvproof.proofs.papers import PAPERS, Paper, paper_of


@dataclass(frozen=True)
class PaperCard:
    """What a paper states, apart from this project's readings of its words."""

    paper: Paper
    statements: tuple[ClaimResult, ...]
    readings: tuple[ClaimResult, ...]


def by_paper(claims: Sequence[ClaimResult]) -> list[PaperCard]:
    """A card for each paper that any of the claims is about."""
    cards = []
    for paper in PAPERS:
        if origins := by_origin([claim for claim in claims if paper_of(claim) is paper]):
            cards.append(PaperCard(paper, origins.get(Origin.PAPER, ()), origins.get(Origin.READING, ())))
    return cards


def by_origin(claims: Sequence[ClaimResult]) -> dict[Origin, tuple[ClaimResult, ...]]:
    """The claims of each origin that has any."""
    groups = {origin: tuple(claim for claim in claims if claim.origin is origin) for origin in Origin}
    return {origin: group for origin, group in groups.items() if group}


def tally(claims: Sequence[ClaimResult]) -> dict[Grade, int]:
    """The number of claims with each grade that occurs, proofs first."""
    counts = Counter(map(grade, claims))
    grades: list[Grade] = [*Basis, *Verdict]
    return {each: counts[each] for each in grades if counts[each]}


def total_misleads(claims: Sequence[ClaimResult]) -> bool:
    """Whether one count of refutations would lay this project's own statements at a paper's door."""
    origins = {claim.origin for claim in claims}
    refuted = {claim.origin for claim in claims if claim.verdict is Verdict.REFUTED}
    return Origin.PAPER in origins and bool(refuted - {Origin.PAPER, Origin.USER})
