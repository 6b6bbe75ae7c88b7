"""A statement with its domain, and the interface that every prover has."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import sympy

from kvproof.evidence.deciding import terms
from kvproof.evidence.deciding.terms import Operation, Operator, Term, Variable


@dataclass(frozen=True)
class Goal:
    """States that `conclusion` is true on the whole domain, which is where all of `given` are true."""

    conclusion: Term
    given: tuple[Term, ...] = ()

    @property
    def whole(self) -> Term:
        """One term that holds all of the goal's."""
        return Operation(Operator.AND, (*self.given, self.conclusion))

    @cached_property
    def variables(self) -> list[Variable]:
        return sorted(terms.variables(self.whole), key=lambda variable: variable.name)

    def concluding(self, conclusion: Term) -> "Goal":
        return replace(self, conclusion=conclusion)

    def assuming(self, *statements: Term) -> "Goal":
        added = (conjunct for statement in statements for conjunct in terms.conjuncts(statement))
        return replace(self, given=(*self.given, *added))

    def at(self, variable: Variable, value: Term) -> "Goal":
        given = tuple(terms.substituted(statement, variable, value) for statement in self.given)
        return Goal(terms.substituted(self.conclusion, variable, value), given)


# An exact number for each variable's name, and for each value of an unknown function, such as "f(2)".
Point = dict[str, sympy.Expr]


@dataclass(frozen=True)
class Proof:
    """`methods` names what established the goal, such as a program and its version."""

    methods: tuple[str, ...]

    @staticmethod
    def joining(*proofs: "Proof") -> "Proof":
        return Proof(tuple(dict.fromkeys(method for proof in proofs for method in proof.methods)))


@dataclass(frozen=True)
class Counterexample:
    """A point of the domain at which exact arithmetic shows the conclusion to be false or undefined."""

    point: Point
    sentence: str
    is_undefined: bool


@dataclass(frozen=True)
class Unsettled:
    reason: str


Answer = Proof | Counterexample | Unsettled

# A prover yields a proof, or points at which it suspects that the goal fails. No point is taken on trust.
Prover = Callable[[Goal], Iterator[Proof | Point]]
# Runs provers on a goal. A rule that reduces its goal to others is given one of these.
Decider = Callable[[Goal], Answer]
