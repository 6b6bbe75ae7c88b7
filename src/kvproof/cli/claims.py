"""`kvproof verify` and `kvproof claims`."""

import sys
from contextlib import AbstractContextManager, nullcontext, redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from kvproof.cli.options import Backend, Json, Scheduler, option, switch
from kvproof.cli.output import answer, show, tell
from kvproof.runtime.cluster import on_cluster

Patterns = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[GLOB|FILE.py]...",
        help="Claim ids, globs such as 'queue.mlpt.*', or files of your own claims. Default: all built in.",
    ),
]


def verify(
    patterns: Patterns = None,
    full: Annotated[bool, switch("--full", "Print every claim's evidence, not the scorecard.")] = False,
    kernel: Annotated[bool, switch("--kernel", "Insist on Coq, which rechecks the proofs in it.")] = False,
    out: Annotated[
        str | None, option("DIR", "Also write a report there: HTML, JSON, tables, figures.")
    ] = None,
    thorough: Annotated[bool, switch("--thorough", "Longer simulations and tighter margins.")] = False,
    seed: Annotated[str, option("S", "Draw other samples.")] = "0",
    engine: Backend = "numba",
    workers: Annotated[str | None, option("W", "Claims at once. Default: one for each core.")] = None,
    scheduler: Scheduler = None,
    fail_fast: Annotated[bool, switch("--fail-fast", "Stop at the first unexpected verdict.")] = False,
    as_json: Json = False,
) -> None:
    """Check claims. Print a scorecard of them all, or the evidence for those that are named."""
    from kvproof.checks import documents, scorecard_text, text
    from kvproof.proofs import catalogue
    from kvproof.report import bundle
    from kvproof.runtime.executor import available_cores

    in_full = full or bool(patterns)
    ending = text.summary if in_full else scorecard_text.scorecard
    with _prints_to_stderr(as_json), on_cluster(scheduler):
        cores = available_cores() if workers is None else workers
        suite, chosen = catalogue.prepare(patterns or (), seed, thorough, engine, kernel, cores)
        if out is not None:
            bundle.checked_folder(out, "`out`", {claim.id for claim in suite.order(chosen)})
        report = suite.run(
            chosen,
            fail_fast,
            on_result=None if as_json or not in_full else lambda result: show(text.verdict(result)),
        )
    failed: list[str] = []
    if out is not None:
        failed = bundle.write_report(report, out)
        tell("report", str(Path(out) / "index.html"))
    answer(as_json, lambda: documents.report(report), lambda: ending(report))
    for name in failed:
        tell("failed", f"A row of the table {name} did not pass its check.")
    raise typer.Exit(0 if report.passed and not failed else 1)


def _prints_to_stderr(as_json: bool) -> AbstractContextManager[object]:
    """What a user's claim file prints must not spoil the JSON."""
    return redirect_stdout(sys.stderr) if as_json else nullcontext()


def claims(patterns: Patterns = None, as_json: Json = False) -> None:
    """List claims without running them."""
    from kvproof.checks import documents, text
    from kvproof.proofs import catalogue

    with _prints_to_stderr(as_json):
        found = catalogue.claims(*patterns or ())
    answer(as_json, lambda: documents.claim_list(found), lambda: text.listing(found))
