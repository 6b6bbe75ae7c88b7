"""Labels, which follow a cohort as it moves through the stages.

A cohort is the mass that was admitted in one step. Its label is (stage - time) mod L, where L is the greatest
decode length. A cohort keeps its label as it moves up, and a new one takes the label of the last stage.
"""

from collections.abc import Iterator

from kvproof.evidence.toolkit import Case, at_most
from kvproof.model.batching import BatchServer
from kvproof.proofs.batching.support.runs import cohorts, history
from kvproof.proofs.batching.support.wording import described_server
from kvproof.proofs.batching.support.workloads import Masses


def occupied_labels(server: BatchServer, start: Masses | None, steps: int) -> list[frozenset[int]]:
    """The labels that have mass, at the start and after each step. No `start` means an empty server."""
    length = server.workload.length
    states = [start or server.start(None)]
    states += [cohorts(server, step.state) for step in history(server, start, steps)]
    labels = []
    for time, masses in enumerate(states):
        labels.append(frozenset((stage - time) % length for stage, mass in enumerate(masses) if mass))
    return labels


def never_refilled(server: BatchServer, start: Masses | None, steps: int) -> Iterator[Case]:
    """No step occupies a label that was empty. The first step is left out, as it may fill the memory."""
    labels = occupied_labels(server, start, steps)
    for time in range(2, steps + 1):
        yield at_most(
            f"the labels occupied after step {time} against those before it, for {described_server(server)}",
            labels[time],
            labels[time - 1],
        ).otherwise(
            f"For {described_server(server)}, step {time} occupies the label "
            f"{min(labels[time] - labels[time - 1], default=None)}, which was empty before it."
        )
