"""The best MLPT policy, beside the rule of thumb and the bound for all size-blind policies."""

import math
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from kvproof.model.numbers import Number, level_count, switch
from kvproof.model.policy import Mlpt, fcfs, mlpt
from kvproof.model.queue import Queue, checked, require_plain
from kvproof.model.sizes import Exponential
from kvproof.queue.formulas import solve
from kvproof.queue.mlpt_solver import solve_roughly
from kvproof.queue.solution import Solution, gain
from kvproof.runtime import limits
from kvproof.runtime.display import Displayed
from kvproof.runtime.errors import InputError
from kvproof.theory.numbers.systems import Floats
from kvproof.theory.queue import certify as certificate
from kvproof.theory.queue.cutoff import moment_needed
from kvproof.theory.queue.gittins import gittins_bound
from kvproof.theory.queue.rule_of_thumb import rule_of_thumb
from kvproof.theory.queue.search import Search
from kvproof.theory.queue.tails import tails

# A quantum is checked against these multiples of itself, whose means are found to this tolerance.
_NEIGHBOURS = (Fraction(2, 3), Fraction(3, 2))
_NEIGHBOUR_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Optimum(Displayed):
    """The answer of `optimize`. `theta` and `thresholds` are None if nothing beats FCFS.

    `gain` is the share of FCFS's mean that is saved. `certified` means that `mean_response` is proved to be
    within 1e-9, relatively, of the infimum. `lower_bound` is the mean under Gittins with free preemption,
    computed on a grid, and `greatest_gain` the gain there. `rule_of_thumb` is the paper's quantum.
    """

    stable: bool
    policy: Mlpt = field(default=fcfs(), repr=False)
    theta: float | None = None
    thresholds: tuple[float, ...] | None = None
    mean_response: float | None = None
    fcfs_response: float | None = None
    gain: float | None = None
    certified: bool = False
    rule_of_thumb: float | None = None
    rule_of_thumb_response: float | None = None
    lower_bound: float | None = None
    greatest_gain: float | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Candidate:
    """A policy, and an upper bound on its mean that is good to about 12 digits, or else inf."""

    policy: Mlpt
    mean: float


def optimize(queue: Queue, levels: Number, *, free: bool = False, certify: bool = True) -> Optimum:
    """The quantum with the least mean response time for this many levels, over all quanta and FCFS.

    With `free`, the thresholds need not be equally spaced. A certificate is sought for up to 64 equal quanta,
    unless `certify` is false, which is much faster.

    >>> from kvproof.queue import model
    >>> best = optimize(model({1: 0.7, 3: 0.2, 10: 0.1}, arrival_rate=0.2, gamma=0.1), 2)
    >>> best.theta, round(best.gain, 4), best.certified
    (3.0, 0.1359, True)
    """
    checked(queue)
    require_plain(queue, "The search for the best quantum")
    free = switch(free, "`free`")
    certify = switch(certify, "`certify`")
    count = level_count(levels)
    baseline = solve(queue)
    if free and count is None:
        raise InputError("`free` needs a finite number of `levels`.")
    most_levels = limits.FREE_LEVELS if free else limits.FLOAT_LEVELS
    limits.at_most(count or 0, most_levels, "`levels`", "Use fewer, or inf.")
    if not baseline.stable:
        return Optimum(False, notes=(*queue.notes, "The base load is 1 or more, so no policy is stable."))

    best, notes = _search(queue, count, free, baseline.mean_response is not None)
    # With memoryless sizes, no policy that is blind to them does better, even if preemption is free.
    memoryless = isinstance(queue.size, Exponential) and (queue.slowdown_at is None or queue.beta == 1)
    fcfs_is_optimal = count == 1 or (memoryless and best.policy.levels == 1)
    certified = fcfs_is_optimal and _is_proved(baseline)
    if certify and not certified and best.mean < math.inf:
        if fcfs_is_optimal:
            obstacle: str | None = "the mean under FCFS is known only in floats"
        else:
            best, obstacle = _certify(queue, count, free, best)
        certified = obstacle is None
        if obstacle:
            notes.append(f"The optimum is not certified: {obstacle}.")
    # Free preemption without limit always favours a smaller quantum, and has its own note.
    if not certified and (count is not None or queue.gamma):
        notes += _doubts(queue, best)
    if best.policy.levels == 1:
        is_known = certified or fcfs_is_optimal
        notes.append("Nothing beats FCFS." if is_known else "Nothing was found that beats FCFS.")
    return _optimum(queue, count, best, baseline, certified, notes)


