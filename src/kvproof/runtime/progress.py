"""Progress of long work. The library reports it; only a front end shows it."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Lock
from typing import TypeVar

from kvproof.runtime.errors import InputError, kind_of

Item = TypeVar("Item")
Listener = Callable[[str, float], None]
_listener: ContextVar[Listener | None] = ContextVar("kvproof_progress", default=None)
# `tracked` reports after every so many items.
_ITEMS_BETWEEN_REPORTS = 128


@contextmanager
def on_progress(listener: Listener) -> Iterator[None]:
    """Within the block, call `listener(task, fraction_done)` as long work advances.

    It may be called from worker threads, but never from two at once for one task.
    """
    if not callable(listener):
        raise InputError(f"`listener` must be a function of a task and a fraction, not {kind_of(listener)}.")
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


class Task:
    """A piece of work with a known total."""

    def __init__(self, name: str, total: float) -> None:
        self._name = name
        self.total = max(total, 1)
        self._done = 0.0
        self._listener = _listener.get()
        self._lock = Lock()

    def advance(self, amount: float = 1) -> None:
        if self._listener is not None:
            with self._lock:
                self._done += amount
                self._listener(self._name, min(self._done / self.total, 1.0))


def tracked(items: Collection[Item], name: str) -> Iterator[Item]:
    """The items, with their progress reported. A few items are quick, so they report nothing."""
    task = Task(name, len(items))
    for count, item in enumerate(items, 1):
        yield item
        if count % _ITEMS_BETWEEN_REPORTS == 0:
            task.advance(_ITEMS_BETWEEN_REPORTS)
