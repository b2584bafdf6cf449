"""The `medseg` command."""

import io
import sys
from collections.abc import Sequence

from medseg_gui.core.process import configure_process


def main(arguments: Sequence[str] | None = None) -> int:
    configure_process()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # A console may lack the letters of a file's name.
    try:
        from medseg_gui.cli.commands import run  # Loads NumPy, which must find the process configured.

        return run(list(sys.argv[1:] if arguments is None else arguments))
    except KeyboardInterrupt:
        return 130
