"""What all checks share: the cases that they decide, and the run that they are part of."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import lru_cache
from typing import Any, ClassVar, Literal, Protocol, TypeVar, cast

from kvproof.evidence.records import Evidence, Kind, Outcome
from kvproof.runtime.backends import BACKENDS, preferring
from kvproof.runtime.errors import InputError, quoted
from kvproof.runtime.words import counted, shortened

WHOLE = "the whole statement"


@dataclass(frozen=True)
class Case:
    """One assertion, `left relation right`. The label says where it is made.

    Each kind of check reads the sides in its own number system, and refuses what does not fit.
    A case that knows its left side for the prediction names the `quantity`, and may give the `parameters` of
    its point, and the `error` of its right side.
    """

    label: str
    left: Any
    relation: Literal["==", "<", "<="]
    right: Any
    sentence: str | None = None
    quantity: str | None = None
    parameters: Mapping[str, object] = field(default_factory=dict, hash=False)
    error: float = 0.0

    def otherwise(self, sentence: str) -> "Case":
        """The same case, with a sentence that is its whole witness if it fails."""
        return replace(self, sentence=sentence)

    def witness(self, left: object, right: object, at: str = "") -> str:
        if self.sentence:
            return self.sentence
        wanted = {"==": "differs from", "<": "is not below", "<=": "is above"}[self.relation]
        if str(left).startswith("{") and self.relation != "==":
            wanted = "is not within"
        return f"{self.label}{at}: {shortened(left)} {wanted} {shortened(right)}"


def equal(label: str, left: object, right: object) -> Case:
    return Case(label, left, "==", right)


def less(label: str, left: object, right: object) -> Case:
    return Case(label, left, "<", right)


def at_most(label: str, left: object, right: object) -> Case:
    return Case(label, left, "<=", right)


def asserted(holds: bool, *, otherwise: str) -> Case:
    """A case that fails unless `holds` is true. The sentence `otherwise` is then its whole witness."""
    return equal(otherwise, holds, True).otherwise(otherwise)


def each(cases: object) -> Iterator[Case]:
    """What a check's function returned: one case, or several."""
    for case in cases if isinstance(cases, Iterable) else [cases]:
        if not isinstance(case, Case):
            raise InputError(
                f"A check must return equal(...), less(...) or at_most(...), not {quoted(case)}."
            )
        yield case


@dataclass(frozen=True)
class Sample:
    """Random data, drawn once in a run by `draw(seed, thorough)`.

    Its seed derives from its name, so claims can share it and a mutant meets the same data.
    """

    name: str
    draw: Callable[[int, bool], object]


class _Closable(Protocol):
    def close(self) -> None: ...


_Resource = TypeVar("_Resource", bound=_Closable)


@dataclass
class RunContext:
    """The settings and the samples that all checks of one run share.

    `error_level` is the chance that one statistical check may be wrong.
    """

    seed: int = 0
    thorough: bool = False
    error_level: float = 1e-4
    backend: str = BACKENDS[0]
    _drawn: dict[Sample, tuple[object, set[str]]] = field(default_factory=dict)
    _resources: dict[Hashable, _Closable] = field(default_factory=dict)
    _tabulated: tuple[object, ...] = ()

    def tabulating(self, formula: object) -> "RunContext":
        """The same run, in which exact checks keep the numbers of this formula, but not of its mutants."""
        return replace(self, _tabulated=(formula,))

    def tabulates(self, formula: object) -> bool:
        return any(formula is kept for kept in self._tabulated)

    def seed_for(self, name: str) -> int:
        """The seed of one named use of random numbers in this run."""
        return int.from_bytes(hashlib.sha256(f"{self.seed}:{name}".encode()).digest()[:16])

    def data(self, sample: Sample) -> object:
        if sample not in self._drawn:
            with preferring(self.backend) as preference:
                data = sample.draw(self.seed_for(sample.name), self.thorough)
            self._drawn[sample] = data, preference.used
        return self._drawn[sample][0]

    def shared(self, key: Hashable, start: Callable[[], _Resource]) -> _Resource:
        """Something that the checks of this run share, and that is started when one first needs it."""
        if key not in self._resources:
            self._resources[key] = start()
        return cast(_Resource, self._resources[key])

    def close(self) -> None:
        """End what is shared. A later check would start it afresh."""
        while self._resources:
            self._resources.popitem()[1].close()

    def credited(self, evidence: Evidence, sample: Sample) -> Evidence:
        """Names the backends that drew the sample, if other than the usual one was asked for."""
        used = self._drawn[sample][1]
        if self.backend == BACKENDS[0] or not used:
            return evidence
        return replace(evidence, detail=f"{evidence.detail} (engine: {' and '.join(sorted(used))})")

    def __reduce__(self) -> tuple[object, ...]:
        # A worker draws the samples again, and keeps them for the next claim of the same run.
        return _on_this_worker, (self.seed, self.thorough, self.error_level, self.backend)


@lru_cache(maxsize=1)
def _on_this_worker(seed: int, thorough: bool, error_level: float, backend: str) -> RunContext:
    return RunContext(seed, thorough, error_level, backend)


Finding = tuple[Outcome, str]


@dataclass(frozen=True)
class Check(ABC):
    """A test of a claim's formula. `scope` says what it covers.

    A rigorous check may name the parts of the statement that it `proves`.
    """

    kind: ClassVar[Kind]
    scope: str
    _: KW_ONLY
    proves: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        # Users may also give one part as text, or True for the whole statement.
        given: object = self.proves
        if isinstance(given, str):
            object.__setattr__(self, "proves", (given,))
        elif isinstance(given, bool):
            object.__setattr__(self, "proves", (WHOLE,) if given else ())
        if not isinstance(self.scope, str) or not callable(getattr(self, "cases", len)):
            raise InputError("A check takes a text that says what it covers, then a function of the formula.")
        if self.proves and not self.kind.rigorous:
            raise InputError(f"A {self.kind} check proves nothing: {self.scope}")

    @abstractmethod
    def run(self, formula: object, run: RunContext) -> Evidence: ...

    def conclude(self, findings: Iterable[Finding], agreement: str) -> Evidence:
        """The first refutation; else the first open case; else agreement, if there was any case."""
        count = 0
        undecided = None
        for outcome, detail in findings:
            if outcome is Outcome.REFUTES:
                return Evidence(self.kind, outcome, self.scope, detail)
            if outcome is not Outcome.AGREES:
                undecided = undecided or detail
            count += 1
        if undecided or not count:
            return Evidence(
                self.kind, Outcome.UNDECIDED, self.scope, undecided or "there was no case to check"
            )
        detail = f"{counted(count, 'case')}, {agreement}"
        return Evidence(self.kind, Outcome.AGREES, self.scope, detail, self.proves)
