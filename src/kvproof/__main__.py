"""The entry point of the `kvproof` command."""

import logging
import os
import signal
import sys

from kvproof.cli.status import status_of


def main() -> None:
    # Ctrl-C must stop a long call into compiled code too, which never returns to Python's handler.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # The linear algebra here is small, and its threads stall badly on a busy machine.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # These log a lost connection or an unusable cache at length. The command says it in one line.
    for library in ("distributed.batched", "distributed.client", "distributed.core", "matplotlib"):
        logging.getLogger(library).disabled = not sys.flags.dev_mode
    sys.exit(status_of(_run))


def _run() -> int:
    # Imported here, so that a broken installation is not taken for a verdict either.
    from kvproof.cli.main import run

    return run(sys.argv[1:])


if __name__ == "__main__":
    main()
