"""The kerndock command."""

import os
import signal
import sys

import kerndock
from kerndock import _installed


def main() -> None:
    """Hands the process over to the real program, which can't find installed packages itself."""
    # Python ignores these, and a program that it starts would go on ignoring them.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    program = kerndock.prefix() / "bin" / "kerndock"
    installed = [f"--installed={folder}" for folder in _installed.folders()]
    os.execv(program, [str(program), *installed, *sys.argv[1:]])


if __name__ == "__main__":
    main()
