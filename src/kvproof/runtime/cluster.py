"""The executor on a Dask cluster. Work depends on its arguments alone, so a lost piece is run again."""

import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from functools import partial
from threading import Lock
from typing import TYPE_CHECKING, TypeVar, cast

from kvproof.runtime.errors import ClusterError, InputError, quoted
from kvproof.runtime.progress import Task
from kvproof.runtime.version import VERSION

if TYPE_CHECKING:
    from distributed import Client, Future

Item = TypeVar("Item")
Result = TypeVar("Result")

_PATIENCE = 10  # seconds, for a connection and for the first worker
_DESERTED = 120  # seconds without any worker or any answer, after which a run gives up
_client: ContextVar["Client | None"] = ContextVar("kvproof_cluster", default=None)
_formulas = Lock()


def current() -> "Client | None":
    return _client.get()


@contextmanager
def on_cluster(scheduler: str | None) -> Iterator[None]:
    """Within the block, run replications, sweeps and built-in claims on the Dask scheduler at this address.

    The results are those of a local run. Each worker needs this version of kvproof. None means locally.
    """
    if scheduler is None:
        yield
        return
    with _connected(scheduler) as client:
        token = _client.set(client)
        try:
            yield
        finally:
            _client.reset(token)


@contextmanager
def _connected(address: str) -> Iterator["Client"]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "`scheduler` needs Dask. Install kvproof's cluster extra, with pip install '.[cluster]' in its "
            "folder."
        ) from None
    try:
        if not isinstance(address, str) or not address.strip():
            raise ValueError  # Dask would start a cluster of its own
        client = Client(address.strip(), timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError, RuntimeError):
        raise InputError(
            f"No Dask `scheduler` answers at {quoted(address)}. Give the address that it prints, such as "
            "tcp://HOST:8786."
        ) from None
    try:
        with _explained(client):
            _check_workers(client, address)
        yield client
    finally:
        _close(client)


def _check_workers(client: "Client", address: str) -> None:
    if not _has_workers(client, _PATIENCE):
        raise ClusterError(f"The `scheduler` has no worker. Start one with: dask worker {address}")
    # A lambda travels by value, so it also runs on a worker that lacks kvproof.
    versions = client.run(lambda: __import__("kvproof").__version__, on_error="return")
    for worker, version in versions.items():
        if version != VERSION:
            raise ClusterError(f"The worker {worker} does not have kvproof {VERSION}. Install it there.")


@contextmanager
def _explained(client: "Client") -> Iterator[None]:
    """Turns a failure of Dask into a `ClusterError`. The work's own errors never pass through here."""
    try:
        yield
    except (ClusterError, MemoryError):
        raise
    except Exception as error:  # Dask has many kinds, which depend on the moment of the failure
        if isinstance(error, OSError | CancelledError) or client.status != "running":
            # Any further call would wait for the scheduler again.
            _close(client)
            raise ClusterError(
                "The `scheduler` has stopped answering. Start it again, or run locally."
            ) from error
        raise ClusterError(
            f"The `scheduler` could not run the work ({type(error).__name__}: {quoted(error)}). Give its "
            "workers the packages and modules that this machine has, or run locally."
        ) from error


def _close(client: "Client") -> None:
    with suppress(OSError):
        client.close(timeout=_PATIENCE)


def _has_workers(client: "Client", seconds: float, task: Task | None = None) -> bool:
    deadline = time.monotonic() + seconds
    while not client.nthreads(callback_timeout=_DESERTED):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
        if task:
            task.advance(0.1)
    return True


def results(
    client: "Client", work: Callable[[Item], Result], items: Sequence[Item], alone: bool
) -> Iterator[Result]:
    """`work(item)` for each item, in order. With `alone`, a worker does one of them at a time."""
    with _explained(client):
        futures = [client.submit(_sealed(work, item, alone), pure=False) for item in items]
    try:
        for future in futures:
            with _explained(client):
                value, error = _awaited(client, future)
            if error:
                raise error
            yield cast(Result, value)
    finally:
        # If the scheduler is gone, there is nothing left to cancel.
        if client.status == "running":
            with suppress(OSError):
                client.cancel(futures)


# A value or an error. Errors are returned, so that the first in order is raised, as it would be locally.
_Returned = tuple[object, Exception | None]


def _sealed(work: Callable[[Item], object], item: Item, alone: bool) -> Callable[[], object]:
    """The work as bytes in a closure, which only a worker opens.

    So the scheduler needs no kvproof, and Dask does not look inside the item for tasks of its own.
    """
    from distributed.protocol.pickle import dumps

    packed = dumps(partial(_on_a_worker, work, item, alone))

    def kvproof() -> object:  # the name that Dask's dashboard shows
        return pickle.loads(packed)()

    return kvproof


def _on_a_worker(work: Callable[[Item], object], item: Item, alone: bool) -> _Returned:
    with _formulas if alone else nullcontext():
        try:
            return work(item), None
        except Exception as error:
            return None, error


def _awaited(client: "Client", future: "Future") -> _Returned:
    from distributed import KilledWorker

    while True:
        try:
            return cast(_Returned, future.result(timeout=5))
        except TimeoutError:
            waiting = Task("no worker is left; waiting for one", _DESERTED)
            if not _has_workers(client, _DESERTED, waiting):
                raise ClusterError(
                    "Every worker of the `scheduler` is gone. Start some, and run again."
                ) from None
        except KilledWorker:
            raise ClusterError(
                "Workers keep dying on this run. Give them more memory, or run locally."
            ) from None
