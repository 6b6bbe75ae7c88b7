"""A theorem that Coq's kernel accepts, as a claim's check."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import ClassVar

from kvproof.evidence.check import WHOLE, Check, Finding, RunContext
from kvproof.evidence.claim import Claim
from kvproof.evidence.kernel import audit, program, ties
from kvproof.evidence.kernel.audit import Theorem
from kvproof.evidence.kernel.sources import context
from kvproof.evidence.kernel.ties import Comparison, Tie
from kvproof.evidence.kernel.workspace import Question, Rejection, Workspace
from kvproof.evidence.records import Evidence, Formula, Kind, Outcome
from kvproof.runtime.errors import InputError
from kvproof.runtime.words import counted

Cases = Callable[[Formula], object]
# Larger groups save Coq's time, but keep the run waiting for the first claim in each.
_CLAIMS_IN_A_GROUP = 6


@dataclass(frozen=True)
class Kernel(Check):
    """Has Coq compile `source`, a file in the folder `library`, and audits the `theorem` in it.

    `cases(formula)` ties the claim's formula to definitions that the theorem's statement names. `ties` are
    those of the model that the theorem is about.
    """

    kind: ClassVar[Kind] = Kind.KERNEL
    source: str
    theorem: str
    cases: Cases
    _: KW_ONLY
    library: Path
    ties: Sequence[Tie] = ()
    proves: tuple[str, ...] = (WHOLE,)

    @property
    def to_audit(self) -> Theorem:
        lemmas = (Theorem(tie.source, name) for tie in self.ties for name in tie.lemmas)
        return Theorem(self.source, self.theorem, tuple(lemmas))

    def run(self, formula: object, run: RunContext) -> Evidence:
        session = _session(run, self.library)
        session.workspace.submit(self.questions(session, [formula]))
        statement = session.audited(self.to_audit)
        if isinstance(statement, Rejection):
            return Evidence(self.kind, Outcome.UNDECIDED, self.scope, statement.reason)
        outcome, detail = self._tied(session, formula, statement)
        if outcome is not Outcome.AGREES:
            return Evidence(self.kind, outcome, self.scope, detail)
        tied = ", ".join(["the claim's formula", *(tie.name for tie in self.ties)])
        detail = (
            f"{session.workspace.coq.name} accepted the theorem {self.theorem} in {self.source} and an "
            f"instance of it, with only the standard library's axioms. It checked "
            f"{counted(1 + len(self.ties), 'tie')} to Python: {tied}"
        )
        return Evidence(
            self.kind, outcome, self.scope, detail, self.proves, statement=statement, source=self.source
        )

    def questions(self, session: "_Session", formulas: Sequence[Formula]) -> Iterator[Question]:
        """What runs of this check on these formulas will ask Coq."""
        theorem = self.to_audit
        yield audit.statement_question(self.library, theorem)
        yield audit.axioms_question(session.groups.get(theorem, [theorem]))
        for tie in self.ties:
            for subject in (tie.subject, tie.mutant.formula):
                yield ties.question(self._context(tie), session.compared(tie.cases, subject))
        for formula in formulas:
            yield ties.question(self._context(), session.compared(self.cases, formula))

    def _context(self, tie: Tie | None = None) -> list[str]:
        """The sources whose definitions a tie can name. The claim's own tie can also name the others'."""
        if tie:
            return context(self.library, tie.source)
        return [*dict.fromkeys(tie.source for tie in self.ties), *context(self.library, self.source)]

    def _tied(self, session: "_Session", formula: Formula, statement: str) -> Finding:
        for tie in self.ties:
            outcome, detail = session.finding(self._context(tie), tie.cases, tie.subject)
            if outcome is not Outcome.AGREES:
                return Outcome.UNDECIDED, f"Coq's model is not tied to {tie.name}: {detail}"
            outcome, _ = session.finding(self._context(tie), tie.cases, tie.mutant.formula)
            if outcome is not Outcome.REFUTES:
                raise InputError(f"The tie to {tie.name} accepts the mutant that {tie.mutant.description}.")
        named = set(re.findall(r"[\w']+", statement))
        for item in session.compared(self.cases, formula):
            if item.definition not in named:
                raise InputError(f"The theorem never names {item.definition}, to which the formula is tied.")
        return session.finding(self._context(), self.cases, formula)


@dataclass
class _Session:
    """What the checks of one run share. `groups` has the theorems whose axioms are listed together."""

    workspace: Workspace
    groups: dict[Theorem, list[Theorem]] = field(default_factory=dict)
    # A formula need not be hashable. Keeping it here keeps its id from being used again.
    _compared: dict[tuple[Cases, int], tuple[Formula, list[Comparison]]] = field(default_factory=dict)

    def compared(self, cases: Cases, formula: Formula) -> list[Comparison]:
        key = cases, id(formula)
        if key not in self._compared:
            self._compared[key] = formula, ties.comparisons(cases(formula))
        return self._compared[key][1]

    def finding(self, sources: Sequence[str], cases: Cases, formula: Formula) -> Finding:
        compared = self.compared(cases, formula)
        return ties.finding(compared, self.workspace.answer(ties.question(sources, compared)))

    def audited(self, theorem: Theorem) -> str | Rejection:
        """The theorem's statement, if it compiles, has an instance and assumes nothing foreign."""
        answer = self.workspace.answer(audit.statement_question(self.workspace.library, theorem))
        statement = audit.statement(theorem, answer)
        if isinstance(statement, Rejection):
            return statement
        # A fault in a group may be another theorem's.
        if self._foreign_axioms(self.groups.get(theorem, [theorem])):
            return self._foreign_axioms([theorem]) or statement
        return statement

    def close(self) -> None:
        self.workspace.close()

    def _foreign_axioms(self, theorems: Sequence[Theorem]) -> Rejection | None:
        return audit.foreign_axioms(self.workspace.answer(audit.axioms_question(theorems)))


