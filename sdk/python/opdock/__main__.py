"""The `opdock` command of a wheel: the native program, shown the plugins that other wheels bring."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from opdock._entry_points import plugin_folders


def main() -> NoReturn:
    places = [os.environ.get("OPDOCK_PLUGIN_PATH", ""), *map(str, plugin_folders())]
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and a program would inherit that.
        signal.signal(number, signal.SIG_DFL)
    program = str(Path(__file__).with_name("bin") / "opdock")
    os.execve(program, [program, *sys.argv[1:]], {**os.environ, "OPDOCK_PLUGIN_PATH": ":".join(filter(None, places))})


if __name__ == "__main__":
    main()
