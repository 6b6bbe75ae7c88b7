"""What all figures share. They are built without pyplot, so no window or global state is involved."""

import io
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from kvproof.runtime.errors import InputError
from kvproof.runtime.files import check_not_input, check_target, typed_path, write_whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Distinct for the commonest kinds of colour blindness (Okabe and Ito).
BLUE = "#0072B2"
RED = "#D55E00"
GREEN = "#009E73"
ORANGE = "#E69F00"
GREY = "#777777"
# For each file type, the metadata that leaves out the date, so that equal figures give equal bytes.
_UNDATED: dict[str, dict[str, None]] = {"png": {}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}


def new_figure(width: float = 7, height: float = 4.4) -> "Figure":
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), dpi=130, layout="constrained")


def check_drawing() -> None:
    """Refuse before any work if matplotlib cannot start."""
    try:
        import_module("matplotlib.figure")
    except OSError:
        raise InputError(
            "Figures need a folder for matplotlib's cache, and none can be written to. Name one in the "
            "environment variable MPLCONFIGDIR."
        ) from None


def plot_target(name: str | None, source: str | None = None) -> Path | None:
    """The file to draw to, if any. `source` is the file that the command reads, if any."""
    if name is None:
        return None
    path = typed_path(name, "`plot`")
    if path.suffix[1:].lower() not in _UNDATED:
        raise InputError(f"`plot` must end in .png, .pdf or .svg, and {name!r} does not.")
    check_target(path, "`plot`")
    if source is not None:
        check_not_input(path, source, "`plot`")
    check_drawing()
    return path


def rendered(figure: "Figure", kind: str) -> bytes:
    import matplotlib

    data = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "kvproof"}):
        figure.savefig(data, format=kind, metadata=_UNDATED[kind])
    return data.getvalue()


def save(figure: "Figure", path: Path) -> None:
    write_whole(path, rendered(figure, path.suffix[1:].lower()))
