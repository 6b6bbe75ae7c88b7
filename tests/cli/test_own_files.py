"""A command replaces only the files that an earlier run of it wrote."""

import io
import json
import os
import re
import shutil
from pathlib import Path

import pytest
from matplotlib.figure import Figure

import kvproof
from kvproof import InputError, tables
from kvproof.engine.advice import findings
from kvproof.evidence.suite import Suite
from kvproof.proofs.queue.paper_figures import FIGURES
from kvproof.render.figures import new_figure, rendered

RELEASED_REPORT = Path(__file__).parents[1] / "stored" / "report-0.1.0"
VERIFY = "verify queue.classical.little --out out"
ADVISE = "advise log.csv --kv-tokens 100 --out out"
DRAW = "queue figures --out out"
REPORT_FILES = [
    "index.html",
    "results.json",
    *(f"tables/claims.{end}" for end in ("csv", "json", "md", "tex")),
]
ADVICE_FILES = ["advice.html", "advice.json", "advice.png"]
FILES = {VERIFY: REPORT_FILES, ADVISE: ADVICE_FILES, DRAW: ["figure-02.png", "figure-10.png", ".kvproof"]}
OUT = Path("out")


@pytest.fixture(autouse=True)
def _quick_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("log.csv").write_text("isl,osl\n3,4\n5,6\n")
    for number in FIGURES:
        monkeypatch.setitem(FIGURES, number, lambda: new_figure(1, 1))


@pytest.fixture
def kept(refused, monkeypatch):
    """Asserts that a command line is refused before its work, names the file, and changes nothing."""

    def work(*arguments, **options):
        raise AssertionError("The work has started.")

    def call(line, name):
        before = contents()
        with monkeypatch.context() as patch:
            patch.setattr(Suite, "run", work)
            patch.setattr(findings, "advise", work)
            patch.setitem(FIGURES, 2, work)
            assert f"'out/{name}'" in refused(line)
        assert contents() == before

    return call


def contents():
    return {path: path.read_bytes() for path in OUT.rglob("*") if path.is_file()}


def put(name, data=b"mine"):
    (OUT / name).parent.mkdir(parents=True, exist_ok=True)
    (OUT / name).write_bytes(data)


def without_checksums(name):
    put(name, re.sub(rb"(?s)<!-- By these.*?-->\n", b"", (OUT / name).read_bytes()))


def users_figure(kind):
    data = io.BytesIO()
    Figure(figsize=(8, 5)).savefig(data, format=kind)
    return data.getvalue()


@pytest.mark.parametrize(("line", "name"), [(line, name) for line in FILES for name in FILES[line]])
def test_a_file_that_was_there_first_is_kept(kept, line, name):
    put(name)
    kept(line, name)


@pytest.mark.parametrize("line", FILES)
def test_a_file_that_was_changed_or_replaced_since_is_kept(cli, kept, line):
    put("notes.txt")
    assert cli(line).status == 0
    written = contents()
    for name in set(FILES[line]) - {".kvproof"}:
        for data in (b"mine", b"", written[OUT / name] + b"\n"):
            put(name, data)
            kept(line, name)
        put(name, written[OUT / name])
    assert cli(line).status == 0
    assert contents() == written


@pytest.mark.parametrize(
    ("line", "name"), [(line, name) for line in (VERIFY, ADVISE) for name in FILES[line]]
)
def test_a_deleted_file_is_written_again(cli, line, name):
    cli(line)
    (OUT / name).unlink()
    assert cli(line).status == 0
    assert (OUT / name).exists()


def test_the_exhibits_of_an_earlier_run_stay_known(cli, kept):
    with_exhibits = "verify batching.cycles.collapse-graph --out out"
    assert [cli(line).status for line in (with_exhibits, VERIFY, with_exhibits)] == [0, 0, 0]
    # This table illustrates a premise of the claim.
    put("tables/cycle-families.tex")
    kept(with_exhibits, "tables/cycle-families.tex")
    assert cli(VERIFY).status == 0
    assert (OUT / "tables/cycle-families.tex").read_bytes() == b"mine"
    kept(with_exhibits, "tables/cycle-families.tex")


def test_a_table_that_the_user_exported_is_theirs(kept):
    (OUT / "tables").mkdir(parents=True)
    tables.save(tables.claims("queue.classical.little"), OUT / "tables/claims.json")
    kept(VERIFY, "tables/claims.json")


def test_advice_that_the_user_saved_is_theirs(cli, kept):
    put("advice.json", cli("advise log.csv --kv-tokens 100 --json").out.encode())
    kept(ADVISE, "advice.json")


