"""A second Python process that calls functions for this one, and never outlives it.

The standard library's pools do not serve: they run the user's script again, and stay behind, or print
warnings, when Ctrl-C ends the command at once.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from threading import Thread
from typing import ParamSpec, TypeVar, cast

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
            [sys.executable, "-c", _START, *sys.path],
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
        if self._owner == os.getpid():
            self._process.kill()
            # Leaving this block closes the pipes and waits for the process.
            with suppress(OSError), self._process:
                pass
            self._process.wait()


def serve() -> None:
    """The other process's side: it makes the calls that come in on standard input."""
    sys.set_int_max_str_digits(0)
    requests = SimpleQueue[bytes]()
    Thread(target=_listen, args=(requests,), daemon=True).start()
    try:
        _answer(requests)
    finally:
        # An ordinary exit would abort, since the listener holds standard input.
        os._exit(1)


def _answer(requests: SimpleQueue[bytes]) -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    # What a call prints must not be taken for its answer.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    while True:
        request = requests.get()
        try:
            reply = pickle.dumps((pickle.loads(request)(), None))
        except Exception as error:
            reply = pickle.dumps((None, error))
        replies.write(reply)
        replies.flush()


def _listen(requests: SimpleQueue[bytes]) -> None:
    """The input closes when the first process ends, in whatever way. This one then ends, even in a call."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)
