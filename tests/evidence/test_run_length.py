"""A pilot run that is too short to estimate anything is repeated longer, within reason."""

import numpy as np
import pytest

from kvproof.evidence.run_length import Estimates, sized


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