@pytest.mark.parametrize("make", [Path.mkdir, os.mkfifo, lambda path: path.symlink_to("absent")])
def test_what_is_no_regular_file_is_kept(kept, make):
    OUT.mkdir()
    make(OUT / "index.html")
    kept(VERIFY, "index.html")


def test_a_file_in_place_of_a_subfolder_is_kept(kept):
    put("tables")
    kept(VERIFY, "tables")


def test_a_file_that_appears_during_the_work_is_kept(refused, monkeypatch):
    monkeypatch.setitem(FIGURES, 10, lambda: put("figure-02.png") or new_figure(1, 1))
    assert "figure-02.png" in refused(DRAW)
    assert contents() == {OUT / "figure-02.png": b"mine"}


def test_python_keeps_them_too():
    put("results.json", b"{}")
    with pytest.raises(InputError, match=r"would replace 'out/results\.json'"):
        kvproof.write_report(kvproof.verify("queue.classical.little"), OUT)
    assert contents() == {OUT / "results.json": b"{}"}


def test_a_report_of_the_first_release_is_replaced(cli):
    shutil.copytree(RELEASED_REPORT, OUT)
    assert cli(VERIFY, "--seed", 7).status == 0
    assert tables.load(OUT / "tables/claims.json").seed == 7


@pytest.mark.parametrize("name", REPORT_FILES)
def test_a_change_to_a_report_of_the_first_release_is_kept(kept, name):
    shutil.copytree(RELEASED_REPORT, OUT)
    put(name, (OUT / name).read_bytes() + b"mine\n")
    kept(VERIFY, name)


@pytest.mark.parametrize(
    ("line", "page", "image"),
    [
        (ADVISE, "advice.html", "advice.png"),
        ("verify batching.cycles.collapse-graph --out out", "index.html", "figures/cycles.png"),
    ],
)
def test_without_checksums_a_picture_is_known_by_its_copy_on_the_page(cli, kept, line, page, image):
    cli(line)
    written = contents()
    without_checksums(page)
    put(image, rendered(new_figure(), "png"))
    kept(line, image)
    put(image, written[OUT / image])
    assert cli(line).status == 0
    assert contents() == written


@pytest.mark.parametrize("kind", ["png", "pdf", "svg"])
def test_a_figure_of_the_first_release_is_told_from_the_users(cli, kept, kind):
    line = f"{DRAW} --format {kind}"
    name = f"figure-02.{kind}"
    for data in (users_figure(kind), rendered(new_figure(), kind)):
        put(name, data)
        kept(line, name)
    put(name, rendered(new_figure(8, 5), kind))
    assert cli(line).status == 0
    assert (OUT / name).read_bytes() == rendered(new_figure(1, 1), kind)


def test_the_advice_may_be_plotted_over_its_own_picture(cli):
    OUT.mkdir()
    assert cli(ADVISE, "--plot", OUT / "advice.png").status == 0
    assert cli(ADVISE).status == 0


def test_the_stored_notes_name_flags(cli):
    printed = cli("advise example --kv-tokens 1e6 --json --out out").json
    stored = json.loads((OUT / "advice.json").read_text())
    assert stored == printed
    assert any("--step-time" in note for note in stored["notes"])
    assert "`" not in json.dumps(stored)


@pytest.mark.parametrize(
    "line",
    [
        "trace log.csv",
        "engine log.csv --kv-tokens 100",
        "advise log.csv --kv-tokens 100",
        "queue solve --size trace:log.csv --load 0.5",
        "queue optimize --size trace:log.csv --load 0.5 --levels 2",
        "queue compare --size trace:log.csv --load 0.5",
    ],
)
def test_a_plot_never_replaces_the_log(refused, line):
    Path("link.svg").symlink_to("log.csv")
    assert "--plot would replace the input 'log.csv'" in refused(line, "--plot", "link.svg")
    assert Path("log.csv").read_text() == "isl,osl\n3,4\n5,6\n"


def test_a_named_pipe_is_not_replaced_by_a_file(refused):
    os.mkfifo("pipe.csv")
    assert "a device or a pipe" in refused("table thresholds --out pipe.csv")
    assert Path("pipe.csv").is_fifo()


def test_a_replaced_file_keeps_its_permissions(cli):
    cli(VERIFY)
    (OUT / "results.json").chmod(0o600)
    cli(VERIFY, "--seed", 1)
    assert json.loads((OUT / "results.json").read_text())["seed"] == 1
    assert (OUT / "results.json").stat().st_mode & 0o777 == 0o600
