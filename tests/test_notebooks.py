"""The notebooks run, from another folder, on the public names alone, and are committed with their outputs."""

import ast
import importlib
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
PUBLIC = {"batch", "checks", "engine", "logs", "polynomial", "queue", "tables"}
each = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def code(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def shown(notebook):
    """Fails on an error, a warning or a bare repr, and returns all the HTML."""
    outputs = [output for cell in code(notebook) for output in cell.outputs]
    kinds = [output.get("data", {}).keys() & {"text/html", "text/latex", "image/png"} for output in outputs]
    assert all(kinds)
    # A notebook that compiles LaTeX shows no expression, and its picture only where there is a compiler.
    compiles = any("pdflatex" in cell.source for cell in code(notebook))
    assert set().union(*kinds) >= ({"text/html"} if compiles else {"text/html", "text/latex", "image/png"})
    return "".join(output.data.get("text/html", "") for output in outputs)


@each
def test_it_runs(path, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    notebook = nbformat.read(path, 4)
    committed = shown(notebook)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    for word in (">proved", ">supported<", ">refuted<", ">undecided<", "FAILED"):
        assert shown(notebook).count(word) == committed.count(word)


@each
def test_it_is_small_and_uses_public_names_only(path):
    assert path.stat().st_size < 200_000
    for node in ast.walk(ast.parse("\n".join(cell.source for cell in code(nbformat.read(path, 4))))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("kvproof"):
            allowed = {
                *importlib.import_module(node.module).__all__,
                *(PUBLIC if node.module == "kvproof" else ()),
            }
            assert node.module.removeprefix("kvproof.") in {"kvproof", *PUBLIC}
            assert {name.name for name in node.names} <= set(allowed)
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in PUBLIC:
            assert node.attr in importlib.import_module(f"kvproof.{node.value.id}").__all__


@pytest.mark.parametrize(("lengths", "threshold"), [((4, 6), None), ((1, 2), 1)])
def test_the_notebook_on_roots_takes_other_lengths(lengths, threshold):
    (path,) = (path for path in NOTEBOOKS if path.stem.endswith("roots-of-unity"))
    sources = [cell.source for cell in code(nbformat.read(path, 4)) if "verify" not in cell.source]
    names = {}
    exec("\n".join(sources).replace("lengths = (2, 7)", f"lengths = {lengths}"), names)
    names["plt"].close()
    assert names["found"].threshold == threshold
    assert len(set(names["inputs"])) == 2
    assert (names["away"][-10:].max() > 1e-6) == (threshold is None)
