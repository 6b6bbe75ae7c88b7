"""The numpy records of the ranked kernel, written as those in `records.py` are."""

from typing import Protocol

from kvproof.sim.queue.records import Index, dtype_of


class Departure(Protocol):
    """A job that has left the ranked kernel. Its level is one more than the times that it was preempted."""

    number: int
    job_class: int
    response: float
    service: float
    overhead: float
    level: int
    period: int  # the number of the busy period in which it left


class Cell(Protocol):
    """An interval of ages, up to `end`, in which a step function of age has one rank."""

    end: float
    rank: float
    next_rise: float  # the first age from `end` on at which the rank rises


class RankRule(Protocol):
    """How the ranked kernel orders jobs, and what it charges for a resume."""

    predicted: int  # whether a job's length is its prediction, and not its size
    by_length: float  # these three weigh what a built-in rank adds to that of its cell
    by_age: float
    by_class: float
    may_rise: int  # whether a user has said at which ages her own rank can rise
    every: float  # such ages also come at each multiple of this, unless it is 0
    order: int  # 1 if ties go to the earliest arrival, and -1 if to the latest
    running_wins: int  # whether a running job wins ties before that
    most_preemptions: int
    preempt_until: float  # the share of its length from which a job runs to its end, or 0 if there is none
    gamma: float
    base_memory: float
    alpha: float
    memory_counts_work: int  # whether the memory is a function of work done, and not of service time


class RankedJob(Protocol):
    """A job in the system."""

    rank: float
    second_rank: float  # decides between equal ranks
    number: int
    job_class: int
    arrived: float
    size: float
    prediction: float
    age: float
    stop: float  # the age at which it must next be looked at
    overhead: float  # the time spent on resuming it
    resuming: float  # what is left of its present resume
    cell: Index  # the one that holds its age
    preemptions: int
    next: Index  # in an unused slot: the next unused one


class Ticket(Protocol):
    """A job's place in line. In `share`, the rank is the level of the job's group at which it ends."""

    rank: float
    second_rank: float
    order: int  # decides between equal second ranks
    slot: Index


class Group(Protocol):
    """Jobs of equal rank. `level` is the service that a job has had if it was in the group all along."""

    level: float
    jobs: int


JOB = dtype_of(RankedJob)
TICKET = dtype_of(Ticket)
GROUP = dtype_of(Group)
CELL = dtype_of(Cell)
DEPARTURE = dtype_of(Departure)
RANK_RULE = dtype_of(RankRule)
