"""Mean response times under the policies that rank jobs, with free preemption.

Each is classical, or a case of the SOAP theorem of Scully, Harchol-Balter and Scheller-Wolf (2018).
Those that are closed in the tail moments are in `closed` and `steps`, for every number system. The policies
that rank by size, prediction or age itself need integrals, which `means` and `by_size` take in floats.
"""
