"""The folder that `verify --out` writes."""

import os
from collections.abc import Set

from kvproof.checks import documents
from kvproof.evidence.records import Report
from kvproof.evidence.table import Table
from kvproof.proofs.catalogue import CLAIMS
from kvproof.proofs.exhibits import ILLUSTRATIONS, TABLES
from kvproof.proofs.support.exhibits import Illustration, TableRecipe
from kvproof.render.documents import dumps
from kvproof.render.figures import check_drawing, rendered
from kvproof.report import coq_sources, own_claims
from kvproof.report.page import page
from kvproof.report.recognition import own_files
from kvproof.runtime.files import typed_path
from kvproof.runtime.folders import Folder
from kvproof.runtime.progress import Task
from kvproof.tables import ledger
from kvproof.tables.files import SUFFIXES, encoded


def write_report(report: Report, folder: str | os.PathLike[str]) -> list[str]:
    """Write index.html, results.json, and the claims' Coq sources, tables and figures.

    Nothing is replaced until all is ready, and a file that no earlier report left there is an `InputError`.
    Returns the names of the built-in tables in which a row failed its check.
    """
    # A run that was cut short at its first failure should not wait for tables and figures.
    illustrated = set() if report.skipped else {claim.id for claim in report.claims}
    place = checked_folder(folder, "The report", illustrated)
    illustrating, images = _exhibits(illustrated, report.seed)
    tables = [ledger.of_report(report), *illustrating]
    own = {} if report.skipped else own_claims.exhibits(report)

    files: dict[str, bytes] = {}
    for table in tables:
        files |= _table_files(table.name, table)
    for item, image in images.items():
        files[_figure_file(item.name)] = image
    for exhibit in own.values():
        files |= _table_files(exhibit.name, exhibit.table)
        if exhibit.image:
            files[_figure_file(exhibit.name)] = exhibit.image
    files |= coq_sources.files(report)
    results = documents.report(report) | {"files": ["index.html", *files]}
    files["results.json"] = f"{dumps(results)}\n".encode()
    files["index.html"] = page(report, tables, images, own).encode(errors="replace")
    place.write(files)
    return [table.name for table in illustrating if not table.passed]


def checked_folder(folder: str | os.PathLike[str], what: str, ids: Set[str]) -> Folder:
    """The folder, if a report on the claims with these ids can be written to it."""
    place = Folder(typed_path(folder, what), what, "index.html", own_files)
    own = [own_claims.name_for(id) for id in sorted(ids - {claim.id for claim in CLAIMS})]
    tables = ["claims", *(recipe.name for recipe in _recipes(ids)), *own]
    table_files = [_table_file(name, suffix) for name in tables for suffix in SUFFIXES.values()]
    figure_files = [_figure_file(name) for name in (*(item.name for item in _illustrations(ids)), *own)]
    place.check(["results.json", *table_files, *figure_files, *coq_sources.possible_files(ids)])
    if figure_files:
        check_drawing()
    return place


def _table_file(name: str, suffix: str) -> str:
    return f"tables/{name}{suffix}"


def _table_files(name: str, table: Table) -> dict[str, bytes]:
    return {_table_file(name, suffix): encoded(table, kind) for kind, suffix in SUFFIXES.items()}


def _figure_file(name: str) -> str:
    return f"figures/{name}.png"


def _recipes(ids: Set[str]) -> list[TableRecipe]:
    return [recipe for recipe in TABLES if recipe.claim in ids]


def _illustrations(ids: Set[str]) -> list[Illustration]:
    return [item for item in ILLUSTRATIONS if item.claim in ids]


def _exhibits(ids: Set[str], seed: int) -> tuple[list[Table], dict[Illustration, bytes]]:
    """The tables and the PNG images that illustrate the claims with these ids."""
    recipes = _recipes(ids)
    illustrations = _illustrations(ids)
    task = Task("the report's tables and figures", len(recipes) + len(illustrations))
    if recipes or illustrations:
        task.advance(0)
    tables = []
    for recipe in recipes:
        tables.append(recipe.make(seed))
        task.advance()
    images = {}
    for item in illustrations:
        images[item] = rendered(item.draw(), "png")
        task.advance()
    return tables, images
