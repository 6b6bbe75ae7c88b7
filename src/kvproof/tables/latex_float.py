"""The table of one claim as a LaTeX float, with its caption and label. It needs only booktabs."""

import math
import re
from collections.abc import Iterator, Sequence

from kvproof.evidence.table import Table
from kvproof.render.latex import escaped
from kvproof.render.maths import Maths
from kvproof.runtime.words import printable
from kvproof.tables.cells import provenance
from kvproof.tables.latex import breakable, lines_for
from kvproof.tables.point_sheet import Column, PointSheet

# For rows up to so many characters wide: the font size, and the gap beside a column in points.
_SIZES = ((66, r"\small", 6), (80, r"\footnotesize", 4), (98, r"\scriptsize", 2), (math.inf, r"\tiny", 1.5))
# Columns of words are narrowed until a row has this width, but none below `_NARROWEST`.
_FITTING = 80
_NARROWEST = 12
# A float cannot break across pages. A page holds about this many lines, of so many characters in the notes.
_PAGE_LINES = 44
_NOTE_LENGTH = 85
# LaTeX can hold back only 18 floats in older versions.
_MOST_WAITING = 10
_SIGNS = {"≤ ": r"\leq ", "≥ ": r"\geq ", "inf": r"\infty", ", ": r",\,"}


def latex_float(table: Table) -> str:
    sheet = PointSheet(table)
    widths = _widths(sheet.columns)
    size, gap = next((size, gap) for longest, size, gap in _SIZES if _length(widths) <= longest)
    spec = "".join(map(_spec, sheet.columns, widths))
    header = " & ".join(map(_heading, sheet.columns))
    notes = [*sheet.notes, provenance(table)]
    pages = list(_pages(sheet, widths, notes))
    lines = [r"% Needs \usepackage{booktabs}."]
    for number, rows in enumerate(pages, 1):
        lines += [r"\begin{table}[htbp]", r"\centering"]
        lines += _caption(sheet, table.label) if number == 1 else [_continued(sheet)]
        lines.append(rf"\smallskip{size}\setlength{{\tabcolsep}}{{{gap}pt}}")
        lines += [rf"\begin{{tabular}}{{@{{}}{spec}@{{}}}}", r"\toprule", rf"{header} \\", r"\midrule"]
        lines += [*rows, r"\bottomrule", r"\end{tabular}\par"]
        if number == len(pages):
            lines += _notes(sheet, notes)
        lines.append(r"\end{table}")
        if number % _MOST_WAITING == 0:
            lines.append(r"\clearpage")
    return "\n".join([*lines, ""])


def _text(text: str) -> str:
    return breakable(printable(text))


def _piece(piece: str | Maths) -> str:
    if isinstance(piece, Maths):
        return f"${piece.tex}$"
    return escaped(printable(re.sub(r"\s+", " ", piece)))


def _alarm(sheet: PointSheet) -> str:
    return rf"\textbf{{{sheet.alarm}}} " if sheet.alarm else ""


def _caption(sheet: PointSheet, label: str | None) -> Iterator[str]:
    yield rf"\caption{{{_alarm(sheet)}{''.join(map(_piece, sheet.caption))}}}"
    if label:
        yield rf"\label{{{label}}}"


def _continued(sheet: PointSheet) -> str:
    return rf"\tablename~\thetable, continued. {_alarm(sheet)}\par"


def _notes(sheet: PointSheet, notes: Sequence[str]) -> Iterator[str]:
    yield r"\medskip\footnotesize\raggedright"
    if sheet.formula:
        yield rf"Formula: $\displaystyle {sheet.formula.tex}$\par\smallskip"
    yield from (rf"{_text(note)}\par" for note in notes)


def _natural_width(column: Column) -> int:
    heading = math.ceil(column.symbol.width) if column.symbol else len(column.heading)
    # An exponent takes more room as a power of ten.
    cells = (len(cell) + (2 * cell.count("e") if column.numeric else 0) for cell in column.cells)
    return max(heading, *cells)


def _length(widths: Sequence[int]) -> int:
    return sum(widths) + 2 * len(widths)


def _widths(columns: Sequence[Column]) -> list[int]:
    """The width of each column in characters. The widest one of words is narrowed until the row fits."""
    widths = [min(_natural_width(column), _FITTING) for column in columns]
    while _length(widths) > _FITTING:
        wide = [
            index for index, column in enumerate(columns) if not column.numeric and widths[index] > _NARROWEST
        ]
        if not wide:
            break
        widths[max(wide, key=widths.__getitem__)] -= 1
    return widths


def _wraps(column: Column, width: int) -> bool:
    return not column.numeric and width < _natural_width(column)


def _spec(column: Column, width: int) -> str:
    if _wraps(column, width):
        return f"p{{{width * 0.53:.3g}em}}"
    return "r" if column.numeric else "l"


def _heading(column: Column) -> str:
    return f"${column.symbol.tex}$" if column.symbol else _text(column.heading)


def _number(cell: str) -> str:
    # A table that was loaded from a file may hold anything.
    if not re.fullmatch(r"(?:[-+0-9.e/\[\], <>≤≥]|inf)+", cell):
        return _text(cell)
    for sign, command in _SIGNS.items():
        cell = cell.replace(sign, command)
    return "$" + re.sub(r"e\+?(-?\d+)", r"{\\times}10^{\1}", cell) + "$"


def _rows(sheet: PointSheet, widths: Sequence[int]) -> Iterator[tuple[str, int]]:
    """Each row's source, and about how many lines it fills."""
    wraps = list(map(_wraps, sheet.columns, widths))
    for texts, failed in zip(sheet.texts, sheet.failed, strict=True):
        cells = []
        lines = 1
        for text, column, width, wrapped in zip(texts, sheet.columns, widths, wraps, strict=True):
            cell = _number(text) if column.numeric else _text(text)
            if wrapped:
                cell = rf"\raggedright\hspace{{0pt}}{cell}"
                lines = max(lines, lines_for(text, width))
            cells.append(cell)
        if failed:
            cells[-1] = rf"\textbf{{{cells[-1]}}}"
        yield " & ".join(cells) + r" \\", lines


def _pages(sheet: PointSheet, widths: Sequence[int], notes: Sequence[str]) -> Iterator[list[str]]:
    """The rows of each float. Every one leaves room for the notes, which only the last has."""
    texts = [*notes, "".join(piece if isinstance(piece, str) else piece.tex for piece in sheet.caption)]
    taken = sum(lines_for(text, _NOTE_LENGTH) for text in texts)
    if sheet.formula:
        taken += 3 * math.ceil(sheet.formula.width / 60)
    room = max(_PAGE_LINES - taken, _PAGE_LINES // 4)
    page: list[str] = []
    used = 0
    for (source, lines), starts_check in zip(_rows(sheet, widths), sheet.breaks, strict=True):
        if page and used + lines > room:
            yield page
            page = []
            used = 0
        if page and starts_check:
            page.append(r"\addlinespace")
            used += 1
        page.append(source)
        used += lines
    yield page
