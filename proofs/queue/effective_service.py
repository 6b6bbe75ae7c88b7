"""Equation (9): the time for which a job holds the server under MLPT.

Result. For finite k, that time is S_eff = S + sum_(r<k) c_r 1{S > t_r}.

Source. Equation (9) and Algorithm 1 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory
Footprints and Costly Preemption", arXiv:2610.33923v1.

Model. One server runs MLPT, a policy with k levels. Each job enters level 1. The server takes the first job
of the lowest-numbered level that has one, and gives it one uninterrupted slice. At level r the slice is the
resume cost c_(r-1), and then service until the job ends or has had t_r in all. A job that has not ended joins
the back of level r + 1. Level k runs each job to its end.

Symbols.
- S: a job's service time, which includes its slowdown but no resume cost.
- t_r, c_r: the r-th threshold, in service time, and the cost of resuming a job that was stopped there. By
  convention t_0 = c_0 = 0. The paper has t_r = r theta, for one quantum theta.
- 1{S > t_r}: 1 if the job passes threshold r, and 0 otherwise. A job with S = t_r ends at level r.

Argument. The job holds the server for the sum of its slices. Going from k levels to k + 1 only cuts the last
slice in two, and adds c_k if the job passes t_k. So the formula follows by induction on k.

The machine proves that the sum of the slices is the formula, for every k. That the slices are those of
Algorithm 1 is for the reader to see in `_sum_of_slices`. The formula is also compared with the reference
loop, job by job, and with a simulation.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction

import sympy

from kvproof.evidence.toolkit import (
    WHOLE,
    Case,
    Claim,
    Exact,
    Mutant,
    Origin,
    Prediction,
    Simulation,
    Symbolic,
    Verdict,
    equal,
)
from kvproof.proofs.queue.slowdown.service_time import SERVICE_TIME, service_time
from kvproof.proofs.queue.support.induction import EVERY_K, JobFormula, equal_by_induction
from kvproof.proofs.queue.support.notation import EXAMPLE, MlptSystem, S, concrete_system, passes
from kvproof.proofs.queue.support.workloads import ATOMS, ATOMS_BY_LEVEL, mean_by_level, size_shares
from kvproof.proofs.support.sums import Index, total
from kvproof.sim.queue import reference
from kvproof.sim.queue.outcomes import Replications
from kvproof.theory.numbers.systems import Symbols, Value


def S_eff(system: MlptSystem, S: Value, passes: Callable[[Index], Value]) -> Value:
    """Equation (9), where passes(r) is 1{S > t_r}."""
    return S + total(lambda r: system.c(r) * passes(r), 1, system.k - 1)


def _sum_of_slices(system: MlptSystem) -> Value:
    def reaches(r: Index) -> Value:
        return 1 if r == 1 else passes(r - 1)

    def to_the_end(r: Index) -> Value:
        return system.c(r - 1) + S - system.t(r - 1)

    def to_the_threshold(r: Index) -> Value:
        return system.c(r - 1) + system.t(r) - system.t(r - 1)

    def slice_at(r: Index) -> Value:
        return (reaches(r) - passes(r)) * to_the_end(r) + passes(r) * to_the_threshold(r)

    return total(slice_at, 1, system.k - 1) + reaches(system.k) * to_the_end(system.k)


def is_the_sum_of_slices(formula: JobFormula) -> Iterator[Case]:
    return equal_by_induction("S_eff", lambda system: formula(system, S, passes), _sum_of_slices)


def _predicted(formula: JobFormula, size: Fraction | int) -> Value:
    """The formula's exact value for a job of this size in ATOMS."""
    queue = ATOMS.queue
    system = concrete_system(queue, ATOMS.policy, Symbols())
    time = service_time(sympy.Rational(size), sympy.Rational(queue.slowdown_at), sympy.Rational(queue.beta))
    return formula(system, time, lambda r: 1 if time > system.t(r) else 0)


def matches_the_reference_loop(formula: JobFormula) -> Iterator[Case]:
    arrivals = [5 * n for n in range(38)]
    # Each size from 1/2 to 19/2 comes twice, in a scrambled order.
    sizes = [Fraction(7 * n % 19 + 1, 2) for n in range(38)]
    for job in reference.run(ATOMS.queue, ATOMS.policy, arrivals, sizes):
        predicted = _predicted(formula, Fraction(job.size))
        yield equal(f"L = {job.size}", predicted, sympy.Rational(job.service + job.overhead))


def matches_the_simulation(formula: JobFormula, runs: Replications) -> Iterator[Prediction]:
    shares = size_shares(ATOMS.queue)
    for level, sizes in ATOMS_BY_LEVEL.items():
        ending = {size: share for size, share in shares.items() if size in sizes}
        mean = sum(share * _predicted(formula, size) for size, share in ending.items()) / sum(ending.values())
        observed = mean_by_level(runs, runs.service + runs.overhead, level)
        yield Prediction(f"jobs that end at level {level}", mean, observed, constant=len(ending) == 1)


def _without_the_last_cost(system: MlptSystem, S: Value, passes: Callable[[Index], Value]) -> Value:
    return S + total(lambda r: system.c(r) * passes(r), 1, system.k - 2)


EFFECTIVE_SERVICE = Claim(
    id="queue.mlpt.effective-service",
    title="The service time with resume costs",
    origin=Origin.PAPER,
    source="Eq. (9)",
    statement=(
        "Under MLPT with k levels, a job of service time S holds the server for S_eff = S + sum_(r<k) c_r "
        "1{S > t_r}. Here t_r is the r-th threshold, and c_r the cost of resuming from it."
    ),
    assumptions=["k is finite.", "A job with S = t_r completes and is not demoted."],
    uses=[SERVICE_TIME.id],
    expected=Verdict.PROVED,
    formula=S_eff,
    checks=[
        Symbolic(EVERY_K, is_the_sum_of_slices, points=[EXAMPLE], proves=(WHOLE,)),
        Exact("38 overlapping jobs in the reference loop", matches_the_reference_loop),
        Simulation(ATOMS.name, ATOMS.sample, matches_the_simulation),
    ],
    mutants=[Mutant("leaves out the last resume cost", _without_the_last_cost)],
)

CLAIMS = (EFFECTIVE_SERVICE,)
