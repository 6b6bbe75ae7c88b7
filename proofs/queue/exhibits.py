"""The tables and figures that illustrate claims about the queue."""

from kvproof.proofs.queue import paper_figures, tables
from kvproof.proofs.support.exhibits import Illustration, TableRecipe

TABLES = (
    TableRecipe(
        name="printed-gains",
        claim="queue.figure-6.printed-gains",
        about="The queue paper's printed gains beside those of its Theorem 4.5",
        make=lambda seed: tables.printed_gains(seed=seed),
    ),
    TableRecipe(
        name="optimal-quanta",
        claim="queue.optimize.global",
        about="The best quantum and its gain over FCFS",
        make=lambda seed: tables.optimal_quanta(seed=seed),
    ),
    TableRecipe(
        name="rule-regret",
        claim="queue.rule-of-thumb.many-levels",
        about="What the rule of thumb loses against the best quantum",
        make=lambda _: tables.rule_regret(),
    ),
    TableRecipe(
        name="tail-latencies",
        claim="queue.mlpt.quantiles",
        about="Quantiles of the response time",
        make=lambda seed: tables.tail_latencies(seed=seed),
    ),
    TableRecipe(
        name="lazy-savings",
        claim="queue.lazy.remark-1",
        about="What lazy MLPT saves, and how much more load it carries",
        make=lambda seed: tables.lazy_savings(seed=seed),
    ),
)


def _redrawn(number: int, claim: str, subject: str) -> Illustration:
    caption = f"Figure {number} of Ni and Tripathi, computed afresh: {subject}."
    return Illustration(f"figure-{number:02}", claim, caption, paper_figures.FIGURES[number])


ILLUSTRATIONS = (
    _redrawn(2, "queue.figure-2.stability-region", "the stability region"),
    _redrawn(3, "queue.figure-3.crossings", "where the slope changes sign"),
    _redrawn(4, "queue.figure-4.beta", "the effect of the slowdown"),
    _redrawn(5, "queue.figure-5.gamma", "the effect of the resume cost"),
    _redrawn(6, "queue.figure-6.levels", "the mean by quantum, with medium memory"),
    _redrawn(7, "queue.figure-7.small-memory", "the mean by quantum, with small memory"),
    _redrawn(8, "queue.figure-8.large-memory", "the mean by quantum, with large memory"),
    _redrawn(9, "queue.figure-9.capped-gittins", "the policies by load"),
    _redrawn(10, "queue.figure-10.trends", "the best quantum"),
)
