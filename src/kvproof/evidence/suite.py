"""Runs a list of claims."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

from kvproof.evidence.check import RunContext
from kvproof.evidence.claim import Claim
from kvproof.evidence.examination import Examination, examine
from kvproof.evidence.graph import with_premises
from kvproof.evidence.kernel import program
from kvproof.evidence.kernel.absence import without_coq
from kvproof.evidence.kernel.check import is_in_progress, kernel_checks, work_ahead
from kvproof.evidence.records import ClaimResult, NotRechecked, Origin, Report
from kvproof.evidence.simulation import Simulation
from kvproof.evidence.verdict import judge
from kvproof.runtime.executor import run_each
from kvproof.runtime.progress import Task

# The chance that any statistical check of a run is wrong. It is split as if there were at least
# 100 such checks, so that a verdict does not depend on which other claims were selected.
SUITE_ERROR_LEVEL = 0.01
_LEAST_SHARES = 100

Installed = Callable[[], Mapping[str, Claim]]


def error_level(checks: int) -> float:
    return SUITE_ERROR_LEVEL / max(checks, _LEAST_SHARES)


class Suite:
    """Judges any of the `known` claims on demand, each at most once.

    Claims hold closures, which travel badly. So a worker is sent only an id, and only one in `installed()`.
    """

    def __init__(
        self, known: Sequence[Claim], installed: Installed, seed: int, thorough: bool, backend: str
    ) -> None:
        statistical = sum(isinstance(check, Simulation) for claim in known for check in claim.checks)
        self._known = known
        self._installed = installed
        self._run = RunContext(seed, thorough, error_level(statistical), backend)
        self._judged: dict[str, ClaimResult] = {}

    def order(self, chosen: Sequence[Claim]) -> list[Claim]:
        """The claims that a run of these would judge."""
        return with_premises(self._known, chosen)

    def run(
        self,
        chosen: Sequence[Claim],
        fail_fast: bool = False,
        on_result: Callable[[ClaimResult], None] | None = None,
    ) -> Report:
        """Judge these claims, after everything that they use."""
        order = self.order(chosen)
        in_coq = [claim.id for claim in order if kernel_checks(claim)]
        coq = program.find() if in_coq else None
        if isinstance(coq, program.NoCoq):
            order = without_coq(order)
        try:
            results = self._judge(order, in_coq, fail_fast, on_result)
        except BaseException:
            self._run.close()
            raise
        skipped = tuple(claim.id for claim in order[len(results) :])
        if skipped:
            self._run.close()
        left_out = None
        if isinstance(coq, program.NoCoq):
            left_out = NotRechecked(tuple(in_coq), coq.reason, coq.remedy)
        return Report(results, self._run.seed, self._run.thorough, skipped, self._run.backend, left_out)

    def _judge(
        self,
        order: Sequence[Claim],
        in_coq: Sequence[str],
        fail_fast: bool,
        on_result: Callable[[ClaimResult], None] | None,
    ) -> tuple[ClaimResult, ...]:
        work_ahead([claim for claim in order if claim.id not in self._judged], self._run)
        results = []
        # The claims that have a proof in Coq stay here, since a cluster's workers may lack it.
        pending = self._installed().keys() - self._judged.keys() - set(in_coq)
        sent = [claim.id for claim in order if claim.id in pending]
        with closing(run_each(partial(_examine_installed, self._installed, self._run), sent)) as examined:
            unexamined = deque(sent)
            ready: dict[str, Examination] = {}
            for index, claim in enumerate(order):
                _report_progress(claim.id, index + len(ready), len(order))
                if claim.id not in self._judged:
                    # While Coq is at work on this claim, later ones are examined early.
                    while unexamined and is_in_progress(claim, self._run):
                        early = unexamined.popleft()
                        _report_progress(early, index + len(ready), len(order))
                        ready[early] = next(examined)
                    if unexamined and unexamined[0] == claim.id:
                        ready[unexamined.popleft()] = next(examined)
                    found = ready.pop(claim.id) if claim.id in ready else self._examine(claim)
                    result = judge(claim, found, [self._judged[id] for id in claim.uses])
                    self._judged[claim.id] = replace(result, seed=self._run.seed)
                results.append(self._judged[claim.id])
                if on_result:
                    on_result(results[-1])
                if fail_fast and not results[-1].passed:
                    break
        return tuple(results)

    def _examine(self, claim: Claim) -> Examination:
        # The exact checks of a built-in claim can have thousands of cases, which nobody would read.
        is_users = claim.origin is Origin.USER
        return examine(claim, self._run.tabulating(claim.formula) if is_users else self._run)


def _report_progress(id: str, done: int, total: int) -> None:
    Task(f"claim {done + 1} of {total}, {id}", total).advance(done)


def _examine_installed(installed: Installed, run: RunContext, id: str) -> Examination:
    return examine(installed()[id], run)
