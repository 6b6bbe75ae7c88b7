r"""Finds the mathematics in a user's names, sympy expressions and captions."""

import re
from contextlib import suppress
from numbers import Real

from kvproof.render.maths import Maths, parsed
from kvproof.render.maths_words import GREEK, characters
from kvproof.runtime.errors import InputError

# Python keeps the word lambda for itself.
_SPELLINGS = {"lam": "lambda", "lamda": "lambda", "Lamda": "Lambda"}
_NAME = re.compile(r"\\?(?P<base>[^\W\d_]+)(?:_?(?P<digits>[0-9]+)|_(?P<word>[A-Za-z0-9]+)|_)?")
MARKED = re.compile(r"\\\((.*?)\\\)", re.DOTALL)


def _letter(word: str) -> str | None:
    command = f"\\{_SPELLINGS.get(word, word)}"
    if command in GREEK:
        return command
    return word if word.isalpha() and word in characters().values() else None


def symbol(name: str) -> Maths | None:
    r"""A name as mathematics, if it is a Latin or Greek letter with at most one subscript.

    >>> print(symbol("rho_0").tex, symbol("lam").tex, symbol("x_max").tex, symbol("arrival_rate"))
    \rho_{0} \lambda x_{\mathrm{max}} None
    """
    parts = _NAME.fullmatch(name)
    base = parts and _letter(parts["base"])
    if not parts or not base:
        return None
    word = parts["word"]
    subscript = parts["digits"] or (word and (_letter(word) or rf"\mathrm{{{word}}}"))
    return parsed(f"{base}_{{{subscript}}}" if subscript else base)


def tex_of(formula: object) -> str | None:
    """A sympy object, or a pair such as a bracket's ends, in the TeX that `parsed` reads, if it can be."""
    import sympy
    from sympy.printing.latex import LatexPrinter

    class Printer(LatexPrinter):  # type: ignore[misc]
        def _print_Symbol(self, expr: sympy.Symbol, style: str = "plain") -> str:
            known = symbol(expr.name)
            if not known and not re.fullmatch(r"[A-Za-z0-9_ ]+", expr.name):
                raise InputError("the name is no word")
            word = expr.name.replace("_", r"\_")
            return known.tex if known else rf"\mathrm{{{word}}}\,"

        def _as_ordered_terms(self, expr: sympy.Expr, order: str | None = None) -> list[sympy.Expr]:
            # sympy would start with a minus sign, as in -lambda + mu.
            terms = super()._as_ordered_terms(expr, order)
            return sorted(terms, key=lambda term: bool(term.could_extract_minus_sign()))

    if isinstance(formula, tuple | list) and any(isinstance(part, sympy.Basic) for part in formula):
        # sympy would run a text as Python.
        is_plain = all(isinstance(part, sympy.Basic | Real) for part in formula)
        formula = sympy.Tuple(*formula) if is_plain else None
    if isinstance(formula, sympy.Basic):
        with suppress(InputError):
            source = str(Printer().doprint(formula))
            parsed(source)
            return source
    return None


def pieces(text: str) -> list[str | Maths]:
    r"""The text, in which whatever can be typeset between \( and \) is mathematics."""
    found: list[str | Maths] = []
    for index, part in enumerate(MARKED.split(text)):
        try:
            found.append(parsed(part) if index % 2 else part)
        except InputError:
            found.append(rf"\({part}\)")
    return found
