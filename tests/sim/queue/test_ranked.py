"""The ranked kernel against its reference loop, and that loop against schedules worked by hand."""

import math
import random
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate

import numpy as np
import pytest

from kvproof import InputError, queue
from kvproof.sim.queue import callbacks, driver
from kvproof.sim.queue.driver import run_arrivals, run_jobs
from kvproof.sim.queue.kernels import by_definition
from kvproof.sim.queue.sampling import Streams

TWO_CLASSES = [(1, "exponential:1"), (1, "exponential:1")]
FREE = queue.model(job_classes=TWO_CLASSES)
COSTLY = queue.model(job_classes=TWO_CLASSES, gamma=0.5)


def departures(model, policy, arrivals, sizes, factors=None, classes=None):
    exact = [job.departure for job in by_definition(model, policy, arrivals, sizes, factors, classes)]
    fast = run_jobs(model, policy, arrivals, sizes, factors, classes).response + arrivals
    np.testing.assert_allclose(fast, np.array(exact, dtype=float), rtol=1e-12)
    return exact


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        (queue.fcfs(), [4, 7, 8]),
        (queue.sjf(), [4, 8, 5]),
        # At time 1 the first job has 3 left, and wins the tie with the second.
        (queue.srpt(), [5, 8, 3]),
        (queue.srpt(0.5), [4, 8, 5]),
        (queue.psjf(), [8, 5, 3]),
        (queue.plcfs(), [8, 5, 3]),
        (queue.ps(), [8, 8, 5]),
        (queue.fb(), [8, 7, 3]),
        (queue.spjf(), [4, 7, 8]),
        (queue.pspjf(), [7, 4, 8]),
        (queue.sprpt(), [7, 4, 8]),
        (queue.sprpt(0.25), [4, 7, 8]),
        (queue.priority(), [4, 8, 5]),
        (queue.priority(preemptive=True), [5, 8, 3]),
        (queue.steps([1], [1, 2]), [6, 8, 3]),
    ],
    ids=str,
)
def test_three_jobs_by_hand(policy, expected):
    found = departures(FREE, policy, [0, 1, 2], [4, 3, 1], factors=[1, Fraction(1, 2), 5], classes=[1, 1, 0])
    assert found == expected


def test_the_tie_rule_decides_who_goes_on():
    def ends(ties):
        return departures(FREE, queue.by_age(lambda age: age > 1, [1], ties=ties), [0, 0], [3, 3])

    assert (ends("earliest"), ends("running"), ends("latest")) == ([4, 6], [6, 4], [6, 4])


def test_a_resume_is_not_interrupted_and_can_be_wasted():
    # The long job resumes from 3 to 4, gives way at once to the job that came meanwhile, and pays again.
    assert departures(COSTLY, queue.srpt(), [0, 2, 3.5], [6, 1, 1]) == [10, 3, 5]


def test_two_servers_by_hand():
    two = replace(FREE, servers=2)
    assert departures(two, queue.fcfs(), [0, 0, 1], [4, 3, 1]) == [4, 3, 4]
    assert departures(two, queue.srpt(), [0, 0, 1], [4, 3, 1]) == [5, 3, 2]


def test_a_slowed_job_is_ranked_by_its_service_time():
    slowed = replace(FREE, slowdown_at=Fraction(2), beta=Fraction(1, 4))
    # At time 2 the first job has 1 of work left, which takes 4.
    assert departures(slowed, queue.srpt(), [0, 2], [3, 2]) == [8, 4]


def random_policy(rng, unit):
    ages = [age * unit for age in sorted(rng.sample(range(1, 25), 4))]
    ranks = [rng.randint(0, 3) for _ in range(5)]
    steps = queue.steps(ages, ranks)
    share = Fraction(rng.randint(1, 4), 4)
    ties = rng.choice(["earliest", "latest", "running"])
    return rng.choice(
        [
            *(queue.fcfs(), queue.sjf(), queue.spjf(), queue.psjf(), queue.pspjf(), queue.plcfs()),
            *(queue.srpt(share), queue.sprpt(share), queue.priority(), queue.priority(True)),
            *(queue.ps(), queue.fb(), steps),
            replace(steps, ties=ties, on_clock=False, levels=rng.choice([1, 2, 3, None])),
        ]
    )


def random_case(rng, policy, unit):
    shares = str(policy) in ("PS", "FB")
    model = queue.model(
        job_classes=TWO_CLASSES,
        slowdown_at=rng.choice([None, rng.randint(0, 20) * unit]),
        beta=0.5,
        gamma=0 if shares else rng.choice([0, 0.5]),
        clock=rng.choice(["service", "work"]),
        servers=1 if shares else rng.choice([1, 1, 2, 3]),
        **rng.choice([{}, {"base_memory": 1}, {"memory": lambda age: 1 if age < 1.03 else 2}]),
    )
    longest_gap = rng.choice([4, 15, 50])
    arrivals = list(accumulate(rng.randint(0, longest_gap) * unit for _ in range(25)))
    sizes = [rng.randint(0, 25) * unit for _ in arrivals]
    factors = [Fraction(rng.randint(1, 4), 2) for _ in arrivals]
    return model, policy, arrivals, sizes, factors, [rng.randint(0, 1) for _ in arrivals]


