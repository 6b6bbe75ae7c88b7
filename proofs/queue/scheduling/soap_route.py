"""Theorem 4.5 as a case of the SOAP theorem. This route needs neither Lemma 4.3 nor Lemma 4.4.

Result. By the SOAP theorem, a job that ends at level j of MLPT has the mean total wait

    lam N_j / (2 (1 - lam E[X_j]) (1 - lam E[X_(j-1)])) + a_(j-1) / (1 - lam E[X_(j-1)]) - a_(j-1).

This is the d_j of equation (23), and so the mean response time is that of equation (26).

Source. Derived here, for Theorem 4.5 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory
Footprints and Costly Preemption", arXiv:2610.33923v1. The SOAP theorem is claim queue.classical.soap.

Symbols.
- lam: the rate of the Poisson arrivals.
- k, j: the number of levels, and one of them.
- x_r: the time for which a job holds the server at level r, which is 0 if it never gets there.
- X_j = x_1 + ... + x_j, and X_0 = 0.
- N_j = E[X_j^2] + sum_(r>j) E[x_r^2].
- a_j: the value of X_j for a job that passes level j.
- R(a): a job's worst rank from the age a on.
- New(R): the service that a later arrival gets before its rank first reaches R.
- Old_i(R): an earlier arrival's service in its i-th interval of ages with rank at most R, counted from 0.

Argument.
1. MLPT has the schedule of the rank that is r at the age a_(r-1), and 0 elsewhere (claim queue.mlpt.is-soap).
2. For a job that ends at level j, R(a) is j up to the age a_(j-1), and 0 after it.
3. New(j) = X_(j-1), New(0) = 0 and Old_0(j) = X_j. The later intervals Old_i(j) are the slices x_r for r > j.
4. Put these into the SOAP formula, and take off the job's own time at the server. That is the wait above.
5. It equals equation (23), once equation (15) is in its slice form (claim queue.mlpt.slice-form).

The machine proves step 5 for every distribution and every k. It takes steps 2 to 4 itself, by reading the
intervals off the rank, for every distribution and up to 5 levels. For more levels those steps are the
author's. It also compares the resulting mean with the library's, in fractions.
"""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import NamedTuple

from kvproof.evidence.toolkit import WHOLE, Case, Claim, Exact, Mutant, Origin, Symbolic, equal
from kvproof.proofs.queue import level_wait
from kvproof.proofs.queue.classical import SOAP
from kvproof.proofs.queue.level_wait import a
from kvproof.proofs.queue.mean_response import PrintedTheorem, matches_the_solver
from kvproof.proofs.queue.merged_wait import b_J
from kvproof.proofs.queue.scheduling.soap_route_schedule import SAME_SCHEDULE, mlpt_ranks
from kvproof.proofs.queue.slice_form import SLICE_FORM, N
from kvproof.proofs.queue.slice_moments import moments_at
from kvproof.proofs.queue.support.assumptions import FINITE_LEVELS, FINITE_SQUARE, STABLE
from kvproof.proofs.queue.support.induction import EVERY_K
from kvproof.proofs.queue.support.notation import EXAMPLE, LevelFormula, MlptSystem, general_system, j, k
from kvproof.proofs.support.sums import Index
from kvproof.theory.numbers.systems import Value
from kvproof.theory.queue import slices

_MOST_LEVELS_READ = 5


def soap_wait(system: MlptSystem, j: Index, N: LevelFormula = N) -> Value:
    """The wait in the result. The paper's b_J is E[X_j]."""
    before = 0 if j == 1 else a(system, j - 1)
    stretch = 1 if j == 1 else 1 / (1 - system.lam * b_J(system, j - 1))
    return system.lam * N(system, j) * stretch / (2 * (1 - system.lam * b_J(system, j))) + before * (
        stretch - 1
    )


class _Piece(NamedTuple):
    """A range of ages with one rank. `length` is all of it, and the moments are of a job's service in it."""

    rank: int
    length: Value
    mean: Value
    square: Value


def _pieces(system: MlptSystem, levels: int) -> list[_Piece]:
    """Two for each slice: the one age at which it begins, and the rest. The last has no length to read."""
    pieces = []
    for level in range(1, levels + 1):
        ranks = mlpt_ranks(level)
        length = system.c(level - 1) + system.t(level) - system.t(level - 1) if level < levels else 0
        pieces.append(_Piece(ranks.at_start, 0, 0, 0))
        pieces.append(_Piece(ranks.within, length, *moments_at(system, level)))
    return pieces


