"""A probe's replay gives what the whole sample path would, with that one job changed."""

import numpy as np
import pytest

from kvproof import queue
from kvproof.sim.queue import probes
from kvproof.sim.queue.driver import run_arrivals
from kvproof.sim.queue.sampling import Arrivals, Streams

CLASSES = [(0.3, "exponential:1"), (0.3, {1: 1})]


@pytest.mark.parametrize(
    ("system", "policy", "job_class"),
    [
        (queue.model("exponential:1", arrival_rate=0.6, gamma=0.2), queue.mlpt(1, 3, lazy=True), 0),
        (queue.model("exponential:1", arrival_rate=0.8), queue.ps(), 0),
        (queue.model("uniform:0,2", arrival_rate=0.7, noise="lognormal:0,1", gamma=0.1), queue.sprpt(0.8), 0),
        (queue.model("exponential:1", arrival_rate=2.2, servers=3), queue.srpt(), 0),
        (queue.model(job_classes=CLASSES), queue.priority(preemptive=True), 1),
    ],
)
def test_against_the_whole_path(monkeypatch, system, policy, job_class):
    # Small blocks, and one later arrival at first, make replays cross blocks and be extended.
    monkeypatch.setattr(probes, "_BLOCK", 16)
    monkeypatch.setattr(probes, "_JOBS_PER_CALL", 40)
    probed = range(5, 300, 3)
    plan = probes._Plan(system, policy, probes.Probe(4.5, job_class), seed=1, probed=probed, ahead=1)
    found = probes._replication(plan, 0, lambda _: None)

    draw = Streams(system, 1).arrivals(0)
    path = Arrivals(*map(np.concatenate, zip(*(draw(16) for _ in range(200)), strict=True)))
    expected = 0
    for place in probed:
        changed = Arrivals(*map(np.copy, path))
        changed.sizes[place] = 4.5
        changed.classes[place] = job_class
        expected += run_arrivals(system, policy, changed).response[place]
    assert (found.probes, found.response) == (len(probed), pytest.approx(expected, rel=1e-9))
