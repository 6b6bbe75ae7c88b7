"""The report's one page. It needs no other file, and runs no script."""

from base64 import b64encode
from collections.abc import Mapping, Sequence

from markupsafe import Markup

from kvproof.checks import html as claims_html
from kvproof.checks.scorecard import by_origin, by_paper, tally
from kvproof.checks.wording import MEANINGS, ORIGINS, WHOSE_ARGUMENTS
from kvproof.evidence.records import Origin, Report
from kvproof.evidence.table import Table
from kvproof.proofs.support.exhibits import Illustration
from kvproof.render.html import filled
from kvproof.report import claim_map, coq_sources
from kvproof.report.own_claims import Exhibit
from kvproof.report.sections import sections
from kvproof.runtime.version import VERSION
from kvproof.runtime.words import counted
from kvproof.tables import html as table_html

_MOST_ROWS_SHOWN = 200


def page(
    report: Report, tables: Sequence[Table], images: Mapping[Illustration, bytes], own: Mapping[str, Exhibit]
) -> str:
    """`images` holds each illustration as a PNG file, and `own` the exhibits of a user's claims, by id."""
    figures = [
        {"caption": item.caption, "claim": item.claim, "data": b64encode(image).decode()}
        for item, image in images.items()
    ]
    return filled(
        "report/templates/report",
        report=report,
        scorecard=_scorecard(report),
        sections=sections(report.claims),
        panels=claim_map.panels(report.claims),
        margin=claim_map.MARGIN,
        tables=tables,
        figures=figures,
        exhibits={id: _exhibit(id, exhibit) for id, exhibit in own.items()},
        sources=coq_sources.texts(report),
        version=VERSION,
        claims_html=claims_html,
        table_html=table_html,
    )


def _exhibit(id: str, exhibit: Exhibit) -> Markup:
    rows = len(exhibit.table.rows)
    return filled(
        "report/templates/exhibit",
        id=id,
        name=exhibit.name,
        data=b64encode(exhibit.image or b"").decode(),
        count=counted(rows, "point"),
        table=table_html.table(exhibit.table) if rows <= _MOST_ROWS_SHOWN else None,
    )


def _scorecard(report: Report) -> Markup:
    cards = by_paper(report.claims)
    groups = by_origin(report.claims)
    # Beside the papers' results, the other built-in claims are only counted.
    listed = {origin: group for origin, group in groups.items() if origin is Origin.USER or not cards}
    return filled(
        "report/templates/scorecard",
        report=report,
        meanings={grade: MEANINGS[grade] for grade in tally(report.claims)},
        whose_arguments=WHOSE_ARGUMENTS,
        cards=cards,
        listed=listed,
        origins=ORIGINS,
        has_counts=bool(cards) and len(groups) > 1,
        claims_html=claims_html,
    )
