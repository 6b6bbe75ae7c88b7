"""A pilot run that is too short to estimate anything is repeated longer, within reason."""

import numpy as np
import pytest

from kvproof.evidence.run_length import Estimates, room_in_range, room_to_order, sized


@pytest.mark.parametrize(("settling", "rows", "doubt"), [(1e5, 32, None), (1e12, 0, "too short")])
def test_a_pilot_without_an_estimate(settling, rows, doubt):
    lengths = []

    def estimates(jobs, seed):
        lengths.append(jobs)
        if jobs < settling:
            return Estimates((), "too short")
        return Estimates(np.random.default_rng(seed).normal(1, jobs**-0.5, 32))

    found = sized(estimates, 0.01, seed=0)
    assert (len(found.rows), found.doubt) == (rows, doubt)
    assert lengths[:2] == [20_000, 200_000] and max(lengths) <= 2e6


def longest_run(mean, room, shortfall=lambda jobs: 0):
    lengths = []

    def estimates(jobs, seed):
        lengths.append(jobs)
        rows = np.random.default_rng(seed).normal(mean, 10 * jobs**-0.5, 32)
        return Estimates(rows, "too short" if shortfall(jobs) else None, shortfall(jobs))

    return sized(estimates, 0.01, seed=0, room=room).doubt, max(lengths)


def test_the_run_is_short_where_the_claim_is_far_from_the_truth():
    for bound in (0.5, 2):
        assert longest_run(1, room_in_range(-np.inf, bound, 0.01)) == (None, 40_000)
    assert longest_run(0.3, room_to_order(0.01)) == longest_run(-0.3, room_to_order(0.01)) == (None, 40_000)
    assert longest_run(1, room_in_range(1, 5, 0.01))[1] > 1e6
    assert longest_run(0, room_to_order(0.01))[1] > 1e6


def test_a_doubt_lengthens_the_pilot_only_if_that_can_lift_it():
    loose = room_in_range(0, 5, 0.01)
    assert longest_run(1, loose, lambda jobs: 3 * (jobs < 60_000)) == (None, 180_000)
    assert longest_run(1, loose, lambda jobs: np.inf) == ("too short", 20_000)
