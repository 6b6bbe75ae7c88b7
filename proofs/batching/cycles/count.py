"""The periodic orbits of one class are counted by binary necklaces.

Result. The family of claim batching.cycles.family has (1 / L) sum_(d | L) phi(d) 2^(L/d) - 1 orbits.

Source. Derived here, with no claim to priority.

Symbols.
- L, d: the decode length, and a divisor of it.
- phi: Euler's totient function.

Argument. The family has one state for each non-empty set of occupied stages, and a step rotates that set. So
there is one orbit for each non-empty binary necklace of length L, which is a string of L bits up to rotation.
The sum is the usual count of necklaces, and the 1 takes away the empty one.

The machine does not check this argument. For L <= 11 it compares the formula, and the library's list of
patterns, with the cycles of the graph that rotates each set. For L <= 7 it counts the distinct orbits and
states in the simulator. For L <= 200 it counts the necklaces another way: by Burnside's lemma, their number
is the mean number of strings that a rotation leaves unchanged.
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache

import networkx as nx

from kvproof.evidence.toolkit import Case, Claim, Exact, Mutant, Observed, Origin, equal
from kvproof.proofs.batching.cycles.family import FAMILY
from kvproof.proofs.batching.support.credits import DERIVED
from kvproof.proofs.batching.support.orbits import INPUT, one_class_server
from kvproof.proofs.batching.support.runs import history
from kvproof.proofs.batching.support.searches import trials
from kvproof.proofs.batching.support.workloads import MEMORY
from kvproof.theory.batching.cycles import Gaps, count, cycle, gaps_of, patterns, shift_graph

OrbitCount = Callable[[int], int | Fraction]


@cache
def necklaces(length: int) -> set[Gaps]:
    """The gaps between the occupied stages, for each cycle of the graph that rotates sets of stages."""
    return {gaps_of(stage_sets[0], length) for stage_sets in nx.simple_cycles(shift_graph(length))}


def matches_the_graph(orbit_count: OrbitCount) -> Iterator[Case]:
    for length in range(1, 12):
        yield equal(
            f"the formula against the number of the graph's cycles at L = {length}",
            orbit_count(length),
            len(necklaces(length)),
        )
        yield equal(
            f"the library's patterns against the graph's cycles at L = {length}",
            sorted(patterns(length)),
            sorted(necklaces(length)),
        )


def matches_the_simulator(orbit_count: OrbitCount) -> Iterator[Case]:
    for length in range(1, 8):
        orbits = set()
        for gaps in necklaces(length):
            steps = history(one_class_server(length), cycle(INPUT, MEMORY, gaps).state, length)
            orbits.add(frozenset(step.state for step in steps))
        states = {state for orbit in orbits for state in orbit}
        yield equal(
            f"the formula against the simulated orbits at L = {length}", orbit_count(length), len(orbits)
        )
        yield equal(
            f"the simulated states against the non-empty sets of stages at L = {length}",
            len(states),
            2**length - 1,
        )


def differs_from_burnside(orbit_count: OrbitCount, length: int) -> str | None:
    unchanged = sum(2 ** math.gcd(rotation, length) for rotation in range(length))
    non_empty = Fraction(unchanged, length) - 1
    if orbit_count(length) == non_empty:
        return None
    return f"There are {non_empty} non-empty necklaces of length {length}, and not {orbit_count(length)}."


COUNT = Claim(
    id="batching.cycles.count",
    origin=Origin.NEW,
    source=DERIVED,
    statement=(
        "For one class with decode length L, the family of cycles has (1 / L) sum_(d | L) phi(d) 2^(L/d) - 1 "
        "orbits, one for each non-empty binary necklace. Here phi is Euler's totient function."
    ),
    uses=[FAMILY.id],
    formula=count,
    checks=[
        Exact("the cycles of the shift graph for L <= 11", matches_the_graph),
        Observed("L <= 7", matches_the_simulator),
        trials(
            "every L <= 200, by Burnside's lemma",
            differs_from_burnside,
            {"length": range(1, 201)},
            evaluations=200,
        ),
    ],
    mutants=[Mutant("takes every orbit to have period L", lambda length: Fraction(2**length - 1, length))],
)
