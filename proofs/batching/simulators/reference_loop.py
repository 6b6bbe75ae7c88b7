"""The reference loop follows the rules of the model.

A request with input length l0 holds l0 + 1 + j tokens at stage j. A step has three parts.
1. Execute: the requests at their last stage complete, and the rest move up one stage.
2. Evict: while the memory is exceeded, requests leave from the lowest stage. The classes at one stage all
   lose the same fraction.
3. Admit: new requests fill the free memory at stage 0, with the classes in their shares.

Three options change a step. A cap limits the mass admitted. Look-ahead admits only what will fit at every
later step. With whole requests, evictions are rounded up and admissions down.

Nothing here is proved. The machine compares the loop with nine steps whose results are written out below, and
with four admissions of whole requests under a fractional cap.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from kvproof.evidence.toolkit import Case, Claim, Exact, Mutant, Origin, equal
from kvproof.model.batching import BatchServer, of_classes
from kvproof.proofs.batching.support.workloads import mix
from kvproof.sim.batching import reference
from kvproof.sim.batching.reference import State, Step

# A step of a server from a state, given the number of earlier steps.
StepRule = Callable[[BatchServer, State, int], Step]

# Its three stages hold 3, 4 and 5 tokens.
ONE_CLASS = BatchServer(mix(2, 3), Fraction(24))
WHOLE_REQUESTS = replace(ONE_CLASS, integer=True)
CAPPED = replace(ONE_CLASS, cap=Fraction(3, 2))
LOOKING_AHEAD = replace(ONE_CLASS, look_ahead=True)
TWO_CLASSES = BatchServer(of_classes(["0:2:1/4", "2:3:3/4"]), Fraction(16))


class WorkedStep(NamedTuple):
    """A state is written as the mass at each stage, with a semicolon between classes."""

    shows: str
    server: BatchServer
    before: str
    after: str
    evicted: str


WORKED_STEPS = (
    WorkedStep("a completion makes room", ONE_CLASS, "1 1 2", "5 1 1", "0"),
    WorkedStep("the youngest is evicted", ONE_CLASS, "4 3 0", "0 9/4 3", "7/4"),
    WorkedStep("eviction goes on to the next stage", ONE_CLASS, "1 5 0", "0 0 24/5", "6/5"),
    WorkedStep("whole requests are evicted", WHOLE_REQUESTS, "4 3 0", "0 2 3", "2"),
    WorkedStep("whole requests are admitted", WHOLE_REQUESTS, "1 0 0", "6 1 0", "0"),
    WorkedStep("a cap limits admission", CAPPED, "1 1 2", "3/2 1 1", "0"),
    WorkedStep("look-ahead limits admission", LOOKING_AHEAD, "3 0 0", "9/4 3 0", "0"),
    WorkedStep("a stage's classes lose in proportion", TWO_CLASSES, "2 0; 4 0 0", "0 8/5; 0 16/5 0", "6/5"),
    WorkedStep("classes enter in their shares", TWO_CLASSES, "1 0; 1 0 0", "1 1; 3 1 0", "0"),
)


def parsed_state(text: str) -> State:
    return tuple(tuple(map(Fraction, row.split())) for row in text.split(";"))


def matches_the_worked_steps(step: StepRule) -> Iterator[Case]:
    for worked in WORKED_STEPS:
        found = step(worked.server, parsed_state(worked.before), 0)
        yield equal(
            f"the simulated against the worked (state, mass evicted) when {worked.shows}",
            (found.state, found.evicted),
            (parsed_state(worked.after), Fraction(worked.evicted)),
        )
    paced = replace(WHOLE_REQUESTS, cap=Fraction(2, 3))
    admitted = [step(paced, parsed_state("0 0 0"), time).admitted for time in range(4)]
    yield equal("the simulated against the worked admissions under a cap of 2/3", admitted, (0, 1, 1, 0))


def step_as_a_fluid(server: BatchServer, state: State, time: int) -> Step:
    return reference.step(replace(server, integer=False), state, time)


REFERENCE = Claim(
    id="batching.simulator.reference",
    origin=Origin.SELF_CHECK,
    source="kvproof",
    statement="The reference loop executes, evicts the youngest, and admits as the model says.",
    formula=reference.step,
    checks=[
        Exact(
            f"{len(WORKED_STEPS)} single steps, and a fractional cap on whole requests",
            matches_the_worked_steps,
        )
    ],
    mutants=[Mutant("splits whole requests", step_as_a_fluid)],
)
