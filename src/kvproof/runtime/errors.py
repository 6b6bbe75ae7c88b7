"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches
from inspect import isfunction

from kvproof.runtime.words import printable


class InputError(ValueError):
    """Input that cannot be used, or work beyond a documented limit.

    Messages put argument names in backticks; the command line shows them as its flags.
    """

    def __str__(self) -> str:
        # A message may quote a user's text, and Python prints it if nothing catches the error.
        return printable(super().__str__())


class ClusterError(InputError):
    """The cluster has failed. That says nothing about the claim that was being checked."""


def quoted(value: object) -> str:
    """A user's value, on one line and short enough for a message."""
    try:
        text = str(value)
    except ValueError:  # Python will not print an integer of thousands of digits
        text = f"a very long {type(value).__name__}"
    return repr(text if len(text) <= 60 else text[:57] + "...")


def kind_of(value: object) -> str:
    """Describes an argument of the wrong kind. A record is named by its type, which its text would hide."""
    if isinstance(value, str | int | float | list | tuple | None):
        return quoted(value)
    if isfunction(value):
        return f"the function {value.__name__}"
    return f"a value of type {type(value).__name__}"


def nearest(name: str, known: Iterable[str], otherwise: str | None = None) -> str:
    """A sentence that suggests the closest of the known names, or lists them."""
    names = list(known)
    close = get_close_matches(name.lower(), names, n=1)
    if close:
        return f"Did you mean {close[0]!r}?"
    return otherwise or f"Choose from {', '.join(names)}."
