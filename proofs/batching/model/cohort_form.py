"""After L steps, one mass for each stage describes the whole state.

Result. After at most L steps, class k has mass p_k y_j at each of its stages j. A step then gives, from the
top stage down,

    y'_j = min(y_(j-1), R / W_j) for j >= 1,    and    y'_0 = R / W_0.

Source. Derived here, with no claim to priority.

Symbols.
- l0_k, l_k, p_k: the input length, the decode length and the share of class k. L is the greatest l_k.
- y_j, y'_j: the mass of the cohort at stage j = 0 .. L - 1, before and after a step. A cohort is what was
  admitted in one step.
- W_j: the weight of stage j, which is the sum of p_k (l0_k + 1 + j) over the classes with l_k > j.
- M, R: the memory, and the part of it that the stages above j leave after the step.
- W, y: in the symbolic check, the weight of one stage and the mass that enters it.
- u, v, epsilon: any two non-negative numbers and any positive one.

Argument.
1. Eviction takes from the lowest stage first. So a stage loses only the excess that is left when all the
   lower ones have gone, and what it keeps depends only on the memory that the higher stages want.
2. The classes at a stage lose the same fraction, so a cohort keeps the shares in which it was admitted. After
   L steps only such cohorts are left.
3. Admission fills the room that is left at stage 0.

The machine checks step 1 for one stage, with symbols, in each of three regimes: all of the stage fits, part
of it does, or none. Steps 2 and 3 are left to the reader. It also compares the map with the simulator for
four workloads, from states that are not in the shares.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

import sympy
from sympy import Expr

from kvproof.evidence.toolkit import WHOLE, Case, Claim, Mutant, Observed, Origin, Symbolic, Verdict, equal
from kvproof.model.batching import BatchServer, Workload
from kvproof.proofs.batching.support.credits import DERIVED
from kvproof.proofs.batching.support.eviction import least
from kvproof.proofs.batching.support.runs import cohorts
from kvproof.proofs.batching.support.wording import described
from kvproof.proofs.batching.support.workloads import MEMORY, VARIED
from kvproof.sim.batching import reference
from kvproof.sim.batching.reference import State
from kvproof.theory.batching import cohorts as cohort_map
from kvproof.theory.batching.formulas import weights
from kvproof.theory.numbers.systems import Value

M, W, y, epsilon = sympy.symbols("M W y epsilon", positive=True)
u, v = sympy.symbols("u v", nonnegative=True)

# What a stage keeps, from the arguments of `kept`: a mass, the room, the weight and perhaps a minimum.
Keeping = Callable[..., Value]


class Regime(NamedTuple):
    name: str
    entering: Expr
    wanted_higher: Expr  # the memory that the higher stages want
    memory: Expr


REGIMES = (
    Regime("the stage fits", entering=y, wanted_higher=u, memory=u + W * y + v),
    Regime("part of the stage fits", entering=v + epsilon, wanted_higher=u, memory=u + W * v),
    Regime("the higher stages overflow", entering=y, wanted_higher=M + u, memory=M),
)


def positive_part(value: Expr) -> Expr:
    return sympy.Max(sympy.expand(value), 0)


def evicts_from_below(keep: Keeping) -> Iterator[Case]:
    for name, entering, wanted_higher, memory in REGIMES:
        # The lower stages have gone first, so this one gives up whatever excess is left.
        excess = wanted_higher + W * entering - memory
        tokens_lost = least(W * entering, positive_part(excess))
        room = positive_part(memory - wanted_higher)
        staying = keep(entering, room, W, least)
        yield equal(
            f"the mass that the map keeps against what eviction leaves, when {name}",
            staying,
            entering - tokens_lost / W,
        )
        yield equal(
            f"the room that the map leaves against the free memory, when {name}",
            room - W * staying,
            positive_part(-excess),
        )


def out_of_shares(workload: Workload) -> State:
    """A state whose masses bear no relation to the shares."""
    rows = []
    for k, c in enumerate(workload.classes):
        rows.append(tuple(Fraction(1 + (3 * k + stage) % 4) for stage in range(c.length)))
    return tuple(rows)


def matches_the_simulator(keep: Keeping) -> Iterator[Case]:
    for workload in VARIED:
        server = BatchServer(workload, MEMORY)
        state = out_of_shares(workload)
        for time in range(5 * workload.length):
            before = state
            state = reference.step(server, before).state
            if time >= workload.length:
                predicted = cohort_map.step(weights(workload), MEMORY, cohorts(server, before), keep)
                yield equal(
                    f"the map against the simulator in step {time + 1}, for {described(workload)}",
                    reference.from_cohorts(server, predicted),
                    state,
                )


COHORT_FORM = Claim(
    id="batching.model.cohort-form",
    origin=Origin.NEW,
    source=DERIVED,
    statement=(
        "Let L be the greatest decode length, p_k the share of class k, and W_j the memory that a unit of "
        "admitted mass holds at stage j. After at most L steps class k has mass p_k y_j at stage j, with the "
        "same y_j for every class. From the top stage down, a step gives y'_j = min(y_(j-1), R / W_j) and "
        "y'_0 = R / W_0, where R is the memory that the higher stages leave."
    ),
    expected=Verdict.PROVED,
    formula=cohort_map.kept,
    checks=[
        Symbolic("every workload, stage and state", evicts_from_below, proves=(WHOLE,)),
        Observed("four workloads, from states that are not in their shares", matches_the_simulator),
    ],
    mutants=[Mutant("never evicts", lambda mass, *_: mass)],
)
