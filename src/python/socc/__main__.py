"""The `socc` command."""

import signal
import sys

from . import _native


def main() -> int:
    """Runs the command that `sys.argv` names, and gives its exit code."""
    # Python's handler would only make a note of Ctrl-C.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["socc", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
