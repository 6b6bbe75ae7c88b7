"""Among the cycles of one class, those with evenly spaced cohorts have the highest throughput.

Result. Among the cycles with m cohorts, the best has gaps that differ by at most 1, and the worst has the
gaps (1, .., 1, L - m + 1). The cycle with a single cohort is the worst of all.

Source. Derived here, with no claim to priority.

Symbols.
- l0, L, M: the input length, the decode length and the memory.
- m: the number of a cycle's cohorts. Its gaps are the m distances between them, and sum to L.
- Q: the sum of the squared gaps. The throughput is 2 M / (2 l0 L + L^2 + Q) (claim batching.cycles.family).
- n, n + 2 + d: two gaps, of which the second is larger by at least 2.
- n, g: in step 2, the two parts into which a gap is split.
- j, u: the sum of the other gaps, and the sum of their squares.

Argument.
1. Moving a stage from one gap to another that is at least 2 smaller lowers Q, and so raises the throughput.
   Repeating this move ends at even gaps, and repeating its reverse ends at (1, .., 1, L - m + 1).
2. Splitting a gap also lowers Q, and every pattern comes from the single gap L by splitting.

The machine checks that both moves raise the throughput, with symbols. Where the repetitions end is left to
the reader. It also ranks every cycle with L = 9 in the simulator.
"""

from collections.abc import Callable, Iterator

import sympy
from sympy import Expr

from kvproof.evidence.toolkit import (
    WHOLE,
    Case,
    Claim,
    Mutant,
    Observed,
    Origin,
    Symbolic,
    Verdict,
    at_most,
    equal,
    less,
)
from kvproof.proofs.batching.cycles.family import FAMILY
from kvproof.proofs.batching.support.credits import DERIVED
from kvproof.proofs.batching.support.orbits import INPUT, run_from_orbit, squared_gaps
from kvproof.proofs.batching.support.workloads import MEMORY
from kvproof.theory.batching.cycles import patterns
from kvproof.theory.batching.formulas import cycle_throughput
from kvproof.theory.numbers.systems import Value

l0, u = sympy.symbols("l_0 u", nonnegative=True)
M = sympy.Symbol("M", positive=True)
L, n, g = sympy.symbols("L n g", integer=True, positive=True)
j, d = sympy.symbols("j d", integer=True, nonnegative=True)

# The throughput, from l0, M, L and Q.
Throughput = Callable[[Value, Value, Value, Value], Value]


def rises_as_gaps_even_out(throughput: Throughput) -> Iterator[Case]:
    def with_gaps(first: Expr, second: Expr) -> Expr:
        return throughput(l0, M, first + second + j, first**2 + second**2 + u)

    # Step 1.
    yield less(
        "the throughput before against after a stage moves to a smaller gap",
        with_gaps(n, n + 2 + d),
        with_gaps(n + 1, n + 1 + d),
    )
    # Step 2.
    yield less(
        "the throughput before against after a gap is split",
        throughput(l0, M, L, (n + g) ** 2 + u),
        throughput(l0, M, L, n**2 + g**2 + u),
    )


def ranks_the_simulated_cycles(throughput: Throughput) -> Iterator[Case]:
    length = 9
    for m in range(1, length + 1):
        ranked = [gaps for gaps in patterns(length) if len(gaps) == m]
        ranked.sort(key=lambda gaps: throughput(INPUT, MEMORY, length, squared_gaps(gaps)))
        simulated = [run_from_orbit(gaps).throughput or 0 for gaps in ranked]
        yield equal(
            f"the simulated throughputs in the predicted against the true order, for {m} cohorts",
            simulated,
            sorted(simulated),
        )
        most_uneven = (1,) * (m - 1) + (length - m + 1,)
        yield equal(f"the worst against the most uneven gaps, for {m} cohorts", ranked[0], most_uneven)
        best = ranked[-1]
        yield at_most(f"the range of the best gaps against 1, for {m} cohorts", max(best) - min(best), 1)


ORDER = Claim(
    id="batching.cycles.order",
    origin=Origin.NEW,
    source=DERIVED,
    statement=(
        "A cycle of one class has gaps between its cohorts that sum to the decode length L. Among cycles "
        "with m cohorts, the most even gaps give the best throughput and (1, .., 1, L - m + 1) the worst. "
        "The single cohort is the worst of all."
    ),
    uses=[FAMILY.id],
    expected=Verdict.PROVED,
    formula=cycle_throughput,
    checks=[
        Symbolic(
            "every l0, L and m",
            rises_as_gaps_even_out,
            points=[{L: 9, n: 2, g: 3, d: 1, j: 3, u: 5}],
            proves=(WHOLE,),
        ),
        Observed("every pattern with L = 9", ranks_the_simulated_cycles),
    ],
    mutants=[Mutant("subtracts the squared gaps", lambda l0, M, L, Q: cycle_throughput(l0, M, L, -Q))],
)
