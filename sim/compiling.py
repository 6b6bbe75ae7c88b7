"""Compiles a kernel with numba. The result is kept on disk if it can be, since that only saves time."""

from collections.abc import Callable
from contextlib import suppress
from pickle import UnpicklingError
from typing import TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache

Result = TypeVar("Result")
Helper = TypeVar("Helper")

# The disk may be full, a file may be another user's, or a crash may have cut one short.
_UNUSABLE = (OSError, EOFError, UnpicklingError)


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """numba's own cache ends the run if one of its files cannot be read or written."""

    def load_overload(self, signature: object, context: object) -> object:
        try:
            return super().load_overload(signature, context)
        except _UNUSABLE:
            self._forget()
            return None

    def save_overload(self, signature: object, code: object) -> None:
        try:
            super().save_overload(signature, code)
        except _UNUSABLE:
            # numba writes its index first, which may now point to the code of an older kernel.
            self._forget()

    def _forget(self) -> None:
        with suppress(OSError):
            self.flush()


def compiled(
    error_model: str = "python", counts_references: bool = True
) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """A decorator like `njit(cache=True, nogil=True)`, which also works where nothing can be written.

    The arguments' types are not passed on: a kernel sees records where its caller has structured arrays.
    A kernel that allocates nothing is faster without `counts_references`.
    """

    def decorate(function: Callable[..., Result]) -> Callable[..., Result]:
        kernel = njit(nogil=True, error_model=error_model, _nrt=counts_references)(function)
        # numba raises this if it finds no folder that it can write to.
        with suppress(RuntimeError):
            kernel._cache = _OptionalCache(function)
        return cast(Callable[..., Result], kernel)

    return decorate


def inlined(helper: Helper) -> Helper:
    """A decorator for a kernel's helper that allocates nothing. It is compiled into each of its callers."""
    return cast(Helper, njit(forceinline=True, error_model="numpy", _nrt=False)(helper))
