"""Answers go to stdout; progress, warnings and errors go to stderr."""

import sys
import time
from collections.abc import Callable, Iterable

from kvproof.render.blocks import Block
from kvproof.render.documents import Document, dumps
from kvproof.render.flags import in_flags

_ERASE_LINE = "\r\x1b[K"
# In seconds: between redrawings on a terminal, before the first line of a log, and between its later lines.
_REDRAW_PAUSE = 0.2
_FIRST_PAUSE = 3
_LOG_PAUSE = 10


class ProgressLine:
    """On a terminal, redraws one line. Elsewhere, writes the first claim, and then a line now and then."""

    def __init__(self) -> None:
        self._last_shown = time.monotonic()
        self._log_pause = _FIRST_PAUSE
        self._claim_not_shown: str | None = None
        self._drawn = False

    def __call__(self, task: str, done: float) -> None:
        on_terminal = sys.stderr.isatty()
        now = time.monotonic()
        pause = _REDRAW_PAUSE if on_terminal else self._log_pause
        line = f"[{done:4.0%}] {task}"
        if task.startswith("claim "):
            self._claim_not_shown = line
        always_shown = task.startswith("claim " if on_terminal else "claim 1 of ")
        if not always_shown and now - self._last_shown < pause:
            return
        self._last_shown = now
        self._log_pause = _LOG_PAUSE
        self._drawn = on_terminal
        # The claim in hand says more about a run than the step that it has reached.
        line = self._claim_not_shown or line
        self._claim_not_shown = None
        if on_terminal:
            print(f"{_ERASE_LINE}{line[:79]}", end="", file=sys.stderr, flush=True)
        else:
            print(line, file=sys.stderr, flush=True)

    def clear(self) -> None:
        self._claim_not_shown = None
        if self._drawn:
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
            self._drawn = False


progress = ProgressLine()


def tell(label: str, message: str) -> None:
    progress.clear()
    print(f"{label}: {in_flags(message)}", file=sys.stderr)


def show(blocks: Iterable[Block]) -> None:
    from kvproof.render.terminal import drawn

    progress.clear()
    print(drawn(blocks), flush=True)


def answer(
    as_json: bool,
    document: Callable[[], Document],
    text: Callable[[], Iterable[Block]],
    notes: Iterable[str] = (),
) -> None:
    """Prints the JSON document or the text, and then the notes."""
    if as_json:
        progress.clear()
        found = document()
        if isinstance(stored := found.get("notes"), Iterable):
            found = found | {"notes": [in_flags(note) for note in stored]}
        print(dumps(found))
    else:
        show(text())
    for note in notes:
        tell("note", note)
