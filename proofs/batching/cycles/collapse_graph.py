"""The ways in which one class can lose cohorts form an acyclic graph.

Result. The transitions between supports form an acyclic graph. From a support of two labels or more, the loss
of each single label can occur.

Source. Known from accounts of R. Ao, J. Dong, G. Luo and D. Simchi-Levi, "Service-Induced Congestion in
Memory-Constrained LLM Serving", arXiv:2606.15555.

Terms.
- The label of the mass at a stage is (stage - time) mod L, where L is the decode length.
- A state's support is its set of occupied labels. Up to rotation, it is named by the gaps between them.
- The collapse graph has an edge from each support to each that has one label fewer.

Argument. Supports only shrink (claim batching.cycles.support-shrinks), so the graph has no cycle. To lose a
given label, start from the orbit without it (claim batching.cycles.family), and give it a very small mass.

The machine does not check this argument. For L <= 7 it makes that start for every orbit and empty stage, and
compares the transitions that it sees with the library's graph. It also checks that one step can lose several
labels, so that the graph's edges are not the only transitions. It then tries random orbits with other inputs
and longer decode lengths.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction

import networkx as nx

from kvproof.batch.orbits import Cycles
from kvproof.evidence.toolkit import Case, Claim, Mutant, Observed, Origin, asserted, equal, less
from kvproof.model.batching import BatchServer
from kvproof.proofs.batching.cycles.empty_labels import EMPTY_LABELS
from kvproof.proofs.batching.cycles.family import FAMILY
from kvproof.proofs.batching.support.credits import KNOWN
from kvproof.proofs.batching.support.disturbances import (
    DISTURBED_ORBITS,
    DISTURBED_ORBITS_SCOPE,
    disturbed,
    numbered_orbit,
)
from kvproof.proofs.batching.support.labels import occupied_labels
from kvproof.proofs.batching.support.orbits import filling_memory, nudged, one_class_server
from kvproof.proofs.batching.support.searches import trials
from kvproof.proofs.batching.support.wording import described_server
from kvproof.theory.batching.cycles import Gaps, gaps_of

GraphMaker = Callable[[BatchServer], nx.DiGraph]


def collapse_graph(server: BatchServer) -> nx.DiGraph:
    return Cycles(server).collapse_graph()


def simulated_transitions(server: BatchServer) -> set[tuple[Gaps, Gaps]]:
    length = server.workload.length
    transitions = set()
    for orbit in Cycles(server):
        for stage in set(range(length)) - set(orbit.stages):
            start = nudged(orbit.state, stage, Fraction(1, 10**6))
            # The extra mass also disturbs the orbit's own cohorts, so the run stops before they are lost.
            supports = occupied_labels(server, start, 2 * length)
            transitions.add((gaps_of(supports[0], length), gaps_of(supports[-1], length)))
    return transitions


def matches_the_simulator(graph_of: GraphMaker) -> Iterator[Case]:
    for length in range(2, 8):
        server = one_class_server(length)
        graph = graph_of(server)
        yield equal(
            f"the graph's edges against the simulated transitions at L = {length}",
            set(graph.edges),
            simulated_transitions(server),
        )
        yield asserted(
            nx.is_directed_acyclic_graph(graph), otherwise=f"the graph has a cycle at L = {length}"
        )
    # The large cohort grows by more tokens than the two small ones hold.
    start = filling_memory([Fraction(mass) for mass in (1, 1, 900, 0)])
    before, after = occupied_labels(one_class_server(4), start, 1)
    yield less("1 against the number of labels that one step loses", 1, len(before - after))


def missing_transition(
    graph_of: GraphMaker, input_length: Fraction, length: int, orbit: int, stage: int
) -> str | None:
    server, cycle = numbered_orbit(input_length, length, orbit)
    empty_stages = sorted(set(range(length)) - set(cycle.stages))
    if not empty_stages:
        return None
    start = disturbed(server, cycle, empty_stages[stage % len(empty_stages)], Fraction(1, 10**6))
    supports = occupied_labels(server, start, 2 * length)
    before = gaps_of(supports[0], length)
    after = gaps_of(supports[-1], length)
    setting = f"For {described_server(server)}, the gaps {before} become {after}"
    if after != cycle.gaps:
        return f"{setting} instead of {cycle.gaps}."
    return None if graph_of(server).has_edge(before, after) else f"{setting}, but the graph has no such edge."


COLLAPSE_GRAPH = Claim(
    id="batching.cycles.collapse-graph",
    title="Which cycles collapse into which",
    origin=Origin.PAPER,
    source=KNOWN,
    statement=(
        "For one class with decode length L, a state's support is its set of occupied labels (stage - time) "
        "mod L. The transitions between supports form an acyclic graph. From a support of two labels or "
        "more, the loss of each single label can occur."
    ),
    uses=[EMPTY_LABELS.id, FAMILY.id],
    formula=collapse_graph,
    checks=[
        Observed("every orbit and empty stage for L <= 7", matches_the_simulator),
        trials(DISTURBED_ORBITS_SCOPE, missing_transition, DISTURBED_ORBITS, evaluations=25),
    ],
    mutants=[Mutant("reverses the arrows", lambda server: collapse_graph(server).reverse())],
)
