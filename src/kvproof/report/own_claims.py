"""The table and the plot that a report gives to each of a user's claims that has points."""

from dataclasses import dataclass
from hashlib import sha256

from kvproof.evidence.records import ClaimResult, Origin, Report
from kvproof.evidence.table import Table
from kvproof.render.figures import rendered
from kvproof.report.plots import plot
from kvproof.runtime.progress import Task
from kvproof.tables import points

PREFIX = "claim-"
_LONGEST_ID = 120


@dataclass(frozen=True)
class Exhibit:
    """`name` is that of its files, and `image` is the plot as a PNG file, if there is anything to draw."""

    name: str
    table: Table
    image: bytes | None


def name_for(id: str) -> str:
    """The name of a claim's files. An id may be longer than a file's name can be."""
    if len(id) > _LONGEST_ID:
        id = f"{id[:_LONGEST_ID]}-{sha256(id.encode()).hexdigest()[:12]}"
    return PREFIX + id


def exhibits(report: Report) -> dict[str, Exhibit]:
    """The exhibit of each such claim, by its id."""
    claims = [claim for claim in report.claims if claim.origin is Origin.USER and points.has_points(claim)]
    task = Task("the tables and plots of your claims", len(claims))
    found = {}
    for claim in claims:
        found[claim.id] = _exhibit(claim)
        task.advance()
    return found


def _exhibit(claim: ClaimResult) -> Exhibit:
    figure = plot(claim)
    table = points.of(claim, label=f"tab:{name_for(claim.id).removeprefix(PREFIX)}")
    return Exhibit(name_for(claim.id), table, rendered(figure, "png") if figure else None)
