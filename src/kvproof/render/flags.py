"""The library's argument names as the command line spells them."""

import re

# Where the command line's word for something is not the Python name with dashes.
_FLAGS = {
    "arrival_rate": "--rate",
    "quantum": "--theta",
    "quantiles": "--quantile",
    "classes": "--class",
    "job_classes": "--job-class",
    "simulate": "'kvproof queue simulate'",
    "replay": "'kvproof queue simulate --replay'",
    "solve": "'kvproof queue solve'",
    "stability": "'kvproof batch stability'",
    "claims": "'kvproof claims'",
}


def in_flags(message: str) -> str:
    """The library's message, with each `argument` shown as its flag."""
    return re.sub(r"`([a-z_]+)`", lambda m: _FLAGS.get(m[1], "--" + m[1].replace("_", "-")), message)
