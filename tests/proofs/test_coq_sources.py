"""The built-in proofs in Coq. test_package.py has Coq check them all, from the wheel."""

import os
import re
import signal
import subprocess
import sys
import time
from dataclasses import replace
from fractions import Fraction

import pytest

import kvproof
from kvproof.evidence.check import RunContext
from kvproof.evidence.kernel.check import kernel_checks
from kvproof.evidence.kernel.sources import with_imports
from kvproof.proofs.batching.model.cohort_form import COHORT_FORM
from kvproof.proofs.catalogue import CLAIMS
from kvproof.proofs.support.coq import LIBRARY
from kvproof.sim.batching import reference
from kvproof.theory.batching import cohorts

CHECKS = [check for claim in CLAIMS for check in kernel_checks(claim)]
SOURCES = sorted(path.relative_to(LIBRARY).as_posix() for path in LIBRARY.rglob("*.v"))


def test_every_source_is_compiled_by_some_check():
    named = [source for check in CHECKS for source in (check.source, *(tie.source for tie in check.ties))]
    assert sorted(with_imports(LIBRARY, named)) == SOURCES


def test_each_theorem_has_a_file_of_its_own():
    assert len({check.source for check in CHECKS}) == len(CHECKS)


@pytest.mark.parametrize("source", SOURCES)
def test_a_source_is_explained_and_needs_only_the_standard_library(source):
    text = (LIBRARY / source).read_text(encoding="utf-8")
    assert text.startswith("(** ")
    assert max(map(len, text.splitlines())) <= 110
    for line in re.findall(r"^.*\bRequire\b.*", text, re.MULTILINE):
        assert re.match(r"From (Coq Require|KV Require (Import|Export))\b", line)
    # A run audits only what a claim rests on. This also covers the lemmas that serve as examples.
    assert not re.search(r"\b(Admitted|Axioms?|Conjectures?|Parameters?)\b(?! Inline)", text)


def test_what_assumes_probability_is_not_put_to_coq():
    for name in ("mean-response", "level-wait", "merged-wait"):
        (claim,) = (claim for claim in CLAIMS if claim.id == f"queue.mlpt.{name}")
        assert (kernel_checks(claim), claim.expected) == ([], "supported")


def test_a_changed_python_map_breaks_its_tie(coq, monkeypatch):
    (check,) = kernel_checks(COHORT_FORM)
    admission = reference._admission
    step = cohorts.step
    changes = {
        "the reference simulator": (
            reference,
            "_admission",
            lambda *given: admission(*given) * Fraction(99, 100),
        ),
        "the library's map": (cohorts, "step", lambda w, memory, *rest: step(w, memory + 1, *rest)),
    }
    run = RunContext()
    for name, change in changes.items():
        # New ties have Python run again, while Coq keeps what it has compiled.
        ties = [replace(tie, subject=lambda *given, tie=tie: tie.subject(*given)) for tie in check.ties]
        with monkeypatch.context() as patch:
            patch.setattr(*change)
            evidence = replace(check, ties=ties).run(COHORT_FORM.formula, run)
        assert (evidence.outcome, evidence.proves) == ("undecided", ())
        assert f"not tied to {name}" in evidence.detail
    assert check.run(COHORT_FORM.formula, run).outcome == "agrees"


def test_the_report_links_a_claim_to_its_source(coq, tmp_path):
    report = kvproof.verify(COHORT_FORM.id)
    # A second report replaces the first one's sources.
    for _ in range(2):
        kvproof.write_report(report, tmp_path)
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    source = "Batching/CohortForm.v"
    for text in (
        "proved (kernel)",
        f'href="#source-{source}"',
        f'id="source-{source}"',
        f'href="coq/{source}"',
    ):
        assert text in page
    listed = (tmp_path / "coq" / "_CoqProject").read_text().splitlines()[1:]
    assert {source, "Batching/Replay.v"} <= set(listed)
    assert set(with_imports(tmp_path / "coq", listed)) == set(listed)
    assert (tmp_path / "coq" / source).read_bytes() == (LIBRARY / source).read_bytes()


def eventually(holds):
    deadline = time.monotonic() + 120
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.05)
    return holds()


@pytest.mark.parametrize("file", ["Trial.v", "Common/*.vo"], ids=["finding Coq", "proving"])
def test_ctrl_c_leaves_no_scratch_folder(coq, tmp_path, file):
    command = [sys.executable, "-m", "kvproof", "verify", "--kernel", "batching.roots.gcd"]
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as process:
        assert eventually(lambda: any(tmp_path.glob(f"kvproof-*/{file}")))
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    assert eventually(lambda: not any(tmp_path.glob("kvproof-*")))
