"""The kerndock command."""

import os
import signal
import sys

import kerndock


def main() -> None:
    """Hands the process over to the real program."""
    # Python ignores these, and a program that it starts would go on ignoring them.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    program = kerndock.prefix() / "bin" / "kerndock"
    os.execv(program, [str(program), *sys.argv[1:]])


if __name__ == "__main__":
    main()
