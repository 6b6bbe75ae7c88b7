"""The distribution of the delay before a job's last slice under MLPT.

Result. In a stable queue, a job that ends at level j starts its last slice after a delay whose Laplace
transform at s > 0 is V_j~(e) exp(-e a_(j-1)), where e is the positive root of the first equation below.

    e = s + lam (1 - X_(j-1)~(e))
    V_j~(e) = ((1 - rho) e + lam sum_(r>j) P(S > t_(r-1)) (1 - x_r~(e))) / (e - lam (1 - X_j~(e)))

Source. Derived here, by the argument of Lemma 4.4 in J. Ni and V. Tripathi, "Queuing for Inference: Dynamic
Memory Footprints and Costly Preemption", arXiv:2610.33923v1.

Model. One server runs MLPT, a policy with k levels. Each job enters level 1. The server takes the first job
of the lowest-numbered level that has one, and gives it one uninterrupted slice. At level r the slice is the
resume cost c_(r-1), and then service until the job ends or has had t_r in all. A job that has not ended joins
the back of level r + 1. Level k runs each job to its end.

Symbols.
- lam: the rate of the Poisson arrivals.
- S: a job's service time, which includes its slowdown but no resume cost.
- t_r, c_r: the r-th threshold, in service time, and the cost of resuming a job that was stopped there. By
  convention t_0 = c_0 = 0.
- rho: the load, with the resume costs.
- Z~: the Laplace transform of a time Z, so that Z~(s) = E[exp(-s Z)].
- x_r: the time for which a job that reaches level r holds the server there.
- X_j: the time for which a job holds the server in levels 1 to j.
- a_j = t_j + sum_(r<j) c_r: the value of X_j for a job that passes level j.
- V_j: the wait for a first slice if levels 1 to j are merged into one.

Argument.
1. The merged level is an M/G/1 queue with the service time X_j. Whenever it is empty, the server idles or
   gives a whole slice to a later level. So V_j is the wait in a queue with vacations, and V_j~ is that
   queue's transform.
2. Without later arrivals, the last slice would start after V_j + a_(j-1).
3. Each later arrival goes first for its own X_(j-1). So the delay is a busy period that opens with
   V_j + a_(j-1) of work, which replaces s by e.

The machine does not check this argument. For one queue with five sizes, it compares the transform's slope at
0 with the mean delay of Lemma 4.4 (claim queue.mlpt.level-wait), and its values with a simulation. It also
compares the library's transform of the response time, which gives the quantiles, with this one.
"""

from collections.abc import Iterator
from functools import cache

import mpmath as mp
import numpy as np
from numpy.typing import NDArray

from kvproof.evidence.toolkit import (
    Case,
    Claim,
    Mutant,
    Numeric,
    Origin,
    Prediction,
    Sample,
    Simulation,
    equal,
)
from kvproof.proofs.queue import level_wait
from kvproof.proofs.queue.support.assumptions import STABLE
from kvproof.proofs.queue.support.workloads import ATOMS, ATOMS_BY_LEVEL, size_shares
from kvproof.sim.queue import reference
from kvproof.theory.queue.transform import KeptLevels, Transform

_SYSTEM = ATOMS.system
# For each level at which jobs end, the values of s at which its transform is simulated. Later levels have
# longer delays, and so take smaller values.
_SIMULATED_AT = {1: (0.2, 1), 2: (0.03, 0.1), 4: (0.015, 0.04)}

# For each level and s, the estimate from each replication.
SimulatedTransforms = dict[tuple[int, float], NDArray[np.float64]]


@cache
def _kinds_of_job() -> list[tuple[float, list[float]]]:
    """For each size in ATOMS, its share of the jobs and its slices x_1, x_2, ..."""
    kinds = []
    for size, share in size_shares(ATOMS.queue).items():
        (job,) = reference.run(ATOMS.queue, ATOMS.policy, [0], [size])
        ages = [*map(_SYSTEM.t, range(job.level)), float(job.service)]
        slices = [_SYSTEM.c(r) + ages[r + 1] - ages[r] for r in range(job.level)]
        kinds.append((float(share), slices))
    return kinds


def _load() -> float:
    return float(_SYSTEM.lam * sum(share * sum(slices) for share, slices in _kinds_of_job()))


