"""`kvproof table`."""

from typing import Annotated

import typer

from kvproof.cli.options import Json, option
from kvproof.cli.output import answer, show, tell, write
from kvproof.runtime.errors import InputError
from kvproof.runtime.files import typed_path


def table(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Default: list the names.")] = None,
    format: Annotated[str | None, option("csv|json|markdown|latex", "Default: for the terminal.")] = None,
    out: Annotated[str | None, option("FILE", "Write it here, in the format of the suffix.")] = None,
    seed: Annotated[str, option("S", "Draw other samples for its checks.")] = "0",
    as_json: Json = False,
) -> None:
    """Export a table whose every row is checked. The exit status is 1 if one fails."""
    from kvproof.render.blocks import facts
    from kvproof.tables import files, text
    from kvproof.tables.catalogue import TABLES, named

    kind = files.known_format(format) if format else None
    if as_json and kind not in (None, "json") and out is None:
        raise InputError("Give `json` or another `format`, but not both.")
    if name is None:
        if out is not None:
            raise InputError(f"`out` needs the name of a table. Choose from {', '.join(TABLES)}.")
        listing = facts((recipe.name, recipe.about) for recipe in TABLES.values())
        answer(as_json or kind == "json", lambda: {"tables": list(TABLES)}, lambda: [listing])
        return
    if out is not None:
        files.format_of(typed_path(out, "`out`"), kind)
    result = named(name, seed)
    if out is not None:
        files.save(result, out, kind)
    if as_json or (kind and out is None):
        write(files.export(result, "json" if as_json or not kind else kind))
    else:
        show(text.table(result) if out is None else [f"Wrote {out}"])
    if failed := sum(not row["passed"] for row in result.rows):
        tell("failed", f"{failed} of the {len(result.rows)} rows did not pass their checks.")
        raise typer.Exit(1)
