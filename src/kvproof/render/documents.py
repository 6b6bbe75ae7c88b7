"""Records as the JSON objects that `--json` prints."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from kvproof.render.flags import in_flags
from kvproof.render.numbers import whole_fraction

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Document = dict[str, object]
# The format of stored results and tables. Adding a key keeps it. Any other change needs a migration.
FORMAT_VERSION = 1


def dumps(document: Document) -> str:
    return json.dumps(document, indent=2, allow_nan=False, default=whole_fraction)


def with_flags(document: Document) -> Document:
    """The object with its notes as a command gives them: they name flags, not arguments in backticks."""
    notes = document.get("notes")
    if not isinstance(notes, Iterable):
        return document
    return document | {"notes": [in_flags(note) for note in notes]}


def record(result: "DataclassInstance", without: Sequence[str] = ()) -> Document:
    """The object whose keys are the record's fields, except for those named."""
    return {name: value for name, value in asdict(result).items() if name not in without}
