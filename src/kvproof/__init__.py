"""Checks the queueing theory of LLM inference by machine, and puts it to use.

The public names are those listed here and in `queue`, `batch`, `polynomial`, `checks`, `tables`, `logs` and
`engine`. Everything else may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from kvproof.runtime.cluster import on_cluster
from kvproof.runtime.errors import InputError
from kvproof.runtime.progress import on_progress
from kvproof.runtime.version import VERSION

if TYPE_CHECKING:
    from kvproof.evidence.proving import prove
    from kvproof.evidence.search import falsify
    from kvproof.proofs.catalogue import claims, verify
    from kvproof.report.bundle import write_report

__version__ = VERSION
__all__ = ["InputError", "claims", "falsify", "on_cluster", "on_progress", "prove", "verify", "write_report"]

# These load on first use, so that the command line starts quickly.
_HOMES = {
    "claims": "kvproof.proofs.catalogue",
    "falsify": "kvproof.evidence.search",
    "prove": "kvproof.evidence.proving",
    "verify": "kvproof.proofs.catalogue",
    "write_report": "kvproof.report.bundle",
}


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    if name in ("batch", "checks", "engine", "logs", "polynomial", "queue", "tables"):
        return import_module(f"kvproof.{name}")
    raise AttributeError(f"module 'kvproof' has no attribute {name!r}")
