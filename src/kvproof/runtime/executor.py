"""Runs independent pieces of work side by side, here or on a cluster, with results in a fixed order."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from threading import Event
from typing import TypeVar

from kvproof.runtime import cluster
from kvproof.runtime.crew import Crew
from kvproof.runtime.progress import Task

Item = TypeVar("Item")
Result = TypeVar("Result")
Tick = Callable[[float], None]

# A process that checks claims takes about half a gigabyte, and so does one of Coq.
MOST_PROCESSES = 8
_cores: ContextVar[int | None] = ContextVar("kvproof_cores", default=None)


class _Stopped(Exception):
    """Ends a worker whose result is no longer wanted."""


@contextmanager
def on_cores(count: int | None) -> Iterator[None]:
    """Within the block, spread work as if there were this many cores. None means all of the machine's."""
    token = _cores.set(count)
    try:
        yield
    finally:
        _cores.reset(token)


def available_cores() -> int:
    if count := _cores.get():
        return count
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_all(
    work: Callable[[Item, Tick], Result], items: Sequence[Item], task: Task, workers: int | None = None
) -> list[Result]:
    """Call `work(item, tick)` for each item.

    `tick(amount)` reports progress and is where a worker stops after Ctrl-C or another's
    failure, so call it often. Threads suffice: the kernels and the samplers release the GIL.
    """
    if client := cluster.current():
        results = []
        for result in cluster.results(client, lambda item: work(item, lambda _: None), items, alone=False):
            results.append(result)
            task.advance(task.total / len(items))
        return results

    stop = Event()

    def tick(amount: float) -> None:
        if stop.is_set():
            raise _Stopped
        task.advance(amount)

    workers = min(workers or available_cores(), len(items))
    if workers <= 1:
        return [work(item, tick) for item in items]
    pool = ThreadPoolExecutor(workers)
    try:
        return list(pool.map(lambda item: work(item, tick), items))
    finally:
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)


def run_each(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    processes: int = 1,
    on_finish: Callable[[Item], None] = lambda _: None,
) -> Generator[Result, None, None]:
    """The results of work that computes with formulas, in order, as they become ready.

    Arb and mpmath keep their precision in globals, so a process does one such piece at a time, with its
    simulations still spread over the cores. This process is one of the `processes`, and works only while a
    result is being asked for. To reach the others, the work must be something that can be pickled.

    `on_finish` hears of each item that is done on this machine, in any order and from any thread.
    """
    if client := cluster.current():
        yield from cluster.results(client, work, items, alone=True)
        return
    crew = Crew(partial(_on_cores, available_cores(), work), items, on_finish)
    yield from crew.results(companions=min(processes, len(items), MOST_PROCESSES) - 1)


def _on_cores(count: int, work: Callable[[Item], Result], item: Item) -> Result:
    with on_cores(count):
        return work(item)
