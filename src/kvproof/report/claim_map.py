"""Places the dependency graph: a row for each claim, and an arc from each premise down to what uses it."""

from collections.abc import Sequence
from dataclasses import dataclass

from kvproof.checks.wording import standing
from kvproof.evidence.records import ClaimResult

# In pixels: the height of a row, and the space for the arcs to the left of the names.
ROW = 19
MARGIN = 150


@dataclass(frozen=True)
class Node:
    claim: ClaimResult
    standing: str
    y: int
    arcs_in: list[str]
    arcs_out: list[str]


@dataclass(frozen=True)
class Panel:
    nodes: list[Node]
    width: int
    height: int


def panels(claims: Sequence[ClaimResult]) -> list[Panel]:
    """A panel for each family of claims, which is the first word of an id. Linked families share one."""
    import networkx as nx

    def family(id: str) -> str:
        return id.partition(".")[0]

    links = nx.Graph((family(claim.id), family(id)) for claim in claims for id in (claim.id, *claim.uses))
    groups = nx.connected_components(links)
    return [_panel([claim for claim in claims if family(claim.id) in group]) for group in groups]


def _panel(claims: Sequence[ClaimResult]) -> Panel:
    nodes = {claim.id: Node(claim, standing(claim), ROW * row, [], []) for row, claim in enumerate(claims, 1)}
    for node in nodes.values():
        for premise in (nodes[id] for id in node.claim.uses):
            bulge = MARGIN - min(24 * ((node.y - premise.y) / ROW) ** 0.55, 190)
            arc = f"M{MARGIN} {premise.y}C{bulge:.0f} {premise.y} {bulge:.0f} {node.y} {MARGIN} {node.y}"
            node.arcs_in.append(arc)
            premise.arcs_out.append(arc)
    width = MARGIN + 20 + 7 * max(len(f"{claim.id} {standing(claim)}") for claim in claims)
    return Panel(list(nodes.values()), width, ROW * (len(claims) + 1))
