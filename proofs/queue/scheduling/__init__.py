"""The classical policies, predictions, classes and several servers."""

from kvproof.proofs.queue.scheduling import (
    densities,
    erlang_c,
    fb,
    limited_preemption,
    plcfs,
    preemptive_priority,
    priority,
    ps,
    psjf,
    pspjf,
    running_job_ties,
    sjf,
    spjf,
    sprpt,
    srpt,
    steps,
)

CLAIMS = (
    *ps.CLAIMS,
    *plcfs.CLAIMS,
    *fb.CLAIMS,
    *sjf.CLAIMS,
    *psjf.CLAIMS,
    *srpt.CLAIMS,
    *spjf.CLAIMS,
    *pspjf.CLAIMS,
    *sprpt.CLAIMS,
    *limited_preemption.CLAIMS,
    *densities.CLAIMS,
    *priority.CLAIMS,
    *preemptive_priority.CLAIMS,
    *erlang_c.CLAIMS,
    *steps.CLAIMS,
    *running_job_ties.CLAIMS,
)
