"""Textbook results of queueing theory. Other claims quote them by name, and the machine does not check
them."""

from kvproof.evidence.toolkit import classical

LOYNES = classical(
    "queue.classical.loynes",
    "Loynes's theorem",
    "A work-conserving M/G/1 queue is stable if and only if work arrives at a mean rate below 1.",
)
PASTA = classical(
    "queue.classical.pasta",
    "PASTA",
    "Poisson arrivals see the system in its time-average state.",
)
LITTLE = classical(
    "queue.classical.little",
    "Little's law",
    "The mean number of jobs in a system is their arrival rate times their mean time in it.",
)
BUSY_PERIOD = classical(
    "queue.classical.busy-period",
    "the M/G/1 busy-period mean",
    "At load rho < 1, a busy period that opens with mean work w has mean length w / (1 - rho).",
)
POLLACZEK_KHINCHINE = classical(
    "queue.classical.pollaczek-khinchine",
    "the Pollaczek-Khinchine formula",
    "In a stable M/G/1 queue under FCFS, with arrival rate lam and service time S, the mean wait is lam "
    "E[S^2] / (2 (1 - lam E[S])).",
)
SOAP = classical(
    "queue.classical.soap",
    "the SOAP theorem of Scully, Harchol-Balter and Scheller-Wolf (2018)",
    "In a stable M/G/1 queue with arrival rate lam, let the job of least rank run, where a rank depends on a "
    "job's fixed traits and its age, preemption is free, and ties go to the earliest arrival. For a job of "
    "size x, let R(a) be its worst rank over the ages from a up to x, and R0 = R(0). Let New(R) be the "
    "service that a job gets before its rank first reaches R or more, and Old_i(R) its service in the i-th "
    "interval of ages with rank at most R, where the interval i = 0 starts at age 0 and may be empty. Then "
    "the job's mean response time is lam sum_i E[Old_i(R0)^2] / (2 (1 - lam E[Old_0(R0)]) (1 - lam "
    "E[New(R0)])) plus the integral of 1 / (1 - lam E[New(R(a))]) over the ages a from 0 to x.",
)

CLAIMS = (LOYNES, PASTA, LITTLE, BUSY_PERIOD, POLLACZEK_KHINCHINE, SOAP)
