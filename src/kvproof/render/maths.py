r"""Mathematics in a small part of TeX, which is parsed and then written anew.

So it can run no command of its own, pdflatex compiles it with no package, and a browser gets MathML.
"""

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from kvproof.render.maths_words import ACCENTS, ALIASES, FENCES, FONTS, FUNCTIONS, SPACES, characters
from kvproof.runtime.errors import InputError, quoted

# About this many characters fit in a line. A wider part is written so that the line can break inside it.
_LINE = 70
_DEEPEST = 40
_WORDS = re.compile(r"\\(text|textrm|mathrm|mathit|operatorname)\{((?:[A-Za-z0-9 .,:;()'/-]|\\_)*)\}")
_TOKEN = re.compile(rf"{_WORDS.pattern}|\\(?:begin|end)\{{[a-z]+\}}|\\[A-Za-z]+|\\.|\S", re.DOTALL)
_ENDS = ("}", "&", r"\\", r"\right", r"\end{cases}")


@dataclass(frozen=True)
class Maths:
    """A piece of mathematics as TeX and as MathML, and about how many characters wide it is."""

    tex: str
    mathml: str
    width: float = 1


def parsed(source: str) -> Maths:
    r"""The mathematics that this TeX describes. Anything outside the part that is known is refused.

    >>> print(parsed(r"ρ_0 \le \tfrac12").tex)
    \rho_{0} \leq \frac{1}{2}
    """  # noqa: RUF002
    parser = _Parser(source)
    whole = parser.row()
    if parser.tokens:
        raise InputError(f"it cannot have {parser.tokens[0]} there")
    if not whole.tex:
        raise InputError("it is empty")
    return whole


def _row(parts: Sequence[Maths]) -> Maths:
    # The spaces keep Markdown from finding a tag or a link here. Only the digits of a number are joined.
    tex = re.sub(r"(?<=[\d.]) (?=[\d.])", "", " ".join(part.tex for part in parts))
    mathml = "".join(part.mathml for part in parts).replace("</mn><mn>", "")
    return Maths(tex, f"<mrow>{mathml}</mrow>", sum(part.width for part in parts))


def _fenced(left: str, inner: Maths, right: str) -> Maths:
    mathml = f"<mrow><mo>{FENCES[left]}</mo>{inner.mathml}<mo>{FENCES[right]}</mo></mrow>"
    sizes = (r"\bigl", r"\bigr") if inner.width > _LINE / 2 else (r"\left", r"\right")
    gap = " " if left[-1].isalpha() else ""
    return Maths(f"{sizes[0]}{left}{gap}{inner.tex}{sizes[1]}{right}", mathml, inner.width + 2)


def _fraction(top: Maths, bottom: Maths) -> Maths:
    mathml = f"<mfrac>{top.mathml}{bottom.mathml}</mfrac>"
    width = max(top.width, bottom.width)
    if width <= _LINE:
        return Maths(rf"\frac{{{top.tex}}}{{{bottom.tex}}}", mathml, width + 1)
    quotient = _row([_fenced("(", top, ")"), Maths("/", ""), _fenced("(", bottom, ")")])
    return Maths(_fenced("[", quotient, "]").tex, mathml, quotient.width)


def _words(command: str, text: str) -> Maths:
    shown = escape(text.replace(r"\_", "_")).replace(" ", "&nbsp;")
    if command == "operatorname":
        return Maths(rf"\mathop{{\mathrm{{{text}}}}}\nolimits", f"<mi>{shown}</mi>", len(text))
    name = "textrm" if command == "text" else command
    return Maths(rf"\{name}{{{text}}}", f'<mtext style="padding:0 .1em">{shown}</mtext>', len(text))


def _single(token: str) -> Maths:
    """A token that takes no argument."""
    if words := _WORDS.fullmatch(token):
        return _words(words[1], words[2])
    if token in SPACES:
        return Maths(token, f'<mspace width="{SPACES[token]}em"></mspace>')
    if token in FUNCTIONS:
        return Maths(token, f'<mo lspace="0.1em" rspace="0.1em">{token[1:]}</mo>', len(token))
    if token in "0123456789.":
        return Maths(token, f"<mn>{token}</mn>")
    character = characters().get(token)
    if character is None:
        raise InputError(f"kvproof does not typeset {token if token.isprintable() else quoted(token)} there")
    if character.isalpha():
        return Maths(token, f"<mi>{character}</mi>")
    return Maths(token, f'<mo stretchy="false">{escape(character)}</mo>', 1 if token in FENCES else 2)


