"""The rule of thumb does not always beat FCFS.

Result. It is false that MLPT at the quantum of the rule of thumb beats FCFS for every size distribution.

Source. The rule is equation (31) of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints
and Costly Preemption", arXiv:2610.33923v1. The paper offers it only as empirical, and does not make this
claim.

Counterexample. With exponential sizes, a job's age says nothing about the service that it still needs.
Preemption then gains nothing, and still has its cost. The machine evaluates both means in floats, at load
0.8, with infinitely many levels and a cost of 0.1 a for resuming at age a.
"""

from collections.abc import Iterator

from kvproof.evidence.toolkit import Case, Claim, Ordered, Origin, Verdict, less
from kvproof.model.policy import fcfs
from kvproof.proofs.queue.support.mean_checks import solved_mean
from kvproof.proofs.queue.support.regret import QuantumRule, mean_by_rule
from kvproof.queue.construction import model
from kvproof.theory.queue.rule_of_thumb import rule_of_thumb


def beats_fcfs(rule: QuantumRule) -> Iterator[Case]:
    queue = model("exponential:1", load=0.8, gamma=0.1)
    mean = mean_by_rule(rule, queue, levels=None)
    fcfs_mean = solved_mean(queue, fcfs())
    yield less("exponential sizes", mean, fcfs_mean).otherwise(
        "With exponential sizes of mean 1, load 0.8, gamma = 0.1 and infinitely many levels, the rule gives "
        f"the mean response time {mean:.4g}, while FCFS gives {fcfs_mean:.4g}."
    )


ALWAYS_BEATS_FCFS = Claim(
    id="queue.rule-of-thumb.always-beats-fcfs",
    origin=Origin.GUESS,
    source="A tempting guess; the paper offers its rule only as empirical",
    statement="MLPT at the quantum of the rule of thumb beats FCFS for any sizes.",
    expected=Verdict.REFUTED,
    formula=rule_of_thumb,
    checks=[Ordered("sizes whose hazard rate does not fall", beats_fcfs)],
)

CLAIMS = (ALWAYS_BEATS_FCFS,)
