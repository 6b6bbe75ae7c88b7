"""Claims and verdicts as the JSON objects that `--json` prints. Scripts rely on these keys."""

import math
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

from kvproof.evidence.claim import Claim
from kvproof.evidence.proving import Decision
from kvproof.evidence.records import ClaimResult, Evidence, MutantResult, Reading, Report
from kvproof.evidence.table import as_cell
from kvproof.render.documents import FORMAT_VERSION, Document, record
from kvproof.runtime.version import VERSION


def _described(claim: Claim | ClaimResult) -> Document:
    names = ("id", "source", "statement", "assumptions", "uses", "expected")
    return {name: getattr(claim, name) for name in names}


def claim_list(claims: Sequence[Claim]) -> Document:
    return {"claims": [_described(claim) for claim in claims]}


def _evidence(item: Evidence) -> Document:
    names = ("kind", "outcome", "scope", "detail", "proves", "statement", "source")
    return {name: getattr(item, name) for name in names}


def _finite(value: float | None) -> float | None:
    """JSON has no infinity and no NaN."""
    return float(value) if value is not None and math.isfinite(value) else None


def _parameter(value: object) -> object:
    cell = as_cell(value)
    if not isinstance(cell, Decimal):
        return cell
    return value if isinstance(value, float) else float(cell)


def _point(point: Reading) -> Document:
    return {
        "label": point.label,
        "parameters": {str(name): _parameter(value) for name, value in point.parameters.items()},
        "quantity": point.quantity,
        "relation": point.relation,
        "predicted": _finite(point.predicted),
        "predicted_high": _finite(point.predicted_high),
        "measured": _finite(point.measured),
        "interval": point.interval and list(map(_finite, point.interval)),
        "outcome": point.outcome,
    }


def _with_points(item: Evidence) -> Document:
    return _evidence(item) | {"points": list(map(_point, item.points)), "omission": item.omission}


def _mutant(mutant: MutantResult) -> Document:
    return {
        "description": mutant.description,
        "refuted": mutant.refuted,
        "evidence": list(map(_evidence, mutant.evidence)),
    }


def _claim_result(claim: ClaimResult) -> Document:
    return _described(claim) | {
        "verdict": claim.verdict,
        "basis": claim.basis,
        "origin": claim.origin,
        "in_words": claim.in_words,
        "inherited": claim.inherited,
        "passed": claim.passed,
        "scope": claim.scope,
        "assumed": claim.assumed,
        "witness": claim.witness,
        "evidence": list(map(_with_points, claim.evidence)),
        "mutants": list(map(_mutant, claim.mutants)),
    }


def report(result: Report) -> Document:
    return {
        "format_version": FORMAT_VERSION,
        "version": VERSION,
        "passed": result.passed,
        "seed": result.seed,
        "thorough": result.thorough,
        "engine": result.engine,
        "verdicts": dict(Counter(claim.verdict for claim in result.claims)),
        "skipped": result.skipped,
        "not_rechecked": result.not_rechecked.claims if result.not_rechecked else (),
        "claims": list(map(_claim_result, result.claims)),
    }


def decision(result: Decision) -> Document:
    values = None if result.witness is None else {name: str(value) for name, value in result.witness.items()}
    return record(result) | {"witness": values}
