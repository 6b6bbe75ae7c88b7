"""What `prove` and `falsify` found, for the terminal and for notebooks."""

from collections.abc import Iterator

from kvproof.evidence.proving import Decision
from kvproof.evidence.search import Falsification
from kvproof.evidence.search_space import described
from kvproof.render.blocks import Block, facts


def decision(result: Decision) -> Iterator[Block]:
    verdict = f"{result.verdict} ({result.basis} by machine)" if result.basis else result.verdict
    yield facts([("verdict", verdict), ("statement", result.statement), ("scope", result.scope)])


def falsification(result: Falsification) -> Iterator[Block]:
    if result.witness is None:
        witness = "none found, which proves nothing"
    else:
        witness = described(result.witness) + (", confirmed in exact arithmetic" if result.exact else "")
    searched = f"{result.evaluations:,} points with {result.scope}"
    yield facts([("witness", witness), ("least slack", f"{result.slack:.6g}"), ("searched", searched)])
