"""A temporary folder that is removed however the program ends."""

import shutil
import subprocess
import sys
import weakref
from pathlib import Path
from tempfile import mkdtemp

_SWEEP = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"


class Scratch:
    """Ctrl-C ends the command at once, so another process removes the folder when its input closes.

    Give `lease` as standard input to a program that works in the folder. The removal then waits for it too.
    """

    def __init__(self) -> None:
        self.folder = Path(mkdtemp(prefix="kvproof-"))
        sweeper = subprocess.Popen(
            [sys.executable, "-I", "-c", _SWEEP, self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.lease = sweeper.stdin
        self._remove = weakref.finalize(self, _remove, self.folder, sweeper)

    def close(self) -> None:
        self._remove()


def _remove(folder: Path, sweeper: "subprocess.Popen[bytes]") -> None:
    shutil.rmtree(folder, ignore_errors=True)
    sweeper.kill()
    sweeper.communicate()
