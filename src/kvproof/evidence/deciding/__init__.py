"""Decides statements of the form "for all values that meet these hypotheses, this holds".

`from_sympy` and `from_text` read a statement into the `terms` of a `goal`. `process` hands that to
`procedure`, which asks each prover in turn, and has `exact` confirm every counterexample.
"""