def _session(run: RunContext, library: Path) -> _Session:
    def start() -> _Session:
        coq = program.find()
        if isinstance(coq, program.NoCoq):
            raise InputError(f"{coq.reason}.")
        return _Session(Workspace(coq, library))

    return run.shared(library, start)


def kernel_checks(claim: Claim) -> list[Kernel]:
    return [check for check in claim.checks if isinstance(check, Kernel)]


def is_in_progress(claim: Claim, run: RunContext) -> bool:
    """Whether Coq has begun on the claim's checks, and not finished."""
    for check in kernel_checks(claim):
        question = audit.statement_question(check.library, check.to_audit)
        if _session(run, check.library).workspace.is_in_progress(question):
            return True
    return False


def in_groups(claims: Sequence[Claim]) -> list[list[Claim]]:
    """Those of the claims that have a proof in Coq, in the groups that Coq is asked about together."""
    in_coq = [claim for claim in claims if kernel_checks(claim)]
    return [in_coq[first : first + _CLAIMS_IN_A_GROUP] for first in range(0, len(in_coq), _CLAIMS_IN_A_GROUP)]


def work_ahead(group: Sequence[Claim], run: RunContext) -> None:
    """Set Coq to work on the checks of these claims, in the background."""
    checks = [(check, claim) for claim in group for check in kernel_checks(claim)]
    for library in dict.fromkeys(check.library for check, _ in checks):
        _submit(_session(run, library), [pair for pair in checks if pair[0].library == library])


def _submit(session: _Session, group: Sequence[tuple[Kernel, Claim]]) -> None:
    theorems = [check.to_audit for check, _ in group]
    session.groups.update(dict.fromkeys(theorems, theorems))
    questions: list[Question] = []
    # A fault here comes up again in the check itself, which reports it as that claim's.
    for check, claim in group:
        with suppress(Exception):
            questions += check.questions(session, [claim.formula, *(item.formula for item in claim.mutants)])
    with suppress(Exception):
        session.workspace.submit(questions)