def _square(interval: list[_Piece]) -> Value:
    """The mean square of a job's service in adjacent pieces. Service in one means all of those before."""
    square = 0
    before = 0
    for piece in interval:
        square += piece.square + 2 * before * piece.mean
        before += piece.length
    return square


def _wait_read_off(system: MlptSystem, pieces: list[_Piece], last: int) -> Value:
    """The SOAP formula for a job that ends in the piece `last`, less that job's own service."""

    def idle_share(stops_at: int) -> Value:
        """1 minus the load of the service that jobs get before their rank first reaches this one."""
        reached = next((index for index, piece in enumerate(pieces) if piece.rank >= stops_at), len(pieces))
        return 1 - system.lam * sum(piece.mean for piece in pieces[:reached])

    worst = [max(piece.rank for piece in pieces[index : last + 1]) for index in range(last + 1)]
    runs = groupby(pieces, key=lambda piece: piece.rank <= worst[0])
    old_squares = sum(_square(list(interval)) for is_ahead, interval in runs if is_ahead)
    # Ranks are whole numbers, so Old_0(R) ends where the rank reaches R + 1.
    wait = system.lam * old_squares / (2 * idle_share(worst[0] + 1) * idle_share(worst[0]))
    # The last piece must delay nothing, or the wait would depend on how much of it the job needs.
    assert idle_share(worst[last]) == 1
    return wait + sum(pieces[index].length * (1 / idle_share(worst[index]) - 1) for index in range(last))


def is_soaps_formula(wait: LevelFormula) -> Iterator[Case]:
    for levels in range(1, _MOST_LEVELS_READ + 1):
        system = general_system(levels)
        pieces = _pieces(system, levels)
        for level in range(1, levels + 1):
            read_off = _wait_read_off(system, pieces, last=2 * level - 1)
            yield equal(f"k = {levels}, j = {level}", wait(system, level), read_off)


def is_equation_23(wait: LevelFormula) -> Iterator[Case]:
    def d_J(system: MlptSystem, level: Index) -> Value:
        return slices.merged_wait(system.lam, N(system, level), b_J(system, level))

    for levels, level in ((1, 1), (k + 1, 1), (k, j + 1), (k + 1, k + 1)):
        system = general_system(levels)
        yield equal(f"d at level {level} of {levels}", wait(system, level), level_wait.d(system, level, d_J))


def gives_the_solvers_mean(wait: LevelFormula) -> Iterator[Case]:
    return matches_the_solver(partial(PrintedTheorem, d=wait))


def _N_of_the_first_interval(system: MlptSystem, j: Index) -> Value:
    if j == system.k:
        return N(system, j)
    return N(system, j) - system.sum_over_levels(lambda r: moments_at(system, r)[1], first=j + 1)


def _with_the_first_slices_unstretched(system: MlptSystem, j: Index) -> Value:
    if j == 1:
        return soap_wait(system, j)
    return soap_wait(system, j) - a(system, j - 1) * (1 / (1 - system.lam * b_J(system, j - 1)) - 1)


FROM_SOAP = Claim(
    id="queue.mlpt.mean-from-soap",
    origin=Origin.NEW,
    source="kvproof, for Theorem 4.5",
    statement=(
        "For the rank that gives MLPT's schedule, the SOAP formula gives a job that ends at level j the mean "
        "wait d_j of equation (23). So Theorem 4.5 is a case of the SOAP theorem."
    ),
    assumptions=[STABLE, FINITE_LEVELS, FINITE_SQUARE],
    uses=[SOAP.id, SAME_SCHEDULE.id, SLICE_FORM.id],
    formula=soap_wait,
    checks=[
        Symbolic(
            f"every size distribution and {EVERY_K}, from the wait that the author reads off SOAP",
            is_equation_23,
            points=[EXAMPLE],
            proves=(WHOLE,),
        ),
        Symbolic(
            f"the intervals read off the rank, for every size distribution and k = 1 to {_MOST_LEVELS_READ}",
            is_soaps_formula,
            points=[EXAMPLE],
        ),
        Exact("the library's solver for k = 1 to 8, on both clocks", gives_the_solvers_mean),
    ],
    mutants=[
        Mutant("leaves out the later intervals Old_i", partial(soap_wait, N=_N_of_the_first_interval)),
        Mutant("lets no later arrival delay the first slices", _with_the_first_slices_unstretched),
    ],
)

CLAIMS = (FROM_SOAP,)
