"""`kvproof queue ...`."""

from dataclasses import asdict
from itertools import chain
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kvproof.cli.options import Backend, Json, Plot, Scheduler, option, switch
from kvproof.cli.output import answer
from kvproof.cli.policy_options import refuse_unused_noise
from kvproof.cli.queue_options import log_path, with_shared_flags
from kvproof.render.documents import Document
from kvproof.render.figures import plot_target, save
from kvproof.runtime.cluster import on_cluster

if TYPE_CHECKING:
    from kvproof.model.policy import Policy
    from kvproof.model.queue import Queue
    from kvproof.queue.log_replay import Beside

app = typer.Typer(help="A queue whose jobs slow down and pay to resume.")

Quantiles = Annotated[
    list[str] | None, option("Q", "A quantile of the response time, such as 0.99. Repeatable.", "--quantile")
]


def _with_replay(replay: "Beside | None", notes: tuple[str, ...]) -> Document:
    return {"replay": asdict(replay) if replay else None, "notes": notes}


@app.command()
@with_shared_flags
def solve(
    queue: "Queue",
    policy: "Policy",
    digits: Annotated[str | None, option("N", "Give the mean to N correct digits.")] = None,
    quantiles: Quantiles = None,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Stability and mean response time, by formula."""
    from kvproof.queue import text
    from kvproof.queue.formulas import solve
    from kvproof.queue.log_replay import beside
    from kvproof.render import documents

    refuse_unused_noise(queue, policy)
    target = plot_target(plot, log_path(queue))
    result = solve(queue, policy, digits=digits, quantiles=quantiles or ())
    if target:
        from kvproof.queue import figures

        save(figures.by_size(queue, policy), target)
    replay, notes = beside(queue, policy, result.notes, quantiles or ())
    answer(
        as_json,
        lambda: documents.record(result, without=("bounds",)) | _with_replay(replay, notes),
        lambda: chain(text.solution(result, policy), text.solved_beside(result, replay)),
        notes,
    )


@app.command()
@with_shared_flags
def simulate(
    queue: "Queue",
    policy: "Policy",
    jobs: Annotated[str | None, option("N", "Measured jobs in each replication, such as 1e6.")] = None,
    precision: Annotated[
        str | None, option("P", "Run until the interval's relative half-width is P, such as 0.001.")
    ] = None,
    warmup: Annotated[
        str | None, option("N", "Unmeasured jobs before them. Default: a tenth as many; none in a replay.")
    ] = None,
    replications: Annotated[
        str | None, option("R", "Independent runs. Default: 10, or 40 with --precision or --controls.")
    ] = None,
    seed: Annotated[
        str | None, option("S", "Equal seeds give equal arrivals under every policy. Default: 0.")
    ] = None,
    workers: Annotated[str | None, option("W", "Runs at once. Default: one for each core.")] = None,
    quantiles: Quantiles = None,
    controls: Annotated[bool, switch("--controls", "Narrow the interval with control variates.")] = False,
    engine: Backend = "numba",
    scheduler: Scheduler = None,
    replay: Annotated[
        bool, switch("--replay", "Serve the log's own arrivals once, stretched to the rate or load.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Mean response time with a 95% interval, by simulation."""
    from kvproof.queue import text
    from kvproof.queue.simulation import simulate
    from kvproof.render import documents

    refuse_unused_noise(queue, policy)
    # The flags that only a random run reads, if they were given. The library has their defaults.
    random_flags = {
        "precision": precision,
        "replications": replications,
        "seed": seed,
        "workers": workers,
        "engine": None if engine == "numba" else engine,
        "scheduler": scheduler,
        "controls": controls or None,
    }
    given: dict[str, Any] = {name: value for name, value in random_flags.items() if value is not None}
    if replay:
        _replay(queue, policy, jobs, warmup, quantiles or [], given, as_json)
        return
    with on_cluster(given.pop("scheduler", None)):
        result = simulate(queue, policy, jobs=jobs, warmup=warmup, quantiles=quantiles or (), **given)
    answer(as_json, lambda: documents.record(result), lambda: text.estimate(result, policy), result.notes)


def _replay(
    queue: "Queue",
    policy: "Policy",
    jobs: str | None,
    warmup: str | None,
    quantiles: list[str],
    unused: dict[str, object],
    as_json: bool,
) -> None:
    from kvproof.model.numbers import nonnegative
    from kvproof.queue import text
    from kvproof.queue.log_replay import replay
    from kvproof.render import documents
    from kvproof.runtime.backends import known_backend

    # A flag without effect is still bad input if it is mistyped.
    known_backend(unused.get("engine", "numba"))
    for name in ("precision", "replications", "seed", "workers"):
        nonnegative(unused.get(name, 0), f"`{name}`")
    result = replay(queue, policy, jobs=jobs, warmup=0 if warmup is None else warmup, quantiles=quantiles)
    notes = (*result.notes, *(f"`{name}` has no effect on a replay, which draws nothing." for name in unused))
    # Scripts find the keys of a random simulation here too.
    single = {"replications": 1, "standard_error": None, "interval": None, "notes": notes}
    answer(as_json, lambda: documents.record(result) | single, lambda: text.replay(result, policy), notes)


@app.command()
@with_shared_flags
def optimize(
    queue: "Queue",
    levels: Annotated[str, option("K|inf", "The number of levels.")],
    free: Annotated[bool, switch("--free", "Let the thresholds be unequally spaced.")] = False,
    quick: Annotated[bool, switch("--quick", "Do not certify the optimum.")] = False,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """The best quantum or thresholds for MLPT, and the most that any size-blind policy could gain."""
    from kvproof.queue import figures, text
    from kvproof.queue.log_replay import beside
    from kvproof.queue.optimum import optimize
    from kvproof.render import documents

    refuse_unused_noise(queue, None)
    target = plot_target(plot, log_path(queue))
    result = optimize(queue, levels, free=free, certify=not quick)
    if target:
        save(figures.by_quantum(queue, levels, result), target)
    replay, notes = beside(queue, result.policy, result.notes)
    answer(
        as_json,
        lambda: documents.record(result, without=("policy",)) | _with_replay(replay, notes),
        lambda: chain(text.optimum(result), text.optimum_beside(result, replay)),
        notes,
    )


@app.command()
@with_shared_flags
def compare(
    queue: "Queue",
    levels: Annotated[
        str | None, option("K|inf", "Default: 2 and inf for MLPT, 2 and 3 for Gittins.")
    ] = None,
    size_aware: Annotated[
        bool, switch("--size-aware", "Add SJF and SRPT. --noise adds these and their predicted versions.")
    ] = False,
    preempt_until: Annotated[
        str | None, option("C", "Their limited versions preempt until this share of a job. Default: 0.5.")
    ] = None,
    jobs: Annotated[str, option("N", "Measured jobs in each replication.")] = "300000",
    replications: Annotated[str, option("R", "Independent runs.")] = "16",
    seed: Annotated[str, option("S", "Draw other arrivals.")] = "0",
    scheduler: Scheduler = None,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Simulate FCFS, the best MLPT, capped Gittins and any size-aware policies on the same arrivals."""
    from kvproof.queue import figures, text
    from kvproof.queue.comparison import compare
    from kvproof.render import documents

    target = plot_target(plot, log_path(queue))
    with on_cluster(scheduler):
        result = compare(
            queue,
            levels,
            size_aware=size_aware,
            preempt_until=preempt_until,
            jobs=jobs,
            replications=replications,
            seed=seed,
        )
    if target:
        save(figures.gains(result), target)
    answer(as_json, lambda: documents.record(result), lambda: text.comparison(result), result.notes)


@app.command("figures")
def paper_figures(
    out: Annotated[str, option("DIR", "The folder to write them to.")],
    format: Annotated[str, option("png|pdf|svg", "Their file type.")] = "png",
    as_json: Json = False,
) -> None:
    """Draw Figures 2 to 10 of Ni and Tripathi afresh."""
    from kvproof.proofs.queue.figure_folder import write_all

    files = [str(path) for path in write_all(out, format)]
    answer(as_json, lambda: {"files": files}, lambda: files)
