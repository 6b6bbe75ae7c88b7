"""Runs a claim's checks, on its formula and on its mutants."""

import sysconfig
import traceback
from collections.abc import Iterable, Iterator, Sequence
from itertools import tee
from pathlib import Path
from typing import NamedTuple

from kvproof.evidence.check import Check, RunContext
from kvproof.evidence.claim import Claim, Mutant
from kvproof.evidence.perturb import perturbations
from kvproof.evidence.records import Evidence, MutantResult, Outcome
from kvproof.evidence.simulation import Simulation
from kvproof.runtime.errors import ClusterError, InputError

# A crash is placed at the last line that is in none of these, which is most likely the author's.
_LIBRARIES = (*(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")), "<")


class Examination(NamedTuple):
    """What each check said of the formula, and of each mutant."""

    evidence: tuple[Evidence, ...]
    mutants: tuple[MutantResult, ...]

    @property
    def is_inconclusive(self) -> bool:
        """Whether the checks leave the formula or a mutant unsettled, as they do when the machine fails."""
        if first(self.evidence, Outcome.CRASHED) or not all(map(refuters, self.mutants)):
            return True
        if any(first(mutant.evidence, Outcome.CRASHED) for mutant in self.mutants):
            return True
        return bool(first(self.evidence, Outcome.UNDECIDED)) and not first(self.evidence, Outcome.REFUTES)


def examine(claim: Claim, run: RunContext) -> Examination:
    """Run the checks, on the formula and then on its mutants. That needs nothing of the premises."""
    evidence = tuple(attempt(check, claim.formula, run) for check in claim.checks)
    if not evidence or any(item.outcome is not Outcome.AGREES for item in evidence):
        return Examination(evidence, ())
    if not claim.mutants:
        return Examination(evidence, _made(claim, evidence, run))
    return Examination(evidence, tuple(_tried(mutant, claim.checks, run) for mutant in claim.mutants))


def attempt(check: Check, formula: object, run: RunContext) -> Evidence:
    try:
        return check.run(formula, run)
    except (MemoryError, ClusterError) as error:
        # These are faults of the machine, which must not become a verdict on the claim.
        error.add_note(f"That was in the {check.kind} check on {check.scope}.")
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        frame = next((f for f in reversed(frames) if not f.filename.startswith(_LIBRARIES)), frames[-1])
        place = f"{Path(frame.filename).name}, line {frame.lineno}"
        text = str(error).rstrip(".")
        detail = text if isinstance(error, InputError) else f"{type(error).__name__}: {text} ({place})"
        return Evidence(check.kind, Outcome.CRASHED, check.scope, detail)


def first(evidence: Sequence[Evidence], outcome: Outcome) -> Evidence | None:
    return next((item for item in evidence if item.outcome is outcome), None)


def refuters(mutant: MutantResult) -> set[int]:
    """The places, in the claim's list, of the checks that refute the mutant."""
    return {index for index, item in enumerate(mutant.evidence) if item.outcome is Outcome.REFUTES}


def _tried(mutant: Mutant, checks: Sequence[Check], run: RunContext) -> MutantResult:
    evidence = tuple(attempt(check, mutant.formula, run) for check in checks)
    return MutantResult(mutant.description, evidence)


def _slips(claim: Claim) -> Iterator[Mutant]:
    """The perturbations of the formula, and then the slips that its statistical checks know of."""
    yield from perturbations(claim.formula)
    makers = (check.slips for check in claim.checks if isinstance(check, Simulation) and check.slips)
    for make in dict.fromkeys(makers):
        yield from make(claim.formula)


def _made(claim: Claim, evidence: Sequence[Evidence], run: RunContext) -> tuple[MutantResult, ...]:
    """The gentlest perturbations that make each check fail, or else one that survives."""
    # A slip in a loose bound may fall close to the truth. The next slip is cheaper than a long run.
    as_run = [c.sized_for(claim.formula) if isinstance(c, Simulation) else c for c in claim.checks]
    tried = (_tried(mutant, as_run, run) for mutant in _slips(claim))
    # A perturbation may crash a check, as a fraction does where an integer is needed.
    results, again, once_more = tee((r for r in tried if not first(r.evidence, Outcome.CRASHED)), 3)
    checks = set(range(len(evidence)))
    # A slip that leaves a decided bound true is no mutant of that statement, so others are preferred.
    if deciding := {index for index in checks if evidence[index].statement and evidence[index].proves}:
        kept = list(_until_all_fail((result for result in results if refuters(result) & deciding), checks))
        if set().union(*map(refuters, kept)) == checks:
            return tuple(kept)
    return tuple(_until_all_fail(again, checks)) or tuple(once_more)[:1]


def _until_all_fail(results: Iterable[MutantResult], checks: set[int]) -> Iterator[MutantResult]:
    """Each mutant that is the first to make one of these checks fail."""
    untested = set(checks)
    for result in results:
        if refuters(result) & untested:
            yield result
            untested -= refuters(result)
        if not untested:
            return
