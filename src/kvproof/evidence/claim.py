"""A statement, together with the means to test it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from kvproof.evidence.check import WHOLE, Check
from kvproof.evidence.records import Formula, Origin, Verdict
from kvproof.runtime.errors import InputError, nearest, quoted


@dataclass(frozen=True)
class Mutant:
    """A plausible slip in a formula. The claim's own checks must refute it."""

    description: str
    formula: Formula


@dataclass(frozen=True, kw_only=True)
class Claim:
    """Each check is handed `formula`, and then each mutant's formula in its place.

    `parts` splits the statement into what must each be proved for the whole to be. `expected` decides
    only whether a run passes: the verdict comes from the evidence. Without `mutants`, some are made by
    perturbing the formula.

    `origin` and `title` place a built-in claim in the scorecard. A user's claim has the origin "user".
    """

    id: str
    statement: str
    source: str = "the author"
    assumptions: Sequence[str] = ()
    uses: Sequence[str] = ()
    expected: Verdict = Verdict.SUPPORTED  # or its name
    parts: Sequence[str] = field(default=(WHOLE,), repr=False)
    formula: Formula = field(default=None, repr=False)
    checks: Sequence[Check] = field(default=(), repr=False)
    mutants: Sequence[Mutant] = field(default=(), repr=False)
    classical: bool = field(default=False, repr=False)
    origin: Origin = field(default=Origin.USER, repr=False)
    title: str | None = field(default=None, repr=False)
    # Those of `uses` that were given as claims, and so need not be selected beside this one.
    _premises: tuple["Claim", ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.id, str) or not re.fullmatch(r"[a-z0-9]+([.-][a-z0-9]+)*", self.id):
            raise InputError(
                f"The claim id {quoted(self.id)} must be lower-case words joined by dots and hyphens."
            )
        self._tidy()
        if self.expected in (Verdict.UNDECIDED, Verdict.ERROR):
            raise InputError(f"{self.id} cannot expect the verdict {self.expected}, which never passes.")
        if not self.parts:
            raise InputError(f"{self.id} needs at least one part.")
        if unknown := {part for check in self.checks for part in check.proves} - set(self.parts):
            raise InputError(
                f"A check of {self.id} proves {quoted(min(unknown))}, which is none of its parts."
            )
        if self.classical and (self.checks or self.uses):
            raise InputError(f"{self.id} is quoted as classical, so it can have no checks and no premises.")

    def with_own_premises(self) -> Iterator["Claim"]:
        for premise in self._premises:
            yield from premise.with_own_premises()
        yield self

    def _tidy(self) -> None:
        """Takes one item for a list of one, a claim for its id, and a verdict by its name."""
        kinds = {"assumptions": str, "uses": str, "parts": str, "checks": Check, "mutants": Mutant}
        for name, kind in kinds.items():
            value = getattr(self, name)
            items = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
            given = (item for item in items if isinstance(item, Claim))
            object.__setattr__(self, "_premises", (*self._premises, *given))
            items = tuple(item.id if isinstance(item, Claim) else item for item in items)
            for item in items:
                if not isinstance(item, kind):
                    wanted = "text" if kind is str else f"a {kind.__name__.lower()}"
                    raise InputError(f"Each of the {name} of {self.id} must be {wanted}, not {quoted(item)}.")
            object.__setattr__(self, name, items)
        if not isinstance(self.statement, str) or not isinstance(self.source, str):
            raise InputError(f"The statement and the source of {self.id} must be text.")
        if self.expected not in list(Verdict):
            hint = nearest(str(self.expected), ("proved", "supported", "refuted"))
            raise InputError(f"{self.id} cannot expect {quoted(self.expected)}. {hint}")
        object.__setattr__(self, "expected", Verdict(self.expected))


def classical(id: str, source: str, statement: str) -> Claim:
    """A textbook result that is quoted by name and not checked."""
    return Claim(
        id=id,
        source=source,
        statement=statement,
        expected=Verdict.ASSUMED,
        classical=True,
        origin=Origin.CLASSICAL,
    )
