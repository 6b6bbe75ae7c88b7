"""A second Python process that calls functions for this one, and ends when this one does.

The standard library's pools do not serve: they run the user's script again, and stay behind, or print
warnings, when Ctrl-C ends the command at once.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import BinaryIO, ParamSpec, TypeVar, cast

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class CompanionLost(Exception):
    """The process has ended without an answer."""


class Companion:
    """It starts at once, and makes one call at a time. Functions, arguments and results travel as pickles."""

    def __init__(self) -> None:
        self._owner = os.getpid()
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, *_import_path()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # sympy's work can depend on the order of its sets, and an answer should not.
            env={"OPENBLAS_NUM_THREADS": "1", **os.environ, "PYTHONHASHSEED": "0"},
        )

    @property
    def is_usable(self) -> bool:
        # A forked copy of this program must not share the pipes.
        return self._owner == os.getpid() and self._process.poll() is None

    def call(
        self, function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        """What the function returns or raises in the other process."""
        assert self._process.stdin and self._process.stdout
        request = pickle.dumps(partial(function, *args, **kwargs))
        try:
            # The call stays packed until its turn, since unpacking it can import modules, and can fail.
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
            result, error = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.close()
            raise CompanionLost from None
        except BaseException:
            # After Ctrl-C, the answer to this call must not be taken for that to the next.
            self.close()
            raise
        if error:
            raise error
        return cast(Result, result)

    def kill(self) -> None:
        """End the process. Another thread may do this during a call, which then raises `CompanionLost`."""
        if self._owner == os.getpid():
            self._process.kill()

    def close(self) -> None:
        self.kill()
        if self._owner == os.getpid():
            # Leaving this block closes the pipes and waits for the process.
            with suppress(OSError), self._process:
                pass
            self._process.wait()


def _import_path() -> list[str]:
    """A path that leads to this copy of kvproof, even if the program has changed its working folder."""
    folders = [str(folder) for folder in sys.path if os.path.isabs(folder)]
    home = str(Path(__file__).parents[2])
    return folders if home in folders else [home, *folders]


def serve() -> None:
    """The other process's side: it makes the calls that come in on standard input."""
    sys.set_int_max_str_digits(0)
    # Ctrl-C must stop a long call into compiled code too.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # A call must not touch the pipes: what it prints would be taken for its answer, and on Windows some
    # libraries hang as they load while another thread reads standard input.
    incoming = _moved_aside(sys.stdin.fileno(), "rb")
    replies = _moved_aside(sys.stdout.fileno(), "wb")
    requests = SimpleQueue[bytes]()
    Thread(target=_listen, args=(incoming, requests), daemon=True).start()
    try:
        while True:
            replies.write(_reply_to(requests.get()))
            replies.flush()
    finally:
        # An ordinary exit would abort, since the listener holds its pipe.
        os._exit(1)


def _moved_aside(descriptor: int, mode: str) -> BinaryIO:
    pipe = os.fdopen(os.dup(descriptor), mode)
    os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    return cast(BinaryIO, pipe)


def _reply_to(request: bytes) -> bytes:
    try:
        return pickle.dumps((pickle.loads(request)(), None))
    except Exception as error:
        return pickle.dumps((None, error))


def _listen(incoming: BinaryIO, requests: SimpleQueue[bytes]) -> None:
    """The pipe closes when the first process ends. This one then ends as soon as this thread gets to run."""
    try:
        while True:
            requests.put(pickle.load(incoming))
    finally:
        os._exit(0)
