"""How Coq is found, and what claims get without it."""

import pytest

import kvproof
from kvproof.checks import Claim, Exact, ForAll, equal
from kvproof.evidence.kernel import program

ONLY_IN_COQ = "queue.mlpt.work-conservation"
ALSO_ARGUED = "batching.model.cohort-form"


@pytest.fixture
def on_path(tmp_path, monkeypatch):
    """Empties the path, and returns a function that puts a shell script on it."""
    monkeypatch.delenv(program.VARIABLE)
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(name, script):
        path = tmp_path / name
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return str(path)

    return install


def test_either_name_is_accepted(on_path, monkeypatch):
    coqc = on_path("coqc", "echo The Coq Proof Assistant, version 8.20.1")
    assert program.find() == program.Coq("Coq 8.20.1", (coqc, "-q"))
    rocq = on_path("rocq", "echo The Rocq Prover, version 9.2")
    assert program.find() == program.Coq("Rocq 9.2", (rocq, "compile", "-q"))
    monkeypatch.setenv(program.VARIABLE, "coqc")
    assert program.find().name == "Coq 8.20.1"


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("exit 1", "coqc does not start as Coq"),
        ("echo The Coq Proof Assistant, version 8.9.1", "Coq 8.9.1 is too old"),
        ('echo The Rocq Prover, version 9.0.0; [ "$1" = --version ]', "cannot load its standard library"),
    ],
)
def test_a_coq_that_cannot_work_counts_as_none(on_path, cli, refused, script, reason):
    on_path("coqc", script)
    result = cli("verify", ALSO_ARGUED)
    assert (result.status, reason in result.out) == (0, True)
    assert reason in refused("verify --kernel")


def test_a_program_that_only_succeeds_proves_nothing(on_path):
    on_path("coqc", "echo The Coq Proof Assistant, version 8.20.1")
    assert kvproof.verify(ALSO_ARGUED)[ALSO_ARGUED].verdict == "undecided"


def test_a_wrong_choice_of_program_is_refused(monkeypatch, refused):
    monkeypatch.setenv(program.VARIABLE, "no-such-coq")
    assert "KVPROOF_COQ is 'no-such-coq'" in refused("verify", ALSO_ARGUED)


def test_a_chosen_program_that_is_not_coq_is_refused(on_path, monkeypatch, refused):
    monkeypatch.setenv(program.VARIABLE, "coqtop")
    on_path("coqtop", "exit 0")
    assert "KVPROOF_COQ is 'coqtop', but coqtop does not start as Coq" in refused("verify", ALSO_ARGUED)


def test_kernel_insists_on_coq(on_path, refused):
    assert "--kernel needs Coq, but Coq is not installed. Try: apt-get install coq" in refused(
        "verify --kernel"
    )


def test_each_claim_gets_what_its_other_evidence_earns(on_path, cli):
    document = cli("verify --json", ONLY_IN_COQ, ALSO_ARGUED).json
    found = {claim["id"]: claim for claim in document["claims"]}
    summaries = {id: (claim["verdict"], claim["expected"], claim["basis"]) for id, claim in found.items()}
    assert summaries[ONLY_IN_COQ] == ("supported", "supported", None)
    assert summaries[ALSO_ARGUED] == ("proved", "proved", "argued")
    assert (document["passed"], set(document["not_rechecked"])) == (True, {ONLY_IN_COQ, ALSO_ARGUED})
    assert all(item["kind"] != "kernel" for claim in found.values() for item in claim["evidence"])


def test_one_line_says_what_was_not_rechecked(on_path, cli):
    lines = [line for line in cli("verify", ONLY_IN_COQ, ALSO_ARGUED).out.splitlines() if "Coq" in line]
    assert lines == ["2 Coq proofs not rechecked, as Coq is not installed. Try: apt-get install coq"]
    report = kvproof.verify(ALSO_ARGUED)
    assert "1 Coq proof not rechecked" in report._repr_html_()
    assert "left out 1 Coq proof" in kvproof.tables.claims(report).notes[-1]
    assert "Coq" not in cli("verify queue.slowdown.service-time").out


def test_the_listing_shows_the_expectation_in_force(on_path):
    (listed,) = kvproof.claims(ONLY_IN_COQ)
    result = kvproof.verify(listed)[ONLY_IN_COQ]
    assert (listed.expected, result.verdict, result.origin) == ("supported", "supported", "new")
    on_path("coqc", "echo The Coq Proof Assistant, version 8.20.1")
    assert kvproof.claims(ONLY_IN_COQ)[0].expected == "proved"


def test_only_what_rests_on_coq_expects_less(on_path):
    fields = {"statement": "It is positive.", "formula": 2, "expected": "proved"}
    resting = Claim(id="resting", uses=ONLY_IN_COQ, checks=ForAll(lambda f: equal("2", f, 2)), **fields)
    hopeful = Claim(id="hopeful", uses=ALSO_ARGUED, checks=Exact("2", lambda f: equal("2", f, 2)), **fields)
    report = kvproof.verify(resting, hopeful)
    assert (report["resting"].verdict, report["resting"].passed) == ("supported", True)
    assert (report["hopeful"].verdict, report["hopeful"].passed) == ("supported", False)


def test_a_claims_card_says_that_its_proof_in_coq_was_left_out():
    report = kvproof.verify("batching.model.cohort-form", "queue.classical.loynes")
    assert "not rechecked" in report["batching.model.cohort-form"]._repr_html_()
    assert "not rechecked" not in report["queue.classical.loynes"]._repr_html_()
