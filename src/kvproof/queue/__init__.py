"""A queue with growing memory and costly preemption, and the policies that schedule it."""

from kvproof.model.policy import Policy, by_age, fcfs, gittins, mlpt, steps
from kvproof.model.queue import Queue
from kvproof.model.ranked import by_rank, fb, plcfs, priority, ps, psjf, pspjf, sjf, spjf, sprpt, srpt
from kvproof.queue.comparison import Comparison, compare
from kvproof.queue.construction import model
from kvproof.queue.curves import mean_response
from kvproof.queue.expressions import expression, stability_condition
from kvproof.queue.formulas import response_by_size, solve
from kvproof.queue.gittins_solver import gittins_index
from kvproof.queue.given_jobs import replay
from kvproof.queue.optimum import Optimum, optimize
from kvproof.queue.simulation import Estimate, simulate
from kvproof.queue.solution import Solution
from kvproof.queue.sweeps import sweep

__all__ = [
    "Comparison",
    "Estimate",
    "Optimum",
    "Policy",
    "Queue",
    "Solution",
    "by_age",
    "by_rank",
    "compare",
    "expression",
    "fb",
    "fcfs",
    "gittins",
    "gittins_index",
    "mean_response",
    "mlpt",
    "model",
    "optimize",
    "plcfs",
    "priority",
    "ps",
    "psjf",
    "pspjf",
    "replay",
    "response_by_size",
    "simulate",
    "sjf",
    "solve",
    "spjf",
    "sprpt",
    "srpt",
    "stability_condition",
    "steps",
    "sweep",
]
