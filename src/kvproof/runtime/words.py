"""Wording that messages in every layer share."""

import re

# Control characters other than the tab and the line feed, Unicode's own line breaks, the marks that reorder
# a line, and the surrogates that stand for undecodable bytes in a file name.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def counted(count: int, noun: str) -> str:
    """A count with a noun whose plural ends in s.

    >>> counted(1, "claim"), counted(1200, "claim")
    ('1 claim', '1,200 claims')
    """
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def shortened(value: object) -> str:
    """A value's text, without its middle if it is too long to read."""
    text = str(value)
    return text if len(text) <= 200 else f"{text[:100]}...{text[-60:]}"


def printable(text: str) -> str:
    r"""The text with each character that a terminal would act on spelled out. It keeps its lines.

    >>> print(printable("\x1b[2Jλ\rproved"))
    \x1b[2Jλ\rproved
    """
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def printable_line(text: str) -> str:
    """The same on one line, so that no part of the text can pass for another message."""
    return printable(text).replace("\n", r"\n")
