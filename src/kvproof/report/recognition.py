"""Finds kvproof's own files in a report that lists no checksums, as the first release wrote them."""

from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path

from kvproof.proofs.exhibits import ILLUSTRATIONS
from kvproof.render.signatures import document_with, is_figure, is_page
from kvproof.report.own_claims import PREFIX
from kvproof.runtime.errors import InputError
from kvproof.runtime.files import contents
from kvproof.tables.catalogue import TABLES
from kvproof.tables.files import SUFFIXES, encoded, load

_KEYS = {"format_version", "version", "verdicts", "claims", "files"}


def own_files(folder: Path) -> Iterator[str]:
    page = contents(folder / "index.html")
    has_page = is_page(page, "kvproof report")
    has_results = document_with(contents(folder / "results.json"), _KEYS) is not None
    if has_page:
        yield "index.html"
    if has_results:
        yield "results.json"
    # Outside a report, a table or a figure is one that the user exported.
    if has_page or has_results:
        of_claims = [path.stem for path in folder.glob(f"tables/{PREFIX}*.json")]
        for name in (*TABLES, *of_claims):
            yield from _own_tables(folder, name)
        yield from _own_figures(folder, page)
        plots = (f"figures/{name}.png" for name in of_claims)
        yield from (name for name in plots if is_figure(contents(folder / name), "png"))


def _own_tables(folder: Path, name: str) -> Iterator[str]:
    """The files of a table that are what exporting its JSON file again gives."""
    source = folder / "tables" / f"{name}.json"
    if not source.is_file():
        return
    try:
        table = load(source)
    except InputError:
        return
    for kind, suffix in SUFFIXES.items():
        data = contents(source.with_suffix(suffix))
        exported = encoded(table, kind)
        if (name, kind) == ("claims", "latex"):
            # The first release escaped the claims' text in another way.
            is_same = _frame(data) == _frame(exported)
        else:
            is_same = data == exported
        if is_same:
            yield f"tables/{name}{suffix}"


def _frame(latex: bytes) -> list[bytes]:
    """The lines above and below the table, which say what made it."""
    lines = latex.splitlines()
    return lines[:2] + lines[-2:]


def _own_figures(folder: Path, page: bytes) -> Iterator[str]:
    for item in ILLUSTRATIONS:
        name = f"figures/{item.name}.png"
        data = contents(folder / name)
        # The page holds a copy of each figure of the last run, but not of those that earlier runs left.
        is_on_page = f'See <a href="#claim-{item.claim}">'.encode() in page
        if is_figure(data, "png") and (not is_on_page or b64encode(data) in page):
            yield name
