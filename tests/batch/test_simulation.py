"""How `simulate` continues a run past its exact steps, and paces a cap."""

from fractions import Fraction

import numpy as np
import pytest

from kvproof import InputError, batch
from kvproof.batch import simulation
from kvproof.runtime import limits


def test_a_periodic_run_is_extended_exactly():
    workload = batch.workload("2:3")
    periodic = batch.simulate(workload, 24, steps=101, start="5/2,2,1.7", exact=True)
    floats = batch.simulate(workload, 24, steps=101, start="5/2,2,1.7")
    assert periodic.completed == pytest.approx(floats.completed)
    assert (periodic.throughput, floats.period) == (pytest.approx(floats.throughput), None)


def test_fractions_that_outgrow_the_limit_give_way_to_floats(monkeypatch):
    workload = batch.workload("18:2", "18:7")
    floats = batch.simulate(workload, 1000, steps=300)
    monkeypatch.setattr(limits, "EXACT_BITS", 100)
    run = batch.simulate(workload, 1000, steps=300, exact=True)
    assert run.throughput == pytest.approx(floats.throughput)
    assert run.exact is None and "floats" in run.notes[0]


def test_a_fractional_cap_paces_whole_requests():
    run = batch.simulate(batch.workload("2:5"), 24, steps=60, integer=True, cap="2/3")
    assert (run.exact, run.period, run.evicted_per_period) == (Fraction(2, 3), 3, 0)


@pytest.mark.parametrize(
    ("classes", "options"),
    [
        (["2:3"], {}),
        (["2:3"], {"start": "5/2,2,1.7"}),
        (["1:4", "1:6"], {"cap": 1}),
        (["2:5"], {"look_ahead": True}),
    ],
)
def test_floats_that_recur_are_copied_bit_for_bit(classes, options, monkeypatch, progress):
    workload = batch.workload(*classes)
    monkeypatch.setattr(simulation, "_STEPS_BETWEEN_COPIES", 1)
    copied = batch.simulate(workload, 24, steps=500, **options)
    assert len(progress["simulating"]) < 250
    monkeypatch.setattr(simulation, "_STEPS_BETWEEN_COPIES", 500)
    stepped = batch.simulate(workload, 24, steps=500, **options)
    for name in ("completed", "evicted", "admitted"):
        assert np.array_equal(getattr(copied, name), getattr(stepped, name))


def test_a_million_steps_of_a_cycle_take_only_a_few(progress):
    run = batch.simulate(batch.workload("2:3"), 24, steps=10**6)
    assert run.throughput == pytest.approx(8 / 5, rel=1e-5)
    assert len(progress["simulating"]) <= 4096


@pytest.mark.parametrize("exact", [False, True])
def test_many_long_classes_start_without_a_fraction_for_each_stage(exact, monkeypatch):
    monkeypatch.delattr(simulation, "from_cohorts")
    monkeypatch.setattr(limits, "EXACT_CELL_STEPS", 10**4)
    mix = batch.workload(*((1, 1000 + i) for i in range(50)))
    assert batch.simulate(mix, 1e9, steps=1, exact=exact).admitted == pytest.approx([5e8])


def test_pooled_classes_go_on_in_floats_from_where_the_fractions_stop(monkeypatch):
    workload = batch.workload("3:2", "1:3", "2:5", "4:7")
    exact = batch.simulate(workload, 100, steps=30, exact=True)
    monkeypatch.setattr(limits, "EXACT_CELL_STEPS", 300)
    mixed = batch.simulate(workload, 100, steps=30, exact=True)
    assert "in 11 exact steps" in mixed.notes[-1]
    assert mixed.admitted == pytest.approx(exact.admitted)


def test_a_start_may_fill_the_memory_but_not_pass_it():
    # The stages hold 3 and 4 tokens of the first class, and 6, 7 and 8 of the second.
    workload = batch.workload("2:2", "5:3")
    assert batch.simulate(workload, "55/2", steps=1, start=[1, 2, 3]).completed == pytest.approx([2.5])
    with pytest.raises(InputError, match=r"holds 27\.5 tokens"):
        batch.simulate(workload, 27, steps=1, start=[1, 2, 3])


def test_only_floats_run_on_a_gpu(monkeypatch):
    monkeypatch.setattr(simulation, "known_backend", lambda name, _: name)  # as if CuPy were installed
    with pytest.raises(InputError, match="runs floats"):
        batch.simulate(batch.workload("2:3"), 24, steps=5, exact=True, engine="cupy")
