"""Wording that messages in every layer share."""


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
