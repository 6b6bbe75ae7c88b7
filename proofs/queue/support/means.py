"""Simulated mean response times, in the form that a statistical check reads."""

from kvproof.evidence.run_length import Estimates
from kvproof.model.policy import Policy
from kvproof.model.queue import Queue
from kvproof.queue.cautions import UNRELIABLE
from kvproof.queue.simulation import Estimate, estimate_with_runs
from kvproof.queue.withholding import far_too_short, why_no_mean
from kvproof.runtime.errors import InputError
from kvproof.sim.queue.outcomes import Replications

REPLICATIONS = 32
FAR_TOO_SHORT = "The run is far too short for this load and these sizes. Raise `jobs`"


class NothingToMeasure(InputError):
    """The queue diverges, or is not known to have the quantity that was asked for."""


def means(queue: Queue, policy: Policy, jobs: int, seed: int) -> Estimates:
    """The mean of each replication of `jobs` jobs. A run that is far too short has none."""
    found, runs = estimate_with_runs(queue, policy, jobs=jobs, replications=REPLICATIONS, seed=seed)
    return means_of(queue, policy, found, runs)


def means_of(queue: Queue, policy: Policy, found: Estimate, runs: Replications) -> Estimates:
    """As `means`, of a simulation that has been run."""
    if found.mean_response is None:
        has_mean = why_no_mean(queue, policy, runs).reason is None
        if has_mean and far_too_short(queue, policy, found.jobs + found.warmup, in_busy_periods=False):
            return Estimates((), FAR_TOO_SHORT)
        raise NothingToMeasure(f"There is no mean to compare with. {found.notes[-1]}")
    doubts = (note.rstrip(".") for note in found.notes if note in UNRELIABLE)
    return Estimates(found.replication_means, next(doubts, None))
