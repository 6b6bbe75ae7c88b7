"""Runs commands and Python calls at the edge of their limits, and measures what a user who waits would see.

Each case runs twice, in a process of its own. The first run gives the CPU seconds to the answer or the
refusal, and the longest silence: the most CPU seconds in which the reported progress did not move. Both
include starting Python. A run that outlasts `PATIENCE` is ended there. The second run is sent Ctrl-C in the
middle of that silence, and gives the seconds on the clock until it has exited.

Arguments pick the cases that contain one of them. With `--once`, the second run is left out.
"""

import json
import resource
import signal
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

PATIENCE = 60
SHARE = 625 * 10**21 + 1

COMMANDS = [
    "queue solve --size gamma:0.3,1 --load 0.5 --gamma 0.001 --theta 0.01 --levels 10000 --digits 1000",
    "queue solve --size trace:million.csv --load 0.5",
    "queue solve --size trace:million.csv --load 0.5 --gamma 1e-6 --theta 40 --levels inf",
    "queue simulate --size exponential:1 --load 0.5 --jobs 100 --replications 100000 --quantile 0.9",
    "queue simulate --size trace:example --load 0.5 --replay --theta 0.001 --levels inf",
    f"batch threshold --lengths 5,8 --shares {SHARE - 1}/{SHARE},1/{SHARE}",
    "batch threshold --lengths 262143,262144",
    "batch cycles --class 1:24 --memory 1e9 --limit 100000",
    "batch simulate --class 2:3 --memory 24 --steps 1e7",
    "batch simulate --trace example --memory 1e6 --steps 1e7",
    "engine long-input.csv --kv-tokens 2e9",
    "engine long-output.csv --kv-tokens 2e9",
]
CALLS = [
    'batch.roots(batch.workload("1e100:1366:3/4", "1e100:2049:1/4"))',
    'batch.derive([23, 24], ["0." + "3" * 370, "0." + "6" * 369 + "7"]).crossings',
    "batch.derive([1, 2, 3, 4, 5, 6, 7]).crossing_equation",
    "batch.derive(range(1, 46)).unit_factor",
]

# This notes both clocks whenever the progress moves. A command then runs as `kvproof` runs it.
WATCHED = """
import json, sys, time

record = open("events", "w", buffering=1)
started = float(sys.argv.pop(1))
last = None

def note(task, done):
    global last
    shown = (task, round(done, 4))
    if shown != last:
        last = shown
        print(json.dumps([time.process_time(), time.time() - started, *shown]), file=record)

if "(" in sys.argv[1]:
    import kvproof
    from kvproof import batch
    with kvproof.on_progress(note):
        try:
            eval(" ".join(sys.argv[1:]))
        except kvproof.InputError:
            sys.exit(2)
else:
    from kvproof.__main__ import main
    from kvproof.cli import output
    output.ProgressLine.__call__ = staticmethod(note)
    main()
"""


def write_logs(folder):
    header = "prompt_tokens,output_tokens\n"
    (folder / "long-input.csv").write_text(f"{header}10,20\n1000000000,5\n30,40\n")
    (folder / "long-output.csv").write_text(f"{header}10,20\n5,1000000000\n30,40\n")
    (folder / "million.csv").write_text(header + "".join(f"1,{size}\n" for size in range(1, 10**6 + 1)))


def prepare_child():
    resource.setrlimit(resource.RLIMIT_CPU, (PATIENCE, PATIENCE))
    # A job in the background inherits a Ctrl-C that is ignored.
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def start(case, folder):
    return subprocess.Popen(
        [sys.executable, "-c", WATCHED, str(time.time()), *case.split()],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=prepare_child,
    )


def cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def to_the_end(case, folder):
    """How the case ended, its CPU seconds, its longest silence, and the middle of that on the clock."""
    cpu_before = cpu_of_children()
    clock_before = time.time()
    process = start(case, folder)
    _, errors = process.communicate()
    clock = time.time() - clock_before
    cpu = cpu_of_children() - cpu_before
    events = [json.loads(line) for line in (folder / "events").read_text().splitlines()]
    moments = [(0, 0), *(event[:2] for event in events), (cpu, clock)]
    silence, middle = max((b[0] - a[0], (a[1] + b[1]) / 2) for a, b in pairwise(moments))
    if process.returncode < 0:
        ending = f"cut off at {events[-1][3]:.0%} of {events[-1][2]}" if events else "cut off"
    else:
        ending = {0: "answer", 2: "refusal"}.get(process.returncode, "CRASH")
    if ending == "CRASH":
        print(errors, file=sys.stderr)
    return ending, cpu, silence, middle


def to_stop(case, folder, delay):
    """The seconds from a Ctrl-C, sent after this delay, to the exit."""
    process = start(case, folder)
    time.sleep(delay)
    if process.poll() is not None:
        return "had ended"
    process.send_signal(signal.SIGINT)
    sent = time.monotonic()
    process.communicate()
    return f"{time.monotonic() - sent:.2f}"


def measure(cases, once):
    print("| Case | Ends in | CPU seconds | Longest silence | Seconds to stop |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_logs(folder)
        for case in cases:
            ending, cpu, silence, middle = to_the_end(case, folder)
            stop = "" if once else to_stop(case, folder, middle)
            print(f"| `{case}` | {ending} | {cpu:.1f} | {silence:.1f} | {stop} |", flush=True)


if __name__ == "__main__":
    words = [word for word in sys.argv[1:] if word != "--once"] or [""]
    measure([case for case in COMMANDS + CALLS if any(word in case for word in words)], "--once" in sys.argv)
