"""What the table of one claim says in words: how each row was checked, and what the verdict is."""

import re
from collections.abc import Iterator

import sympy

from kvproof.evidence.records import ClaimResult, Evidence, Kind, Reading, Verdict
from kvproof.runtime.words import shortened

_MORE_POINTS = r" and at [\d,]+ more points?"
_MARGIN = r", [a-z ]+ [\d.e-]+% at error level"
# The scope of a ready-made check names its first few points.
_NAMED_POINTS = 8


def _is_statistical(item: Evidence) -> bool:
    return item.half_width is not None


def lacks_interval(item: Evidence, point: Reading) -> bool:
    """Whether the point is an estimate that its check would not vouch for. No digit of it is supported."""
    return _is_statistical(item) and point.interval is None


def compares_sides(item: Evidence) -> bool:
    """Whether the points are cases, in which the author may have put the formula on either side."""
    return not _is_statistical(item) and not any(point.quantity for point in item.points)


def subject(item: Evidence) -> str:
    """The check's scope without its list of points, which the rows give."""
    labels = {point.label for point in item.points[:_NAMED_POINTS] if point.parameters}
    if not labels:
        return item.scope
    choices = "|".join(map(re.escape, sorted(labels, key=len, reverse=True)))
    listed = rf" at (?:{choices})(?: and at (?:{choices}))*(?:{_MORE_POINTS})?(?={_MARGIN}|$)"
    return re.sub(listed, "", item.scope)


def check(item: Evidence) -> str:
    text = f"{item.kind}: {subject(item)}"
    if item.kind is Kind.NUMERIC and item.margin:
        text += f", to a relative tolerance of {item.margin:g}"
    return text


def notes(claim: ClaimResult, is_typeset: bool, names_sides: bool) -> Iterator[str]:
    """`is_typeset` says that the table shows the formula, and `names_sides` that it heads the sides so."""
    checks = [item for item in claim.evidence if item.points]
    for number, item in enumerate(checks, 1):
        start = f"Check {number}: " if len(checks) > 1 else ""
        if item.omission:
            yield f"{start}The table is incomplete. {item.omission}"
        if compares_sides(item) and not names_sides:
            yield f"{start}Predicted is the left side of each case, and measured is its right side."
    if any(point.interval for item in checks for point in item.points):
        yield "A check's error level is the chance that any of its confidence intervals misses."
    if any(lacks_interval(item, point) for item in checks for point in item.points):
        yield "A measurement is left out where the run gave it no reliable interval."
    yield f"Claim: {claim.in_words or claim.statement}"
    for assumption in claim.assumptions:
        yield f"Provided: {assumption}"
    if isinstance(claim.formula, sympy.Basic) and not is_typeset:
        yield f"Formula: {claim.formula}"
    for item in claim.evidence:
        if not item.points:
            yield f"The {item.kind} check on {shortened(item.scope)} has no rows. Outcome: {item.outcome}."
    yield _verdict(claim)


def _verdict(claim: ClaimResult) -> str:
    scope = claim.scope
    if claim.verdict is Verdict.SUPPORTED:
        # The other notes have named these checks already.
        checked = "; ".join(item.scope for item in claim.evidence if not item.proves)
        scope = scope.removeprefix(f"Checked on {checked}. ")
    for item in claim.evidence:
        scope = scope.replace(item.scope, subject(item))
    basis = f" ({claim.basis})" if claim.basis else ""
    return f"Verdict: {claim.verdict}{basis}. {scope}"
