"""Times `kvproof verify` with one worker and with two, with and without Coq, and lists its slowest claims.

Two workers should be at least 1.6 times as fast as one, with the same output, and take about two minutes
at most.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from typing import NamedTuple

import kvproof
from kvproof.evidence.kernel import program

ROUNDS = 3
SLOWEST = 6


class Run(NamedTuple):
    seconds: float
    printed: bytes


def timed(workers, coq):
    command = [sys.executable, "-m", "kvproof", "verify", "--json", "--workers", str(workers)]
    environment = {**os.environ, **({} if coq else {program.VARIABLE: "none"})}
    start = time.perf_counter()
    printed = subprocess.check_output(command, env=environment, stderr=subprocess.DEVNULL)
    return Run(time.perf_counter() - start, printed)


def compare_workers(coq):
    """Print one row of the table. One worker and two take turns, so that both meet the same noise."""
    rounds = [(timed(1, coq), timed(2, coq)) for _ in range(ROUNDS)]
    outputs = {run.printed for pair in rounds for run in pair}
    if len(outputs) > 1:
        sys.exit("The runs do not all print the same.")
    proofs = sum(claim["basis"] == "kernel" for claim in json.loads(outputs.pop())["claims"])
    alone = statistics.median(one.seconds for one, _ in rounds)
    shared = statistics.median(two.seconds for _, two in rounds)
    ratios = ", ".join(f"{one.seconds / two.seconds:.2f}" for one, two in rounds)
    name = f"With {coq.name}" if coq else "Without Coq"
    print(f"| {name} | {proofs} | {alone:.0f} s | {shared:.0f} s | {ratios} |", flush=True)


def list_slowest_claims():
    """A sample that several claims share is charged to the first of them."""
    os.environ[program.VARIABLE] = "none"
    kvproof.claims()
    seconds = {}
    started = time.perf_counter()

    def note(result):
        nonlocal started
        seconds[result.id] = time.perf_counter() - started
        started = time.perf_counter()

    kvproof.verify(workers=1, on_result=note)
    print("\n| Claim | Seconds | Share |\n|---|---|---|")
    for id in sorted(seconds, key=seconds.get, reverse=True)[:SLOWEST]:
        print(f"| `{id}` | {seconds[id]:.1f} | {seconds[id] / sum(seconds.values()):.0%} |")


if __name__ == "__main__":
    print("| Run | Proofs that Coq checked | One worker | Two workers | Ratio in each round |")
    print("|---|---|---|---|---|")
    compare_workers(None)
    if isinstance(found := program.find(), program.Coq):
        compare_workers(found)
    list_slowest_claims()
