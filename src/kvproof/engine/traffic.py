"""The requests of a log as the engine is given them, and parts of them."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from kvproof.model.engine import Config
from kvproof.model.numbers import Number, is_infinite, positive, written
from kvproof.runtime.errors import InputError

if TYPE_CHECKING:
    from kvproof.traces.log import Log

# Below this share of the clock's reading, a step's length would be lost in rounding.
SHORTEST_STEP = 1e-12


@dataclass(frozen=True, eq=False)
class Traffic:
    """Requests in order of arrival, and their `rows` in the file. Without `arrivals`, all are ready."""

    prompts: NDArray[np.int64]
    outputs: NDArray[np.int64]
    rows: NDArray[np.int64]
    arrivals: NDArray[np.float64] | None

    def __len__(self) -> int:
        return len(self.outputs)

    def __getitem__(self, which: slice | NDArray[np.intp]) -> "Traffic":
        """Some of the requests, with the clock starting at the first of them."""
        times = None
        if self.arrivals is not None:
            times = self.arrivals[which]
            times = times - times[:1]
        return Traffic(self.prompts[which], self.outputs[which], self.rows[which], times)

    def halves(self) -> tuple["Traffic", "Traffic"]:
        middle = len(self) // 2
        return self[:middle], self[middle:]

    def at_once(self) -> "Traffic":
        """The same requests, all ready at the start."""
        return replace(self, arrivals=None)

    @property
    def rate(self) -> float | None:
        """The mean arrivals in a second, if they span some time."""
        if self.arrivals is None or not self.arrivals[-1]:
            return None
        return (len(self) - 1) / float(self.arrivals[-1])

    def at_rate(self, rate: float) -> "Traffic":
        """The same pattern of arrivals, which must have a `rate`, stretched to this one."""
        assert self.arrivals is not None and self.rate is not None
        return replace(self, arrivals=self.arrivals * (self.rate / rate))


def recorded(log: "Log") -> Traffic:
    """The log's requests. An empty prompt counts as one token, as a model needs one to start from."""
    return Traffic(np.maximum(log.inputs, 1), log.outputs, log.rows, log.arrivals)


def offered(traffic: Traffic, log: "Log", config: Config, arrival_rate: Number | None) -> Traffic:
    """These requests of the log, with the arrivals that the settings call for."""
    if is_infinite(arrival_rate):
        return traffic.at_once()
    if arrival_rate is not None:
        rate = positive(arrival_rate, "`arrival_rate`")
        if config.step_time is None:
            raise InputError("`arrival_rate` is in requests a second, so it needs a `step_time`.")
        log.times()  # refuses a log that has no times
        if traffic.rate is None:
            raise InputError(
                f"The requests of {log.name} all arrive at once, so `arrival_rate` has nothing to stretch. "
                "Leave it out."
            )
        traffic = traffic.at_rate(float(rate))
    if config.step_time is None or traffic.arrivals is None:
        return traffic.at_once()
    if sum(config.step_time) < SHORTEST_STEP * traffic.arrivals[-1]:
        raise InputError(
            f"`step_time` is too short to measure over arrivals that span {traffic.arrivals[-1]:.3g} s. "
            "Check its units, or raise `arrival_rate`."
        )
    return traffic


def input_notes(log: "Log", config: Config, arrival_rate: Number | None) -> tuple[str, ...]:
    """What the user should know about how the log and the settings were taken."""
    notes = list(log.notes)
    empty = int(np.count_nonzero(log.inputs == 0))
    if empty:
        notes.append(f"Empty prompts, of which the log has {empty:,}, count as one token each.")
    if arrival_rate is None and config.step_time is None and log.arrivals is not None:
        notes.append("Without `step_time` the engine ignores the timestamps: all requests are ready at once.")
    if arrival_rate is None and config.step_time is not None and log.arrivals is None:
        notes.append(f"All requests are ready at once. {log.untimed}")
    if config.step_time is not None and log.arrivals is not None and not is_infinite(arrival_rate):
        from kvproof.traces.summary import cautions

        notes += cautions(log)
    if config.step_time is not None and max(config.step_time) > 1:
        longest = written(max(config.step_time))
        notes.append(
            f"`step_time` is read as seconds, not milliseconds, and its largest number is {longest}."
        )
    if config.max_num_batched_tokens < config.max_num_seqs:
        notes.append("vLLM does not start with `max_num_batched_tokens` below `max_num_seqs`.")
    return tuple(notes)
