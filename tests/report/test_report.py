import json
import signal
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest
import sympy

import kvproof
from kvproof import InputError, batch, engine, logs, queue, tables
from kvproof.checks import Claim
from kvproof.proofs.exhibits import ILLUSTRATIONS
from kvproof.render.typeset import notation


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags = set()
        self.ids = []
        self.links = []
        self.text = ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.ids += [value for name, value in attributes if name == "id"]
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_report_is_complete_offline_and_repeatable(cli, tmp_path):
    line = "verify batching.cycles.collapse-graph batching.cycles.family queue.figure-2.mean --json --out"
    result = cli(line, tmp_path / "new" / "report")
    files = contents(tmp_path / "new" / "report")
    stored = json.loads(files["results.json"])
    assert (result.status, stored["format_version"], stored["claims"]) == (0, 1, result.json["claims"])
    assert (
        set(files)
        == {"results.json", *stored["files"]}
        >= {"figures/cycles.png", "tables/cycle-families.tex"}
    )
    page = Page(files["index.html"].decode())
    for link in page.links:
        assert link.startswith("data:") or link in files or link.removeprefix("#") in page.ids
    order = [id for id in page.ids if id.startswith("claim-")]
    assert sorted(order) == sorted(f"claim-{claim['id']}" for claim in stored["claims"])
    landmarks = [
        "scorecard",
        "evidence",
        "queue-readings",
        "claim-queue.figure-2.mean",
        "batching-paper",
        "claim-batching.cycles.family",
        "new",
        "graph",
    ]
    assert [id for id in page.ids if id in landmarks] == landmarks
    assert {"svg", "path", "sub"} <= page.tags
    cli(line, tmp_path / "again")
    assert contents(tmp_path / "again") == files


def test_each_figure_belongs_to_a_claim():
    assert {item.claim for item in ILLUSTRATIONS} <= {claim.id for claim in kvproof.claims()}


def test_users_text_stays_text(awkward, tmp_path):
    symbolic = Claim(id="other", statement="", formula=sympy.Symbol("<img src=x>&lt;") ** 2)
    report = kvproof.verify(awkward, symbolic)
    kvproof.write_report(report, tmp_path)
    shown = [report._repr_html_(), report["mine"]._repr_html_(), tables.claims(report)._repr_html_()]
    for html in [(tmp_path / "index.html").read_text(), *shown]:
        page = Page(html)
        assert not page.tags & {"script", "img", "sub"}
        assert awkward.statement in page.text


def test_what_is_unexpected_comes_first_and_no_paper_is_named_without_cause(awkward, tmp_path):
    report = kvproof.verify("queue.classical.little", awkward)
    kvproof.write_report(report, tmp_path)
    html = (tmp_path / "index.html").read_text()
    above = Page(html.partition('<h2 id="scorecard">')[0])
    assert "#claim-mine" in above.links
    assert report["mine"].scope in above.text
    page = Page(html)
    assert [id for id in page.ids if id.startswith("claim-")] == [
        "claim-mine",
        "claim-queue.classical.little",
    ]
    assert "Your claims" in page.text
    assert "paper" not in page.text


def test_typesetting_loses_no_word():
    for claim in kvproof.claims():
        text = Page(notation(claim.statement)).text
        assert all(word in text for word in claim.statement.split() if word.isalpha() and len(word) > 5)
        assert not set(text) & set("_^")


def test_a_failure_leaves_the_earlier_report_whole(awkward, tmp_path, monkeypatch):
    kvproof.write_report(kvproof.verify("queue.classical.little"), tmp_path)
    before = contents(tmp_path)
    write = Path.write_bytes
    calls = []

    def fills_up(path, data):
        calls.append(write(path, data))
        if len(calls) == 4:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fills_up)
    with pytest.raises(InputError, match="No space"):
        kvproof.write_report(kvproof.verify(awkward), tmp_path)
    assert contents(tmp_path) == before


def test_ctrl_c_waits_until_all_files_are_replaced(tmp_path):
    code = """
import signal
from pathlib import Path
from kvproof.runtime.files import write_files
signal.signal(signal.SIGINT, signal.SIG_DFL)
replace = Path.replace
Path.replace = lambda *paths: (replace(*paths), signal.raise_signal(signal.SIGINT))
write_files({Path("a"): b"1", Path("b"): b"2"})
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == -signal.SIGINT
    assert contents(tmp_path) == {"a": b"1", "b": b"2"}


def test_a_bad_folder_is_refused_before_the_run_and_none_is_made(refused, tmp_path):
    (tmp_path / "file").touch()
    assert "--out" in refused("verify --out", tmp_path / "file" / "report")
    refused("verify nothing --out", tmp_path / "report")
    assert not (tmp_path / "report").exists()


def test_records_show_as_tables_in_jupyter():
    q = queue.model("exponential:1", load=0.5)
    mix = batch.workload("2:3")
    for record, text in (
        (q, "exponential:1"),
        (queue.solve(q), "mean response"),
        (queue.simulate(q, jobs=100), "Note: The run is short"),
        (queue.optimize(q, 2), "Nothing beats FCFS"),
        (queue.compare(q, 2, jobs=100), "capped Gittins"),
        (batch.stability(mix), "spectral radius"),
        (batch.threshold([2, 7]), "18"),
        (batch.cycles(mix, 24), "24/13"),
        (batch.simulate(mix, 24, steps=10), "throughput"),
        (logs.summarize("example"), "synthetic"),
        (logs.replay(queue.model("trace:example", load=0.5)), "jobs of the log"),
        (engine.simulate("example", engine.config(20_000)), "preemptions"),
    ):
        page = Page(record._repr_html_())
        assert ("table" in page.tags, text in page.text) == (True, True)
