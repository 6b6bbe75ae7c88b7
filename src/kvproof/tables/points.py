"""The table of one judged claim, with a row for each point at which its checks compared numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from kvproof.evidence.claim import Claim
from kvproof.evidence.examination import first
from kvproof.evidence.records import ClaimResult, Kind, Origin, Outcome, Reading, Relation, Report
from kvproof.evidence.table import Row, Table, as_cell
from kvproof.render.formulas import MARKED, tex_of
from kvproof.render.maths import parsed
from kvproof.runtime.errors import InputError, quoted
from kvproof.runtime.words import shortened
from kvproof.tables import point_notes
from kvproof.tables.digits import numbers_of
from kvproof.tables.point_sheet import COLUMNS, RESERVED, STANDING

# Every such table has these columns, even if they are empty.
_ALWAYS = ("predicted", "measured", "interval_low", "interval_high")


def of(result: ClaimResult | Report, caption: str | None = None, label: str | None = None) -> Table:
    r"""The table of one judged claim: each point's parameters, prediction, measurement and outcome.

    `result` is a claim of a report, or a report with just one claim of yours. The `caption` is plain text,
    except for TeX between \( and \). The `label` is for LaTeX's \ref.

    >>> import kvproof
    >>> from kvproof import checks, queue
    >>> mm1 = checks.solved(lambda rho: queue.model("exponential:1", load=rho), [{"rho": 0.2}, {"rho": 0.5}])
    >>> claim = checks.Claim(id="mm1", statement="M/M/1", formula=lambda rho: 1 / (1 - rho), checks=mm1)
    >>> for row in of(kvproof.verify(claim)).rows:
    ...     print(row["rho"], row["predicted"], row["measured"], row["outcome"])
    0.2 1.25000 1.25000 agrees
    0.5 2.00000 2.00000 agrees
    """
    claim = _one_claim(result)
    if not has_points(claim):
        raise InputError(_why_no_points(claim))
    is_random = any(item.kind in (Kind.SIMULATION, Kind.SEARCH) for item in claim.evidence)
    formula = tex_of(claim.formula)
    compares_sides = all(point_notes.compares_sides(item) for item in claim.evidence if item.points)
    return Table(
        name=claim.id,
        title=f"The claim {claim.id}, point by point" if caption is None else _checked(caption),
        rows=_rows(claim),
        parameters={"claim": claim.id, "compares_sides": compares_sides},
        seed=claim.seed if is_random else None,
        notes=tuple(point_notes.notes(claim, is_typeset=formula is not None, names_sides=compares_sides)),
        verdict=claim.verdict,
        label=label,
        formula=formula,
    )


def has_points(claim: ClaimResult) -> bool:
    return any(item.points for item in claim.evidence)


def _one_claim(result: object) -> ClaimResult:
    if isinstance(result, ClaimResult):
        return result
    if isinstance(result, Claim):
        raise InputError(
            f"The claim {result.id} has not been judged. Pass kvproof.verify(claim) as `result`."
        )
    if not isinstance(result, Report) or not result.claims:
        raise InputError(f"`result` must be a claim that kvproof.verify has judged, not {quoted(result)}.")
    candidates = [claim for claim in result.claims if claim.origin is Origin.USER] or result.claims
    if len(candidates) > 1:
        raise InputError(
            f"A table shows one claim, and the report has {len(candidates)}. "
            f"Choose one as `result`, as in report[{candidates[-1].id!r}]."
        )
    return candidates[0]


def _why_no_points(claim: ClaimResult) -> str:
    if crash := first(claim.evidence, Outcome.CRASHED):
        return (
            f"The claim {claim.id} has no points to list, since a check crashed: {shortened(crash.detail)}."
        )
    if claim.origin is not Origin.USER:
        return f"The built-in claim {claim.id} keeps no points. For its verdict, use tables.claims."
    return (
        f"No check of the claim {claim.id} compared numbers point by point. Add one that does, such as "
        "checks.simulated or checks.solved, or list the verdict with tables.claims."
    )


def _checked(caption: object) -> str:
    if not isinstance(caption, str) or not caption.strip():
        raise InputError(f"`caption` must be some text, or None, not {quoted(caption)}.")
    for source in MARKED.findall(caption):
        try:
            parsed(source)
        except InputError as error:
            raise InputError(
                f"The mathematics {quoted(source)} in `caption` is refused, since {error}. "
                r"Write it more simply, or as text without \( and \)."
            ) from None
    return caption


def _parameter_columns(points: Sequence[Reading]) -> dict[str, str]:
    """The column of each parameter. That is its name, unless the table needs the name for itself."""
    names = dict.fromkeys(str(name) for point in points for name in point.parameters)
    columns: dict[str, str] = {}
    for name in names:
        column = name
        while column in RESERVED or not column.strip() or (column != name and column in names):
            column += " (parameter)"
        columns[name] = column
    return columns


def _cells(claim: ClaimResult, parameters: dict[str, str]) -> Iterator[Row]:
    """Each point's row. A cell that is left out or None may make its whole column needless."""
    checks = [item for item in claim.evidence if item.points]
    points = [point for item in checks for point in item.points]
    has_bounds = any(point.relation is not Relation.EQUAL for point in points)
    # If the claim fails for a reason that no row shows, then no row may pass.
    may_pass = claim.verdict in STANDING or any(point.outcome is not Outcome.AGREES for point in points)
    for number, item in enumerate(checks, 1):
        places = [
            {parameters[str(name)]: as_cell(value) for name, value in point.parameters.items()}
            for point in item.points
        ]
        distinct = {
            (*place.items(), point.quantity) for place, point in zip(places, item.points, strict=True)
        }
        needs_labels = len(distinct) < len({(point.label, point.quantity) for point in item.points})
        verified_by = point_notes.check(item)
        for place, point in zip(places, item.points, strict=True):
            is_unsupported = point_notes.lacks_interval(item, point)
            yield {
                "check": number if len(checks) > 1 else None,
                "point": point.label if needs_labels or not place else None,
                **place,
                "quantity": point.quantity,
                "relation": str(point.relation) if has_bounds else None,
                **numbers_of(replace(point, measured=None) if is_unsupported else point),
                "outcome": str(point.outcome),
                "verified_by": verified_by,
                "passed": may_pass and point.outcome is Outcome.AGREES,
            }


def _rows(claim: ClaimResult) -> tuple[Row, ...]:
    parameters = _parameter_columns([point for item in claim.evidence for point in item.points])
    rows = list(_cells(claim, parameters))
    used = {name for row in rows for name, cell in row.items() if cell is not None}
    own = [name for name in COLUMNS if name in used or name in _ALWAYS]
    columns = [*parameters.values(), *own]
    return tuple({name: row.get(name) for name in columns} for row in rows)
