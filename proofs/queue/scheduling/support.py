"""What the claims about scheduling share: jobs of finitely many kinds, and two checks of a formula for them.

With finitely many kinds every mean is a sum of fractions, so each claim can restate its formula as it is
written. Many jobs then tie, which tests the tie rule too.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import pairwise

from kvproof.evidence.check import Check
from kvproof.evidence.toolkit import Case, Exact, Prediction, Simulation, equal
from kvproof.model.policy import Policy
from kvproof.model.queue import Queue
from kvproof.model.sizes import Discrete, as_classes
from kvproof.proofs.queue.support.workloads import Scenario
from kvproof.queue.construction import model
from kvproof.queue.formulas import solve
from kvproof.sim.queue.outcomes import Replications

MARGIN = 0.02
FREE_PREEMPTION = "Preemption is free."
EARLIEST_WINS = "Ties go to the earliest arrival, even against the running job."

# Each size is a class of its own, so that the simulator reports the mean of each. The load is 0.4.
THREE_SIZES = model(job_classes=[("0.08", {1: 1}), ("0.06", {2: 1}), ("0.05", {4: 1})])
# The predictions of different sizes tie, as 1 * 2 and 4 / 2 do.
THREE_SIZES_WITH_NOISE = replace(THREE_SIZES, noise=model({"1/2": "1/2", 2: "1/2"}, load=1).size)
# The order of the classes is not that of their sizes. The load is 0.42.
THREE_CLASSES = model(job_classes=[("0.06", {1: 0.5, 3: 0.5}), ("0.06", {4: 1}), ("0.06", {1: 1})])
# For the exact check only. Some jobs have size 0, two classes share a size, and the load is 0.99.
_CROWDED = model(
    job_classes=[("0.3", {0: 0.5, 3: 0.5}), ("0.2", {"0.3": 0.5, "1.5": 0.5}), ("0.12", {3: 1})],
    noise={"0.2": 0.3, 1: 0.4, "2.5": 0.3},
)


@dataclass(frozen=True)
class Job:
    """A kind of job, and the rate at which such jobs arrive. The classes count from 1."""

    rate: Fraction
    size: Fraction
    prediction: Fraction
    job_class: int


@dataclass(frozen=True)
class Jobs:
    kinds: tuple[Job, ...]

    def rate_of(self, amount: Callable[[Job], Fraction | int]) -> Fraction:
        """lam E[amount]: how much of it arrives in a unit of time."""
        return sum((job.rate * amount(job) for job in self.kinds), Fraction(0))

    def load(self, counts: Callable[[Job], bool]) -> Fraction:
        """The load of the jobs that count."""
        return self.rate_of(lambda job: job.size if counts(job) else 0)

    def integral(self, step: Callable[[Fraction], Fraction], low: Fraction, high: Fraction) -> Fraction:
        """The integral of a function that changes only at the jobs' sizes and predictions."""
        changes = {value for job in self.kinds for value in (job.size, job.prediction) if low < value < high}
        edges = sorted({low, high, *changes})
        return sum(((end - start) * step((start + end) / 2) for start, end in pairwise(edges)), Fraction(0))


# The mean response time of one kind of job, from all the jobs, that kind, and any parameters of the policy.
Response = Callable[..., Fraction]


def jobs_of(queue: Queue) -> Jobs:
    """The kinds of job in a queue that has discrete sizes and noise, an arrival rate, and no slowdown."""
    classes = as_classes(queue.size)
    noise = queue.noise or Discrete((Fraction(1),), (Fraction(1),))
    assert isinstance(noise, Discrete)
    assert isinstance(queue.arrivals, Fraction)
    kinds = []
    for number, (sizes, class_share) in enumerate(zip(classes.sizes, classes.shares, strict=True), 1):
        assert isinstance(sizes, Discrete)
        for size, share in zip(sizes.values, sizes.shares, strict=True):
            for factor, chance in zip(noise.values, noise.shares, strict=True):
                kinds.append(Job(queue.arrivals * class_share * share * chance, size, size * factor, number))
    return Jobs(tuple(kinds))


def _mean(formula: Response, jobs: Jobs, job_class: int | None = None) -> Fraction:
    """The formula's mean over one class, or over all jobs."""
    counted = Jobs(tuple(job for job in jobs.kinds if job_class in (None, job.job_class)))
    return counted.rate_of(lambda job: formula(jobs, job)) / counted.rate_of(lambda _: 1)


def with_exact_predictions(formula: Response) -> Response:
    """The slip of taking each job's size for its prediction."""

    def slipped(jobs: Jobs, job: Job, **parameters: Fraction) -> Fraction:
        kinds = tuple(replace(kind, prediction=kind.size) for kind in jobs.kinds)
        return formula(Jobs(kinds), replace(job, prediction=job.size), **parameters)

    return slipped


def checks_of(queue: Queue, policy: Policy, jobs: int = 25_000, **parameters: Fraction) -> list[Check]:
    """A simulation of each class's mean in this queue, and a comparison with the library's exact mean.

    The formula is given the policy's `parameters`.
    """
    scenario = Scenario(f"three classes of discrete sizes under {policy}", queue, policy, jobs)

    def mean(formula: Response, of: Queue, job_class: int | None = None) -> Fraction:
        return _mean(partial(formula, **parameters), jobs_of(of), job_class)

    def matches_the_simulation(formula: Response, runs: Replications) -> Iterator[Prediction]:
        for number, means in enumerate((runs.class_response / runs.class_jobs).T, 1):
            yield Prediction(f"E[T] of class {number}", mean(formula, queue, number), means)

    def matches_the_library(formula: Response) -> Iterator[Case]:
        for name, each in (("the simulated queue", queue), ("a queue at load 0.99", _CROWDED)):
            yield equal(f"E[T] in {name}", mean(formula, each), solve(each, policy).exact)

    return [
        Simulation(scenario.name, scenario.sample, matches_the_simulation, MARGIN),
        Exact(f"the library's mean in two queues with ties, under {policy}", matches_the_library),
    ]
