"""Which columns hold the lengths and the times, told from their names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from kvproof.runtime.errors import InputError, quoted
from kvproof.traces.ledger import Ledger


@dataclass(frozen=True)
class Layout:
    """The columns of a log that hold its requests.

    time: no column, one column, or a date and a time of day.
    unit: the unit of the times, if the format or the column's name fixes it.
    untimed: why the log has no times, if it has none.
    """

    format: str
    input: str
    output: str
    time: tuple[str, ...] = ()
    unit: str | None = None
    untimed: str | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.input, self.output, *self.time)


# Each known format, with the further columns that it must have. Names are written as `key` gives them.
_FORMATS = (
    (Layout("Azure", "contexttokens", "generatedtokens", ("timestamp",)), ()),
    (Layout("Vidur", "numprefilltokens", "numdecodetokens", ("arrivedat",), "s"), ()),
    (Layout("Qwen-Bailian", "inputlength", "outputlength", ("timestamp",), "s"), ("chatid",)),
    (Layout("Mooncake", "inputlength", "outputlength", ("timestamp",), "ms"), ("hashids",)),
    (Layout("BurstGPT", "requesttokens", "responsetokens", ("timestamp",), "s"), ("logtype",)),
)

_LENGTH = r"(genai)?(usage)?(num|n)?({})(tokens?(count|len|length)?|lens?|lengths?(tokens)?)|{}"
_INPUT = re.compile(_LENGTH.format("prompt|input|context|prefill|request", "isl|tokensin"))
_OUTPUT = re.compile(
    _LENGTH.format("completion|output|generated|generation|decode|response", "osl|tokensout")
)
# Alone, these are as likely to count bytes, as in a web server's log.
_NOT_TOKENS = re.compile("(request|response)len(gth)?s?|contextlen(gth)?s?")

_UNIT_WORDS = {
    "s": "s|secs?|seconds",
    "ms": "ms|msec|millis|milliseconds",
    "us": "[uµμ]s|usec|micros|microseconds",
    "ns": "ns|nanos?|nanoseconds",
    "min": "mins?|minutes",
    "h": "h|hours",
}
# The names of arrival times, in order of preference.
_TIMES = tuple(
    re.compile(f"({names})(utc|unix|epoch)?")
    for names in (
        "arrivals?(times?|timestamp)?|arrivedat|receivedat",
        "start(times?|timestamp|edat)?|sentat",
        "timestamps?|ts|datetime|timegenerated",
        "created(at)?",
        "time|t",
        "date",
    )
)


def key(column: str) -> str:
    """A name without its case, spaces and punctuation."""
    return "".join(filter(str.isalnum, column.lower()))


def _leaf(column: str) -> str:
    return column.rpartition(".")[2]


def _lengths(columns: Sequence[str], pattern: re.Pattern[str]) -> list[str]:
    def is_length(name: str) -> bool:
        return bool(pattern.fullmatch(key(name))) and not _NOT_TOKENS.fullmatch(key(name))

    return [column for column in columns if is_length(column) or is_length(_leaf(column))]


def _named(columns: Sequence[str], name: str) -> list[str]:
    """The columns that a user may mean by a name: exactly, by its key, or as the end of a nested name."""
    exact = [column for column in columns if column == name]
    if exact or not key(name):
        return exact
    by_key = [column for column in columns if key(column) == key(name)]
    if by_key:
        return by_key
    return [column for column in columns if key(_leaf(column)) == key(name)]


def lengths_found(columns: Sequence[str], ledger: Ledger) -> int:
    """How many of the two lengths have a column here."""
    count = 0
    for name, pattern in ((ledger.input_column, _INPUT), (ledger.output_column, _OUTPUT)):
        matches = _lengths(columns, pattern) if name is None else _named(columns, name)
        if matches:
            count += 1
    return count


def choose(columns: Sequence[str], ledger: Ledger) -> Layout:
    known = _format(columns)
    inputs = [known.input] if known else _lengths(columns, _INPUT)
    outputs = [known.output] if known else _lengths(columns, _OUTPUT)
    layout = Layout(
        known.format if known else "generic",
        _only(columns, inputs, ledger.input_column, "prompt lengths", "`input_column`", ledger),
        _only(columns, outputs, ledger.output_column, "output lengths", "`output_column`", ledger),
    )
    if layout.input == layout.output:
        raise InputError(f"`input_column` and `output_column` are both {quoted(layout.input)}. Name two.")
    cached = _named(columns, "cache_read_input_tokens")
    if cached and ledger.input_column is None:
        ledger.notes.append(
            f"{ledger.name} has {quoted(cached[0])}, which {quoted(layout.input)} may not include. "
            "If so, add them up and name the sum with `input_column`."
        )
    return _with_time(layout, columns, known, ledger)


def _format(columns: Sequence[str]) -> Layout | None:
    names = {key(column): column for column in columns}
    for known, marks in _FORMATS:
        if {known.input, known.output, *marks} <= names.keys():
            time = tuple(names[name] for name in known.time if name in names)
            return Layout(known.format, names[known.input], names[known.output], time, known.unit)
    return None


def _listed(columns: Sequence[str]) -> str:
    if not columns:
        return "none"
    names = ", ".join(map(quoted, columns[:8]))
    return f"{names}, ..." if len(columns) > 8 else names


def _only(
    columns: Sequence[str], found: list[str], name: str | None, what: str, flag: str, ledger: Ledger
) -> str:
    """The one column that holds `what`: the one that the user named with `flag`, or else the one `found`."""
    if name is not None:
        found = _named(columns, name)
        if not found:
            close = get_close_matches(name, columns, n=1)
            hint = f"Did you mean {quoted(close[0])}?" if close else f"It has {_listed(columns)}."
            raise InputError(f"{ledger.name} has no column {quoted(name)} for {flag}. {hint}")
    if not found:
        raise InputError(
            f"{ledger.name} has no known column of {what} among {_listed(columns)}. Name it with {flag}."
        )
    if columns.count(found[0]) > 1:
        raise InputError(f"{ledger.name} has more than one column {quoted(found[0])}. Rename all but one.")
    if len(found) > 1:
        raise InputError(f"{ledger.name} may have {what} in any of {_listed(found)}. Choose with {flag}.")
    return found[0]


def _without_unit(column: str) -> tuple[str, str | None]:
    """A name's key, and the unit that ends it as a word of its own, as in time_ms or startTimeUnixNano."""
    # A character that an encoding has lost stays in its word, or "Time (?s)" would be taken for seconds.
    words = re.findall(
        r"(?:[^\W_]|[?\ufffd](?=[^\W_]))+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _leaf(column)).lower()
    )
    for unit, spellings in _UNIT_WORDS.items():
        if len(words) > 1 and re.fullmatch(spellings, words[-1]):
            return "".join(words[:-1]), unit
    return "".join(words), None


