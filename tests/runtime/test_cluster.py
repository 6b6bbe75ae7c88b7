"""A real Dask cluster on loopback gives the bits of a local run."""

import os
import signal
import socket
import sys
from contextlib import ExitStack
from subprocess import DEVNULL, PIPE, Popen, run

import pytest
from distributed import Client, LocalCluster

import kvproof
from kvproof import InputError, queue
from kvproof.runtime import cluster as seam

QUEUE = queue.model("lognormal:0,0.7", load=0.6, gamma=0.1)
POLICY = queue.mlpt(1, 3)
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
SIMULATE = (
    "queue simulate --size exponential:1 --load 0.5 --theta 1 --levels 3 --jobs 2e4 --quantile 0.9 --json"
)


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as local:
        yield local


def test_replications_sweeps_and_claims(cluster, cli):
    def work():
        return (
            queue.simulate(QUEUE, POLICY, precision=0.01, controls=True),
            queue.simulate(QUEUE, POLICY, jobs=5000, engine="numpy"),
            queue.simulate(queue.model("exponential:1", load=5), POLICY, jobs=1e9),
            queue.sweep(QUEUE, POLICY, jobs=1000, quantum=[1, 2, 3]).to_dicts(),
            kvproof.verify("queue.slowdown", "queue.figure-2.mean", seed=3),
        )

    with kvproof.on_cluster(cluster.scheduler_address):
        remote = work()
    assert remote == work()
    # Each of the runs above, each row and each claim was at least one task.
    assert cluster.scheduler.n_tasks >= 40 + 1 + 10 + 3 + 5
    assert cli(SIMULATE, "--scheduler", cluster.scheduler_address).out == cli(SIMULATE).out


def test_a_workers_refusal_is_the_local_one(cluster):
    with kvproof.on_cluster(cluster.scheduler_address), pytest.raises(InputError, match="must be positive"):
        queue.sweep(QUEUE, queue.mlpt(1, "inf"), quantum=[1, 0])


def test_a_worker_killed_midway_changes_nothing(cluster):
    with Client(cluster, set_as_default=False) as client:
        victim = min(client.run(os.getpid).values())
        killed = []

    def kill_once(task, done):
        if 0.2 < done < 0.6 and not killed:
            killed.append(os.kill(victim, signal.SIGKILL))

    options = {"jobs": 2e6, "replications": 24, "quantiles": [0.99]}
    with kvproof.on_cluster(cluster.scheduler_address), kvproof.on_progress(kill_once):
        remote = queue.simulate(QUEUE, POLICY, **options)
    assert killed
    assert remote == queue.simulate(QUEUE, POLICY, workers=1, **options)


@pytest.fixture
def separate(tmp_path):
    """A scheduler in a process of its own, which cannot import kvproof, and one worker that can."""
    code = (
        "import sys; sys.modules['kvproof'] = None\n"
        "import asyncio, distributed\n"
        "async def serve():\n"
        "    options = {'host': '127.0.0.1', 'dashboard_address': '127.0.0.1:0', 'dashboard': False}\n"
        "    async with distributed.Scheduler(port=0, **options) as scheduler:\n"
        "        print(scheduler.address, flush=True)\n"
        "        await scheduler.finished()\n"
        "asyncio.run(serve())"
    )
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, *arguments]
            process = stack.enter_context(
                Popen(command, cwd=tmp_path, stdout=PIPE, stderr=DEVNULL, text=True)
            )
            stack.callback(process.kill)
            return process

        scheduler = start("-c", code)
        address = scheduler.stdout.readline().strip()
        flags = "--host 127.0.0.1 --no-nanny --nthreads 1 --no-dashboard --dashboard-address 127.0.0.1:0"
        start("-m", "dask", "worker", address, *flags.split())
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=120)
        yield scheduler, address


def test_the_scheduler_needs_no_kvproof(separate, cli):
    _, address = separate
    remote = cli(SIMULATE, "--scheduler", address)
    assert (remote.status, remote.json) == (0, cli(SIMULATE).json)


LOSES_THE_SCHEDULER = """
import os, signal
from kvproof import queue
from kvproof.checks import Claim, Exact, equal

def cases(formula):
    os.kill({pid}, signal.SIGKILL)
    estimate = queue.simulate(queue.model("exponential:1", load=0.5), jobs=100)
    return [equal("replications", formula, estimate.replications)]

mine = Claim(id="mine", statement="There are ten.", formula=10, checks=Exact("one run", cases))
"""


def test_a_scheduler_that_goes_away_gives_no_verdict(separate, tmp_path):
    scheduler, address = separate
    (tmp_path / "mine.py").write_text(LOSES_THE_SCHEDULER.format(pid=scheduler.pid))
    command = [sys.executable, "-m", "kvproof", "verify", tmp_path / "mine.py", "--scheduler", address]
    result = run(command, capture_output=True, text=True)
    told = [line for line in result.stderr.splitlines() if not line.startswith("[")]
    assert (result.returncode, result.stdout) == (2, "")
    assert told == ["error: The --scheduler has stopped answering. Start it again, or run locally."]


def test_what_is_missing_is_named(refused, monkeypatch):
    monkeypatch.setattr(seam, "_PATIENCE", 1)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        assert "No Dask --scheduler" in refused(
            SIMULATE, "--scheduler", f"127.0.0.1:{silent.getsockname()[1]}"
        )
    assert "No Dask --scheduler" in refused(SIMULATE, "--scheduler", "")
    with LocalCluster(n_workers=0, **LOOPBACK) as empty:
        assert "no worker" in refused("verify --scheduler", empty.scheduler_address)
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "cluster extra" in refused(SIMULATE, "--scheduler", "unused")
