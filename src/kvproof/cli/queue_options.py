"""The MODEL and POLICY flags that the queue commands share."""

from typing import TYPE_CHECKING, Annotated

from kvproof.cli.log_options import Reading, optional_log, reading
from kvproof.cli.options import option, switch
from kvproof.cli.shared_flags import sharing
from kvproof.runtime.errors import InputError, nearest, quoted

if TYPE_CHECKING:
    from kvproof.model.policy import Policy
    from kvproof.model.queue import Queue

_SPECS = (
    "Job sizes: lognormal:MU,SIGMA  exponential:MEAN  pareto:SHAPE,MIN  weibull:SHAPE,SCALE  "
    "gamma:SHAPE,SCALE  "
    "uniform:LO,HI  hyperexponential:MEAN=P,...  discrete:VALUE=P,...  trace:FILE"
)


def _queue(
    size: Annotated[str, option("SPEC", _SPECS, "--size")],
    arrival_rate: Annotated[str | None, option("LAMBDA", "The arrival rate.", "--rate")] = None,
    load: Annotated[
        str | None, option("RHO0", "Or the load, with slowdown but without resume costs.")
    ] = None,
    slowdown_at: Annotated[
        str | None, option("LC", "The age at which jobs slow; 6x is six mean sizes.")
    ] = None,
    capacity: Annotated[str | None, option("C", "Or the memory at which they slow.")] = None,
    alpha: Annotated[str, option("A", "Memory gained for each unit of age.")] = "1",
    base_memory: Annotated[str, option("M", "Memory at age 0.")] = "0",
    beta: Annotated[str, option("B", "The rate of a slowed job, in (0, 1].")] = "1",
    gamma: Annotated[str, option("G", "The time to resume a job, for each unit of its memory.")] = "0",
    clock: Annotated[str, option("service|work", "What thresholds and memory count.")] = "service",
    *,
    reading: Reading,
) -> "Queue":
    flags = dict(locals())
    from kvproof.queue.construction import model, trace_file

    log = optional_log(trace_file(size), flags.pop("reading"), "`size` trace:FILE")
    flags["size"] = size if log is None else log
    return model(**flags)


def log_path(queue: "Queue") -> str | None:
    """The file that the queue's sizes were read from, if any."""
    from kvproof.queue.log_sizes import LogSizes

    return queue.size.log.path if isinstance(queue.size, LogSizes) else None


def _policy(
    policy: Annotated[
        str | None, option("fcfs|mlpt|gittins", "Default: mlpt if thresholds are given, else fcfs.")
    ] = None,
    theta: Annotated[str | None, option("T", "MLPT's quantum.")] = None,
    levels: Annotated[
        str | None, option("K|inf", "The number of levels. Gittins preempts a job at most K - 1 times.")
    ] = None,
    thresholds: Annotated[str | None, option("A,B,...", "Or the ages at which MLPT demotes.")] = None,
    lazy: Annotated[bool, switch("--lazy", "Pay to resume only if another job ran.")] = False,
    grid: Annotated[str | None, option("N", "The ages at which Gittins ranks jobs. Default: 400.")] = None,
) -> "Policy":
    from kvproof.model.policy import fcfs, gittins, mlpt

    tuned = lazy or any(value is not None for value in (theta, levels, thresholds))
    name = ("mlpt" if tuned else "fcfs") if policy is None else policy.lower()
    if name == "gittins":
        if lazy or theta is not None or thresholds is not None:
            raise InputError("Gittins takes no `quantum`, `thresholds` or `lazy`. Cap it with `levels`.")
        return gittins("inf" if levels is None else levels, grid=400 if grid is None else grid)
    if grid is not None:
        raise InputError("`grid` belongs to `policy` gittins.")
    if name == "mlpt":
        return mlpt(theta, levels, thresholds=thresholds, lazy=lazy)
    if name != "fcfs":
        raise InputError(f"`policy` cannot be {quoted(policy)}. {nearest(name, ('fcfs', 'mlpt', 'gittins'))}")
    if tuned:
        raise InputError("FCFS takes no `quantum`, `levels`, `thresholds` or `lazy`. Use `policy` mlpt.")
    return fcfs()


# Replaces a command's `queue` and `policy` parameters by the flags that build them.
with_shared_flags = sharing(queue=_queue, policy=_policy, reading=reading)
