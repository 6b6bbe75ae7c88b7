"""The sources that claims about batching name.

The paper is R. Ao, J. Dong, G. Luo and D. Simchi-Levi, "Service-Induced Congestion in Memory-Constrained
LLM Serving", arXiv:2606.15555. Only its abstract was at hand, so none of its numbered results is cited.
`PAPER` marks what the abstract states, and `KNOWN` what is found in accounts of the work.
"""

PAPER = "Ao, Dong, Luo and Simchi-Levi"
KNOWN = "Known from accounts of Ao, Dong, Luo and Simchi-Levi"
DERIVED = "Derived here, with no claim to priority"
OPEN = "Open conjecture"
TEMPTING = "A tempting guess, not attributed to anyone"
OBSERVED = "Observed here"
ONCE_CONJECTURED = "A conjecture of this project"
