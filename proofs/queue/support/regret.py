"""The regret of a quantum, which is the share by which its mean response time exceeds the best one."""

from collections.abc import Callable

from kvproof.evidence.toolkit import Case, Mutant, less
from kvproof.model.queue import Queue
from kvproof.proofs.queue.support.paper import best_quantum, mean_at
from kvproof.theory.queue.rule_of_thumb import rule_of_thumb

# A quantum, from the queue and the number of levels. None stands for infinitely many levels.
QuantumRule = Callable[[Queue, int | None], float | None]


def mean_by_rule(rule: QuantumRule, queue: Queue, levels: int | None) -> float:
    theta = rule(queue, levels)
    assert theta is not None
    return mean_at(queue, levels, theta)


def regret(rule: QuantumRule, queue: Queue, levels: int | None) -> float:
    return mean_by_rule(rule, queue, levels) / best_quantum(queue, levels).mean_response - 1


def regret_below(limit: float, rule: QuantumRule, queue: Queue, levels: int | None) -> Case:
    return less(f"{queue}, k = {levels or 'inf'}: the regret", regret(rule, queue, levels), limit)


QUARTER_QUANTUM = Mutant(
    "has a quarter of that quantum", lambda queue, levels: (rule_of_thumb(queue, levels) or 0) / 4
)
