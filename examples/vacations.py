"""The wait at a server that leaves whenever it is idle, against a simulation of our own."""

import numpy as np
import sympy

from kvproof.checks import Claim, sampled

rate, vacation = sympy.symbols("rate vacation", positive=True)  # every job takes time 1


def mean_wait(rng, rate, vacation, jobs=20_000):
    free = 0.0
    waited = 0.0
    for arrival in np.cumsum(rng.exponential(1 / rate, jobs)).tolist():
        while free < arrival:
            free += vacation
        waited += free - arrival
        free += 1
    return waited / jobs


VACATIONS = Claim(
    id="mine.vacations",
    statement="Vacations of a fixed length add half of that length to the mean wait.",
    assumptions=["The load is below 1.", "A server that returns to an empty queue leaves again."],
    formula=rate / (2 * (1 - rate)) + vacation / 2,
    checks=[sampled(mean_wait, at={"rate": 0.5, "vacation": 2}, margin=0.02)],
)
