"""Shares a list of work between this process and some companions.

Neighbouring items often use the same cached data. So each process works forward through a stretch of the
list, and starts a new stretch only when it meets an item that another has taken.
"""

from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from itertools import groupby
from threading import Condition, Event, Thread
from typing import Generic, TypeVar

from kvproof.runtime.companion import Companion

Item = TypeVar("Item")
Result = TypeVar("Result")

# A companion takes a few seconds to import its work, so a run that ends sooner than this starts none.
_SECONDS_ALONE = 0.5


class Crew(Generic[Item, Result]):
    """Whatever goes wrong in a companion, its item is done here. So errors are those of a run in turn.

    `on_finish` may be called from any thread.
    """

    def __init__(
        self,
        work: Callable[[Item], Result],
        items: Sequence[Item],
        on_finish: Callable[[Item], None],
    ) -> None:
        self._work = work
        self._items = items
        self._on_finish = on_finish
        self._is_free = [True] * len(items)
        self._finished: dict[int, Result | Exception] = {}
        self._change = Condition()
        self._is_over = Event()
        self._companions: list[Companion] = []

    def results(self, companions: int) -> Generator[Result, None, None]:
        """The results in order. Closing this generator ends the companions."""
        leaders = []
        try:
            for _ in range(companions):
                leader = Thread(target=self._lead_a_companion, daemon=True)
                leader.start()
                leaders.append(leader)
            for index in range(len(self._items)):
                yield self._result(index)
        finally:
            with self._change:
                self._is_over.set()
                for companion in self._companions:
                    companion.kill()
            for leader in leaders:
                leader.join()

    def _result(self, wanted: int) -> Result:
        """While a companion is at work on the wanted item, this process does later ones."""
        while (index := self._take_here(wanted)) is not None:
            try:
                outcome: Result | Exception = self._work(self._items[index])
            except Exception as error:
                outcome = error
            self._finish(index, outcome)
        outcome = self._finished.pop(wanted)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _take_here(self, wanted: int) -> int | None:
        """The item to do next in this process, or None once the wanted one is finished."""
        with self._change:
            self._change.wait_for(lambda: wanted in self._finished or any(self._is_free))
            return None if wanted in self._finished else self._take(wanted)

    def _take(self, preferred: int | None) -> int | None:
        """Take the preferred item if it is free, and else the middle one of the longest free stretch."""
        with self._change:
            if not any(self._is_free):
                return None
            if preferred is None or preferred == len(self._items) or not self._is_free[preferred]:
                runs = groupby(range(len(self._items)), self._is_free.__getitem__)
                longest = max((list(run) for is_free, run in runs if is_free), key=len)
                preferred = longest[len(longest) // 2]
            self._is_free[preferred] = False
            return preferred

    def _finish(self, index: int, outcome: Result | Exception) -> None:
        with self._change:
            self._finished[index] = outcome
            self._change.notify()
            self._on_finish(self._items[index])

    def _lead_a_companion(self) -> None:
        self._is_over.wait(_SECONDS_ALONE)
        with suppress(Exception):
            with self._change:
                if self._is_over.is_set() or not any(self._is_free):
                    return
                companion = Companion()
                self._companions.append(companion)
            try:
                # Receiving the work makes the companion import it. No item should wait for that.
                companion.call(callable, self._work)
                self._keep_busy(companion)
            finally:
                companion.close()

    def _keep_busy(self, companion: Companion) -> None:
        index = self._take(None)
        while index is not None:
            try:
                result = companion.call(self._work, self._items[index])
            except Exception:
                with self._change:
                    self._is_free[index] = True
                    self._change.notify()
                return
            self._finish(index, result)
            index = self._take(index + 1)
