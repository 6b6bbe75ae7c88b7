import gzip

import pytest

from kvproof import InputError
from kvproof.traces import files

HEADER = "TIMESTAMP,ContextTokens,GeneratedTokens\n"
CLEAN = HEADER + "2024-01-01 00:00:00.1,1200,10\n2024-01-01 00:00:01.5,80,7\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        gzip.compress(CLEAN.encode(), mtime=0),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", " , ").lower(),
        "Requests, January\n\n" + CLEAN,
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("1200", '"1,200"'),
        CLEAN.replace("1200", "1200.0"),
        CLEAN.replace("1200", "1.2E+03"),
        CLEAN.rstrip(),
        CLEAN + "\x1a",
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace(",", "|"),
        CLEAN.replace("1200", "1'200"),
        CLEAN.replace("1200", "1\u202f200"),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200,00"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "ContextTokens and GeneratedTokens by the hour\n" + CLEAN,
        HEADER + CLEAN.removeprefix(HEADER).replace("\n", ",\n"),
        HEADER + "".join(reversed(CLEAN.splitlines(keepends=True)[1:])),
        gzip.compress(CLEAN.encode("utf-16"), mtime=0),
        CLEAN.replace("\n", ",caf\xe9\n").encode("latin-1"),
        ("リクエストのログ、一月\n" + CLEAN).encode("shift_jis"),
        ("Запросы за январь\n" + CLEAN).encode("cp1251"),
        "€\n" + CLEAN.replace("1200", "1\u202f200"),
        "\x1b[32mINFO\x1b[0m\n" + CLEAN,
        ("😊 “Requests”\n" + CLEAN).encode("utf-16"),
        ("\ufeff😊 “Requests”\n" + CLEAN).encode("utf-16-be"),
        CLEAN.replace("\n", "," + "\0" * 99 + "\n").replace("\0" * 99, "note", 1),
        CLEAN.replace("1200", "1\u202f200").replace("\n", ",?\n").encode().replace(b"7,?", b"7,\xff"),
    ],
)
def test_saved_in_other_ways(read, content):
    log = read(content)
    assert (log.inputs.tolist(), log.outputs.tolist(), log.notes) == ([1200, 80], [10, 7], ())
    assert log.arrivals.tolist() == [0, 1.4]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252", "mac_roman"])
@pytest.mark.parametrize("title", ["", "Requests\n", "Requests\n\n", ("x" * 99 + "\n") * 40], ids=len)
def test_a_header_is_read_in_its_encoding(read, encoding, title):
    log = read(f"{title}Time (µs),isl,osl\n0,1,2\n1500000,3,4\n".encode(encoding))
    assert (log.detected.time_column, log.arrivals.tolist()) == ("Time (µs)", [0, 1.5])


def test_the_end_of_a_wide_header_is_read_in_its_encoding(read):
    log = read(f"{'x' * 300},isl,osl,Time (µs)\n,1,2,0\n,3,4,1500000\n".encode("cp1252"))
    assert log.arrivals.tolist() == [0, 1.5]


@pytest.mark.parametrize("start", [b"Time (?s)", "Time (\ufffds)".encode(), "é\n".encode() + b"Time (\xb5s)"])
def test_a_unit_that_lost_its_prefix_is_not_taken_for_seconds(read, start):
    content = start + b",isl,osl\n0,1,2\n1500000,3,4\n"
    log = read(content)
    assert (log.arrivals, log.outputs.tolist()) == (None, [2, 4])
    assert "`time_column`" in log.untimed


@pytest.mark.parametrize("padding", range(4))
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_long_header_is_not_judged_by_half_a_character(read, encoding, padding):
    header = "输入,输出," + "x" * padding + "备注😊" * 100
    log = read(f"{header}\n5,6,a\n".encode(encoding), input_column="输入", output_column="输出")
    assert (log.inputs.tolist(), log.outputs.tolist()) == ([5], [6])


def test_requests_without_output_are_dropped_and_counted(read):
    log = read(CLEAN + "2024-01-01 00:00:02,50,0\n")
    assert log.outputs.tolist() == [10, 7]
    assert "Dropped 1 of the 3 rows" in log.notes[0]


@pytest.mark.parametrize("last", ["Total,2560,34", ",2560,34", "Average,640,8.5"])
def test_a_row_of_totals_is_no_request(read, last):
    log = read(CLEAN + CLEAN.removeprefix(HEADER) + last)
    assert log.outputs.tolist() == [10, 10, 7, 7]
    assert "Dropped 1 of the 5 rows" in log.notes[0]


@pytest.mark.parametrize("others", [3, 8])
@pytest.mark.parametrize("time", ["", ",7"])
def test_a_short_log_keeps_a_last_row_that_equals_the_sums(read, others, time):
    header = "isl,osl,time_s\n" if time else "isl,osl\n"
    log = read(header + f"100,10{time}\n" * others + f"{100 * others},{10 * others}{time}\n")
    assert (log.outputs.tolist(), log.dropped) == ([10] * others + [10 * others], {})
    assert f"line {others + 2} equals the sums of the other rows" in log.notes[0]


def test_in_ten_rows_such_a_row_is_a_total(read):
    log = read("isl,osl\n" + "100,10\n" * 9 + "900,90\n")
    assert (log.outputs.tolist(), log.dropped) == ([10] * 9, {"they sum up the others": 1})


UNTIMED = "effort,isl,osl\nlow,100,10\nlow,200,20\nhigh,601,61\n"


