"""The flags that choose a policy."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

from kvproof.cli.options import option, switch
from kvproof.runtime.errors import InputError, nearest, quoted

if TYPE_CHECKING:
    from kvproof.model.policy import Policy
    from kvproof.model.queue import Queue

_POLICIES = (
    "fcfs, mlpt, gittins, steps; by size: srpt, sjf, psjf; by prediction: sprpt, spjf, pspjf; fb, ps, plcfs; "
    "by class: priority, preemptive-priority. Default: mlpt if thresholds are given, else fcfs."
)
# The policies that each argument belongs to.
_OWNERS = {
    "quantum": ("mlpt",),
    "levels": ("mlpt", "gittins"),
    "thresholds": ("mlpt",),
    "lazy": ("mlpt",),
    "grid": ("gittins",),
    "preempt_until": ("srpt", "sprpt"),
    "ages": ("steps",),
    "ranks": ("steps",),
}


def policy_of(
    policy: Annotated[str | None, option("NAME", _POLICIES)] = None,
    theta: Annotated[str | None, option("T", "MLPT's quantum.")] = None,
    levels: Annotated[
        str | None, option("K|inf", "The number of levels. Gittins preempts a job at most K - 1 times.")
    ] = None,
    thresholds: Annotated[str | None, option("A,B,...", "Or the ages at which MLPT demotes.")] = None,
    lazy: Annotated[bool, switch("--lazy", "Pay to resume only if another job ran.")] = False,
    grid: Annotated[str | None, option("N", "The ages at which Gittins ranks jobs. Default: 400.")] = None,
    preempt_until: Annotated[
        str | None, option("C", "srpt and sprpt preempt a job only until its age is C times its prediction.")
    ] = None,
    ages: Annotated[str | None, option("A,B,...", "The ages at which the rank of steps changes.")] = None,
    ranks: Annotated[str | None, option("R0,R1,...", "Its ranks, from age 0 on. The least runs.")] = None,
) -> "Policy":
    from kvproof.model import ranked
    from kvproof.model.policy import fcfs, gittins, mlpt

    share = 1 if preempt_until is None else preempt_until
    makers: dict[str, Callable[[], Policy]] = {
        "fcfs": fcfs,
        "mlpt": lambda: mlpt(theta, levels, thresholds=thresholds, lazy=lazy),
        "gittins": lambda: gittins("inf" if levels is None else levels, grid=400 if grid is None else grid),
        "steps": lambda: _steps(ages, ranks),
        "srpt": lambda: ranked.srpt(share),
        "sprpt": lambda: ranked.sprpt(share),
        "sjf": ranked.sjf,
        "spjf": ranked.spjf,
        "psjf": ranked.psjf,
        "pspjf": ranked.pspjf,
        "fb": ranked.fb,
        "ps": ranked.ps,
        "plcfs": ranked.plcfs,
        "priority": ranked.priority,
        "preemptive-priority": lambda: ranked.priority(preemptive=True),
    }
    values = (theta, levels, thresholds, lazy or None, grid, preempt_until, ages, ranks)
    given = [argument for argument, value in zip(_OWNERS, values, strict=True) if value is not None]
    implied = "mlpt" if any("mlpt" in _OWNERS[argument] for argument in given) else "fcfs"
    name = implied if policy is None else policy.lower()
    if name not in makers:
        raise InputError(f"`policy` cannot be {quoted(policy)}. {nearest(name, tuple(makers))}")
    for argument in given:
        if name not in _OWNERS[argument]:
            owners = " or ".join(_OWNERS[argument])
            raise InputError(f"`{argument}` belongs to `policy` {owners}, and not to {name}.")
    return makers[name]()


def _steps(ages: str | None, ranks: str | None) -> "Policy":
    from kvproof.model.policy import steps

    if ages is None or ranks is None:
        raise InputError("`policy` steps needs both `ages` and `ranks`, such as 100,300 and 2,1,3.")
    return steps(ages, ranks)


def refuse_unused_noise(queue: "Queue", policy: "Policy | None") -> None:
    """Someone who gives the flag expects it to act. In Python, one queue may serve several policies."""
    from kvproof.model.ranked import uses_predictions

    if queue.noise is not None and not uses_predictions(policy):
        raise InputError(
            "`noise` has no effect on a policy that reads no prediction. Leave it out, or use `policy` "
            "sprpt, spjf or pspjf."
        )
