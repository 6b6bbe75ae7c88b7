"""The one place that sets the working precision of Arb and of mpmath.

Each library keeps its precision in a global. Without the lock, one thread would change it under another, and
the last to finish would leave the wrong value behind.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

import flint

_lock = RLock()


@contextmanager
def arb_precision(bits: int) -> Iterator[None]:
    """Within the block, Arb computes with this many bits, and no other thread sets a precision."""
    with _lock, flint.ctx.workprec(bits):
        yield


@contextmanager
def mpmath_precision(bits: int) -> Iterator[None]:
    """The same for mpmath."""
    import mpmath

    with _lock, mpmath.workprec(bits):
        yield
