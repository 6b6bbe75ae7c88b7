"""The folder that `queue figures` writes."""

from collections.abc import Iterator
from pathlib import Path

from kvproof.proofs.queue.paper_figures import FIGURES
from kvproof.render.figures import check_drawing, rendered
from kvproof.render.signatures import has_size, is_figure
from kvproof.runtime.errors import InputError, quoted
from kvproof.runtime.files import contents, typed_path
from kvproof.runtime.folders import Folder
from kvproof.runtime.progress import Task

_KINDS = ("png", "pdf", "svg")
# The width and height in inches that the first release gave each figure.
_RELEASED_SIZES = {
    2: (8, 5),
    3: (10, 4.4),
    4: (10, 4.4),
    5: (10, 4.4),
    6: (9, 6.2),
    7: (9, 6.2),
    8: (9, 6.2),
    9: (8, 5),
    10: (12, 7),
}


def write_all(path: str, kind: str) -> list[Path]:
    """Draws every figure, and then writes them all to the folder as files of this kind."""
    if kind not in _KINDS:
        raise InputError(f"`format` must be png, pdf or svg, not {quoted(kind)}.")
    folder = Folder(typed_path(path, "`out`"), "`out`", ".kvproof", _own_files)
    folder.check(_name(number, kind) for number in FIGURES)
    check_drawing()
    task = Task("drawing the figures", len(FIGURES))
    files = {}
    for number, draw in FIGURES.items():
        files[_name(number, kind)] = rendered(draw(), kind)
        task.advance()
    folder.write(files)
    return [folder.path / name for name in files]


def _name(number: int, kind: str) -> str:
    return f"figure-{number:02}.{kind}"


def _own_files(folder: Path) -> Iterator[str]:
    for number, (width, height) in _RELEASED_SIZES.items():
        for kind in _KINDS:
            data = contents(folder / _name(number, kind))
            if is_figure(data, kind) and has_size(data, kind, width, height):
                yield _name(number, kind)
