"""The mean response time under policies that rank jobs, where preemption is free."""
