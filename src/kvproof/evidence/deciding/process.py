"""Runs the provers in a process of their own, which ends itself if they take too long.

Each prover limits its own work. But z3, sympy and Arb can all stall inside one call, where nothing else
could stop them.
"""

import atexit
import faulthandler
import os
import pickle
import subprocess
import sys
from contextlib import suppress
from functools import lru_cache
from threading import Lock

from kvproof.evidence.deciding.goal import Answer, Goal, Unsettled
from kvproof.runtime import limits

_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class _Provers:
    """The process starts when it is first needed, and serves one goal at a time."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = Lock()
        self._owner = os.getpid()

    def ask(self, goal: Goal) -> Answer | None:
        request = pickle.dumps((goal, limits.PROOF_SECONDS))
        with self._lock:
            process = self._running()
            assert process.stdin and process.stdout
            try:
                process.stdin.write(request)
                process.stdin.flush()
                reply: Answer | Exception | None = pickle.load(process.stdout)
            except (EOFError, OSError, pickle.UnpicklingError):
                self.stop()
                return Unsettled(f"the provers ran out of memory, or of their {limits.PROOF_SECONDS} seconds")
            except BaseException:
                # After Ctrl-C, the answer to this goal must not be taken for that to the next.
                self.stop()
                raise
        if isinstance(reply, Exception):
            raise reply
        return reply

    def stop(self) -> None:
        if self._process and self._owner == os.getpid():
            self._process.kill()
            with suppress(OSError):
                self._process.communicate()
        self._process = None

    def _running(self) -> "subprocess.Popen[bytes]":
        # A forked copy of this program must not share the pipes.
        if not self._process or self._owner != os.getpid() or self._process.poll() is not None:
            self.stop()
            self._owner = os.getpid()
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                # sympy's work can depend on the order of its sets, and an answer should not.
                env={**os.environ, "PYTHONHASHSEED": "0"},
            )
            assert self._process.stdout
            _started(self._process)
        return self._process


def _started(process: "subprocess.Popen[bytes]") -> None:
    assert process.stdout
    try:
        failure = pickle.load(process.stdout)
    except EOFError:
        failure = "Python could not import kvproof"
    except BaseException:
        process.kill()
        process.communicate()
        raise
    if failure:
        process.communicate()
        raise RuntimeError(f"The provers did not start: {failure}")


_PROVERS = _Provers()
atexit.register(_PROVERS.stop)


@lru_cache(maxsize=1024)
def answer(goal: Goal) -> Answer | None:
    """What `procedure.settle` says of the goal."""
    return _PROVERS.ask(goal)


def serve() -> None:
    """Answers goals from standard input, until the program that started this process closes that."""
    sys.set_int_max_str_digits(0)
    try:
        from kvproof.evidence.deciding.procedure import settle
    except Exception as error:
        _reply(f"{type(error).__name__}: {error}")
        return
    _reply(None)
    while True:
        try:
            goal, seconds = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            _reply(settle(goal))
        except (RecursionError, MemoryError):
            _reply(Unsettled("the statement is too large for the provers"))
        except Exception as error:
            _reply(RuntimeError(f"A prover failed with {type(error).__name__}: {error}"))
        faulthandler.cancel_dump_traceback_later()


def _reply(value: object) -> None:
    sys.stdout.buffer.write(pickle.dumps(value))
    sys.stdout.buffer.flush()
