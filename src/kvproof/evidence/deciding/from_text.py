"""Reads a statement such as "0 < rho < 1" into terms. Python's parser finds its structure; nothing is run."""

import ast
import re
import unicodedata
import warnings
from collections.abc import Mapping
from fractions import Fraction
from itertools import pairwise

from kvproof.evidence.deciding.terms import (
    TRANSCENDENTAL,
    Constant,
    Operation,
    Operator,
    Term,
    Variable,
    all_of,
    constant_value,
    operation,
)
from kvproof.model.numbers import rational
from kvproof.runtime import limits
from kvproof.runtime.errors import InputError, nearest, quoted

# Python reserves this word, so it is parsed under another name.
_LAMBDA = "lambda__"
_SPELLINGS = {
    r"\blambda\b": _LAMBDA,
    r"(?<![<>=!])=(?![<>=])": "==",
    r"\^": "**",
    "\N{LESS-THAN OR EQUAL TO}": "<=",
    "\N{GREATER-THAN OR EQUAL TO}": ">=",
    "\N{NOT EQUAL TO}": "!=",
    "[\N{MINUS SIGN}\N{EN DASH}]": "-",
    "[\N{MULTIPLICATION SIGN}\N{MIDDLE DOT}]": "*",
    r"\s+": " ",
}
_COMPARISONS = {
    ast.Eq: Operator.EQUAL,
    ast.NotEq: Operator.UNEQUAL,
    ast.Lt: Operator.LESS,
    ast.LtE: Operator.AT_MOST,
    ast.Gt: Operator.GREATER,
    ast.GtE: Operator.AT_LEAST,
}
_ARITHMETIC = {
    ast.Add: Operator.ADD,
    ast.Mult: Operator.MULTIPLY,
    ast.Div: Operator.DIVIDE,
    ast.Pow: Operator.POWER,
}
_JOINING = {ast.And: Operator.AND, ast.BitAnd: Operator.AND, ast.Or: Operator.OR, ast.BitOr: Operator.OR}
# What may be called, in lower case, with its number of operands. None means two or more.
_RELATIONS = {
    "eq": Operator.EQUAL,
    "ne": Operator.UNEQUAL,
    "lt": Operator.LESS,
    "le": Operator.AT_MOST,
    "gt": Operator.GREATER,
    "ge": Operator.AT_LEAST,
}
_CONNECTIVES = {
    "and": (Operator.AND, None),
    "or": (Operator.OR, None),
    "not": (Operator.NOT, 1),
    "implies": (Operator.IMPLIES, 2),
    "equivalent": (Operator.EQUIVALENT, None),
}
_FUNCTIONS: dict[str, tuple[Operator, int | None]] = {
    **{name: (name, 1) for name in (*TRANSCENDENTAL, Operator.ABS, Operator.FLOOR, Operator.CEILING)},
    "ln": (Operator.LOG, 1),
    "ceil": (Operator.CEILING, 1),
    "min": (Operator.MIN, None),
    "max": (Operator.MAX, None),
    "rational": (Operator.DIVIDE, 2),
}
_INFINITIES = ("oo", "inf", "infinity", "nan")


def read_text(text: str, declared: Mapping[str, Variable]) -> Term:
    """Each name is a real variable, unless it is `declared` otherwise."""
    limits.at_most(len(text), limits.STATEMENT_LENGTH, "The length of a statement", "Split it into parts.")
    # Python would take the first for the start of a comment, and a raised letter for part of a name.
    if misread := [mark for mark in text if mark == "#" or "<super>" in unicodedata.decomposition(mark)]:
        raise InputError(
            f"Cannot read {quoted(misread[0])} in {quoted(text)}. Write a power as x^2, and no comment."
        )
    source = text
    for pattern, replacement in _SPELLINGS.items():
        source = re.sub(pattern, replacement, source)
    source = source.strip()
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval")
        return _Reader(source, declared).statement(tree.body)
    except (SyntaxError, UnicodeError):
        raise InputError(
            f"Cannot read {quoted(text)}. Write it as in '0 < 2*x*(1 - x) <= 1/2', with * for each product."
        ) from None
    except (RecursionError, MemoryError):
        raise InputError(f"{quoted(text)} is nested too deeply. Split it into parts.") from None