def _with_time(layout: Layout, columns: Sequence[str], known: Layout | None, ledger: Ledger) -> Layout:
    if ledger.time_column is not None:
        name = ledger.time_column
        parts = [name] if _named(columns, name) else name.split("+", 1)
        time = tuple(_only(columns, [], part.strip(), "times", "`time_column`", ledger) for part in parts)
    elif known and known.time and columns.count(known.time[0]) == 1:
        time = known.time
    else:
        time = _preferred_times(columns)
        if len(time) != 1:
            why = (
                f"may have arrival times in any of {_listed(time)}"
                if time
                else "has no known column of times"
            )
            return replace(layout, untimed=f"{ledger.name} {why}. Name one with `time_column`.")
        days = [column for column in columns if key(column) == "date"]
        if days and key(time[0]) == "time":
            time = (days[-1], time[0])
    if known and known.time == time:
        unit = known.unit
    else:
        _, unit = _without_unit(time[-1])
    return replace(layout, time=time, unit=unit)


def _preferred_times(columns: Sequence[str]) -> tuple[str, ...]:
    """The columns that match the first pattern of `_TIMES` that any column matches."""
    for pattern in _TIMES:
        found = tuple(column for column in columns if pattern.fullmatch(_without_unit(column)[0]))
        if found:
            return found
    return ()
