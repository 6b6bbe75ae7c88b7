"""Runs the provers in a process of their own, which ends itself if they take too long.

Each prover limits its own work. But z3, sympy and Arb can all stall inside one call, where nothing else
could stop them.
"""

import atexit
import faulthandler
from functools import lru_cache
from importlib import import_module
from threading import Lock

from kvproof.evidence.deciding.goal import Answer, Goal, Unsettled
from kvproof.runtime import limits
from kvproof.runtime.companion import Companion, CompanionLost


class _Provers:
    """The process starts when it is first needed, and serves one goal at a time."""

    def __init__(self) -> None:
        self._companion: Companion | None = None
        self._lock = Lock()

    def ask(self, goal: Goal) -> Answer | None:
        with self._lock:
            try:
                return self._running().call(_settled, goal, limits.PROOF_SECONDS)
            except CompanionLost:
                return Unsettled(f"the provers ran out of memory, or of their {limits.PROOF_SECONDS} seconds")

    def stop(self) -> None:
        if self._companion:
            self._companion.close()
        self._companion = None

    def _running(self) -> Companion:
        if not self._companion or not self._companion.is_usable:
            self.stop()
            self._companion = _started()
        return self._companion


def _started() -> Companion:
    companion = Companion()
    try:
        companion.call(_load_provers)
    except CompanionLost:
        raise RuntimeError("The provers did not start: Python could not import kvproof") from None
    except Exception as error:
        companion.close()
        raise RuntimeError(f"The provers did not start: {type(error).__name__}: {error}") from None
    return companion


_PROVERS = _Provers()
atexit.register(_PROVERS.stop)


@lru_cache(maxsize=1024)
def answer(goal: Goal) -> Answer | None:
    """What `procedure.settle` says of the goal."""
    return _PROVERS.ask(goal)


# These two run in the provers' process, which alone imports z3.


def _load_provers() -> None:
    import_module("kvproof.evidence.deciding.procedure")


def _settled(goal: Goal, seconds: float) -> Answer | None:
    from kvproof.evidence.deciding.procedure import settle

    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        return settle(goal)
    except (RecursionError, MemoryError):
        return Unsettled("the statement is too large for the provers")
    except Exception as error:
        raise RuntimeError(f"A prover failed with {type(error).__name__}: {error}") from None
    finally:
        faulthandler.cancel_dump_traceback_later()
