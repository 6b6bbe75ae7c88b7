"""`kvproof prove`."""

from typing import Annotated

import typer

from kvproof.cli.options import Json, option
from kvproof.cli.output import answer


def prove(
    goal: Annotated[str, typer.Argument(metavar="GOAL", help="A statement, such as '1/(1 - rho) > 1'.")],
    given: Annotated[
        list[str] | None, option("CONDITION", "A hypothesis, such as '0 < rho < 1'. Repeat it for several.")
    ] = None,
    integers: Annotated[
        str | None, option("A,B,...", "The names that are integers. Default: all are real.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Prove or refute a statement for all values that meet its hypotheses."""
    from kvproof.checks import documents, findings
    from kvproof.evidence import proving
    from kvproof.evidence.records import Verdict

    decision = proving.prove(goal, given or (), integers=integers or ())
    answer(as_json, lambda: documents.decision(decision), lambda: findings.decision(decision))
    raise typer.Exit(0 if decision.verdict is Verdict.PROVED else 1)
