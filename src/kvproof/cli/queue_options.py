"""The flags that describe a queue, which the queue commands share."""

from typing import TYPE_CHECKING, Annotated

from kvproof.cli.log_options import Reading, optional_log, reading
from kvproof.cli.options import option, switch
from kvproof.cli.policy_options import policy_of
from kvproof.cli.shared_flags import sharing

if TYPE_CHECKING:
    from kvproof.model.queue import Queue

_SPECS = (
    "Job sizes: lognormal:MU,SIGMA  exponential:MEAN  pareto:SHAPE,MIN  weibull:SHAPE,SCALE  "
    "gamma:SHAPE,SCALE  "
    "uniform:LO,HI  hyperexponential:MEAN=P,...  discrete:VALUE=P,...  trace:FILE"
)


def _queue(
    size: Annotated[str | None, option("SPEC", _SPECS, "--size")] = None,
    arrival_rate: Annotated[str | None, option("LAMBDA", "The arrival rate.", "--rate")] = None,
    load: Annotated[
        str | None, option("RHO0", "Or the load, with slowdown but without resume costs.")
    ] = None,
    slowdown_at: Annotated[
        str | None, option("LC", "The age at which jobs slow; 6x is six mean sizes.")
    ] = None,
    capacity: Annotated[
        str | None, option("C", "Or the memory at which they slow, which all servers share.")
    ] = None,
    alpha: Annotated[str, option("A", "Memory gained for each unit of age.")] = "1",
    base_memory: Annotated[str, option("M", "Memory at age 0.")] = "0",
    beta: Annotated[str, option("B", "The rate of a slowed job, in (0, 1].")] = "1",
    gamma: Annotated[str, option("G", "The time to resume a job, for each unit of its memory.")] = "0",
    clock: Annotated[
        str | None,
        option(
            "service|work", "What thresholds and memory count. Default: service, or work in a shared memory."
        ),
    ] = None,
    noise: Annotated[
        str | None,
        option("SPEC", "A job's prediction is its service time times a draw from SPEC. Default: exact."),
    ] = None,
    job_classes: Annotated[
        list[str] | None,
        option(
            "RATE@SPEC", "A class of jobs, for --size and --rate. Repeat it, highest first.", "--job-class"
        ),
    ] = None,
    servers: Annotated[str, option("K", "The number of servers. --load is that of each.")] = "1",
    retain: Annotated[bool, switch("--retain", "Preempted jobs keep their memory, and resume free.")] = False,
    *,
    reading: Reading,
) -> "Queue":
    flags = dict(locals())
    from kvproof.queue.construction import model, trace_file

    log = optional_log(trace_file(size), flags.pop("reading"), "`size` trace:FILE")
    flags["size"] = size if log is None else log
    flags["job_classes"] = job_classes or None
    return model(**flags)


def log_path(queue: "Queue") -> str | None:
    """The file that the queue's sizes were read from, if any."""
    from kvproof.queue.log_sizes import LogSizes

    return queue.size.log.path if isinstance(queue.size, LogSizes) else None


# Replaces a command's `queue` and `policy` parameters by the flags that build them.
with_shared_flags = sharing(queue=_queue, policy=policy_of, reading=reading)
