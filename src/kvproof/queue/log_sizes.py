"""A log as the job sizes of a queue, with a warning if its arrivals do not fit the queue's."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from kvproof.model.sizes import Discrete
from kvproof.runtime import limits

if TYPE_CHECKING:
    from kvproof.traces.log import Log


@dataclass(frozen=True, kw_only=True)
class LogSizes(Discrete):
    """The output lengths of a request log, which is kept for a replay.

    `needs_replay` marks a log whose arrivals are far from Poisson, or whose sizes drift.
    """

    log: "Log" = field(compare=False, repr=False)
    needs_replay: bool


def sizes_of(log: "Log") -> LogSizes:
    values, counts = np.unique(log.outputs, return_counts=True)
    limits.at_most(len(values), limits.ATOMS, "The number of distinct output lengths", "Round them.")
    origin = f"trace:{log.path}" if log.path else "a data frame's output lengths"
    # The lengths are already checked, distinct and in order, and few of their counts differ.
    share_of = {count: Fraction(count, len(log)) for count in np.unique(counts).tolist()}
    sizes = tuple(map(Fraction, values.tolist()))
    shares = tuple(share_of[count] for count in counts.tolist())
    misfit, notes = _misfit(log)
    return LogSizes(sizes, shares, origin, notes=log.notes + notes, log=log, needs_replay=misfit)


def _misfit(log: "Log") -> tuple[bool, tuple[str, ...]]:
    """Whether the log is known to break the model's assumptions, and the notes that say so."""
    from kvproof.traces.arrivals import describe, drift, in_words

    if log.arrivals is None:
        if not log.detected.time_column:
            return False, ()
        return False, (
            f"Poisson arrivals are assumed, and the log's own could not be checked. {log.untimed}",
        )
    arrivals = describe(log.arrivals)
    found = []
    if arrivals.far_from_poisson:
        found.append(f"The arrivals in {log.name} are far from Poisson: {in_words(arrivals)}.")
    if runs := drift(log.outputs):
        found.append(f"In {log.name}, {runs}.")
    if not found:
        return False, ()
    assumed = "The formulas and the random simulations assume Poisson arrivals of independent sizes."
    if arrivals.rate:
        assumed += " `replay` serves the requests as they came."
    return True, (*found, assumed)
