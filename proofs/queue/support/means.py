"""Simulated mean response times, in the form that a statistical check reads."""

from kvproof.evidence.run_length import Estimates
from kvproof.model.policy import Policy
from kvproof.model.queue import Queue
from kvproof.queue.cautions import UNRELIABLE
from kvproof.queue.simulation import simulate
from kvproof.queue.withholding import far_too_short
from kvproof.runtime.errors import InputError

REPLICATIONS = 32


def means(queue: Queue, policy: Policy, jobs: int, seed: int) -> Estimates:
    """The mean of each replication of `jobs` jobs. A run that is far too short has none."""
    found = simulate(queue, policy, jobs=jobs, replications=REPLICATIONS, seed=seed)
    if found.mean_response is None:
        if found.notes[-1] == far_too_short(queue, policy, jobs + found.warmup, in_busy_periods=False):
            return Estimates((), "The run is far too short for this load and these sizes. Raise `jobs`")
        raise InputError(f"There is no mean to compare with. {found.notes[-1]}")
    doubts = (note.rstrip(".") for note in found.notes if note in UNRELIABLE)
    return Estimates(found.replication_means, next(doubts, None))
