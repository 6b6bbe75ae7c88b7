"""Verified tables as files. Equal tables give equal bytes."""

import csv
import io
import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from pathlib import Path

from kvproof.evidence.records import Verdict
from kvproof.evidence.table import Cell, Row, Table
from kvproof.render.documents import FORMAT_VERSION
from kvproof.render.maths import Maths
from kvproof.runtime.errors import InputError, nearest, quoted
from kvproof.runtime.files import check_target, typed_path, write_whole
from kvproof.tables.cells import Sheet, plain, provenance
from kvproof.tables.latex import latex
from kvproof.tables.latex_float import latex_float
from kvproof.tables.point_sheet import PointSheet

SUFFIXES = {"csv": ".csv", "json": ".json", "markdown": ".md", "latex": ".tex"}
# The other columns that a CSV file adds are filled in its first row only.
_IN_EVERY_ROW = ("verdict", "kvproof_version", "seed")


def _spreadsheet(value: Cell) -> str:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, bool):
        return json.dumps(value)
    text = plain(value)
    looks_like_a_formula = isinstance(value, str) and re.match(r"\s*[-=+@]|[\t\r]", text)
    return f"'{text}" if looks_like_a_formula else text


def _csv(table: Table) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    # Provenance goes in columns, since CSV has no comments that every reader skips.
    first: Row = {
        "kvproof_version": table.version,
        "seed": table.seed,
        "parameters": json.dumps(table.parameters),
    }
    if table.verdict:
        about: Row = {
            "verdict": table.verdict,
            "caption": table.title,
            "label": table.label,
            "formula": table.formula,
        }
        first = about | {"notes": " ".join(table.notes)} | first
    later = [cell if name in _IN_EVERY_ROW else None for name, cell in first.items()]
    lines: list[list[Cell]] = [[*table.columns, *first]]
    for index, row in enumerate(table.rows):
        lines.append([*row.values(), *(later if index else first.values())])
    for cells in lines:
        writer.writerow(_spreadsheet(cell).replace("\r\n", "\n").replace("\r", "\n") for cell in cells)
    return out.getvalue()


def _json(table: Table) -> str:
    keys = ("name", "title", "version", "parameters", "seed", "notes", "passed", "columns")
    head = {"format_version": FORMAT_VERSION, **{key: getattr(table, key) for key in keys}}
    if table.verdict:
        head |= {"verdict": table.verdict, "label": table.label, "formula": table.formula}

    def cell(name: str, value: Cell) -> str:
        # Written by hand, since a float would lose the supported digits' trailing zeros.
        return f"{json.dumps(name)}: {plain(value) if isinstance(value, Decimal) else json.dumps(value)}"

    fields = "".join(f"  {json.dumps(name)}: {json.dumps(value)},\n" for name, value in head.items())
    rows = ",\n".join(f"    {{{', '.join(map(cell, row, row.values()))}}}" for row in table.rows)
    return f'{{\n{fields}  "rows": [\n{rows}\n  ]\n}}\n'


def _markdown_text(text: str) -> str:
    return _markdown_piece(" ".join(text.split()))


def _markdown_piece(piece: str | Maths) -> str:
    if isinstance(piece, Maths):
        return f"${piece.tex}$"
    text = re.sub(r"[\\`*_\[\]|~$#]", r"\\\g<0>", re.sub(r"\s+", " ", piece))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _markdown_grid(rows: Iterable[Iterable[str]], numeric: Sequence[bool]) -> list[str]:
    lines = [f"| {' | '.join(row)} |" for row in rows]
    lines.insert(1, f"|{'|'.join('--:' if is_numeric else '---' for is_numeric in numeric)}|")
    return lines


