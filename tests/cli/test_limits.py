"""Work beyond a limit in docs/reference/limits.md is refused at once. Ctrl-C stops any other work."""

import gzip
import itertools
import signal
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

from kvproof import InputError, batch, engine, logs, queue
from kvproof.queue.formulas import slices_per_job
from kvproof.runtime import limits
from kvproof.theory.queue import tails

MODEL = "--size exponential:1 --load 0.5"
QUEUE = queue.model("exponential:1", load=0.5)
LONG_SHARES = [f"0.{'3' * 400}", f"0.{'6' * 399}7"]


@pytest.mark.parametrize(
    ("line", "limit"),
    [
        (f"queue solve {MODEL} --gamma 0.{'1' * 2000}", "2,000"),
        (f"queue solve {MODEL} --gamma 1e9999", "1e100"),
        (f"queue solve {MODEL} --digits 1001", "1,000"),
        (f"queue solve {MODEL} --theta 1 --levels 1048577", "1,048,576"),
        (f"queue solve {MODEL} --theta 1 --levels 131073 --digits 5", "131,072"),
        (f"queue solve {MODEL} --theta 1 --levels 10001 --digits 1000", "10,000,000"),
        (
            "queue solve --size weibull:0.7,1 --load 0.5 --theta 1 --levels inf --digits 1000",
            "limits on levels",
        ),
        (f"queue solve {MODEL} --theta 0.001 --levels 3000 --quantile 0.5", "2,048"),
        (f"queue optimize {MODEL} --levels 33 --free", "32"),
        (f"queue compare {MODEL} --jobs 1e9 --levels 1048577", "1,048,576"),
        (f"queue simulate {MODEL} --jobs 1e100", "1,000,000,000,000"),
        (f"queue simulate {MODEL} --precision 1e-100", "1,000,000,000,000"),
        (f"queue simulate {MODEL} --precision 1e-9 --jobs 100", "100,000"),
        (f"queue simulate {MODEL} --jobs 9 --replications 100001", "100,000"),
        (f"queue simulate {MODEL} --jobs 9 --workers 1025", "1,024"),
        (f"queue simulate {MODEL} --jobs 9 --policy gittins --grid 100001", "100,000"),
        (f"queue simulate {MODEL} --jobs 9 --theta 0 --levels 4194305", "4,194,304"),
        (f"queue simulate {MODEL} --jobs 9 --theta 1e-5 --levels 100000 --engine numpy", "1,000"),
        (
            "queue simulate --size trace:example --load 0.5 --replay --theta 1e-9 --levels inf",
            "1,000,000,000,000",
        ),
        ("batch threshold --lengths 2,262145", "262,144"),
        ("batch cycles --class 1:30 --memory 99 --limit 100001", "100,000"),
        ("batch simulate --class 1:3 --memory 99 --steps 10000001", "10,000,000"),
        ("batch simulate --class 1:20000 --memory 1e9 --steps 1e7", "100,000,000,000"),
        ("batch simulate --class 1:1000 --memory 1e9 --steps 1e6 --integer", "500,000,000"),
        ("engine example --kv-tokens 1000000000001", "1,000,000,000,000"),
    ],
    ids=lambda value: value[:90],
)
def test_a_command_past_a_limit_is_refused(refused, line, limit):
    message = refused(line)
    assert limit in message and len(message) < 200


