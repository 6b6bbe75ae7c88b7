"""The parts that a result is shown in. `terminal` and `html` each draw the same blocks.

All text in a block is plain, so a user's words are never taken for markup.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Styled:
    """One line, in pieces. Each piece is a text and a terminal style such as "bold red", or "" for none."""

    pieces: tuple[tuple[str, str], ...]

    def __str__(self) -> str:
        return "".join(text for text, _ in self.pieces)


@dataclass(frozen=True)
class Fact:
    """A named value. A `tag` is a short word that is shown between the two.

    The terminal gives the name its `colour`, and shows the `aside` after the value if it is wide enough.
    """

    name: str
    value: str
    tag: str | None = None
    aside: str | None = None
    colour: str = ""


@dataclass(frozen=True)
class Facts:
    """Facts, one beneath another. Those that are `indented` belong to the line above them."""

    rows: tuple[Fact, ...]
    indented: bool = False


@dataclass(frozen=True)
class Columns:
    """A table with a header. `numeric` says for each column whether it holds numbers or words.

    A `compact` table has many columns. The terminal sets them closer, and never breaks a number.
    """

    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    numeric: tuple[bool, ...]
    compact: bool = False


# A string is one line, and the empty string is a blank line.
Block = str | Styled | Facts | Columns


def styled(text: str, style: str) -> Styled:
    return Styled(((text, style),))


def facts(rows: Iterable[tuple[str, object]], indented: bool = False) -> Facts:
    """Facts from names and values. Rows whose value is None are left out."""
    return Facts(tuple(Fact(name, str(value)) for name, value in rows if value is not None), indented)


def columns(header: Sequence[str], rows: Iterable[Sequence[object]], left: int = 0) -> Columns:
    """A table whose first `left` columns hold words, and the rest numbers."""
    cells = tuple(tuple(map(str, row)) for row in rows)
    numeric = tuple(index >= left for index in range(len(header)))
    return Columns(tuple(header), cells, numeric)
