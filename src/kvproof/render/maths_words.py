"""The commands that `maths` knows. LaTeX has each of them without any package."""

import string
from functools import cache


def _commands(names: str) -> tuple[str, ...]:
    return tuple(f"\\{name}" for name in names.split())


GREEK = _commands(
    "alpha beta gamma delta varepsilon epsilon zeta eta vartheta theta iota kappa lambda mu nu xi pi rho "
    "sigma tau upsilon varphi phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_SYMBOLS = _commands(
    "ell infty partial nabla sum prod int leq geq ll gg approx sim simeq equiv propto in notin subset "
    "subseteq cup cap pm times cdot rightarrow leftarrow Rightarrow Leftrightarrow mapsto uparrow downarrow "
    "wedge vee neg forall exists ldots cdots lfloor rfloor lceil rceil langle rangle"
)
FUNCTIONS = _commands(
    "exp log ln sin cos tan cot sinh cosh tanh arcsin arccos arctan min max sup inf lim limsup liminf Pr gcd"
)
# The width of each, in ems.
SPACES = {r"\,": 0.17, r"\;": 0.28, r"\!": 0, r"\quad": 1}
ACCENTS = {r"\hat": "^", r"\tilde": "~", r"\bar": "&macr;", r"\overline": "&oline;", r"\dot": "&dot;"}
# The style that a browser gives to each.
FONTS = {r"\mathbf": "font-weight:bold", r"\mathcal": "font-family:cursive"}
FENCES = {
    **{bracket: bracket for bracket in "()[]|"},
    ".": "",
    r"\{": "{",
    r"\}": "}",
    r"\lfloor": "&lfloor;",
    r"\rfloor": "&rfloor;",
    r"\lceil": "&lceil;",
    r"\rceil": "&rceil;",
}
# Other spellings, and the nearest that LaTeX has to what needs a package.
ALIASES = {
    r"\le": r"\leq",
    r"\ge": r"\geq",
    r"\ne": r"\neq",
    r"\to": r"\rightarrow",
    r"\dots": r"\ldots",
    r"\:": r"\;",
    r"\tfrac": r"\frac",
    r"\dfrac": r"\frac",
    r"\mathbb": r"\mathbf",
}


@cache
def characters() -> dict[str, str]:
    """The character that each token without an argument prints."""
    from pylatexenc.latex2text import LatexNodes2Text

    converter = LatexNodes2Text()
    return {
        **{character: character for character in string.ascii_letters + "+=<>()[]|/,;:!"},
        **{command: converter.latex_to_text(command) for command in (*GREEK, *_SYMBOLS)},
        **{f"\\{character}": character for character in "{}%"},
        "-": "\N{MINUS SIGN}",
        "*": "\N{ASTERISK OPERATOR}",
        r"\prime": "\N{PRIME}",
        r"\mid": "\N{DIVIDES}",
        r"\neq": "\N{NOT EQUAL TO}",
    }