@pytest.mark.parametrize(
    ("call", "limit"),
    [
        (lambda: queue.by_age(abs, itertools.count()), "1,048,576"),
        (lambda: queue.by_age(abs, range(100_001)), "100,000"),
        (lambda: queue.replay(QUEUE, queue.mlpt(1, "inf"), arrivals=[0], sizes=[2e12]), "1,000,000,000,000"),
        (lambda: queue.expression(QUEUE, queue.mlpt(1, 51)), "50"),
        (lambda: queue.sweep(QUEUE, gamma=range(1000), alpha=range(101)), "100,000"),
        (lambda: queue.mean_response(QUEUE, gamma=np.ones((10**5, 1)), alpha=np.ones(10**5)), "100,000,000"),
        (lambda: batch.roots(batch.workload("1:2050")), "2,049"),
        (lambda: batch.derive([2, 129]), "128"),
        (lambda: batch.derive(range(1, 129)).unit_factor, "2,048"),
        (lambda: batch.derive(range(1, 129)).drift, "2,048"),
        (lambda: batch.derive(range(1, 129)).angle_equation, "2,048"),
        (lambda: batch.derive([23, 24], LONG_SHARES).crossings, "30,000"),
        (lambda: batch.derive([23, 24], LONG_SHARES).crossing_equation, "30,000"),
        (lambda: batch.derive([2, 25], [0.5, 0.5]).crossings, "24"),
        (lambda: batch.cycles(batch.workload("1:15"), 99).collapse_graph(), "14"),
        (lambda: batch.simulate_many(batch.workload("1:1e5"), [1e9] * 501, steps=1), "50,000,000"),
        (lambda: engine.simulate("example", engine.config(20_000), history=10**7 + 1), "10,000,000"),
    ],
)
def test_a_call_past_a_limit_is_refused(call, limit):
    with pytest.raises(InputError, match=f"{limit}[ .]"):
        call()


def test_work_is_counted_by_the_ages_that_jobs_reach():
    policy = queue.by_age(abs, range(100_000))
    assert slices_per_job(QUEUE, policy) == pytest.approx(1 / (1 - np.exp(-1)))


def test_many_distinct_sizes_are_summed_once_for_each_moment(tmp_path):
    count = 5000
    rows = "".join(f"1,{size}\n" for size in range(1, count + 1))
    (path := tmp_path / "log.csv").write_text(f"prompt_tokens,output_tokens\n{rows}")
    model = queue.model(logs.read(path), load=0.5)
    tails._tail_sums.cache_clear()
    # At load 1/2, the mean response time is E[S] + E[S^2] / (2 E[S]).
    assert queue.solve(model).exact == Fraction(count + 1, 2) + Fraction(2 * count + 1, 6)
    assert queue.solve(model, queue.mlpt(40, "inf")).stable
    assert tails._tail_sums.cache_info().misses <= 3


@pytest.mark.parametrize("limit", ["SUM_BITS", "EXACT_LEVEL_BITS"])
def test_fractions_that_are_too_long_give_way_to_certified_bounds(limit, monkeypatch):
    model = queue.model({1: 0.5, 30: 0.5}, load=0.5, gamma=0.001)
    policy = queue.mlpt(1, "inf")
    exact = queue.solve(model, policy).exact
    monkeypatch.setattr(limits, limit, 4)
    result = queue.solve(model, policy)
    assert (result.exact, result.certified) == (None, True)
    assert result.bounds[0] < exact < result.bounds[1]


def test_sizes_with_a_vast_common_denominator_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "RATIO_BITS", 10_000)
    sizes = {Fraction(1, denominator): "1/100" for denominator in range(1, 101)}
    with pytest.raises(InputError, match=r"common denominator .* 10,000\. Round them"):
        queue.solve(queue.model(sizes, load=0.5))


def test_a_log_is_refused_by_its_size_before_it_is_read(refused, tmp_path):
    with (path := tmp_path / "log.csv").open("wb") as file:
        file.write(b"prompt_tokens,output_tokens\n1,1\n")
        file.truncate(limits.LOG_BYTES + 1)  # a hole, which takes no space
    assert "4,294,967,296" in refused("trace", path)


def test_a_packed_log_is_refused_by_its_unpacked_size(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LOG_BYTES", 10_000)
    (path := tmp_path / "log.gz").write_bytes(
        gzip.compress(b"prompt_tokens,output_tokens\n" + b"1,1\n" * 3000)
    )
    with pytest.raises(InputError, match="10,000"):
        logs.read(path)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_a_run_on_a_log_and_keeps_an_earlier_plot(tmp_path):
    (plot := tmp_path / "run.png").write_bytes(b"earlier")
    # Reading a log loads polars, which takes Ctrl-C for itself unless it is stopped.
    line = f"batch simulate --trace example --memory 1e9 --steps 1e7 --plot {plot}"
    with subprocess.Popen(
        [sys.executable, "-m", "kvproof", *line.split()], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        try:
            assert any(b"simulating" in progress for progress in process.stderr)
            process.send_signal(signal.SIGINT)
            out, err = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, out) == (-signal.SIGINT, b"") and b"Traceback" not in err
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"earlier"]
