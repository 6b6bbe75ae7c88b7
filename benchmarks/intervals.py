"""Measures how often the 95% intervals hold the true value, and how many jobs control variates save."""

import sys

import numpy as np

from kvproof import queue

RUNS = 200
PAPER = queue.model("lognormal:5,0.9", arrival_rate=0.0036, gamma=0.1), queue.mlpt(600, 5)


def at_load(load):
    """Three levels with resume costs, at this effective load."""
    policy = queue.mlpt(1, 3)
    work = queue.solve(queue.model("exponential:1", arrival_rate=0.1, gamma=0.1), policy).load / 0.1
    return queue.model("exponential:1", arrival_rate=load / work, gamma=0.1), policy


def measured(system, **options):
    """The intervals that cover, the errors' root mean square, the mean half-width, and the mean jobs."""
    truth = queue.solve(*system).mean_response
    found = [queue.simulate(*system, seed=seed, **options) for seed in range(RUNS)]
    covered = sum(run.interval[0] <= truth <= run.interval[1] for run in found)
    errors, widths = np.array(
        [(run.mean_response - truth, run.interval[1] - run.mean_response) for run in found]
    ).T
    jobs = np.mean([run.jobs * run.replications for run in found])
    return covered, np.sqrt(np.mean(errors**2)) / truth, widths.mean() / truth, jobs


SHARES = (0.5, 0.9, 0.99, 0.9999)
SLOWED = queue.model("lognormal:5,0.9", arrival_rate=0.0036, slowdown_at="6x", beta=0.39, gamma=0.1)
# The lengths lie on both sides of those at which intervals begin to be given.
SHORT_RUNS = {
    "M/M/1, load 0.9": (queue.model("exponential:1", load=0.9), queue.fcfs(), (2e3, 5e3, 1e5)),
    "M/M/1, load 0.5": (queue.model("exponential:1", load=0.5), queue.fcfs(), (200, 5e3, 5e5)),
    "Slowed log-normal, MLPT": (SLOWED, queue.mlpt(800, 5), (3e3, 1e4, 3e5)),
    "`lognormal:0,1.5`, load 0.7": (queue.model("lognormal:0,1.5", load=0.7), queue.fcfs(), (1e4, 2e5)),
    "`pareto:3.5,1`, load 0.5": (queue.model("pareto:3.5,1", load=0.5), queue.fcfs(), (2e3, 1e5)),
}


def cover(intervals, truth):
    given = [ends for ends in intervals if ends]
    return f"{sum(low <= truth <= high for low, high in given)} of {len(given)}" if given else "withheld"


def print_short_runs():
    print("| Queue | Jobs | Mean | " + " | ".join(f"Quantile {share}" for share in SHARES) + " |")
    print("|---" * (3 + len(SHARES)) + "|")
    for name, (model, policy, lengths) in SHORT_RUNS.items():
        truth = queue.solve(model, policy, quantiles=SHARES)
        for jobs in lengths:
            runs = [queue.simulate(model, policy, jobs=jobs, quantiles=SHARES, seed=n) for n in range(RUNS)]
            cells = [cover([run.interval for run in runs], truth.mean_response)]
            for share, value in truth.quantiles.items():
                cells.append(cover([run.quantile_intervals[share] for run in runs], value))
            print(f"| {name} | {jobs:,.0f} | " + " | ".join(cells) + " |", flush=True)


HEAVY = queue.model("lognormal:0,1.5", load=0.7)
CLASSES = queue.model(job_classes=[(0.6, "exponential:0.5"), (0.02, "exponential:25")])
RANKED_RUNS = {
    "`lognormal:0,1.5`, load 0.7, SRPT": (HEAVY, queue.srpt(), (1e3, 2e4)),
    "`lognormal:0,1.5`, load 0.7, PS": (HEAVY, queue.ps(), (1e3, 2e4)),
    "`pareto:2.5,1`, load 0.7, FB": (queue.model("pareto:2.5,1", load=0.7), queue.fb(), (1e3, 2e4)),
    "M/M/1, load 0.9, PLCFS": (queue.model("exponential:1", load=0.9), queue.plcfs(), (3e3, 5e4)),
    "M/M/50, load 0.9": (queue.model("exponential:1", load=0.9, servers=50), queue.fcfs(), (7e3, 5e4)),
    "Two classes, load 0.8, priority": (CLASSES, queue.priority(), (2e4, 1e5)),
}


def print_ranked_runs():
    print("| Queue | Jobs | Mean | Each class |\n|---|---|---|---|")
    for name, (model, policy, lengths) in RANKED_RUNS.items():
        truth = queue.solve(model, policy)
        for jobs in lengths:
            runs = [queue.simulate(model, policy, jobs=jobs, seed=seed) for seed in range(RUNS)]
            overall = cover([run.interval for run in runs], truth.mean_response)
            by_class = [
                cover([run.classes[index].interval for run in runs], part.mean_response)
                for index, part in enumerate(truth.classes)
            ]
            print(f"| {name} | {jobs:,.0f} | {overall} | {', '.join(by_class)} |", flush=True)


def print_controls_and_precision():
    print(f"| Controls | Cover, of {RUNS} | True error, rms | Mean half-width |\n|---|---|---|---|")
    plain, controlled = (measured(PAPER, jobs=100_000, replications=40, controls=on) for on in (False, True))
    for name, (covered, error, width, _) in (("without", plain), ("with", controlled)):
        print(f"| {name} | {covered} | {error:.3%} | {width:.3%} |")
    saved = [(a / b) ** 2 for a, b in zip(plain[1:3], controlled[1:3], strict=True)]
    print(f"\nJobs saved: {saved[0]:.1f} times by the true error, {saved[1]:.1f} times by the interval.\n")

    print(
        f"| Load | Precision | Controls | Cover, of {RUNS} | Million jobs measured |\n|---|---|---|---|---|"
    )
    for load, precision in ((0.5, 0.002), (0.8, 0.005), (0.95, 0.01)):
        for on in (False, True)[: 1 + (load < 0.9)]:  # at 0.95 a row takes a quarter of an hour
            covered, _, _, jobs = measured(at_load(load), precision=precision, controls=on)
            print(
                f"| {load} | {precision} | {'with' if on else 'without'} | {covered} | {jobs / 1e6:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    print_short_runs()
    print()
    print_ranked_runs()
    if "--short" not in sys.argv:
        print()
        print_controls_and_precision()