@pytest.mark.parametrize(
    "rows",
    [
        "Total,5,5",
        "Sum,901,91",
        "Sum,2000000000,91",
        "Mean:,300,30",
        "Average,300.3,30.3",
        "Median,200,20",
        "Max,,61",
        "MIN,100,10\nMAX,601,61",
    ],
)
def test_a_labelled_row_that_holds_its_statistic_is_no_request(read, rows):
    log = read(UNTIMED + rows)
    assert (log.outputs.tolist(), list(log.dropped)) == ([10, 20, 61], ["they sum up the others"])


@pytest.mark.parametrize("word", ["max", "min", "mean", "sum"])
@pytest.mark.parametrize("lengths", ["150,45", "150.0,4.5E+01"])
def test_a_request_is_not_dropped_for_a_word_alone(read, word, lengths):
    log = read(f"{UNTIMED}{word},{lengths}\n")
    assert (log.outputs.tolist(), log.dropped) == ([10, 20, 61, 45], {})
    assert f"line 5 has the word '{word}'" in log.notes[0]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        (HEADER, "no request"),
        ("a,b\n1,2\n", "among 'a', 'b'. Name it with `input_column`"),
        (b"\x00\xff\x01", "not text"),
        (CLEAN.encode("utf-16-le"), "not text"),
        (CLEAN.encode("utf-32"), "not text"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "Cannot read"),
        (CLEAN + "\nt,5,-3\n", "line 5: GeneratedTokens is '-3'"),
        (CLEAN + "t,5,NaN\n", "line 4: GeneratedTokens is 'NaN'"),
        (CLEAN + "t,5,2.5\n", "line 4"),
        (CLEAN + "t,5\n", "line 4: GeneratedTokens is missing"),
        (CLEAN + "t,1,200,5\n", "line 4: more fields"),
        (HEADER + "t,5,10.000\nt,5,7.000\n", "line 2.*`decimal_mark`"),
        (HEADER + 't,4808,1\nt,"1,000",7\n', "line 3.*`decimal_mark`"),
        (CLEAN + "t,5,4294967295\n", "line 4"),
        (CLEAN + "t,5,99999999999999999999\n", "line 4"),
        (CLEAN + "t,5,1 2\n", "line 4"),
        (CLEAN + 't,5,"7\nt,5,7\n', "line 4: a quote"),
        ('isl,osl\n"1","2"\n"', "line 3: a quote"),
        ("prompt_tokens,input_tokens,output_tokens\n1,2,3\n", "any of .*`input_column`"),
        ("prompt_tokens,output_tokens,output_tokens\n1,2,3\n", "more than one column"),
        ("request_length,response_length\n1,2\n", "`input_column`"),
        (b"PK\x03\x04", "workbook"),
        (b"PAR1 and no more", "damaged Parquet"),
    ],
)
def test_bad_logs_name_the_cause(read, content, words):
    with pytest.raises(InputError, match=words):
        read(content)


@pytest.mark.parametrize(("mark", "outputs"), [("point", [10, 7]), ("comma", [10_000, 7_000])])
def test_the_decimal_mark_settles_an_ambiguous_number(read, mark, outputs):
    assert read(HEADER + "t,5,10.000\nt,5,7.000\n", decimal_mark=mark).outputs.tolist() == outputs


def test_bad_rows_are_dropped_only_on_request(read):
    rest = "t,n/a,3\nt,1,2,3\nyesterday,1,2\n" + HEADER + "Exported by hand\n"
    log = read(CLEAN + rest, drop_bad_rows=True)
    assert log.rows.tolist() == [2, 3]
    assert log.dropped == {
        "a length is unreadable": 1,
        "they have more fields than the header": 1,
        "their time is unreadable": 1,
        "they repeat the header": 1,
        "they give neither length": 1,
    }
    assert all("1 of the 7 rows" in note for note in log.notes)


@pytest.mark.parametrize("header", ["effort,time_s", "effort,other", "time_s,effort"])
def test_a_setting_called_max_is_no_row_of_totals(read, header):
    cells = {"effort": ("max", "low", "max"), "time_s": "123", "other": "abc"}
    rows = zip(*(cells[name] for name in header.split(",")), strict=True)
    log = read(f"{header},prompt_tokens,output_tokens\n" + "".join(f"{a},{b},5,6\n" for a, b in rows))
    assert (len(log), log.dropped) == (3, {})


def test_columns_by_name(read):
    text = "When,In,Out,prompt_tokens\n3,10,1,0\n1,20,2,0\n"
    log = read(text, input_column="in", output_column="OUT", time_column="when", time_unit="min")
    assert (log.inputs.tolist(), log.arrivals.tolist()) == ([20, 10], [0, 120])
    with pytest.raises(InputError, match=r"no column 'Outt' for `output_column`. Did you mean 'Out'"):
        read(text, output_column="Outt")


def test_a_log_cannot_be_changed(read):
    with pytest.raises(ValueError, match="read-only"):
        read(CLEAN).arrivals[0] = 1


@pytest.mark.parametrize("block", [64, 101, 257, 2**23])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_blocks_leave_no_trace(read, monkeypatch, block, encoding):
    """Quoted line breaks, empty lines and a late change of spelling fall on every side of a block's end."""
    monkeypatch.setattr(files, "BLOCK", block)
    text = "time,isl,osl,prompt\r\n"
    lines = []
    for i in range(60):
        lines.append(text.count("\n") + 1)
        stamp = f"2024-01-01 01:00:{i:02}+01:00" if i < 50 else f"1 Jan 2024 00:00:{i} UTC"
        prompt = '"\u00e9, ""a""\n\n1,2,3\n"' if i % 7 == 3 else "plain"
        length = "40.0" if i == 40 else str(i)
        text += f"{stamp},{length},{i + 1},{prompt}\r\n"
        if i % 11 == 5:
            text += "\r\n"
    log = read(text.encode(encoding))
    assert log.rows.tolist() == lines
    assert log.inputs.tolist() == log.arrivals.tolist() == list(range(60))
