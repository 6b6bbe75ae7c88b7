"""Runs a list of claims."""

from collections import deque
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

from kvproof.evidence.check import RunContext
from kvproof.evidence.claim import Claim
from kvproof.evidence.examination import Examination, examine
from kvproof.evidence.graph import with_premises
from kvproof.evidence.kernel import program
from kvproof.evidence.kernel.absence import without_coq, without_its_proof_in_coq
from kvproof.evidence.kernel.check import in_groups, is_in_progress, kernel_checks, work_ahead
from kvproof.evidence.records import ClaimResult, NotRechecked, Origin, Report
from kvproof.evidence.simulation import Simulation
from kvproof.evidence.verdict import judge
from kvproof.runtime.executor import available_cores, on_cores, run_each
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
    `workers` is the number of cores to use. Without it, claims take turns, and simulations use every core.
    """

    def __init__(
        self,
        known: Sequence[Claim],
        installed: Installed,
        seed: int,
        thorough: bool,
        backend: str,
        workers: int | None = None,
    ) -> None:
        statistical = sum(isinstance(check, Simulation) for claim in known for check in claim.checks)
        self._known = known
        self._installed = installed
        self._workers = workers
        # Processes that shared one GPU would gain nothing, and each would set aside gigabytes of its memory.
        self._processes = 1 if backend == "cupy" else workers or 1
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
            with on_cores(self._workers):
                results = self._judge(order, fail_fast, on_result)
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
        self, order: Sequence[Claim], fail_fast: bool, on_result: Callable[[ClaimResult], None] | None
    ) -> tuple[ClaimResult, ...]:
        results = []
        with closing(self._examinations(order)) as examinations:
            for claim in order:
                if claim.id not in self._judged:
                    result = judge(claim, next(examinations), [self._judged[id] for id in claim.uses])
                    self._judged[claim.id] = replace(result, seed=self._run.seed)
                results.append(self._judged[claim.id])
                if on_result:
                    on_result(results[-1])
                if fail_fast and not results[-1].passed:
                    break
        return tuple(results)

    def _examinations(self, order: Sequence[Claim]) -> Generator[Examination, None, None]:
        """The examination of each claim not yet judged, in order. Some are made ahead of their turn."""
        claims = [claim for claim in order if claim.id not in self._judged]
        finished = {claim.id for claim in order} & self._judged.keys()
        # Coq works beside the other checks. On one core it starts on each group when that is needed.
        waiting_for_coq = deque(in_groups(claims))
        while waiting_for_coq and available_cores() > 1:
            work_ahead(waiting_for_coq.popleft(), self._run)

        # The claims that Coq is to check stay here, where its compiled files are.
        installed = self._installed()
        sent = [claim.id for claim in claims if claim.id in installed and not kernel_checks(claim)]
        work = partial(_examine_installed, self._installed, self._run)
        with closing(run_each(work, sent, self._processes, finished.add)) as examined:
            unexamined = deque(sent)
            ready: dict[str, Examination] = {}
            for claim in claims:
                # While Coq is at work on this claim, later ones are examined early.
                while unexamined and (unexamined[0] == claim.id or is_in_progress(claim, self._run)):
                    id = unexamined.popleft()
                    _report_progress(id, finished, len(order))
                    ready[id] = next(examined)
                    finished.add(id)
                    # The cause may lie in the other process, such as a lack of memory, and not in the claim.
                    if self._processes > 1 and ready[id].is_inconclusive:
                        ready[id] = work(id)
                if claim.id not in ready:
                    _report_progress(claim.id, finished, len(order))
                    if waiting_for_coq and waiting_for_coq[0][0] is claim:
                        work_ahead(waiting_for_coq.popleft(), self._run)
                    ready[claim.id] = self._examine(claim)
                    finished.add(claim.id)
                yield ready.pop(claim.id)

    def _examine(self, claim: Claim) -> Examination:
        # The exact checks of a built-in claim can have thousands of cases, which nobody would read.
        is_users = claim.origin is Origin.USER
        return examine(claim, self._run.tabulating(claim.formula) if is_users else self._run)


def _report_progress(id: str, finished: set[str], total: int) -> None:
    if id not in finished:
        done = len(finished)
        Task(f"claim {min(done + 1, total)} of {total}, {id}", total).advance(done)


def _examine_installed(installed: Installed, run: RunContext, id: str) -> Examination:
    """A claim that has a proof in Coq is sent only if there is no Coq."""
    return examine(without_its_proof_in_coq(installed()[id]), run)
