"""How long `prove` takes to settle ordinary goals, and to give up on hard ones."""

import json
import time
from pathlib import Path

from kvproof import prove

REFERENCE = json.loads((Path(__file__).parents[1] / "tests" / "evidence" / "goals.json").read_text())
# Each goal is true, with its hypotheses and its integers.
HARD = [
    ("a^3 + b^3 != c^3", ["a > 0", "b > 0", "c > 0"], "a,b,c"),
    ("x*exp(-x) <= exp(-1)", ["0 <= x <= 4"], ()),
    ("x*y*exp(-x - y) <= exp(-2)", ["0 <= x <= 4", "0 <= y <= 4"], ()),
    (
        "a/(b + c) + b/(c + d) + c/(d + f) + d/(f + g) + f/(g + a) + g/(a + b) >= 3",
        [f"{name} > 0" for name in "abcdfg"],
        (),
    ),
    ("(a + b + c + d + f + 1)^40 = ((a + b + c + d + f)^2 + 2*(a + b + c + d + f) + 1)^20", [], ()),
]


def timed(goal, given=(), integers=()):
    start = time.perf_counter()
    verdict = prove(goal, given, integers=integers).verdict
    return time.perf_counter() - start, str(verdict)


if __name__ == "__main__":
    print(f"the first goal, which starts the provers: {timed('x^2 >= 0')[0]:.2f} s")
    seconds = sorted(timed(goal["goal"], goal["given"])[0] for goal in REFERENCE)
    median = seconds[len(seconds) // 2]
    print(f"{len(seconds)} reference goals: median {median:.2f} s, slowest {seconds[-1]:.2f} s")
    for goal, given, integers in HARD:
        print("{:5.1f} s, {}: {}".format(*timed(goal, given, integers), goal))
