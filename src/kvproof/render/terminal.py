"""Blocks as the terminal shows them."""

import sys
from collections.abc import Iterable
from typing import assert_never

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from kvproof.render.blocks import Block, Columns, Facts, Styled
from kvproof.runtime.words import printable

_WIDTH_IN_A_FILE = 110
# The values under successive headings line up, since their names all get this many characters.
_INDENTED_NAME_WIDTH = 10
# rich takes about a millisecond to fit a row to the width, so a longer table is only aligned.
_MOST_FITTED_ROWS = 2000
_COLUMN_GAP = "   "


def drawn(blocks: Iterable[Block]) -> str:
    """The text to print. It has colours only if standard output is a terminal."""
    width = None if sys.stdout.isatty() else _WIDTH_IN_A_FILE
    console = Console(markup=False, highlight=False, emoji=False, width=width)
    with console.capture() as capture:
        for block in blocks:
            if isinstance(block, Columns) and len(block.rows) > _MOST_FITTED_ROWS:
                console.out(_aligned(block))
            else:
                console.print(_renderable(block, console.width))
    return "\n".join(line.rstrip() for line in capture.get().splitlines())


def _text(text: str, style: str = "") -> Text:
    """All text comes through here. What cannot be shown is spelled out first, so that columns line up."""
    encoding = sys.stdout.encoding or "utf-8"
    return Text(printable(text).encode(encoding, "backslashreplace").decode(encoding), style=style)


def _renderable(block: Block, width: int) -> RenderableType:
    match block:
        case str():
            return _text(block)
        case Styled():
            return Text.assemble(*(_text(text, style) for text, style in block.pieces))
        case Facts():
            return _facts(block, width)
        case Columns():
            return _columns(block)
    assert_never(block)


def _facts(block: Facts, width: int) -> RenderableType:
    has_tags = any(fact.tag for fact in block.rows)
    has_asides = width >= _WIDTH_IN_A_FILE and any(fact.aside for fact in block.rows)
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    if has_tags:
        table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    if has_asides:
        table.add_column(style="dim", no_wrap=True)
    for fact in block.rows:
        name = fact.name.ljust(_INDENTED_NAME_WIDTH) if block.indented else fact.name
        cells = [_text(name, style=fact.colour)]
        if has_tags:
            cells.append(_text(fact.tag or ""))
        cells.append(_text(fact.value))
        if has_asides:
            cells.append(_text(fact.aside or ""))
        table.add_row(*cells)
    return Padding(table, (0, 0, 1, 2), expand=False) if block.indented else table


def _aligned(block: Columns) -> str:
    """The table with each row on one line, however wide that is."""
    rows = [[_text(cell).plain for cell in row] for row in (block.header, *block.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = zip(row, widths, block.numeric, strict=True)
        padded = (cell.rjust(width) if numeric else cell.ljust(width) for cell, width, numeric in cells)
        lines.append(_COLUMN_GAP.join(padded))
    header, *body = lines
    rule = "─" if (sys.stdout.encoding or "utf-8").lower().startswith("utf") else "-"
    return "\n".join([header, rule * len(header), *body])


def _columns(block: Columns) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=block.compact)
    for name, numeric in zip(block.header, block.numeric, strict=True):
        table.add_column(
            _text(name.replace(" ", "\n") if block.compact else name),
            justify="right" if numeric else "left",
            overflow="fold",
            no_wrap=block.compact and numeric,
        )
    for row in block.rows:
        table.add_row(*map(_text, row))
    return table
