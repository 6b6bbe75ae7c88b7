"""Answers go to stdout; progress, warnings and errors go to stderr."""

import io
import os
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from kvproof.render.blocks import Block
from kvproof.render.documents import Document, dumps, with_flags
from kvproof.render.flags import in_flags
from kvproof.runtime.errors import InputError
from kvproof.runtime.words import printable_line

_ERASE_LINE = "\r\x1b[K"
# In seconds: between redrawings on a terminal, before the first line of a log, and between its later lines.
_REDRAW_PAUSE = 0.2
_FIRST_PAUSE = 3
_LOG_PAUSE = 10
# The tasks that start with these words are made of smaller ones.
_OUTER_TASKS = ("claim ", "the report's ")


class ProgressLine:
    """On a terminal, redraws one line. Elsewhere, writes the first claim, and then a line now and then."""

    def __init__(self) -> None:
        self._last_shown = time.monotonic()
        self._log_pause = _FIRST_PAUSE
        self._outer_line: str | None = None
        self._drawn = False

    def __call__(self, task: str, done: float) -> None:
        on_terminal = sys.stderr.isatty()
        now = time.monotonic()
        pause = _REDRAW_PAUSE if on_terminal else self._log_pause
        line = f"[{done:4.0%}] {printable_line(task)}"
        if task.startswith(_OUTER_TASKS):
            self._outer_line = line
        elif done >= 1:
            return
        elif self._outer_line:
            # The count of the whole run stays in view, since each small task starts again from 0%.
            line = f"{self._outer_line}: {printable_line(task)}, {done:.0%}"
        always_shown = task.startswith("claim " if on_terminal else "claim 1 of ")
        if not always_shown and now - self._last_shown < pause:
            return
        self._last_shown = now
        self._log_pause = _LOG_PAUSE
        self._drawn = on_terminal
        if on_terminal:
            _to_stderr(f"{_ERASE_LINE}{line[:79]}")
        else:
            _to_stderr(f"{line}\n")

    def clear(self) -> None:
        self._outer_line = None
        if self._drawn:
            _to_stderr(_ERASE_LINE)
            self._drawn = False


progress = ProgressLine()


def prepare() -> None:
    """Makes both streams safe to write to. Python sets one to None if it was closed at the start."""
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w", errors="replace")  # noqa: SIM115
    if sys.stdout is None:
        raise InputError("Standard output is closed. To discard the answer, send it to the null device.")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def finish() -> None:
    """Drops what could not be written, or Python would try again as it exits, and change the status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            with open(os.devnull, "w") as nowhere:
                os.dup2(nowhere.fileno(), stream.fileno())
        except ValueError:  # a claim file has closed it
            continue


def write(text: str) -> None:
    """Writes a part of the answer at once."""
    progress.clear()
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write to standard output: {error.strerror}. Send it elsewhere.") from None


def _to_stderr(text: str) -> None:
    # There is nowhere to report this failure, and the answer can still be given.
    with suppress(OSError, ValueError):
        print(text, end="", file=sys.stderr, flush=True)


def tell(label: str, message: str) -> None:
    progress.clear()
    _to_stderr(f"{label}: {printable_line(in_flags(message))}\n")


def show(blocks: Iterable[Block]) -> None:
    from kvproof.render.terminal import drawn

    write(f"{drawn(blocks)}\n")


def answer(
    as_json: bool,
    document: Callable[[], Document],
    text: Callable[[], Iterable[Block]],
    notes: Iterable[str] = (),
) -> None:
    """Prints the JSON document or the text, and then the notes."""
    if as_json:
        write(f"{dumps(with_flags(document()))}\n")
    else:
        show(text())
    for note in notes:
        tell("note", note)
