"""Whatever is typed or logged is read rightly or refused in a line or two."""

import gzip
import json
import re
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kvproof import InputError, batch, logs
from kvproof.model.numbers import rational, written
from kvproof.model.sizes import as_size
from kvproof.runtime import limits

MANY = settings(max_examples=4 * settings().max_examples)


def attempt(read, *arguments, **options):
    """The result, or None after a proper refusal."""
    try:
        return read(*arguments, **options)
    except InputError as error:
        assert 1 <= len(str(error).splitlines()) <= 2
        return None


def soup(*words, most=8):
    """Text that is nearly right, which reaches further into a parser than random text does."""
    return st.lists(st.sampled_from(words) | st.characters(codec="utf-8"), max_size=most).map("".join)


PIECES = (*"019.eE-+/_ ", "00", "99", "1e100", "1e-100", "1/3", "0.5", "nan", "inf", "\n", "\u0663")
POSITIVE = st.fractions(Fraction(1, 1000), 1000, max_denominator=1000) | st.floats(1e-100, 9e99).map(
    lambda x: Fraction(repr(x))
)
WEIGHTS = st.lists(st.integers(1, 10**9), min_size=1, max_size=4)


@MANY
@given(soup(*PIECES, most=6))
def test_a_number_is_refused_or_exact(text):
    if (value := attempt(rational, text, "`x`")) is not None:
        top, _, bottom = text.partition("/")
        assert value == Fraction(Decimal(top)) / Fraction(Decimal(bottom or 1))
        assert rational(written(value), "`x`") == value


def test_a_long_number_that_is_nearly_right_is_refused(monkeypatch):
    # At this length, a pattern that could split a run of digits in two ways would never finish.
    monkeypatch.setattr(limits, "NUMBER_LENGTH", 10**6)
    with pytest.raises(InputError, match="must be a finite number"):
        rational(f"{'1' * 50_000}/{'1' * 50_000}x", "`x`")


@st.composite
def specs(draw):
    a, b = sorted(draw(st.lists(POSITIVE, min_size=2, max_size=2, unique=True)))
    shape = draw(st.fractions(Fraction(1, 20), 10))
    weights = draw(WEIGHTS)
    pairs = ",".join(f"{draw(POSITIVE)}={weight}/{sum(weights)}" for weight in weights)
    shaped = [f"{name}:{shape},{a}" for name in ("pareto", "weibull", "gamma")]
    others = [f"lognormal:{-shape},{shape}", f"exponential:{a}", f"uniform:{a},{b}"]
    return draw(st.sampled_from([*shaped, *others, f"discrete:{pairs}", f"hyperexponential:{pairs}"]))


@given(specs())
def test_a_size_prints_as_a_spec_that_reads_back(spec):
    size = as_size(spec)
    assert as_size(str(size)) == size and str(size).partition(":")[0] == spec.partition(":")[0]


@MANY
@given(
    st.sampled_from(
        ["", "lognormal:", "exponential:", "Pareto :", "uniform:", "discrete:", "hyperexponential:"]
    ),
    soup(*PIECES, *",,=:", "=1", "=0.5,"),
)
def test_a_spec_is_refused_or_reads_back(name, rest):
    if size := attempt(as_size, name + rest):
        assert as_size(str(size)) == size


