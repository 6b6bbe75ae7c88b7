"""Tables as booktabs LaTeX that pdflatex compiles with no other package."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from kvproof.evidence.table import Cell, Table
from kvproof.render.latex import escaped
from kvproof.tables.cells import Sheet, is_number, plain, provenance

# A page of the standard classes holds about this many characters in a line, and this many lines.
_LINE_LENGTH = 78
_PAGE_LINES = 50
# A column of words is not narrowed below this many characters.
_NARROWEST = 17
# A longer word, such as a claim's id, may break after its punctuation.
_LONGEST_UNBROKEN = 14
# For lines up to each length: the font size, and the gap beside a column in points.
_SIZES = ((_LINE_LENGTH, r"\footnotesize", 4), (94, r"\scriptsize", 2), (math.inf, r"\tiny", 2))
# These hold sentences, which run beneath their row across the whole table.
_PROSE = ("statement", "scope")


@dataclass(frozen=True)
class _Column:
    """`index` is its place in the sheet, and `width` is in characters. It `wraps` if a cell is longer."""

    index: int
    heading: str
    numeric: bool
    width: int
    wraps: bool

    @property
    def spec(self) -> str:
        if self.wraps:
            return f"p{{{self.width * 0.53:.3g}em}}"
        return "r" if self.numeric else "l"


@dataclass(frozen=True)
class _Row:
    """A row's source, and about how many lines it fills."""

    source: str
    lines: int


def latex(table: Table) -> str:
    sheet = Sheet(table)
    columns = _columns(sheet)
    length = _line_length([column.width for column in columns])
    size, gap = next((size, gap) for longest, size, gap in _SIZES if length <= longest)
    spec = "".join(column.spec for column in columns)
    header = " & ".join(map(_heading, columns))
    lines = [
        r"% Needs \usepackage{booktabs}.",
        f"% {provenance(table, parameters=True)}",
        rf"\begingroup{size}\raggedright\setlength{{\tabcolsep}}{{{gap}pt}}",
        rf"\par\textbf{{{breakable(table.title)}}}\par\nopagebreak\smallskip",
    ]
    for page in _pages(_row(row, columns) for row in sheet.rows):
        lines += [rf"\begin{{tabular}}{{@{{}}{spec}@{{}}}}", r"\toprule", rf"{header} \\", r"\midrule"]
        lines += page
        lines += [r"\bottomrule", r"\end{tabular}\par\smallskip"]
    lines += [rf"{breakable(note)}\par" for note in (*sheet.notes, provenance(table))]
    return "\n".join([*lines, r"\endgroup", ""])


def breakable(text: str) -> str:
    """The text as one paragraph, in which long words can break."""
    return " ".join(map(_word, text.split()))


def _word(word: str) -> str:
    if len(word) <= _LONGEST_UNBROKEN:
        return escaped(word)
    pieces = re.split(r"(?<=[,:=])|(?<=[./-])(?=\D)", word)
    return r"\allowbreak{}".join(map(escaped, pieces))


def _cell(value: Cell) -> str:
    if not is_number(value):
        return breakable(plain(value))
    mantissa, _, exponent = plain(value).partition("e")
    return f"${mantissa}\\times10^{{{int(exponent)}}}$" if exponent else f"${mantissa}$"


def _heading(column: _Column) -> str:
    """The words of the heading, one beneath another."""
    words = list(map(_word, column.heading.split()))
    if len(words) == 1:
        return words[0]
    side = "r" if column.numeric else "l"
    stacked = r"\\".join(words)
    return rf"\shortstack[{side}]{{{stacked}}}"


def _line_length(widths: list[int]) -> int:
    return sum(widths) + 2 * len(widths)


def _columns(sheet: Sheet) -> list[_Column]:
    """The columns that are not prose. The widest one of words is narrowed until the line fits."""
    shown = [index for index, name in enumerate(sheet.columns) if name not in _PROSE]
    longest_cell = {index: max(len(row[index]) for row in sheet.texts) for index in shown}
    heading_width = {index: max(map(len, sheet.headings[index].split())) for index in shown}
    widths = {index: max(heading_width[index], longest_cell[index]) for index in shown}

    def can_narrow(index: int) -> bool:
        return not sheet.numeric[index] and widths[index] > max(_NARROWEST, heading_width[index])

    while _line_length(list(widths.values())) > _LINE_LENGTH and any(map(can_narrow, shown)):
        widest = max(filter(can_narrow, shown), key=widths.__getitem__)
        widths[widest] -= 1
    return [
        _Column(index, sheet.headings[index], sheet.numeric[index], width, longest_cell[index] > width)
        for index, width in widths.items()
    ]


def lines_for(text: str, width: int) -> int:
    # Ragged lines waste about 15% of their width.
    return math.ceil(1.15 * len(text) / width)


def _row(row: tuple[Cell, ...], columns: list[_Column]) -> _Row:
    cells = []
    lines = 1
    for column in columns:
        value = row[column.index]
        if column.wraps:
            cells.append(rf"\raggedright {_cell(value)}")
            lines = max(lines, lines_for(plain(value), column.width))
        else:
            cells.append(_cell(value))
    # After \raggedright, \\ would end only the line within the cell.
    source = " & ".join(cells) + (r" \tabularnewline" if columns[-1].wraps else r" \\")

    shown = {column.index for column in columns}
    prose = [plain(value) for index, value in enumerate(row) if index not in shown]
    across = rf"\multicolumn{{{len(columns)}}}{{@{{\quad}}p{{0.95\linewidth}}@{{}}}}"
    for text in prose:
        source += rf" {across}{{\raggedright {breakable(text)}}} \\"
        lines += lines_for(text, _LINE_LENGTH)
    if prose:
        source += r" \addlinespace"
        lines += 1
    return _Row(source, lines)


def _pages(rows: Iterable[_Row]) -> Iterator[list[str]]:
    """A tabular cannot break across pages, so a long table becomes several."""
    page: list[str] = []
    used = 0
    for row in rows:
        if page and used + row.lines > _PAGE_LINES:
            yield page
            page = []
            used = 0
        page.append(row.source)
        used += row.lines
    yield page