def _markdown_of_claim(table: Table) -> str:
    sheet = PointSheet(table)
    rows = [[_markdown_piece(column.symbol or column.heading) for column in sheet.columns]]
    for texts, failed in zip(sheet.texts, sheet.failed, strict=True):
        *cells, outcome = map(_markdown_text, texts)
        rows.append([*cells, f"**{outcome}**" if failed else outcome])
    alarm = f"{sheet.alarm} " if sheet.alarm else ""
    caption = f"**{alarm}{''.join(map(_markdown_piece, sheet.caption)).strip()}**"
    paragraphs = [
        f'<a id="{table.label}"></a>' if table.label else "",
        caption,
        "\n".join(_markdown_grid(rows, [column.numeric for column in sheet.columns])),
        f"Formula: {_markdown_piece(sheet.formula)}" if sheet.formula else "",
        "\n".join(f"- {_markdown_text(note)}" for note in (*sheet.notes, provenance(table))),
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _markdown(table: Table) -> str:
    if table.verdict:
        return _markdown_of_claim(table)
    sheet = Sheet(table)
    lines = _markdown_grid(
        (map(_markdown_text, row) for row in (sheet.headings, *sheet.texts)), sheet.numeric
    )
    notes = [f"- {_markdown_text(note)}" for note in (*sheet.notes, provenance(table, parameters=True))]
    return "\n".join([f"**{_markdown_text(table.title)}**", "", *lines, "", *notes, ""])


def _latex(table: Table) -> str:
    return latex_float(table) if table.verdict else latex(table)


_WRITERS: dict[str, Callable[[Table], str]] = {
    "csv": _csv,
    "json": _json,
    "markdown": _markdown,
    "latex": _latex,
}


def known_format(format: str) -> str:
    """The format that a user named, in full or by its suffix."""
    by_suffix = {suffix[1:]: name for name, suffix in SUFFIXES.items()}
    name = by_suffix.get(format.lower(), format.lower())
    if name not in SUFFIXES:
        raise InputError(f"`format` cannot be {quoted(format)}. {nearest(format, SUFFIXES)}")
    return name


def format_of(path: Path, format: str | None) -> str:
    check_target(path, "The table's file")
    if format is None and path.suffix.lower() not in SUFFIXES.values():
        raise InputError(
            f"{str(path)!r} does not end in {', '.join(SUFFIXES.values())}. Rename it, or give `format`."
        )
    return known_format(format or path.suffix[1:])


def export(table: Table, format: str) -> str:
    """The table as "csv", "json", "markdown" or "latex"."""
    return _WRITERS[known_format(format)](table)


def encoded(table: Table, kind: str) -> bytes:
    text = export(table, kind)
    # Without the byte-order mark, Excel misreads any CSV that is not ASCII.
    return text.encode("utf-8-sig" if kind == "csv" and not text.isascii() else "utf-8", "replace")


def save(table: Table, path: str | os.PathLike[str], format: str | None = None) -> None:
    """Write the table whole or not at all. The format is by default that of the file's suffix."""
    target = typed_path(path, "The table's file")
    write_whole(target, encoded(table, format_of(target, format)))


def _check_layout(table: Table) -> None:
    """Raises a ValueError if an edit has left the table of a claim in a state that cannot be shown."""
    try:
        PointSheet(table)
    except (InputError, IndexError) as error:
        raise ValueError(error) from None


def load(path: str | os.PathLike[str]) -> Table:
    """A table that was exported as JSON, by this version or an earlier one. Nothing is checked again."""
    name = repr(os.fspath(path))
    try:
        data = typed_path(path, "The table's file").read_bytes()
        document = json.loads(data)
        if document["format_version"] > FORMAT_VERSION:
            raise InputError(f"{name} is from the newer kvproof {document['version']}. Upgrade to open it.")
        rows = json.loads(data, parse_float=Decimal)["rows"]
        cells = tuple({column: row[column] for column in document["columns"]} for row in rows)
        about = {key: document[key] for key in ("name", "title", "parameters", "seed", "version")}
        if document.get("verdict"):
            about |= {
                "verdict": Verdict(document["verdict"]),
                "label": document["label"],
                "formula": document["formula"],
            }
        table = Table(rows=cells, notes=tuple(document["notes"]), **about)
        if table.verdict:
            _check_layout(table)
        return table
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Check the path.") from None
    except InputError:
        raise
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{name} is not a table that kvproof exported as JSON.") from None
