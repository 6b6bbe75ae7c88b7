"""Threads share the working precision of Arb and mpmath."""

import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mpmath
from flint import ctx

from kvproof import batch, queue

ROOT = Path(__file__).parents[2]


def test_threads_get_the_answers_of_one_thread_and_leave_the_precision_alone():
    model = queue.model("lognormal:5,0.9", arrival_rate=0.0036, gamma=0.1)
    mix = batch.workload("18:2:0.5", "18:7:0.5")

    def answer(digits):
        solution = queue.solve(model, queue.mlpt(800, 5), digits=digits)
        return solution.digits, solution.bounds, batch.stability(mix, digits=digits).digits

    asked = [5, 200, 20, 100] * 6
    before = ctx.prec, mpmath.mp.prec
    in_turn = list(map(answer, asked))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            side_by_side = list(pool.map(answer, asked))
    finally:
        sys.setswitchinterval(interval)
    assert side_by_side == in_turn
    assert (ctx.prec, mpmath.mp.prec) == before


def test_only_one_module_sets_a_precision():
    sets_it = re.compile(r"\b(work|extra)(prec|dps)\b|\.(prec|dps) [+-]?= ")
    sources = [path for folder in ("src", "theory", "proofs") for path in (ROOT / folder).rglob("*.py")]
    setters = {path.name for path in sources if sets_it.search(path.read_text(encoding="utf-8"))}
    assert setters == {"precision.py"}
