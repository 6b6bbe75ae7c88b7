"""The mean response time by size under a policy that is not built in, given to the simulator as a rank."""

from kvproof import queue
from kvproof.checks import Claim, simulated


def of_size(rate, x):  # for sizes uniform on (0, 1)
    residual = rate / 6
    longer = rate * (1 - x**2) / 2
    return x + residual / (1 - longer) ** 2


def system(rate):
    longest_first = queue.by_rank(lambda size: -size, levels=1)
    return queue.model("uniform:0,1", arrival_rate=rate), longest_first


LONGEST_FIRST = Claim(
    id="mine.longest-first",
    statement="A job of size x waits the mean residual service, over (1 - the load of longer jobs)^2.",
    assumptions=["The load is below 1.", "No job is preempted."],
    formula=of_size,
    checks=[simulated(system, at=[{"rate": 0.8, "x": x} for x in (0.5, 0.9)], size="x", margin=0.04)],
)
