"""Finds Coq on this machine."""

import os
import re
import shutil
import subprocess
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from kvproof.evidence.kernel.scratch import Scratch
from kvproof.runtime import limits
from kvproof.runtime.errors import InputError, quoted

VARIABLE = "KVPROOF_COQ"
HOW_TO_INSTALL = "apt-get install coq"
_OLDEST = (8, 12)


@dataclass(frozen=True)
class Coq:
    """A working Coq. `name` includes its version, and `compiler` is the command that compiles a file."""

    name: str
    compiler: tuple[str, ...]


@dataclass(frozen=True)
class NoCoq:
    """Why no Coq can be used, and what would mend that."""

    reason: str
    remedy: str


def find() -> Coq | NoCoq:
    """The program that KVPROOF_COQ names, or else the first of rocq and coqc on the path that works."""
    chosen = os.environ.get(VARIABLE)
    if chosen == "none":
        return NoCoq(f"{VARIABLE} is none", f"unset {VARIABLE}")
    if chosen:
        path = shutil.which(chosen)
        if not path:
            raise InputError(f"{VARIABLE} is {quoted(chosen)}, which is no program. Give coqc, rocq or none.")
        found = _tried(os.path.abspath(path))
        if isinstance(found, NoCoq):
            raise InputError(
                f"{VARIABLE} is {quoted(chosen)}, but {found.reason}. Give a working coqc or rocq, or none."
            )
        return found
    failure = NoCoq("Coq is not installed", HOW_TO_INSTALL)
    for path in filter(None, map(shutil.which, ("rocq", "coqc"))):
        found = _tried(os.path.abspath(path))
        if isinstance(found, Coq):
            return found
        failure = found
    return failure


@cache
def _tried(path: str) -> Coq | NoCoq:
    program = Path(path).stem
    version = re.search(r"(Coq|Rocq)\b.*version (\d+)\.(\d+)(\S*)", _output([path, "--version"]) or "")
    if not version:
        return NoCoq(f"{program} does not start as Coq", HOW_TO_INSTALL)
    title, major, minor, rest = version.groups()
    name = f"{title} {major}.{minor}{rest}"
    if (int(major), int(minor)) < _OLDEST:
        return NoCoq(f"{name} is too old", "version {}.{} or later".format(*_OLDEST))
    # The option -q leaves out the user's start-up file, which could add axioms or change the printing.
    compiler = (path, "compile", "-q") if program == "rocq" else (path, "-q")
    # Since version 9, the standard library is a package of its own.
    with closing(Scratch()) as scratch:
        (scratch.folder / "Trial.v").write_text("From Coq Require Lra.\n", encoding="utf-8")
        if _output([*compiler, "Trial.v"], scratch) is None:
            return NoCoq(f"{name} cannot load its standard library", "install rocq-stdlib too")
    return Coq(name, compiler)


def _output(command: list[str], scratch: Scratch | None = None) -> str | None:
    """What the command prints, or None if it fails."""
    try:
        return subprocess.check_output(
            command,
            cwd=scratch.folder if scratch else None,
            stdin=scratch.lease if scratch else subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            encoding="utf-8",
            errors="replace",
            timeout=limits.COQ_SECONDS,
        )
    except (OSError, subprocess.SubprocessError):
        return None
