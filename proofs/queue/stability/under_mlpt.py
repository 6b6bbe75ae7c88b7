"""Lemma 4.2: stability under MLPT.

Result. For finite k, the queue is stable if and only if

    lam (E[S] + sum_(r<k) c_r P(S > t_r)) < 1.                                                (12)

Source. Lemma 4.2 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1.

Model. One server runs MLPT, a policy with k levels. Each job enters level 1. The server takes the first job
of the lowest-numbered level that has one, and gives it one uninterrupted slice. At level r the slice is the
resume cost c_(r-1), and then service until the job ends or has had t_r in all. A job that has not ended joins
the back of level r + 1. Level k runs each job to its end.

Symbols.
- lam: the rate of the Poisson arrivals.
- S: a job's service time, which includes its slowdown but no resume cost.
- t_r, c_r: the r-th threshold, in service time, and the cost of resuming a job that was stopped there. By
  convention t_0 = c_0 = 0. The paper has t_r = r theta, for one quantum theta.
- S_eff = S + sum_(r<k) c_r 1{S > t_r}: the time for which a job holds the server.

Argument.
1. The server never idles while a job is present. Every demotion is paid for, so S_eff depends on the job's
   size alone. The backlog is therefore that of an M/G/1 queue, and Loynes's theorem applies.
2. The left side of equation (12) is lam E[S_eff], the mean rate at which work arrives.

The machine proves step 2 for every distribution and every k. Step 1 is an argument about the process, and is
checked only by simulating just below and just above the limit.
"""

from collections.abc import Iterator

from kvproof.evidence.toolkit import Case, Claim, Mutant, Origin, Symbolic
from kvproof.model.queue import Queue
from kvproof.proofs.queue.classical import LOYNES
from kvproof.proofs.queue.effective_service import S_eff
from kvproof.proofs.queue.mean_effective_service import MEAN_EFFECTIVE_SERVICE, mean_S_eff
from kvproof.proofs.queue.support.assumptions import FINITE_LEVELS, NOT_LAZY
from kvproof.proofs.queue.support.induction import EVERY_K, is_moment_by_induction
from kvproof.proofs.queue.support.notation import EXAMPLE, MlptSystem, SystemFormula, concrete_system
from kvproof.proofs.queue.support.stability_limit import near_the_limit
from kvproof.proofs.queue.support.workloads import SMOOTH
from kvproof.theory.numbers.systems import Value

LOAD = "the printed load is the rate at which work arrives"
REDUCTION = "the backlog is that of a work-conserving M/G/1 queue"


def effective_load(system: MlptSystem) -> Value:
    """The left side of equation (12). Its bracket is equation (10)."""
    return system.lam * mean_S_eff(system)


def is_the_rate_of_work(formula: SystemFormula) -> Iterator[Case]:
    return is_moment_by_induction(lambda system: formula(system) / system.lam, S_eff, power=1)


def _load_of(formula: SystemFormula, queue: Queue) -> float:
    return float(formula(concrete_system(queue, SMOOTH.policy)))


MLPT_STABILITY = Claim(
    id="queue.mlpt.stability",
    title="Stability under MLPT",
    origin=Origin.PAPER,
    source="Lemma 4.2",
    statement=(
        "Under MLPT with k levels, the queue is stable if and only if lam (E[S] + sum_(r<k) c_r "
        "P(S > t_r)) < 1. Here lam is the arrival rate, S is a job's service time, t_r is the r-th "
        "threshold, and c_r is the cost of resuming from it."
    ),
    assumptions=[FINITE_LEVELS, NOT_LAZY],
    uses=[LOYNES.id, MEAN_EFFECTIVE_SERVICE.id],
    parts=[LOAD, REDUCTION],
    formula=effective_load,
    checks=[
        Symbolic(
            f"every size distribution and {EVERY_K}", is_the_rate_of_work, points=[EXAMPLE], proves=(LOAD,)
        ),
        near_the_limit(SMOOTH, ("0.55", "0.6"), _load_of),
    ],
    mutants=[Mutant("leaves the resume costs out of the load", lambda system: system.lam * system.moment(1))],
)

CLAIMS = (MLPT_STABILITY,)
