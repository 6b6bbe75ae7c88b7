"""Work that several processes share gives the results, and the errors, of a run in turn."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing
from functools import partial
from importlib import import_module

import psutil
import pytest

import kvproof
from kvproof.checks import Claim, Exact, equal
from kvproof.evidence import suite
from kvproof.evidence.records import Evidence, Kind, Outcome
from kvproof.runtime import crew
from kvproof.runtime.companion import Companion, CompanionLost
from kvproof.runtime.executor import available_cores, on_cores, run_each

# Another process cannot import a test file, so the work is in a module of its own.
WORK = '''
import os
import time
from pathlib import Path

from kvproof.runtime.executor import available_cores


def meeting(folder, home, item):
    """Does not return until both the first process and another have taken an item."""
    (Path(folder) / ("home" if os.getpid() == home else "away")).touch()
    deadline = time.monotonic() + 60
    while len(os.listdir(folder)) < 2 and time.monotonic() < deadline:
        time.sleep(0.01)
    print("this must not be taken for an answer", flush=True)
    return item, os.getpid(), available_cores()


def dying_away(folder, home, item):
    found = meeting(folder, home, item)
    if os.getpid() != home:
        os._exit(1)
    return found


def stuck_away(folder, home, item):
    found = meeting(folder, home, item)
    time.sleep(0 if os.getpid() == home else 600)
    return found


def failing_from_3(folder, home, item):
    found = meeting(folder, home, item)
    if item >= 3:
        raise ValueError(f"item {item}")
    return found
'''


@pytest.fixture
def work(tmp_path, monkeypatch):
    """The function of this name in WORK, as a function of the item alone."""
    (tmp_path / "shared_work.py").write_text(WORK)
    (tmp_path / "met").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(crew, "_SECONDS_ALONE", 0)
    yield lambda name: partial(getattr(import_module("shared_work"), name), tmp_path / "met", os.getpid())
    del sys.modules["shared_work"]


def test_each_item_is_done_once_and_comes_in_order(work):
    finished = []
    with on_cores(5):
        items, pids, cores = zip(*run_each(work("meeting"), range(40), 3, finished.append), strict=True)
    assert list(items) == sorted(finished) == list(range(40))
    assert os.getpid() in pids
    assert len(set(pids)) in (2, 3)
    assert set(cores) == {5}
    assert not any(map(psutil.pid_exists, set(pids) - {os.getpid()}))


def test_the_item_of_a_process_that_dies_is_done_here(work, tmp_path):
    found = list(run_each(work("dying_away"), range(10), 2))
    assert (tmp_path / "met" / "away").exists()
    assert found == [(item, os.getpid(), available_cores()) for item in range(10)]


def test_the_first_error_in_order_is_raised_after_the_results_before_it(work):
    found = run_each(work("failing_from_3"), range(10), 2)
    assert [next(found)[0] for _ in range(3)] == [0, 1, 2]
    with pytest.raises(ValueError, match="item 3"):
        next(found)


def test_a_run_that_is_cut_short_ends_its_busy_companions(work):
    before = set(psutil.Process().children())
    with closing(run_each(work("stuck_away"), range(10), 2)) as found:
        next(found)
        (companion,) = set(psutil.Process().children()) - before
    assert not companion.is_running()


def test_a_companion_ignores_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "queue.py").write_text("raise SystemExit")
    monkeypatch.setattr(sys, "path", ["", *sys.path])
    monkeypatch.chdir(tmp_path)
    with closing(Companion()) as companion:
        assert companion.call(abs, -1) == 1


def test_a_forked_program_leaves_the_companion_to_its_parent(monkeypatch):
    with closing(Companion()) as companion:
        with monkeypatch.context() as forked:
            forked.setattr(os, "getpid", lambda: -1)
            assert not companion.is_usable
            companion.close()
        assert companion.call(abs, -1) == 1


def test_one_process_works_only_when_a_result_is_asked_for():
    done = []
    with closing(run_each(done.append, range(5))) as found:
        next(found)
        next(found)
    assert done == [0, 1]


def test_a_companion_passes_on_an_error_and_goes_on():
    with closing(Companion()) as companion:
        with pytest.raises(ZeroDivisionError):
            companion.call(divmod, 1, 0)
        assert companion.call(divmod, 7, 2) == (3, 1)
        with pytest.raises(CompanionLost):
            companion.call(os._exit, 0)
        assert not companion.is_usable


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_a_busy_companion_ends_with_a_program_that_is_killed():
    script = (
        "import os, time; from kvproof.runtime.companion import Companion; companion = Companion()\n"
        "print(companion.call(os.getpid), flush=True); companion.call(time.sleep, 600)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as program:
        companion = psutil.Process(int(program.stdout.readline()))
        time.sleep(0.2)
        program.send_signal(signal.SIGKILL)
    deadline = time.monotonic() + 60
    # Where nothing collects orphans, one that has ended stays listed.
    with pytest.raises(psutil.NoSuchProcess):
        while time.monotonic() < deadline:
            if companion.status() == psutil.STATUS_ZOMBIE:
                raise psutil.ZombieProcess(companion.pid)
            time.sleep(0.05)


@pytest.fixture
def examined_here(monkeypatch):
    """The ids of the claims that this process examines. It waits until another process has done one."""
    ids = []
    elsewhere = []
    examine = suite.examine
    call = Companion.call

    def noted_call(self, function, *args):
        result = call(self, function, *args)
        elsewhere.extend([result] if isinstance(result, suite.Examination) else [])
        return result

    def patient_examine(claim, run):
        deadline = time.monotonic() + 120
        while not elsewhere and time.monotonic() < deadline:
            time.sleep(0.05)
        ids.append(claim.id)
        return examine(claim, run)

    def start():
        monkeypatch.setattr(Companion, "call", noted_call)
        monkeypatch.setattr(suite, "examine", patient_examine)
        return ids

    return start


# These have simulations, goals for the provers, and proofs in Coq.
SOME_CLAIMS = "queue.fcfs.* queue.slowdown.service-time batching.model.*"


def test_two_workers_print_what_one_does(cli, examined_here):
    alone = cli(f"verify {SOME_CLAIMS} --seed 3 --json --workers 1")
    here = examined_here()
    shared = cli(f"verify {SOME_CLAIMS} --seed 3 --json --workers 2")
    assert (shared.status, shared.out) == (0, alone.out)
    assert 0 < len(here) < len(alone.json["claims"])


def test_a_check_that_crashes_in_a_worker_is_run_again_here(monkeypatch):
    def on_a_failing_worker(work, ids, *_):
        crash = Evidence(Kind.EXACT, Outcome.CRASHED, "anything", "OSError: Too many open files")
        yield from (suite.Examination((crash,), ()) for _ in ids)

    alone = kvproof.verify("queue.slowdown.service-time")
    monkeypatch.setattr(suite, "run_each", on_a_failing_worker)
    assert kvproof.verify("queue.slowdown.service-time", workers=2) == alone


def test_workers_leave_a_users_claim_and_coq_to_this_process(coq, examined_here, awkward):
    selectors = ["batching.model.cohort-form", "batching.classical.*", awkward]
    alone = kvproof.verify(selectors, workers=1)
    here = examined_here()
    assert kvproof.verify(selectors, workers=2) == alone
    assert {"batching.model.cohort-form", awkward.id} <= set(here)
    assert len(here) < len(alone.claims)
    assert alone["batching.model.cohort-form"].basis == "kernel"


def test_one_worker_means_one_core():
    check = Exact("the cores", lambda cores: [equal("cores", available_cores(), cores)])
    claim = Claim(id="cores", statement="There is one core.", source="a test", formula=1, checks=check)
    assert kvproof.verify(claim, workers=1).passed
    assert kvproof.verify(claim, workers=3)["cores"].verdict == "refuted"


@pytest.mark.parametrize("workers", ["0", "-1", "1.5", "many", "2000"])
def test_a_bad_number_of_workers_is_refused(refused, workers):
    assert "--workers" in refused("verify --workers", workers)