def assert_matches(case):
    found = run_jobs(*case)
    expected = by_definition(*case)
    for field in ("response", "service", "overhead", "level"):
        wanted = [float(getattr(job, field)) for job in expected]
        np.testing.assert_allclose(getattr(found, field), wanted, atol=1e-9, err_msg=f"{case[0]}; {case[1]}")


@pytest.mark.parametrize("seed", range(30))
def test_the_kernel_matches_the_loop_in_tenths(seed, monkeypatch):
    # Short calls and blocks show that the kernel keeps all its state between them.
    monkeypatch.setattr(driver, "_SLICES_PER_CALL", 1 + seed)
    monkeypatch.setattr(driver, "_JOBS_PER_BLOCK", 1 + seed)
    rng = random.Random(seed)
    for _ in range(10):
        assert_matches(random_case(rng, random_policy(rng, Fraction(1, 10)), Fraction(1, 10)))


WEIGHTS = [2, 1]
OWN = {
    "a pair": queue.by_rank(lambda job_class, size, age: (job_class, size - age)),
    "in Python": queue.by_rank(lambda size, age, job_class: (size - age) * WEIGHTS[job_class - 1], levels=3),
    "with jumps": queue.by_rank(lambda **job: 1 if job["age"] <= 1 else job["size"], ages=[1], ties="latest"),
    "in quanta": queue.by_rank(lambda age, prediction: math.floor(2 * age) - prediction, every=0.5),
}


@pytest.mark.parametrize("name", OWN)
def test_an_own_rank_matches_the_loop(name):
    assert (callbacks.compiled_rank(OWN[name]) is not None) == (name in ("a pair", "in quanta"))
    rng = random.Random(name)
    for _ in range(15):
        assert_matches(random_case(rng, OWN[name], Fraction(1, 8)))


@pytest.mark.parametrize(
    "rank",
    [
        lambda job_class: -(2**-job_class),
        lambda size, job_class: size * job_class**-1,
        lambda size: 2 ** int(size * 40),
        lambda size: int(size * 1e12) ** 2 / 1,
        lambda job_class: job_class << 62,
        lambda job_class: job_class * 2**62,
        lambda job_class: pow(job_class, -1),
        lambda size, job_class: size**2 + job_class**0.5,
    ],
)
def test_integers_in_an_own_rank_are_pythons(rank):
    assert_matches(random_case(random.Random(0), queue.by_rank(rank), Fraction(1, 8)))


def test_an_own_rank_can_be_a_built_in_policy():
    model = queue.model("exponential:1", arrival_rate=0.8, noise="exponential:1", gamma=0.05)
    arrivals = Streams(model, 0).arrivals(0)(20_000)
    own = queue.by_rank(lambda age, prediction: prediction - age if age < prediction / 2 else -math.inf)
    expected = run_arrivals(model, queue.sprpt(0.5), arrivals).response
    np.testing.assert_allclose(run_arrivals(model, own, arrivals).response, expected, rtol=1e-9)


def test_a_compiled_rank_sees_a_variable_change():
    policy = queue.by_rank(lambda size: sign * size)
    ends = []
    for sign in (1, -1):  # noqa: B007
        ends.append(departures(FREE, policy, [0, 0], [1, 2]))
    assert ends == [[1, 3], [3, 2]]


@pytest.mark.parametrize(
    ("rank", "error", "words"),
    [
        (lambda age: age, InputError, "rose as a job ran.*`every`"),
        (lambda age, job_class: (job_class, age), InputError, "rose as a job ran"),
        (lambda age: math.nan, InputError, "must give a number"),
        (lambda age: None, InputError, "must give a number"),
        (lambda age: "1", InputError, "must give a number"),
        (lambda age: (1, 2, 3), InputError, "a number or a pair"),
        (lambda size: 10**18 + int(size), InputError, "return a pair"),
        (lambda age: 1 / age, ZeroDivisionError, "division"),
        (lambda size: {}[size], KeyError, "4"),
    ],
)
def test_a_bad_rank_gets_its_own_error(rank, error, words, capfd):
    with pytest.raises(error, match=words):
        run_jobs(FREE, queue.by_rank(rank), [0, 1], [4, 3])
    assert capfd.readouterr().err == ""


def test_noise_disturbs_neither_arrivals_nor_sizes():
    plain = queue.model(job_classes=[(1, "discrete:1=1"), (3, "uniform:2,3")])
    noisy = replace(plain, noise=queue.model("uniform:4,5", load=1).size)
    first, second = (Streams(model, 3).arrivals(1)(4000) for model in (plain, noisy))
    assert (first.gaps == second.gaps).all()
    assert (first.sizes == second.sizes).all()
    assert ((second.sizes == 1) == (second.classes == 0)).all()
    assert second.classes.mean() == pytest.approx(0.75, abs=0.04)
    assert (first.factors.max(), second.factors.min() >= 4) == (1, True)