def _is_proved(solution: Solution) -> bool:
    """Whether the mean is proved to be infinite, or to be within the tolerance of a certificate."""
    tolerated = certificate.TOLERANCE * (solution.mean_response or 0)
    return solution.certified and (solution.error_bound or 0) <= tolerated


def _optimum(
    queue: Queue, count: int | None, best: _Candidate, baseline: Solution, certified: bool, notes: list[str]
) -> Optimum:
    """The best policy, set beside FCFS, the rule of thumb and the lower bound."""
    fcfs_mean = baseline.mean_response
    mean = _finite(best.mean)
    if mean is not None and best.policy.levels == 1:
        mean = fcfs_mean
    rule = None if count == 1 else rule_of_thumb(queue, count)
    rule_mean = None if rule is None else _finite(_candidate(queue, Mlpt(count, Fraction(repr(rule)))).mean)
    bound = _bound(queue, mean)
    if bound is None:
        notes.append("The bound for size-blind policies is left out: a grid does not resolve it to 1% here.")
    return Optimum(
        stable=True,
        policy=best.policy,
        theta=None if best.policy.quantum is None else float(best.policy.quantum),
        thresholds=tuple(map(float, best.policy.thresholds)) or None,
        mean_response=mean,
        fcfs_response=fcfs_mean,
        gain=gain(mean, fcfs_mean),
        certified=certified,
        rule_of_thumb=rule,
        rule_of_thumb_response=rule_mean,
        lower_bound=bound,
        greatest_gain=max(1 - bound / fcfs_mean, 0.0) if bound and fcfs_mean else None,
        notes=(*(queue.notes if mean else baseline.notes), *notes),
    )


def _finite(mean: float) -> float | None:
    return None if mean == math.inf else mean


def _candidate(queue: Queue, policy: Mlpt, tolerance: float | None = None) -> _Candidate:
    try:
        bounds = solve_roughly(queue, policy, tolerance or (1e-12 if policy.levels else 1e-10)).bounds
    except InputError:
        bounds = None
    return _Candidate(policy, math.inf if bounds is None else math.nextafter(float(bounds[1]), math.inf))


def _best(queue: Queue, policies: list[Mlpt]) -> _Candidate:
    """The first policy that is as good as any."""
    candidates = [_candidate(queue, policy) for policy in policies]
    least = min(candidate.mean for candidate in candidates)
    return next(candidate for candidate in candidates if candidate.mean <= least * (1 + 1e-11))


def _decimals_near(age: float) -> list[Fraction]:
    """Decimals to try for an age: a short one, the float itself, and one that is surely not below it.

    The last matters where the best age is a size that jobs have, since a hair less would demote them.
    """
    texts = (f"{age:.12g}", repr(age), repr(age * (1 + 4e-15)))
    return [Fraction(text) for text in dict.fromkeys(texts)]


def _bound(queue: Queue, attained: float | None) -> float | None:
    """The mean that no size-blind policy beats, if a grid resolves it."""
    try:
        bound, error = gittins_bound(queue)
    except InputError:
        return None
    # Where FCFS is optimal, the grid's error may put the bound a little above it.
    ceiling = attained or math.inf
    usable = 0 < error < bound / 100 and bound - error <= ceiling
    return min(bound, ceiling) if usable else None


