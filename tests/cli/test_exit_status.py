"""The status 1 means a verdict. Any other trouble ends in an answer, or in one line and another status."""

import json
import os
import resource
import shlex
import subprocess
import sys

import pytest

from kvproof.cli.main import run
from kvproof.traces import summary

KVPROOF = f"{shlex.quote(sys.executable)} -m kvproof"
STABILITY = "batch stability --class 2:3"
CLAIM = """
import sys
from kvproof.checks import Claim, Exact, equal

def cases(formula):
    {step}
    return [equal("one", formula, 1)]

mine = Claim(id="mine", statement="λ is 1.", formula=1, checks=Exact("one case", cases))
"""
needs_a_full_device = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)


@pytest.fixture
def claim_file(tmp_path):
    return lambda step: (tmp_path / "mine.py").write_text(CLAIM.format(step=step), encoding="utf-8")


def shell(line, stdout=subprocess.PIPE, **options):
    return subprocess.run(line, shell=True, stdout=stdout, stderr=subprocess.PIPE, text=True, **options)


def messages(stderr):
    """The lines that are not progress, which shows or not depending on the machine's speed."""
    return [line for line in stderr.splitlines() if not line.startswith("[")]


def told(stderr):
    (line,) = messages(stderr)
    return line


def test_a_letter_that_the_terminal_lacks_is_spelled_out(claim_file, tmp_path):
    claim_file("print('ρ')")  # noqa: RUF001
    result = shell(f"PYTHONIOENCODING=cp1252 {KVPROOF} verify mine.py --out report")
    assert result.returncode == 0
    assert r"\u03bb is 1." in result.stdout
    assert "λ is 1." in (tmp_path / "report" / "index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("line", ["--help", "--version", STABILITY, f"{STABILITY} --json"])
def test_a_closed_pipe_ends_the_command_quietly(line):
    reader, writer = os.pipe()
    os.close(reader)
    result = shell(f"{KVPROOF} {line}", stdout=writer)
    os.close(writer)
    assert (result.returncode, messages(result.stderr)) == (141, [])


@needs_a_full_device
@pytest.mark.parametrize(
    ("line", "status"), [("--help", 3), ("--version", 2), (STABILITY, 2), (f"{STABILITY} --json", 2)]
)
def test_an_answer_that_cannot_be_written(line, status):
    result = shell(f"{KVPROOF} {line} >/dev/full")
    assert result.returncode == status
    assert "No space left" in told(result.stderr)


def test_a_closed_output_is_refused():
    result = shell(f"{KVPROOF} {STABILITY} >&-")
    assert result.returncode == 2
    assert "Standard output is closed" in told(result.stderr)


@pytest.mark.parametrize("redirection", ["2>&-", pytest.param("2>/dev/full", marks=needs_a_full_device)])
def test_the_answer_does_not_depend_on_standard_error(redirection):
    result = shell(f"{KVPROOF} trace example --json {redirection}")
    assert (result.returncode, json.loads(result.stdout)["requests"]) == (0, 2000)
    refusal = shell(f"{KVPROOF} nothing {redirection}")
    assert (refusal.returncode, refusal.stdout) == (2, "")


def test_a_disk_that_fills_up_leaves_the_earlier_report(cli, claim_file, tmp_path):
    claim_file("pass")
    assert cli("verify mine.py --out report").status == 0
    files = [path for path in (tmp_path / "report").rglob("*") if path.is_file()]
    before = [path.read_bytes() for path in files]
    result = shell(
        f"PYTHONDONTWRITEBYTECODE=1 {KVPROOF} verify mine.py --seed 1 --out report",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert result.returncode == 2
    assert "Cannot write 'report/index.html'" in told(result.stderr)
    assert [path for path in (tmp_path / "report").rglob("*") if path.is_file()] == files
    assert [path.read_bytes() for path in files] == before


def test_matplotlib_without_a_folder_for_its_cache(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "start.py").write_text(
        "import tempfile\nfrom kvproof.__main__ import main\ntempfile.tempdir = 'file'\nmain()"
    )
    arguments = f"{STABILITY} --plot roots.png"
    nowhere = shell(f"MPLCONFIGDIR=file/cache {shlex.quote(sys.executable)} start.py {arguments}")
    assert (nowhere.returncode, nowhere.stdout) == (2, "")
    assert "MPLCONFIGDIR" in told(nowhere.stderr)
    temporary = shell(f"MPLCONFIGDIR=file/cache {KVPROOF} {arguments}")
    assert (temporary.returncode, messages(temporary.stderr)) == (0, [])
    assert (tmp_path / "roots.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (MemoryError(), "The memory ran out."),
        (SystemExit(1), "sys.exit was called"),
        (SystemExit(0), "sys.exit was called"),
        (EOFError("no more"), "Unexpected EOFError: no more (test_exit_status.py, line"),
        (ZeroDivisionError("two\nlines"), "Unexpected ZeroDivisionError: two lines"),
        (BaseException("a panic"), "Unexpected BaseException: a panic"),
        (OSError(24, "Too many open files"), "Too many open files"),
    ],
    ids=repr,
)
def test_a_crash_is_one_line(monkeypatch, capsys, error, words):
    def fail(log):
        raise error

    monkeypatch.setattr(summary, "summarize", fail)
    assert run(["trace", "example"]) == 3
    assert words in told(capsys.readouterr().err)


def test_a_broken_installation_is_no_verdict(tmp_path):
    (tmp_path / "typer.py").write_text("import missing_module")
    result = shell(f"{KVPROOF} verify")
    assert result.returncode == 3
    assert "No module named 'missing_module'" in told(result.stderr)
    assert "Traceback" in shell(f"PYTHONDEVMODE=1 {KVPROOF} verify").stderr


def test_memory_that_runs_out_in_a_check_is_no_verdict(claim_file, capsys):
    claim_file("raise MemoryError")
    assert run(["verify", "mine.py"]) == 3
    assert "memory ran out. That was in the exact check on one case." in told(capsys.readouterr().err)


@pytest.mark.parametrize("status", [0, 1])
def test_a_claim_file_cannot_choose_the_status(cli, refused, claim_file, tmp_path, status):
    (tmp_path / "early.py").write_text(f"import sys\nsys.exit({status})")
    assert "'early.py', line 2: SystemExit" in refused("verify early.py")
    claim_file(f"sys.exit({status})")
    result = cli("verify mine.py --json")
    assert (result.status, result.json["verdicts"]) == (1, {"error": 1})
