"""Every ranked policy as one model: a `RankRule`, and the `Cell`s into which it cuts a job's age.

A built-in rank is that of the job's cell, plus a weighted sum of its size or prediction, age and class.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple, assert_never

import numpy as np
from numpy.typing import NDArray

from kvproof.model.policy import ByAge, Mlpt
from kvproof.model.queue import Queue
from kvproof.model.ranked import ByClass, ByRank, LastCome, ShortestRemaining, ShortestSize, Ties
from kvproof.sim.queue.ranked_records import CELL, RANK_RULE
from kvproof.sim.queue.records import Records
from kvproof.sim.queue.rules import rate_rule

# The policies that give each server to one job. An `Mlpt` among them is FCFS.
Exclusive = Mlpt | ByAge | ShortestRemaining | ShortestSize | ByClass | LastCome | ByRank

# The kernel takes its cap on preemptions as a machine integer, so this many levels stand for no cap.
_UNLIMITED_LEVELS = 2**62


class Ranking(NamedTuple):
    """`rules` holds one record."""

    rules: Records
    cells: Records


def ranking(queue: Queue, policy: Exclusive) -> Ranking:
    rules = _costs(queue)
    rules["most_preemptions"] = min(policy.levels or _UNLIMITED_LEVELS, _UNLIMITED_LEVELS) - 1
    cells = _cells(np.zeros(1), [0])
    ties: Ties = "earliest"
    match policy:
        case Mlpt():
            assert policy.levels == 1
        case ShortestRemaining():
            rules["by_length"] = 1
            rules["by_age"] = -1
            rules["predicted"] = policy.predicted
            rules["preempt_until"] = policy.preempt_until
        case ShortestSize():
            rules["by_length"] = 1
            rules["predicted"] = policy.predicted
        case ByClass():
            rules["by_class"] = 1
        case LastCome():
            ties = "latest"
        case ByAge():
            ranks = policy.ranks
            if policy.ties == "running" and queue.servers == 1:
                # No waiting job ranks better than a new one, so all ranks up to a new job's are as good.
                ranks = tuple(max(rank, ranks[0]) for rank in ranks)
            cells = _cells(_service_ages(queue, policy), ranks)
            ties = policy.ties
        case ByRank():
            rules["may_rise"] = bool(policy.ages or policy.every)
            rules["every"] = policy.every or 0
            cells = _cells(np.array([0, *policy.ages], dtype=float), range(len(policy.ages) + 1))
            ties = policy.ties
        case _:
            assert_never(policy)
    rules["order"] = -1 if ties == "latest" else 1
    rules["running_wins"] = ties == "running"
    return Ranking(rules, cells)


def _costs(queue: Queue) -> Records:
    rules: Records = np.zeros(1, RANK_RULE)
    rules["gamma"] = queue.gamma
    rules["base_memory"] = queue.base_memory
    rules["alpha"] = queue.alpha
    rules["memory_counts_work"] = queue.clock == "work"
    return rules


def _service_ages(queue: Queue, policy: ByAge) -> NDArray[np.float64]:
    ages = np.array(policy.ages, dtype=float)
    if policy.on_clock and queue.clock == "service":
        return ages
    rate = rate_rule(queue)
    fast = np.minimum(ages, rate.slowdown_age)
    return np.asarray(fast + (ages - fast) * rate.stretch)


def _cells(starts: NDArray[np.float64], ranks: Sequence[float | Fraction]) -> Records:
    """Each rank is replaced by its place among the others, which rounding cannot disturb."""
    places = {rank: place for place, rank in enumerate(sorted(set(ranks)))}
    placed = np.array([places[rank] for rank in ranks])
    changes = np.flatnonzero(np.diff(placed, prepend=-1))
    cells: Records = np.zeros(len(changes), CELL)
    cells["rank"] = placed[changes]
    cells["end"] = np.append(starts[changes[1:]], math.inf)
    rises = np.append(np.diff(cells["rank"]) > 0, True)
    cells["next_rise"] = np.minimum.accumulate(np.where(rises, cells["end"], math.inf)[::-1])[::-1]
    return cells
