"""The scorecard that `kvproof verify` prints. It fits in 80 lines of 80 columns."""

from collections.abc import Iterator, Sequence

from kvproof.checks import text
from kvproof.checks.scorecard import PaperCard, by_paper
from kvproof.checks.wording import MEANINGS, WHOSE_ARGUMENTS, Grade
from kvproof.evidence.records import Basis, ClaimResult, Origin, Report, Verdict
from kvproof.proofs.papers import Paper
from kvproof.render.blocks import Block, Fact, Facts, facts, styled

_DEFINED: tuple[Grade, ...] = (*Basis, Verdict.SUPPORTED)
# The rows under successive headings line up, since their verdicts and places get this many characters.
_VERDICT_WIDTH = len("proved, decided")
_PLACE_WIDTH = len("Corollary 4.6")


def scorecard(report: Report) -> Iterator[Block]:
    """Each paper's results, the counts by origin, and the evidence for any verdict that was not expected."""
    for card in by_paper(report.claims):
        yield from _card(card)
        yield ""
    yield from text.origins(report.claims)
    yield ""
    yield facts((grade, MEANINGS[grade]) for grade in _DEFINED)
    yield WHOSE_ARGUMENTS
    yield "For the evidence, add --full or a claim's id. `kvproof claims` lists the ids."
    if not report.passed:
        yield ""
    for claim in report.claims:
        if not claim.passed:
            yield from text.verdict(claim)
    yield from text.conclusion(report)


def _card(card: PaperCard) -> Iterator[Block]:
    paper = card.paper
    yield styled(f"{paper.authors}, arXiv:{paper.arxiv} (ids {paper.family}.*)", "bold underline")
    if paper.caveat:
        yield paper.caveat
    if card.statements:
        yield _rows(card.statements, paper)
    if card.readings:
        yield styled("This project's readings of that paper, which are not errors in it:", "underline")
        yield _rows(card.readings, paper)


def _rows(claims: Sequence[ClaimResult], paper: Paper) -> Facts:
    return Facts(tuple(_row(claim, paper) for claim in claims))


def _row(claim: ClaimResult, paper: Paper) -> Fact:
    verdict = f"{claim.verdict}, {claim.basis}" if claim.basis else str(claim.verdict)
    place, condition = paper.cite(claim.source)
    title = claim.title or claim.id
    # The title of a reading already says how the words are read.
    if condition and claim.origin is Origin.PAPER:
        title += f", {condition}"
    if not claim.passed:
        title += f" (FAILED: expected {claim.expected})"
    return Fact(
        name=verdict.ljust(_VERDICT_WIDTH),
        tag=place.ljust(_PLACE_WIDTH),
        value=title,
        aside=claim.id.removeprefix(f"{paper.family}."),
        colour=text.colour(claim),
    )
