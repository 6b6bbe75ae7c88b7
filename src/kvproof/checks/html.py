"""Claims and verdicts as HTML, for the report and for notebooks."""

from collections.abc import Sequence

from markupsafe import Markup, escape

from kvproof.checks.scorecard import by_origin, tally, total_misleads
from kvproof.checks.wording import ORIGINS, fate, finding, not_rechecked, own_assumptions
from kvproof.evidence.claim import Claim
from kvproof.evidence.kernel.check import kernel_checks
from kvproof.evidence.records import Basis, ClaimResult, Kind, Origin, Report
from kvproof.proofs import catalogue
from kvproof.render import typeset
from kvproof.render.html import filled
from kvproof.runtime.words import counted


def claim(result: ClaimResult, linked: bool = False) -> Markup:
    """One claim with its evidence. If `linked`, its premises link to their places on the same page."""
    return filled(
        "checks/templates/claim",
        claim=result,
        statement=statement(result),
        in_words=_prose(result.in_words or "", result),
        assumptions=_prose(" ".join(own_assumptions(result)), result),
        inherited=_prose(" ".join(result.inherited), result),
        formula=typeset.mathml(result.formula),
        findings=[(item.kind, finding(item, result)) for item in result.evidence],
        sources=[item.source for item in result.evidence if item.source],
        lacks_coq=_lacks_coq(result),
        fates=[fate(mutant) for mutant in result.mutants],
        linked=linked,
    )


def statement(result: ClaimResult) -> Markup:
    """What is claimed. A statement that the machine checked is shown exactly as it was checked."""
    if result.basis in (None, Basis.ARGUED):
        return _prose(result.statement, result)
    # Coq's indentation shows the structure of its statement.
    if any(item.source for item in result.evidence):
        return Markup("<pre>{}</pre>").format(result.statement)
    return Markup("<code>{}</code>").format(result.statement)


def origins(claims: Sequence[ClaimResult]) -> Markup:
    """A table of the counts for each origin."""
    groups = by_origin(claims)
    return filled(
        "checks/templates/origins",
        grades=list(tally(claims)),
        rows=[(ORIGINS[origin].name, tally(group)) for origin, group in groups.items()],
        has_papers=Origin.PAPER in groups and len(groups) > 1,
    )


def summary(report: Report) -> Markup:
    """The counts, unless only those by origin would be fair, and whether all verdicts were expected."""
    return filled(
        "checks/templates/summary",
        total=counted(len(report.claims), "claim"),
        counts={} if total_misleads(report.claims) else tally(report.claims),
        failed=sum(not result.passed for result in report.claims),
        skipped=len(report.skipped),
        not_rechecked=report.not_rechecked and not_rechecked(report.not_rechecked),
    )


def verdicts(report: Report) -> Markup:
    """The summary, then a row for each claim."""
    return filled(
        "checks/templates/verdicts",
        summary=summary(report),
        origins=origins(report.claims) if total_misleads(report.claims) else "",
        rows=[(result, statement(result), _prose(result.in_words or "", result)) for result in report.claims],
    )


def _prose(text: str, result: ClaimResult) -> Markup:
    """Only the built-in claims are written in the notation that is typeset. A user's text stays as typed."""
    return typeset.notation(text) if _built_in(result) else escape(text)


def _built_in(result: ClaimResult) -> Claim | None:
    """The built-in claim that this is the result of, or None for a user's claim."""
    written = result.in_words or result.statement
    for known in catalogue.CLAIMS:
        if known.id == result.id and known.statement == written:
            return known
    return None


def _lacks_coq(result: ClaimResult) -> bool:
    """Whether the claim has a proof in Coq that its run left out."""
    known = _built_in(result)
    was_checked = any(item.kind is Kind.KERNEL for item in result.evidence)
    return bool(known and kernel_checks(known)) and not was_checked
