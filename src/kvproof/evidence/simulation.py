"""Evidence from simulation. It can support or refute a claim, and never proves one."""

import math
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar

from kvproof.evidence.arithmetic import decide, exact, may_be_rounding
from kvproof.evidence.check import Case, Check, Finding, RunContext, Sample, each
from kvproof.evidence.claim import Mutant
from kvproof.evidence.prediction import Prediction, tested
from kvproof.evidence.readings import tabulated
from kvproof.evidence.records import Evidence, Formula, Kind, Outcome, Relation
from kvproof.evidence.statistics import Interval


@dataclass(frozen=True)
class Simulation(Check):
    """An equivalence test of each of `compare(formula, data)`, to a margin relative to the prediction.

    It agrees only if every interval lies wholly inside the margin, and refutes only if one lies
    wholly outside. An interval that merely contains the prediction shows nothing.

    Where the runs that are needed depend on the formula, `follow_up(formula, sample's data)` draws the data.
    `slips(formula)` gives mutants for a claim that lists none, if no perturbation of the formula will do.
    """

    kind: ClassVar[Kind] = Kind.SIMULATION
    sample: Sample
    compare: Callable[[Formula, Any], Iterable[Prediction]]
    margin: float = 0.01
    thorough_margin: float | None = None
    _: KW_ONLY
    follow_up: Callable[..., object] | None = None
    slips: Callable[[Formula], Iterable[Mutant]] | None = None

    def run(self, formula: object, run: RunContext) -> Evidence:
        margin = self.thorough_margin if run.thorough and self.thorough_margin else self.margin
        sample = self._sample_for(formula, run)
        predictions = list(self.compare(formula, run.data(sample)))
        level = run.error_level / max(len(predictions), 1)
        tests = [tested(prediction, margin, level) for prediction in predictions]
        points = tuple(test.reading for test in tests)
        gap = max((test.gap for test in tests), default=math.inf)
        width = max((test.half_width for test in tests), default=math.inf)
        if gains := [point.measured or 0.0 for point in points if point.relation is Relation.ABOVE]:
            reach = "by more than"
            summary = f"least gain {min(gains):.2%}"
        else:
            reach = "within"
            summary = f"largest gap {gap * margin:.2%}"
        summary += f", widest half-width {width * margin:.2%}"
        evidence = self.conclude(((test.reading.outcome, test.detail) for test in tests), summary)
        scope = f"{self.scope}, {reach} {margin * 100:g}% at error level {run.error_level:.1g}"
        evidence = replace(evidence, scope=scope, half_width=width, gap=gap, points=points, margin=margin)
        return run.credited(evidence, sample)

    def sized_for(self, formula: object) -> "Simulation":
        """This check, with the runs that it makes for this formula whatever formula it is then given."""
        follow_up = self.follow_up
        if follow_up is None:
            return self
        return replace(self, follow_up=lambda _, data: follow_up(formula, data))

    def _sample_for(self, formula: object, run: RunContext) -> Sample:
        follow_up = self.follow_up
        if follow_up is None:
            return self.sample
        data = run.data(self.sample)
        return Sample(self.sample.name, lambda seed, thorough: follow_up(formula, data))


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
        if run.tabulates(formula):
            evidence = tabulated(self, each(cases), self._decide, "as simulated")
        else:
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