class _Reader:
    def __init__(self, source: str, declared: Mapping[str, Variable]) -> None:
        self._source = source.encode()
        # The parser puts each name in this normal form.
        self._declared = {
            unicodedata.normalize("NFKC", name): variable for name, variable in declared.items()
        }

    def statement(self, node: ast.expr) -> Term:
        match node:
            case ast.Compare(left, operators, rights) if all(type(op) in _COMPARISONS for op in operators):
                if len(operators) > 1 and any(isinstance(op, ast.NotEq) for op in operators):
                    raise InputError(f"{self._text(node)} chains != with another comparison. Use 'and'.")
                pairs = zip(operators, pairwise(map(self.term, [left, *rights])), strict=True)
                return all_of(operation(_COMPARISONS[type(op)], *sides) for op, sides in pairs)
            case ast.BoolOp(op, values):
                return operation(_JOINING[type(op)], *map(self.statement, values))
            case ast.BinOp(left, op, right) if type(op) in _JOINING:
                return operation(_JOINING[type(op)], self.statement(left), self.statement(right))
            case ast.UnaryOp(ast.Not() | ast.Invert(), operand):
                return operation(Operator.NOT, self.statement(operand))
            case ast.Call(ast.Name(name)) if name.lower() in _RELATIONS:
                return operation(_RELATIONS[name.lower()], *map(self.term, self._arguments(node, 2)))
            case ast.Call(ast.Name(name)) if name.lower() in _CONNECTIVES:
                connective, count = _CONNECTIVES[name.lower()]
                return operation(connective, *map(self.statement, self._arguments(node, count)))
        raise InputError(
            f"{self._text(node)} is no statement. Compare two sides, as in 'x < 1', and join statements "
            "with and, or, not, Implies(a, b) or Equivalent(a, b)."
        )

    def term(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant(value) if type(value) in (int, float):
                return Constant(rational(self._typed(node), "Each number"))
            case ast.Name(name):
                return self._named(name)
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.term(operand)
            case ast.UnaryOp(ast.USub(), operand):
                return operation(Operator.NEGATE, self.term(operand))
            case ast.BinOp(_, ast.Add() | ast.Sub(), _):
                return self._sum(node)
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                return _unless_ambiguous(operation(_ARITHMETIC[type(op)], self.term(left), self.term(right)))
            case ast.BinOp(_, ast.BitAnd() | ast.BitOr(), _):
                raise InputError(f"{self._text(node)} joins numbers by & or |. Write 'and' or 'or' instead.")
            case ast.Call(ast.Name(name)):
                return self._call(name, node)
        raise InputError(f"{self._text(node)} is not a number or a formula that can be read here.")

    def _sum(self, node: ast.expr) -> Term:
        """A loop, since a long sum would be too deep a tree."""
        added: list[Term] = []
        while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
            last = self.term(node.right)
            added.append(last if isinstance(node.op, ast.Add) else operation(Operator.NEGATE, last))
            node = node.left
        return operation(Operator.ADD, self.term(node), *reversed(added))

    def _named(self, name: str) -> Term:
        name = "lambda" if name == _LAMBDA else name
        if name in self._declared:
            return self._declared[name]
        if name.lower() in _INFINITIES:
            raise InputError(f"{quoted(name)} is no real number. For no bound, leave the comparison out.")
        return operation(Operator.PI) if name in ("pi", "\N{GREEK SMALL LETTER PI}") else Variable(name)

    def _call(self, name: str, node: ast.Call) -> Term:
        if name.lower() == "sqrt":
            (operand,) = self._arguments(node, 1)
            return operation(Operator.POWER, self.term(operand), Constant(Fraction(1, 2)))
        if name.lower() not in _FUNCTIONS:
            hint = nearest(name, map(str, _FUNCTIONS), "For a product, write * before the bracket.")
            raise InputError(f"{self._text(node)} calls no function that is known here. {hint}")
        function, count = _FUNCTIONS[name.lower()]
        return operation(function, *map(self.term, self._arguments(node, count)))

    def _arguments(self, node: ast.Call, count: int | None) -> list[ast.expr]:
        fits = len(node.args) >= 2 if count is None else len(node.args) == count
        if node.keywords or not fits:
            wanted = {None: "two or more arguments", 1: "one argument", 2: "two arguments"}[count]
            raise InputError(f"{self._text(node)} must have {wanted}.")
        return node.args

    def _typed(self, node: ast.expr) -> str:
        """The node as it was typed, so that a decimal keeps all its digits."""
        return self._source[node.col_offset : node.end_col_offset].decode()

    def _text(self, node: ast.expr) -> str:
        return quoted(self._typed(node).replace(_LAMBDA, "lambda"))


def _unless_ambiguous(term: Operation) -> Operation:
    """Every letter is a variable here, but whoever types e^x means Euler's number."""
    match term:
        case Operation(Operator.POWER, (Variable("e" | "E" as name), exponent)):
            if constant_value(exponent) is None:
                raise InputError(f"{name} is a variable here. Write exp(x) for a power of Euler's number.")
    return term
