"""The library's answers about stability, against known roots, other methods and the simulator."""

from kvproof.proofs.batching.stability import bisection, growth, report, root_counts, verdict

CLAIMS = (root_counts.ROOT_COUNTS, bisection.BISECTION, report.REPORT, verdict.VERDICT, growth.GROWTH)
