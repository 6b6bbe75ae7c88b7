"""The papers whose statements are checked, and which claims are about each."""

import re
from dataclasses import dataclass

from kvproof.evidence.records import ClaimResult, Origin


@dataclass(frozen=True)
class Paper:
    """The ids of its claims begin with `family` and a dot. `caveat` says what this project could not read."""

    family: str
    authors: str
    title: str
    arxiv: str
    caveat: str | None = None

    def cite(self, source: str) -> tuple[str, str]:
        """A claim's source in short, and the condition that it puts on the statement, if any.

        The short form never gives the authors more than the source does.

        >>> QUEUE.cite("Section 4.2, for any g")
        ('Section 4.2', 'for any g')
        >>> BATCHING.cite("Ao, Dong, Luo and Simchi-Levi; the bounds are derived here")
        ('the paper, in part', '')
        """
        before, authors, after = source.partition(self.authors)
        if not authors:
            place = re.split("[,;]", source)[0]
            return place, source.partition(", ")[2]
        known_from = "accounts" if before else "the paper"
        return f"{known_from}, in part" if after else known_from, ""


QUEUE = Paper(
    family="queue",
    authors="Ni and Tripathi",
    title="Queuing for Inference: Dynamic Memory Footprints and Costly Preemption",
    arxiv="2610.33923v1",
)
BATCHING = Paper(
    family="batching",
    authors="Ao, Dong, Luo and Simchi-Levi",
    title="Service-Induced Congestion in Memory-Constrained LLM Serving",
    arxiv="2606.15555",
    caveat="This project had only the paper's abstract, and accounts of the rest.",
)
PAPERS = (QUEUE, BATCHING)


def paper_of(claim: ClaimResult) -> Paper | None:
    """The paper that makes this statement, or of which it is a reading."""
    if claim.origin not in (Origin.PAPER, Origin.READING):
        return None
    return next((paper for paper in PAPERS if claim.id.startswith(f"{paper.family}.")), None)
