"""A verified table as HTML, for the report and for notebooks."""

from markupsafe import Markup, escape

from kvproof.evidence.table import Table
from kvproof.render.html import filled
from kvproof.render.maths import Maths
from kvproof.tables.cells import Sheet, provenance
from kvproof.tables.point_sheet import PointSheet


def table(result: Table) -> Markup:
    if result.verdict:
        return _of_claim(result)
    sheet = Sheet(result)
    return filled(
        "tables/templates/table",
        title=result.title,
        label=None,
        alarm=None,
        formula=None,
        headings=sheet.headings,
        sides=["right" if numeric else "left" for numeric in sheet.numeric],
        rows=sheet.texts,
        failed=sheet.failed,
        notes=sheet.notes,
        provenance=provenance(result),
    )


def _piece(piece: str | Maths) -> Markup:
    return Markup(f"<math>{piece.mathml}</math>") if isinstance(piece, Maths) else escape(piece)


def _of_claim(result: Table) -> Markup:
    sheet = PointSheet(result)
    return filled(
        "tables/templates/table",
        title=Markup().join(map(_piece, sheet.caption)),
        label=result.label,
        alarm=sheet.alarm,
        formula=sheet.formula and Markup(f'<math displaystyle="true">{sheet.formula.mathml}</math>'),
        headings=[_piece(column.symbol or column.heading) for column in sheet.columns],
        sides=["right" if column.numeric else "left" for column in sheet.columns],
        rows=sheet.texts,
        failed=sheet.failed,
        notes=sheet.notes,
        provenance=provenance(result),
    )