class _Parser:
    def __init__(self, source: str) -> None:
        commands = {character: name for name, character in characters().items() if not character.isascii()}
        found = (re.sub(r"^\\\s$", r"\\;", token[0]) for token in _TOKEN.finditer(source))
        self.tokens = deque(ALIASES.get(token) or commands.get(token, token) for token in found)
        self.depth = 0

    def next(self) -> str:
        if not self.tokens:
            raise InputError("it ends too early")
        return self.tokens.popleft()

    def takes(self, token: str) -> bool:
        """Whether this token is next. If so, it is used up."""
        is_next = bool(self.tokens) and self.tokens[0] == token
        if is_next:
            self.tokens.popleft()
        return is_next

    def row(self, end: str | None = None) -> Maths:
        parts = []
        while self.tokens and self.tokens[0] not in (*_ENDS, end):
            parts.append(self.scripted())
        if end and not self.takes(end):
            raise InputError(f"it lacks a {end}")
        return _row(parts)

    def scripted(self) -> Maths:
        base = self.atom()
        self.takes(r"\limits")
        below = self.argument() if self.takes("_") else None
        above = self.argument() if self.takes("^") else None
        if below is None and self.takes("_"):
            below = self.argument()
        scripts = {mark: script for mark, script in (("_", below), ("^", above)) if script}
        if not scripts:
            return base
        tag = "m" + "".join({"_": "sub", "^": "sup"}[mark] for mark in scripts)
        tex = "".join(f"{mark}{{{script.tex}}}" for mark, script in scripts.items())
        mathml = "".join(f"<mrow>{part.mathml}</mrow>" for part in (base, *scripts.values()))
        width = base.width + 0.7 * max(script.width for script in scripts.values())
        return Maths(base.tex + tex, f"<{tag}>{mathml}</{tag}>", width)

    def argument(self) -> Maths:
        return self.atom(braces=False)

    def atom(self, braces: bool = True) -> Maths:
        self.depth += 1
        if self.depth > _DEEPEST:
            raise InputError("it is nested too deeply")
        if self.takes("{"):
            found = self.row("}")
            if braces:
                found = Maths(f"{{{found.tex}}}", found.mathml, found.width)
        else:
            found = self.command(self.next())
        self.depth -= 1
        return Maths(found.tex, found.mathml if braces else f"<mrow>{found.mathml}</mrow>", found.width)

    def command(self, token: str) -> Maths:
        if token == r"\frac":
            return _fraction(self.argument(), self.argument())
        if token == r"\binom":
            top = self.argument()
            bottom = self.argument()
            stack = f'<mfrac linethickness="0">{top.mathml}{bottom.mathml}</mfrac>'
            mathml = f"<mrow><mo>(</mo>{stack}<mo>)</mo></mrow>"
            return Maths(rf"{{{top.tex} \choose {bottom.tex}}}", mathml, max(top.width, bottom.width) + 2)
        if token == r"\sqrt":
            return self.root()
        if token == r"\left":
            return _fenced(self.fence(), self.row(r"\right"), self.fence())
        if token == r"\begin{cases}":
            return self.cases()
        if token not in ACCENTS and token not in FONTS:
            return _single(token)
        inner = self.argument()
        if token in ACCENTS:
            mathml = f'<mover accent="true">{inner.mathml}<mo>{ACCENTS[token]}</mo></mover>'
        else:
            mathml = f'<mrow style="{FONTS[token]}">{inner.mathml}</mrow>'
        return Maths(f"{token}{{{inner.tex}}}", mathml, inner.width)

    def fence(self) -> str:
        token = self.next()
        if token not in FENCES:
            raise InputError(f"{quoted(token)} is no bracket")
        return token

    def root(self) -> Maths:
        index = self.row("]") if self.takes("[") else None
        inner = self.argument()
        if index is None:
            return Maths(rf"\sqrt{{{inner.tex}}}", f"<msqrt>{inner.mathml}</msqrt>", inner.width + 2)
        mathml = f"<mroot>{inner.mathml}{index.mathml}</mroot>"
        return Maths(rf"\sqrt[{{{index.tex}}}]{{{inner.tex}}}", mathml, inner.width + 2)

    def cases(self) -> Maths:
        lines = [(self.row("&"), self.row())]
        while self.takes(r"\\"):
            lines.append((self.row("&"), self.row()))
        if not self.takes(r"\end{cases}"):
            raise InputError(r"it lacks an \end{cases}")
        tex = r" \\ ".join(f"{{{value.tex}}} & {{{when.tex}}}" for value, when in lines)
        rows = "".join(
            f"<mtr><mtd>{value.mathml}</mtd><mtd>{when.mathml}</mtd></mtr>" for value, when in lines
        )
        return Maths(
            rf"\left\{{\begin{{array}}{{ll}} {tex} \end{{array}}\right.",
            f"<mrow><mo>{{</mo><mtable>{rows}</mtable></mrow>",
            max(value.width + when.width for value, when in lines) + 4,
        )