def _search(
    queue: Queue, count: int | None, free: bool, fcfs_is_finite: bool
) -> tuple[_Candidate, list[str]]:
    """The best policy that a search in floats finds, and any notes on the search."""
    found = []
    with np.errstate(all="ignore"):
        # With finitely many levels, the mean is infinite whenever that of FCFS is.
        if count != 1 and (fcfs_is_finite or count is None):
            found = _promising(Search(queue), count, free)
        best = _best(queue, [fcfs(), *found])
    if (
        best.mean == math.inf
        and count is None
        and tails(queue.size, Floats()).order > moment_needed(queue, 2)
    ):
        raise InputError(
            "The sum over levels converges too slowly for these sizes to rank the quanta. Use `simulate`."
        )
    if found and count is None and queue.gamma == 0:
        return best, [
            "Preemption is free, so a smaller quantum than the search reaches may do slightly better."
        ]
    return best, []


def _doubts(queue: Queue, best: _Candidate) -> list[str]:
    """A note, if the quantum is no minimum. The search has a range, and only estimates very many levels."""
    quantum = best.policy.quantum
    if quantum is None:
        return []
    for factor in _NEIGHBOURS:
        with np.errstate(all="ignore"):
            neighbour = _candidate(queue, Mlpt(best.policy.levels, factor * quantum), _NEIGHBOUR_TOLERANCE)
        if neighbour.mean < best.mean * (1 - _NEIGHBOUR_TOLERANCE):
            return [
                f"The search could not judge every quantum here: {float(factor * quantum):.4g} does better, "
                f"by {100 * (1 - neighbour.mean / best.mean):.2g}%."
            ]
    return []


def _promising(search: Search, count: int | None, free: bool) -> list[Mlpt]:
    """Policies with exact thresholds, near the best one in floats."""
    quantum = search.quantum(count)
    if quantum is None:
        return []
    quanta = _decimals_near(quantum)
    if count is None:
        # Infinitely many levels are slow to solve, and only a jump in the mean tells these quanta apart.
        has_jumps = len(search.marks) > 1
        return [Mlpt(count, theta) for theta in (quanta if has_jumps else quanta[:1])]
    if not free:
        return [Mlpt(count, theta) for theta in quanta]
    ages = np.array([quantum]) if count == 2 else search.thresholds(count, quantum)
    reached = ages[(ages > 0) & (ages < search.most * (1 - 1e-9))].tolist()
    return [
        mlpt(thresholds=sorted({_decimals_near(age)[0] for age in reached})),
        mlpt(thresholds=sorted({_decimals_near(age)[-1] for age in reached})),
        mlpt(thresholds=[level * quanta[-1] for level in range(1, count)]),
    ]


def _certify(queue: Queue, count: int | None, free: bool, best: _Candidate) -> tuple[_Candidate, str | None]:
    """The best policy, which the proof may improve on, and the reason if it is not proved best."""
    if count is None:
        return best, "there are infinitely many levels"
    if count > limits.CERTIFIED_LEVELS:
        return best, f"there are more than {limits.CERTIFIED_LEVELS} levels"
    if free and count != 2:
        return best, "unequal thresholds are found by a local search"
    if queue.floats_only:
        return best, "the model is known only in floats"
    start = Fraction(best.mean) if best.policy.levels == 1 else best.policy.threshold(1)
    lower, better = certificate.certify(queue, count, best.mean, start)
    if better is not None:
        quanta = _decimals_near(float(better))
        rivals = [mlpt(thresholds=[theta]) if free else Mlpt(count, theta) for theta in quanta]
        best = _best(queue, [best.policy, *rivals])
    if best.mean <= lower * (1 + certificate.TOLERANCE):
        return best, None
    return best, f"within the limit on work, the infimum was only shown to be at least {max(lower, 0):.9g}"