class Delay:
    """The formula, for the queue ATOMS."""

    def one_minus_X(self, j: int, e: mp.mpf) -> mp.mpf:
        """1 - X_j~(e)."""
        return sum(-share * mp.expm1(-e * sum(slices[:j])) for share, slices in _kinds_of_job())

    def later_slices(self, j: int, e: mp.mpf) -> mp.mpf:
        """The sum over r > j of P(S > t_(r-1)) (1 - x_r~(e))."""
        return sum(-share * mp.expm1(-e * x) for share, slices in _kinds_of_job() for x in slices[j:])

    def root(self, j: int, s: mp.mpf) -> mp.mpf:
        return mp.findroot(lambda e: s + _SYSTEM.lam * self.one_minus_X(j - 1, e) - e, (s, 2 * s))

    def transform(self, j: int, s: float) -> mp.mpf:
        lam = _SYSTEM.lam
        e = self.root(j, mp.mpf(s))
        V = ((1 - _load()) * e + lam * self.later_slices(j, e)) / (e - lam * self.one_minus_X(j, e))
        return V * mp.exp(-e * _a(j - 1))


def _a(j: int) -> float:
    return float(level_wait.a(_SYSTEM, j))


def matches_the_mean_and_the_library(delay: Delay, effort: int) -> Iterator[Case]:
    step = 10.0 ** (-8 - 2 * effort)
    for j in ATOMS_BY_LEVEL:
        slope = (delay.transform(j, 2 * step) - delay.transform(j, step)) / step
        yield equal(f"the mean delay at level {j}", -slope, level_wait.d(_SYSTEM, j) + _a(j - 1))

    with np.errstate(all="ignore"):
        levels = KeptLevels(ATOMS.queue, ATOMS.policy, _load(), load_error=0, tolerance=0)
        library = Transform(levels, levels.cells.pieces(np.inf, halvings=0))
    for s in (0.01, 0.3, 2):
        # The library keeps the jobs that never wait apart from the rest.
        never_waiting = sum(
            share * levels.never_waiting[len(slices) - 1] * np.exp(-s * sum(slices))
            for share, slices in _kinds_of_job()
        )
        found = library(np.array([s], dtype=complex), reach=np.inf).waiting[0].real + never_waiting
        mixture = sum(
            share * delay.transform(len(slices), s) * mp.exp(-s * slices[-1])
            for share, slices in _kinds_of_job()
        )
        yield equal(f"the transform of the response time at {s}", mixture, found)


def _draw_transforms(seed: int, thorough: bool) -> SimulatedTransforms:
    estimates: dict[tuple[int, float], list[float]] = {}
    for _, jobs in ATOMS.traced(seed, 100_000):
        waits = jobs.response - jobs.service - jobs.overhead
        for j, values in _SIMULATED_AT.items():
            delays = waits[jobs.level == j] + _a(j - 1)
            for s in values:
                estimates.setdefault((j, s), []).append(np.exp(-s * delays).mean())
    return {key: np.array(means) for key, means in estimates.items()}


def matches_the_simulation(delay: Delay, simulated: SimulatedTransforms) -> Iterator[Prediction]:
    for (j, s), observed in simulated.items():
        yield Prediction(f"level {j}, s = {s}", float(delay.transform(j, s)), observed)


class _WithoutLaterArrivals(Delay):
    def root(self, j: int, s: mp.mpf) -> mp.mpf:
        return s


class _WithOneLevelTooMany(Delay):
    def root(self, j: int, s: mp.mpf) -> mp.mpf:
        return super().root(j + 1, s)


DELAY_TRANSFORM = Claim(
    id="queue.mlpt.delay-transform",
    origin=Origin.NEW,
    source="kvproof",
    statement=(
        "A job that ends at level j starts its last slice after a delay whose Laplace transform at s is "
        "V_j~(e) exp(-e a_(j-1)), where e = s + lam (1 - X_(j-1)~(e)). Here ~ marks a transform, lam is the "
        "arrival rate, and V_j is the wait with the first j levels merged. X_(j-1) is the time for which a "
        "job holds the server before level j, and a_(j-1) is that time for a job that reaches level j."
    ),
    assumptions=[STABLE],
    uses=[level_wait.LEVEL_WAIT.id],
    formula=Delay(),
    checks=[
        Numeric(
            f"the mean delays and the library's transform, for {ATOMS.name}",
            matches_the_mean_and_the_library,
            1e-7,
        ),
        Simulation(
            "each level of that queue at which jobs end, at two values of s",
            Sample("delay transforms", _draw_transforms),
            matches_the_simulation,
        ),
    ],
    mutants=[
        Mutant("forgets the later arrivals", _WithoutLaterArrivals()),
        Mutant("lets later arrivals go first at level j too", _WithOneLevelTooMany()),
    ],
)

CLAIMS = (DELAY_TRANSFORM,)
