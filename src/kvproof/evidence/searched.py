"""A search for counterexamples, as a check. It can support or refute a claim, and never proves one."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, SupportsFloat

from kvproof.evidence.arithmetic import Certified, Exact, is_exact
from kvproof.evidence.check import Case, Check, RunContext, each
from kvproof.evidence.records import Evidence, Formula, Kind, Outcome
from kvproof.evidence.search import ROUNDING, Search
from kvproof.evidence.search_space import Point, Space, described
from kvproof.model.numbers import Number
from kvproof.runtime.errors import InputError, kind_of
from kvproof.runtime.words import counted


@dataclass(frozen=True, init=False)
class Searched(Check):
    """Searches `over` for a point at which `slack(formula, **point)` is negative, as `falsify` does.

    A point refutes only once it is confirmed without rounding. For that the slack is called again, on
    fractions. If it can only give floats, pass `confirm(formula, **point)`. That gets the fractions, and
    returns the statement at that point as cases with exact sides. `scope` describes the space in words.
    """

    kind: ClassVar[Kind] = Kind.SEARCH
    slack: Callable[..., SupportsFloat]
    space: Space
    confirm: Callable[..., Iterable[Case]] | None
    evaluations: Number | None

    def __init__(
        self,
        slack: Callable[..., SupportsFloat],
        over: Mapping[str, object],
        *,
        confirm: Callable[..., Iterable[Case]] | None = None,
        evaluations: Number | None = None,
        scope: str | None = None,
    ) -> None:
        if not callable(slack):
            raise InputError(
                f"`slack` must be a function of the formula and the names in `over`, not {kind_of(slack)}."
            )
        space = Space(over)
        super().__init__(f"a search of {scope or space}")
        vars(self).update(slack=slack, space=space, confirm=confirm, evaluations=evaluations)

    def run(self, formula: object, run: RunContext) -> Evidence:
        search = Search(partial(self.slack, formula), self.space, self.evaluations)
        search.run(run.seed_for(self.scope), stop_early=True)
        for point in search.candidates():
            if witness := self._witness(formula, search, point, run):
                return Evidence(self.kind, Outcome.REFUTES, self.scope, witness)
        if search.least < -ROUNDING:
            remedy = "" if self.confirm else "; compute it in fractions, or pass confirm="
            detail = (
                f"the slack is {search.least:.3g} at {described(point)}, "
                f"but exact arithmetic does not confirm that{remedy}"
            )
            return Evidence(self.kind, Outcome.UNDECIDED, self.scope, detail)
        tried = counted(search.calls, "point") + (", which is all of them" if search.is_exhaustive else "")
        found = f"no counterexample in {tried}, with the least slack {search.least:.3g}"
        detail = ". ".join([found, *search.cautions()]).removesuffix(".")
        return Evidence(self.kind, Outcome.AGREES, self.scope, detail)

    def _witness(self, formula: Formula, search: Search, point: Point, run: RunContext) -> str | None:
        if self.confirm is None:
            if not search.is_exactly_negative(point):
                return None
            value = float(self.slack(formula, **self.space.exact(point)))
            return f"at {described(point)} the slack is {value:.6g}, which is below 0"
        cases = list(each(self.confirm(formula, **self.space.exact(point))))
        arithmetic = Exact if all(is_exact([case.left, case.right]) for case in cases) else Certified
        evidence = arithmetic(self.scope, lambda _: cases).run(formula, run)
        return evidence.detail if evidence.outcome is Outcome.REFUTES else None
