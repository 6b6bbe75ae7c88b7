"""How a command ends. The status 1 is kept for verdicts, so no exception may reach Python itself."""

import sys
import traceback
from collections.abc import Callable
from pathlib import Path

from kvproof.cli import output
from kvproof.runtime.errors import InputError
from kvproof.runtime.words import shortened

BAD_INPUT = 2
CRASHED = 3
INTERRUPTED = 130
BROKEN_PIPE = 141


def status_of(command: Callable[[], int]) -> int:
    """The status that the command returns, or else that of its failure, which is told in one line."""
    try:
        output.prepare()
        status = command()
        # What others printed, such as a claim file, may still be waiting to be written.
        output.write("")
        return status
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return BROKEN_PIPE
    except InputError as error:
        output.tell("error", str(error))
        return BAD_INPUT
    except BaseException as error:  # a panic in polars is no Exception, and nor is a call of sys.exit
        if sys.flags.dev_mode:
            traceback.print_exc()
        output.tell("error", _crash(error))
        return CRASHED
    finally:
        output.finish()


def _crash(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        context = "".join(f" {note}" for note in getattr(error, "__notes__", ()))
        return f"The memory ran out.{context} Ask for less work, or use a machine with more memory."
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{Path(frame.filename).name}, line {frame.lineno}"
    if isinstance(error, SystemExit):
        return f"sys.exit was called before there was an answer ({place}). Remove the call."
    text = shortened(" ".join(str(error).replace("`", "").split()))
    if isinstance(error, OSError):
        return f"The system stopped the command: {text} ({place})."
    return (
        f"Unexpected {type(error).__name__}: {text} ({place}). "
        "To report it, get the traceback by running again with PYTHONDEVMODE=1."
    )
