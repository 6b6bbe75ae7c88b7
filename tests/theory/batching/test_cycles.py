"""The list of orbits, and the graphs on them."""

from fractions import Fraction

import networkx as nx

from kvproof import batch
from kvproof.theory.batching.cohorts import Orbit, orbit_with_pivots


def test_the_collapse_graph():
    found = batch.cycles(batch.workload("2:6"), 100)
    graph = found.collapse_graph()
    assert len(graph) == found.count == len(list(nx.simple_cycles(found.shift_graph()))) == 13
    assert set(graph.successors((1, 1, 4))) == {(1, 5), (2, 4)}
    assert [gaps for gaps, stable in graph.nodes(data="stable") if stable] == [(6,)]
    assert graph.nodes[2, 2, 2]["period"] == 2
    assert all(graph.nodes[a]["throughput"] > graph.nodes[b]["throughput"] for a, b in graph.edges)


def test_the_lazy_list_is_complete_at_length_18():
    found = batch.cycles(batch.workload("2:18"), 100)
    assert len({orbit.gaps for orbit in found}) == found.count == 14_601


def test_equal_weights_have_no_isolated_or_attracting_orbit():
    weights = [Fraction(1), Fraction(1)]
    # Two steps swap the masses back, so every full state has period 2.
    assert orbit_with_pivots(weights, Fraction(24), (0, 0)) is None
    # All that enters the second stage just fits, so the cut is not strict.
    assert orbit_with_pivots(weights, Fraction(24), (0, 1)) == Orbit((0, 24), attracting=False)
