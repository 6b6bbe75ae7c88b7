import shutil
import subprocess
from contextlib import suppress
from html import unescape
from random import Random
from xml.etree import ElementTree

import pytest
import sympy

from kvproof import InputError
from kvproof.render import maths_words
from kvproof.render.formulas import pieces, symbol, tex_of
from kvproof.render.maths import parsed

x, k, lam, mu = sympy.symbols("x k lambda mu")
FORMULAS = [
    (0, 1 / (mu - lam)),
    sympy.Piecewise((sympy.erf(x) * sympy.binomial(k, 2), (x < 1) & (k > 0)), (sympy.oo, True)),
    sympy.Sum(x**k / sympy.factorial(k), (k, 0, sympy.oo)) ** 2,
    sympy.Integral(sympy.exp(-mu * x) * sympy.log(x) ** 2, (x, 0, 1)),
    sympy.Max(x, sympy.floor(mu)) * sympy.Abs(x) ** sympy.Rational(1, 3) * sympy.uppergamma(k, x),
    sympy.Symbol("arrival_rate") ** 2 * sympy.Symbol("x_max") ** 2 * 1.5e-20 <= sympy.Function("F")(x),
]


@pytest.mark.parametrize(
    ("name", "tex"),
    [
        ("lambda", r"\lambda"),
        ("lambda_", r"\lambda"),
        ("λ", r"\lambda"),
        ("rho0", r"\rho_{0}"),
        ("C", "C"),
        ("T_mu", r"T_{\mu}"),
        ("rate", None),
        ("pipeline", None),
        ("中", None),
        ("", None),
    ],
)
def test_only_a_letter_is_taken_for_a_symbol(name, tex):
    assert getattr(symbol(name), "tex", None) == tex


def test_a_difference_starts_with_its_positive_term():
    assert tex_of(1 / (mu - lam)) == r"\frac{1}{\mu - \lambda}"


def test_mathml_has_the_same_structure():
    tree = ElementTree.fromstring(parsed(r"\frac{x^2_i}{10}").mathml)
    assert [part.text for part in tree.find(".//msubsup").iter() if part.text] == ["x", "i", "2"]
    assert "".join(tree.find(".//mfrac")[1].itertext()) == "10"


@pytest.mark.parametrize(
    "source",
    [
        "",
        r"\input{x}",
        r"\def\a{}",
        "x^^5c",
        "a%",
        "a$",
        "#",
        "a&b",
        "{",
        "}",
        "x_1_2",
        r"\frac1",
        r"\left(",
        "{" * 999,
    ],
)
def test_what_is_refused_stays_text(source):
    with pytest.raises(InputError):
        parsed(source)
    assert "".join(pieces(rf"a \({source}\) b")) == rf"a \({source}\) b"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_whatever_is_accepted_compiles_with_no_package(tmp_path):
    known = [*maths_words.characters(), *maths_words.characters().values()]
    known += [*maths_words.FUNCTIONS, *maths_words.SPACES]
    accepted = [parsed(token) for token in known if token not in "{}%"]
    accepted += [parsed(tex_of(formula)) for formula in FORMULAS]
    structure = [*"{}{}^_^_x1[]&'", *maths_words.ACCENTS, *maths_words.FONTS, *maths_words.ALIASES]
    structure += [r"\frac", r"\sqrt", r"\binom", r"\left(", r"\right.", r"\text{a b}", r"\operatorname{f}"]
    random = Random(0)
    for _ in range(6000):
        tokens = random.choices(structure, k=random.randint(1, 6)) + random.choices(known, k=2)
        random.shuffle(tokens)
        with suppress(InputError):
            accepted.append(parsed(" ".join(tokens)))
    assert len(accepted) > 1000
    for maths in accepted:
        assert maths.tex.isascii()
        ElementTree.fromstring(unescape(maths.mathml.replace("&lt;", "")))
    body = "\n".join(rf"${maths.tex}$\par" for maths in accepted)
    (tmp_path / "t.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}")
    run = subprocess.run(
        ["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, capture_output=True, input=b""
    )
    assert run.returncode == 0, run.stdout[-600:]
