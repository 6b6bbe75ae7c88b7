"""A false statement: that the SOAP formula holds whichever job wins a tie.

Statement. The SOAP formula gives the mean response time even if the running job wins its ties.

Source. Nobody has claimed this. The SOAP theorem (claim queue.classical.soap) gives ties to the earliest
arrival, even against the running job. It is tempting, since `by_age` lets the running job win by default.

Counterexample. Let the sizes be Uniform(0, 4) and arrive at the rate 0.35. Give a job the rank 1 before the
age 1, and 2 from then on. A job that reaches the age 1 then ties with the older jobs that wait at rank 2. The
theorem has it yield to them, though they are nearer their end. If it keeps the server instead, the mean
response time is about 6.7, where the formula gives 6.24.

The machine simulates that queue.
"""

from collections.abc import Callable, Iterator

from kvproof.evidence.toolkit import Claim, Origin, Prediction, Simulation, Verdict
from kvproof.model.policy import by_age, steps
from kvproof.model.queue import Queue
from kvproof.proofs.queue.scheduling.support import FREE_PREEMPTION, MARGIN
from kvproof.proofs.queue.support.assumptions import STABLE
from kvproof.proofs.queue.support.workloads import Scenario
from kvproof.queue.construction import model
from kvproof.queue.formulas import solve
from kvproof.sim.queue.outcomes import Replications

_RUNNING_JOB_WINS = Scenario(
    "uniform sizes with two ranks, where the running job wins ties",
    model("uniform:0,4", arrival_rate=0.35),
    by_age(lambda age: 1 if age < 1 else 2, [1], ties="running"),
    jobs=25_000,
)


def soap_mean(queue: Queue) -> float:
    mean = solve(queue, steps([1], [1, 2])).mean_response
    assert mean is not None
    return mean


def matches_the_simulation(formula: Callable[[Queue], float], runs: Replications) -> Iterator[Prediction]:
    label = "the mean response time when the running job wins ties"
    yield Prediction(label, formula(_RUNNING_JOB_WINS.queue), runs.mean_response)


ANY_TIE_RULE = Claim(
    id="queue.scheduling.soap-with-any-tie-rule",
    origin=Origin.GUESS,
    source="a guess, which the SOAP theorem does not make",
    statement=(
        "Let the job of least rank run, where the rank is a step function of age. The SOAP formula gives the "
        "mean response time even if the running job wins its ties."
    ),
    assumptions=[STABLE, FREE_PREEMPTION],
    expected=Verdict.REFUTED,
    formula=soap_mean,
    checks=[Simulation(_RUNNING_JOB_WINS.name, _RUNNING_JOB_WINS.sample, matches_the_simulation, MARGIN)],
)

CLAIMS = (ANY_TIE_RULE,)
