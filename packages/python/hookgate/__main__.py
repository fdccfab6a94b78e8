"""Starts the `hookgate` command that this package holds."""

import os
import signal
import sys

from . import COMMAND


def main() -> None:
    # Python ignores these, and a program that it starts would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(COMMAND, [COMMAND, *sys.argv[1:]])


if __name__ == "__main__":
    main()