@MANY
@given(st.lists(soup(*PIECES, *":::", "2:3", ":0.5", most=4), min_size=1, max_size=2))
def test_classes_are_refused_or_read_back(texts):
    if mix := attempt(batch.workload, *texts):
        assert batch.workload(*str(mix).split()) == mix


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("logs") / "log"

    def call(content, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return attempt(logs.read, path, **options)

    return call


def assert_sound(log):
    assert len(log) and log.outputs.min() >= 1 and log.inputs.min() >= 0
    if log.arrivals is not None:
        assert log.arrivals[0] == 0 and np.isfinite(log.arrivals).all() and (np.diff(log.arrivals) >= 0).all()
    logs.summarize(log)


ROWS = st.lists(st.tuples(st.integers(0, 10**7), st.integers(1, 10**5)), min_size=1, max_size=3)
NUMERALS = {
    "plain": str,
    "float": "{}.0".format,
    "decimal comma": "{},00".format,
    "scientific": "{:.9E}".format,
    "grouped": "{:,}".format,
    "German": lambda n: f"{n:,}".replace(",", "."),
    "Swiss": lambda n: f"{n:,}".replace(",", "'"),
    "French": lambda n: f"{n:,}".replace(",", "\u202f"),
}


@given(
    ROWS,
    st.sampled_from(list(NUMERALS)),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.lists(st.sampled_from(["", "Prompt and output tokens", "# exported, by; a|tool"]), max_size=3),
    st.permutations(["Prompt Tokens", "completion_tokens", "model", ""]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_a_table_is_read_however_it_was_saved(read, rows, style, separator, end, above, names, encoding):
    def line(cells):
        return separator.join(f'"{cell}"' if separator in cell else cell for cell in cells)

    table = [{"Prompt Tokens": NUMERALS[style](a), "completion_tokens": NUMERALS[style](b)} for a, b in rows]
    lines = [*above, line(names), *(line(row.get(name, "x") for name in names) for row in table)]
    content = end.join(lines).encode(encoding)
    # Only 1,234 and 1.234 can be in doubt, and the flag settles them.
    mark = {"grouped": "point", "German": "comma"}.get(style)
    log = read(content)
    if log is None:
        log = read(gzip.compress(content), decimal_mark=mark)
    assert list(zip(log.inputs.tolist(), log.outputs.tolist(), strict=True)) == rows


DATES = {
    "%Y-%m-%d %H:%M:%S": "ymd",
    "%Y-%m-%dT%H:%M:%S.%fZ": "ymd",
    "%Y%m%dT%H%M%S": "ymd",
    "%d.%m.%Y %H:%M:%S": "dmy",
    "%m/%d/%y %I:%M:%S %p": "mdy",
    "%a, %d %b %Y %H:%M:%S GMT": "dmy",
    "%a %b %d %H:%M:%S %Y": "mdy",
    "%d/%b/%Y:%H:%M:%S +0530": "dmy",
}


@given(
    st.datetimes(datetime(2001, 1, 1), datetime(2040, 1, 1)),
    st.lists(st.integers(0, 10**5) | st.integers(0, 10**8), min_size=1, max_size=4),
    st.sampled_from(list(DATES)),
)
def test_dates_are_read_rightly_or_their_order_is_asked_for(start, seconds, form):
    stamps = [(start + timedelta(seconds=second)).strftime(form) for second in seconds]
    frame = pl.DataFrame({"time": stamps, "prompt_tokens": 1, "output_tokens": 1})
    log = logs.read(frame)
    if log.arrivals is None:
        assert "`date_order`" in log.untimed
        log = logs.read(frame, date_order=DATES[form])
    assert log.arrivals.tolist() == sorted(second - min(seconds) for second in seconds)


CELLS = soup(
    *PIECES, *",'\":T", "234", "9" * 19, "2024-01-02", "31.12.24", " 12:00:00", "Z", "+01:00", " pm", most=4
)


@given(st.lists(st.tuples(CELLS | st.just("3"), CELLS | st.just("5")), min_size=1, max_size=3), st.booleans())
def test_any_cells_are_refused_or_give_a_sound_log(rows, drop):
    frame = pl.DataFrame(rows, ["time_ms", "output_tokens"], orient="row").with_columns(prompt_tokens=1)
    if log := attempt(logs.read, frame, drop_bad_rows=drop):
        assert_sound(log)
        for row, length in zip(log.rows, log.outputs, strict=True):
            _, cell = rows[row - 1]
            if re.fullmatch("[0-9]+", cell):
                assert length == int(cell)


def test_half_a_surrogate_pair_is_no_length(read):
    assert read(rb'[{"prompt_tokens": "\ud800", "output_tokens": 1}]') is None


RECORDS = [{"timestamp_s": t, "usage": {"prompt_tokens": 7, "completion_tokens": 30 + t}} for t in range(3)]
FILES = [
    b'time,prompt_tokens,output_tokens,note\n2024-01-02 03:04:05,7,30,"a, b"\n2024-01-02 03:04:06,8,31,c\n',
    b"arrival_ms;isl;osl\r\n0,5;1.200;30\r\n7;8;31\r\n",
    "\n".join(map(json.dumps, RECORDS)).encode(),
    json.dumps({"requests": RECORDS}).encode(),
    b'{"input_lens": [7, 8], "output_lens": [30, 31], "errors": ["", ""], "start_times": [0.5, 1.5]}',
]
JUNK = [bytes([byte]) for byte in b'",;\n\r\0{}[]: -.9\xff\\'] + [
    b"",
    b"null",
    b"true",
    b"1e999",
    b"NaN",
    b"[]",
]


@MANY
@given(
    st.sampled_from(FILES),
    st.lists(
        st.tuples(st.integers(0, 250), st.integers(0, 4), st.sampled_from(JUNK)), min_size=1, max_size=3
    ),
    st.booleans(),
)
def test_a_damaged_file_is_refused_or_gives_a_sound_log(read, content, edits, drop):
    for place, length, junk in edits:
        at = place % (len(content) + 1)
        content = content[:at] + junk + content[at + length :]
    if log := read(content, drop_bad_rows=drop):
        assert_sound(log)
