"""Evidence from simulation. It can support or refute a claim, and never proves one."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, SupportsFloat

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kvproof.evidence.arithmetic import decide, exact, may_be_rounding
from kvproof.evidence.check import Case, Check, Finding, RunContext, Sample, each
from kvproof.evidence.records import Evidence, Formula, Kind, Outcome
from kvproof.evidence.statistics import Interval, mean_interval

# With fewer, a skewed mean makes Student's interval unreliable at these error levels.
LEAST_REPLICATIONS = 16


@dataclass(frozen=True)
class Prediction:
    """A predicted mean, and one estimate of it from each independent replication.

    Replications that mostly give one value suggest an event too rare for the run, and settle nothing,
    unless the quantity is known to be `constant`. Nor does a run about which there is a `doubt`.
    """

    label: str
    predicted: SupportsFloat
    observed: ArrayLike
    constant: bool = False
    doubt: str | None = None


@dataclass(frozen=True)
class Simulation(Check):
    """An equivalence test of each of `compare(formula, data)`, to a margin relative to the prediction.

    It agrees only if every interval lies wholly inside the margin, and refutes only if one lies
    wholly outside. An interval that merely contains the prediction shows nothing.
    """

    kind: ClassVar[Kind] = Kind.SIMULATION
    sample: Sample
    compare: Callable[[Formula, Any], Iterable[Prediction]]
    margin: float = 0.01
    thorough_margin: float | None = None

    def run(self, formula: object, run: RunContext) -> Evidence:
        margin = self.thorough_margin if run.thorough and self.thorough_margin else self.margin
        predictions = list(self.compare(formula, run.data(self.sample)))
        level = run.error_level / max(len(predictions), 1)
        tests = [_test(prediction, margin, level) for prediction in predictions]
        gap = max((test.gap for test in tests), default=math.inf)
        width = max((test.half_width for test in tests), default=math.inf)
        summary = f"largest gap {gap * margin:.2%}, widest half-width {width * margin:.2%}"
        evidence = self.conclude((test.finding for test in tests), summary)
        scope = f"{self.scope}, within {margin * 100:g}% at error level {run.error_level:.1g}"
        return run.credited(replace(evidence, scope=scope, half_width=width, gap=gap), self.sample)


class _Test(NamedTuple):
    """What was found for one prediction. The gap and the interval's half-width are in units of the margin."""

    finding: Finding
    gap: float
    half_width: float


def _test(prediction: Prediction, margin: float, level: float) -> _Test:
    predicted = float(prediction.predicted)
    observed = np.asarray(prediction.observed, dtype=float)
    if reason := _why_untestable(prediction, predicted, observed):
        return _Test((Outcome.UNDECIDED, f"{prediction.label}: {reason}"), 0.0, math.inf)
    interval = mean_interval(observed, level)
    assert interval.half_width is not None
    allowed = margin * abs(predicted)
    gap = abs(interval.mean - predicted) / allowed
    width = interval.half_width / allowed
    simulated = f"{interval.mean:.6g} +- {interval.half_width:.2g}"
    detail = f"{prediction.label}: predicted {predicted:.6g}, simulated {simulated}"
    if gap + width <= 1:
        outcome = Outcome.AGREES
    elif gap - width > 1:
        outcome = Outcome.REFUTES
    else:
        outcome = Outcome.UNDECIDED
        detail += ", which straddles the margin; that takes a longer run or a wider margin"
    return _Test((outcome, detail), gap, width)


def _why_untestable(prediction: Prediction, predicted: float, observed: NDArray[np.float64]) -> str | None:
    if prediction.doubt:
        return prediction.doubt
    if observed.ndim != 1 or len(observed) < LEAST_REPLICATIONS:
        return f"it takes {LEAST_REPLICATIONS} replications, and there are {observed.size}"
    if not np.isfinite(observed).all():
        return "a replication gave no estimate"
    differing = np.count_nonzero(observed != np.median(observed))
    if not prediction.constant and differing < LEAST_REPLICATIONS / 2:
        return "the replications hardly differ, so they give no interval"
    if not math.isfinite(predicted) or predicted == 0:
        return f"a prediction of {predicted} has no relative margin"
    return None


@dataclass(frozen=True)
class Observed(Check):
    """Decides `cases(formula)` on runs of a deterministic simulator, which need no interval.

    With a `sample` it decides `cases(formula, data)`, and the cases must allow for sampling error themselves.
    A side that is an `Interval` settles a case only if both its ends do.

    Equations must be between exact values. Floats may only be ordered, so state a bound on their gap.
    An order that rounding could explain is undecided.
    """

    kind: ClassVar[Kind] = Kind.SIMULATION
    cases: Callable[..., Iterable[Case]]
    sample: Sample | None = None

    def run(self, formula: object, run: RunContext) -> Evidence:
        cases = self.cases(formula, run.data(self.sample)) if self.sample else self.cases(formula)
        evidence = self.conclude(map(self._decide, each(cases)), "as simulated")
        return run.credited(evidence, self.sample) if self.sample else evidence

    @staticmethod
    def _decide(case: Case) -> Finding:
        sides = [side.ends if isinstance(side, Interval) else (side,) for side in (case.left, case.right)]
        found = [
            Observed._decide_at(replace(case, left=left, right=right))
            for left in sides[0] or (math.nan,)
            for right in sides[1] or (math.nan,)
        ]
        if len({outcome for outcome, _ in found}) > 1:
            return Outcome.UNDECIDED, f"{case.label}: the interval is too wide to tell"
        return found[0]

    @staticmethod
    def _decide_at(case: Case) -> Finding:
        if case.relation == "==" or not any(isinstance(side, float) for side in (case.left, case.right)):
            return decide(case, exact(case.left), exact(case.right))
        if math.isnan(case.left - case.right):
            return Outcome.UNDECIDED, f"{case.label}: a side is not a number"
        outcome, detail = decide(case, case.left, case.right)
        left = float(case.left)
        right = float(case.right)
        if outcome is Outcome.REFUTES:
            is_doubtful = case.left != case.right and may_be_rounding(left, right)
        else:
            # "At most" asks for no more than equality, but "less" needs a gap of more than a few last digits.
            is_doubtful = case.relation == "<" and math.isclose(left, right, rel_tol=1e-15)
        if is_doubtful:
            return Outcome.UNDECIDED, f"{case.label}: {left!r} and {right!r} may differ by rounding alone"
        return outcome, detail
