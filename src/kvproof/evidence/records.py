"""What a run of claims finds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from typing import Any

from kvproof.runtime.display import Displayed

# What a claim states, in whatever form its author's checks read: a number, an expression or a function.
Formula = Any


class Kind(StrEnum):
    KERNEL = "kernel"
    SYMBOLIC = "symbolic"
    EXACT = "exact"
    CERTIFIED = "certified"
    NUMERIC = "numeric"
    SEARCH = "search"
    SIMULATION = "simulation"

    @property
    def rigorous(self) -> bool:
        return self in (Kind.KERNEL, Kind.SYMBOLIC, Kind.EXACT, Kind.CERTIFIED)


class Outcome(StrEnum):
    """What one check says of one formula."""

    AGREES = "agrees"
    REFUTES = "refutes"
    UNDECIDED = "undecided"
    CRASHED = "crashed"


class Verdict(StrEnum):
    PROVED = "proved"
    SUPPORTED = "supported"
    REFUTED = "refuted"
    UNDECIDED = "undecided"
    ASSUMED = "assumed"
    ERROR = "error"


class Basis(StrEnum):
    """What a proof rests on."""

    # Coq accepted the whole statement, from definitions that are tied to the Python model.
    KERNEL = "kernel"
    # The statement is a formula with its domain, and a decision procedure covered all of it.
    DECIDED = "decided"
    # The machine checked the steps, and the author asserts that they add up to the statement.
    ARGUED = "argued"


class Origin(StrEnum):
    """Whose statement a claim is."""

    PAPER = "paper"
    # One way to read a paper's words, which may not be the way that its authors meant.
    READING = "reading"
    # Derived or observed by this project. That includes each repair of a paper's statement.
    NEW = "new"
    CONJECTURE = "conjecture"
    # A tempting statement that nobody has made.
    GUESS = "guess"
    # That kvproof's own solvers and simulators are right.
    SELF_CHECK = "self-check"
    CLASSICAL = "classical"
    USER = "user"


class Relation(StrEnum):
    """What a claim says of a measured quantity, beside the value that it predicts."""

    EQUAL = "equal"
    AT_MOST = "at most"
    AT_LEAST = "at least"
    BETWEEN = "between"
    ABOVE = "above"


@dataclass(frozen=True)
class Reading:
    """The numbers that a check compared at one point, and what it made of them.

    `parameters` place the point, and `quantity` names what was measured. A bracket runs from `predicted` to
    `predicted_high`. `interval` is the confidence interval of `measured`, if that is a statistical estimate.
    Otherwise `errors` say how far `predicted` and `measured` may be off, and `exact` has both as fractions,
    if they are that.
    """

    label: str
    outcome: Outcome
    predicted: float | None
    measured: float | None
    interval: tuple[float, float] | None = None
    parameters: Mapping[str, object] = field(default_factory=dict, hash=False)
    quantity: str | None = None
    relation: Relation = Relation.EQUAL
    predicted_high: float | None = None
    errors: tuple[float, float] = (0.0, 0.0)
    exact: tuple[Fraction, Fraction] | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Evidence:
    """The result of one check. When it refutes, `detail` is the witness.

    `statement` is the formula, with its domain, that a decision procedure was given, or else the theorem as
    Coq prints it. Other checks have none. `source` is the file of that theorem.
    A statistical check also gives its widest half-width and its largest gap, both in margins.
    `points` has the numbers of every point that was compared, also after one has refuted. If any are
    missing, `omission` says which. `margin` is the relative gap that the check allows at a point.
    """

    kind: Kind
    outcome: Outcome
    scope: str
    detail: str
    proves: tuple[str, ...] = ()
    half_width: float | None = None
    gap: float | None = None
    statement: str | None = None
    source: str | None = None
    points: tuple[Reading, ...] = field(default=(), repr=False)
    omission: str | None = field(default=None, repr=False)
    margin: float | None = field(default=None, repr=False)


@dataclass(frozen=True)
class MutantResult:
    """A deliberate slip, and what each of the claim's checks said of it."""

    description: str
    evidence: tuple[Evidence, ...]

    @property
    def refuted(self) -> bool:
        return any(item.outcome is Outcome.REFUTES for item in self.evidence)


@dataclass(frozen=True)
class ClaimResult(Displayed):
    """A verdict with its scope. `assumed` names the classical results that it rests on.

    Only a proved claim has a `basis`. Unless that is "argued", `statement` is the one that the machine
    checked, and the author's text is `in_words`. `assumptions` ends with those that are `inherited` from the
    premises. `seed` is that of the run.
    """

    id: str
    source: str
    statement: str
    assumptions: tuple[str, ...]
    uses: tuple[str, ...]
    expected: Verdict
    verdict: Verdict
    scope: str
    assumed: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    mutants: tuple[MutantResult, ...] = ()
    formula: Formula = field(default=None, repr=False, compare=False)
    basis: Basis | None = None
    origin: Origin = Origin.USER
    in_words: str | None = None
    inherited: tuple[str, ...] = ()
    title: str | None = None
    seed: int | None = field(default=None, repr=False, compare=False)

    @property
    def passed(self) -> bool:
        return self.verdict is self.expected

    @property
    def witness(self) -> str | None:
        refutations = (item for item in self.evidence if item.outcome is Outcome.REFUTES)
        return next((item.detail for item in refutations if item.kind is not Kind.KERNEL), None)


@dataclass(frozen=True)
class NotRechecked:
    """The ids of the claims whose proofs in Coq were left out of a run, why, and what would mend that."""

    claims: tuple[str, ...]
    reason: str
    remedy: str


@dataclass(frozen=True)
class Report(Displayed):
    """The claims in the order run, premises first. `skipped` were left out by `fail_fast`."""

    claims: tuple[ClaimResult, ...]
    seed: int
    thorough: bool
    skipped: tuple[str, ...] = ()
    engine: str = "numba"
    not_rechecked: NotRechecked | None = None

    @property
    def passed(self) -> bool:
        return all(claim.passed for claim in self.claims)

    def __getitem__(self, claim_id: str) -> ClaimResult:
        return {claim.id: claim for claim in self.claims}[claim_id]
