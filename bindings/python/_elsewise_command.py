"""Starts the `elsewise` command. It lies outside the package, whose import waits for pandas."""

import os
import signal
import sys


def main() -> None:
    # Python ignores this signal, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "elsewise", "engine", "elsewise")
    os.execv(program, [program, *sys.argv[1:]])
