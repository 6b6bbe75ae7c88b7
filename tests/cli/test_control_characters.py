"""No character of a user's text can act on the terminal."""

import sys

import pytest

import kvproof
from kvproof import InputError, logs
from kvproof.checks.text import failure
from kvproof.cli.main import run

TEXT = "a\x1b[2J\x07\x08\r\x9b\x7f\u202ez"
SHOWN = r"a\x1b[2J\x07\x08\r\x9b\x7f\u202ez"
CONTROLS = set(TEXT) - set("a[2Jz")
CLAIMS = f"""
from kvproof.checks import Claim, Exact, equal

text = {TEXT!r}

def crash(formula):
    raise ValueError(text)

false = Claim(
    id="false", source=text, statement=text, assumptions=text, formula=1,
    checks=Exact(text, lambda formula: [equal(text, formula, 2)]),
)
crashes = Claim(id="crashes", statement=text, formula=1, checks=Exact(text, crash))
"""


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(CLAIMS, encoding="utf-8")
    (tmp_path / "raises.py").write_text(f"raise ValueError({TEXT!r})", encoding="utf-8")
    (tmp_path / "id.py").write_text(CLAIMS.replace('id="false"', "id=text"), encoding="utf-8")
    (tmp_path / f"{TEXT}.csv").write_text("isl,osl\n1,2\n")
    (tmp_path / "header.csv").write_text("isl\x1b\x07,osl\x1b,time_s\x1b\n1,2,0\n3,4,1\n")
    (tmp_path / "cell.csv").write_text("isl\x1b,osl\n100,20\n\x1b[2J,2\n300,40\n")


@pytest.mark.parametrize(
    "words",
    [
        ["verify", "mine.py"],
        ["verify", "mine.py", "--json"],
        ["verify", "queue.classical.little", "--out", TEXT],
        ["verify", "raises.py"],
        ["verify", "id.py"],
        ["verify", TEXT],
        ["claims", "mine.py"],
        ["prove", TEXT],
        ["table", "cycle-families", "--out", f"{TEXT}.md"],
        ["trace", f"{TEXT}.csv", "--plot", "log.png"],
        ["trace", "header.csv"],
        ["trace", "cell.csv"],
        ["trace", f"--{TEXT}"],
        ["queue", "solve", "--size", f"trace:{TEXT}.csv", "--load", "0.5", "--plot", "sizes.png"],
    ],
    ids=ascii,
)
@pytest.mark.filterwarnings("error:Glyph")
def test_none_is_printed(cli, words):
    result = cli(words)
    assert result.out + result.err
    assert not CONTROLS & set(result.out + result.err)


def test_each_is_spelled_out_and_stored_as_it_is(cli):
    assert SHOWN in cli("verify mine.py").out
    assert cli("verify mine.py --json").json["claims"][0]["statement"] == TEXT


def test_the_terminal_gets_only_kvproofs_own_colours(capsys, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert run(["verify", "mine.py"]) == 1
    out = capsys.readouterr().out
    assert "\x1b[0m" in out
    assert "\x1b[2J" not in out


def test_a_name_cannot_add_a_line_to_a_message(cli):
    result = cli(["verify", "queue.classical.little", "--out", "a\nerror: b"])
    assert r"report: a\nerror: b/index.html" in result.err


def test_messages_in_python_are_safe_too():
    with pytest.raises(InputError, match=r"isl\\x1b is"):
        logs.read("cell.csv")
    assert f"Statement: {SHOWN}" in failure(kvproof.verify("mine.py")["false"])
