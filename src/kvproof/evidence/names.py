"""Notices when one quantity may have been given two names, which makes a true formula look false."""

import unicodedata
from collections.abc import Iterable
from itertools import combinations

_SHORTEST_ABBREVIATION = 3


def misspelling(names: Iterable[str]) -> tuple[str, str] | None:
    """Two names that look like spellings of one.

    >>> misspelling(["lam", "mu", "lambda"]), misspelling(["rho", "rho_1", "rho_2"])
    (('lam', 'lambda'), None)
    """
    return next((pair for pair in combinations(sorted(names), 2) if are_alike(*pair)), None)


def are_alike(one: str, other: str) -> bool:
    """Whether one abbreviates the other, or they differ only in underscores, order or Greek letters."""
    short, long = sorted(map(_spelled_out, (one, other)), key=len)
    is_abbreviation = len(short) >= _SHORTEST_ABBREVIATION and long.startswith(short)
    is_subscripted = "_" in one.strip("_") + other.strip("_")
    is_transposed = len(short) >= _SHORTEST_ABBREVIATION and short.isalpha() and sorted(short) == sorted(long)
    return (
        short == long
        or is_transposed
        or (is_abbreviation and long[len(short) :].isalpha() and not is_subscripted)
    )


def _spelled_out(name: str) -> str:
    greek = "GREEK SMALL LETTER "
    letters = (unicodedata.name(letter, "") for letter in name)
    words = (
        full.removeprefix(greek).lower() if full.startswith(greek) else letter
        for letter, full in zip(name, letters, strict=True)
    )
    return "".join(words).replace("lamda", "lambda").replace("_", "").replace("\\", "")
