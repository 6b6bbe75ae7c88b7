"""The kernel's driver: checks arrays of requests, feeds them to the kernel, and owns the kernel's state.

A request-step is one request served in one step. It is the unit of the simulator's work.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kvproof.model.engine import Config
from kvproof.runtime import limits
from kvproof.runtime.errors import InputError
from kvproof.sim.engine import kernel
from kvproof.sim.engine.kernel import Counts
from kvproof.sim.queue import histogram

# Request-steps between two returns to Python, which is where progress is shown and Ctrl-C is seen.
_WORK_PER_CALL = 4_000_000


@dataclass(frozen=True, eq=False)
class EngineOutcome:
    """What the engine did. Without step times, `times` and `gaps` are empty and the seconds are 0.

    `fates` and `times` have a record for each request, in the order given. `gaps` is a histogram of the
    times between tokens. `demand` is the most blocks that were held or that an admission asked for.
    """

    steps: int
    request_steps: int
    preemptions: int
    scheduled_tokens: int
    prefill_tokens: int
    peak_running: int
    peak_blocks: int
    demand: int
    duration: float
    busy: float
    longest_gap: float
    fates: NDArray[np.void]
    times: NDArray[np.void]
    gaps: Counts
    history: NDArray[np.void]


def fits(config: Config, prompts: Counts, outputs: Counts) -> NDArray[np.bool_]:
    """Which requests could finish alone. The last token is never cached."""
    return outputs - 1 <= config.usable_blocks * config.block_size - prompts


def never_fits(config: Config, prompt: int, output: int) -> str:
    """Why a request cannot finish, and the cache that it needs."""
    least = config.least_cache(prompt + output)
    return f"{prompt:,} tokens in and {output:,} out need `kv_tokens` of at least {least:,}"


def least_work(config: Config, prompts: Counts, outputs: Counts) -> NDArray[np.float64]:
    """The request-steps that each request takes alone. They are floats, so that no sum of them overflows."""
    return (outputs + (prompts - 1) // config.max_num_batched_tokens).astype(float)


def run(
    config: Config,
    prompts: ArrayLike,
    outputs: ArrayLike,
    arrivals: ArrayLike | None = None,
    *,
    rows: int = 2,
    tick: Callable[[float], None] = lambda amount: None,
    where: Callable[[int], str] = "item {}".format,
) -> EngineOutcome:
    """Serve the requests, which are in order of arrival, until all finish.

    The history has at most `rows` rows: every step if they fit, else every 2nd, 4th and so on, and the last.
    The amounts that `tick` is told add up to the number of requests, in step with the work that is done.
    `where` names a request in a message.

    >>> run(Config(kv_tokens=6, block_size=1), prompts=[2, 2], outputs=[3, 3]).fates["finish_step"]
    array([3, 5])
    """
    prompts = _lengths(prompts, "prompts")
    outputs = _lengths(outputs, "outputs")
    arrivals = _arrivals(config, arrivals, len(prompts))
    _refuse_the_impossible(config, prompts, outputs, where)
    count = len(prompts)
    timed = config.step_time is not None

    rules = _rules(config, count)
    states = np.zeros(1, kernel.STATE)
    state = states[0]
    state["free"] = config.usable_blocks
    state["stride"] = 1
    store = np.zeros(2 * rules["max_running"][0], kernel.SLOT)
    fates = np.zeros(count, kernel.FATE)
    times = np.zeros(count if timed else 0, kernel.TIMES)
    gaps = histogram.empty(timed)
    history = np.zeros(rows, kernel.ROW)

    # Entry i is the least work of the requests from number i on.
    work_from = np.append(np.cumsum(least_work(config, prompts, outputs)[::-1])[::-1], 0)
    reported = 0.0
    while state["finished"] < count:
        if state["work"] > limits.REQUEST_STEPS:
            raise InputError(
                f"Preempted work has taken the run past the limit of {limits.REQUEST_STEPS:,} request-steps. "
                "Use a part of the log, or a lower `max_num_seqs`."
            )
        if state["rows"] == rows:
            # The history is full, so every second row is dropped.
            history[: rows // 2] = history[1::2]
            state["rows"] = rows // 2
            state["stride"] *= 2
        until = state["work"] + _WORK_PER_CALL
        kernel.advance(prompts, outputs, arrivals, until, rules, states, store, fates, times, gaps, history)
        line = store[state["head"] : state["head"] + state["lined"]]
        work_left = work_from[state["started"]] + _work_left_in(line, config)
        # Preemption undoes work, but progress does not go back.
        done = max(float(count * (1 - work_left / work_from[0])), reported)
        tick(done - reported)
        reported = done

    kept_rows = state["rows"]
    if state["step"] % state["stride"]:
        # The stride did not fall on the last step, which is in the next free row.
        kept_rows += 1
    return EngineOutcome(
        steps=int(state["step"]),
        request_steps=int(state["work"]),
        preemptions=int(state["preemptions"]),
        scheduled_tokens=int(state["scheduled"]),
        prefill_tokens=int(state["prefilled"]),
        peak_running=int(state["peak_running"]),
        peak_blocks=int(state["peak_blocks"]),
        demand=int(max(state["demand"], state["peak_blocks"])),
        duration=float(state["now"]),
        busy=float(state["busy"]),
        longest_gap=float(state["longest_gap"]),
        fates=fates,
        times=times,
        gaps=gaps,
        history=history[:kept_rows].copy(),
    )


def _work_left_in(line: NDArray[np.void], config: Config) -> float:
    """The request-steps that these admitted requests would still take alone."""
    chunks = (line["length"] - line["cached"] - 1) // config.max_num_batched_tokens
    return float((line["end"] - line["length"] + chunks).sum())


def _rules(config: Config, count: int) -> NDArray[np.void]:
    rules: NDArray[np.void] = np.zeros(1, kernel.RULES)
    rules["usable"] = config.usable_blocks
    rules["block_size"] = config.block_size
    rules["reserve"] = config.reserved_blocks
    rules["max_running"] = min(config.max_num_seqs, config.usable_blocks, count)
    rules["budget"] = config.max_num_batched_tokens
    rules["concurrency"] = config.concurrency or count
    rules["restart"] = config.evict == "restart"
    rules["floor"] = histogram.FLOOR
    rules["shift"] = histogram.SHIFT
    if config.step_time is not None:
        rules["timed"] = True
        rules["base"], rules["per_prefill"], rules["per_cached"] = map(float, config.step_time)
    return rules


def _lengths(values: ArrayLike, name: str) -> Counts:
    array = np.asarray(values)
    lists_integers = array.ndim == 1 and len(array) > 0 and array.dtype.kind in "iu"
    if not lists_integers or array.astype(np.int64).min() < 1:
        raise InputError(f"`{name}` must be one list of whole numbers, each at least 1.")
    # The array must be writable, or numba would compile the kernel again for a read-only array.
    return np.require(array, np.int64, ["C", "W"])


def _arrivals(config: Config, values: ArrayLike | None, count: int) -> NDArray[np.float64]:
    if values is None:
        return np.zeros(0)
    if config.step_time is None:
        raise InputError("`arrivals` are in seconds, so they need a `step_time`.")
    array = np.require(values, np.float64, ["C", "W"])
    if array.shape != (count,) or not np.isfinite(array).all() or (np.diff(array, prepend=0) < 0).any():
        raise InputError("`arrivals` must hold a finite time for each request, from 0 up and in order.")
    return array


def _refuse_the_impossible(
    config: Config, prompts: Counts, outputs: Counts, where: Callable[[int], str]
) -> None:
    if len(prompts) != len(outputs):
        raise InputError(f"There are {len(prompts):,} `prompts` but {len(outputs):,} `outputs`.")
    large = np.flatnonzero(~fits(config, prompts, outputs))
    if len(large):
        first = int(large[0])
        others = len(large) - 1
        remedy = (
            f"Nor can {others:,} more. Raise it, or remove them." if others else "Raise it, or remove it."
        )
        raise InputError(
            f"The request at {where(first)} can never fit: "
            f"{never_fits(config, int(prompts[first]), int(outputs[first]))}. {remedy}"
        )
    work = int(least_work(config, prompts, outputs).sum())
    what = "The number of request-steps (output tokens and prompt chunks)"
    limits.at_most(work, limits.REQUEST_STEPS, what, "Use a part of the log.")
