"""The ``music21-pulse`` command: a thin layer over the library.

Each module of ``commands`` is a subcommand, and ``options``, ``model_options`` and ``files`` hold
what they share. This module turns whatever happens into one-line messages and an exit status.
"""

import gc
import io
import logging
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from music21_pulse.cli.files import check_files
from music21_pulse.cli.parser import PROGRAM, build_parser
from music21_pulse.errors import PulseError, ReadWarning

FAILED = 1
INTERRUPTED = 130
PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    if argv is None:
        gc.freeze()  # Collecting music21's modules at exit takes longer than analysing a tune.
        logging.basicConfig(format=f"{PROGRAM}: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments = sys.argv[1:] if argv is None else argv
    options = build_parser(arguments).parse_args(arguments)
    status = 0

    def show_warning(message: Warning | str, category: type[Warning], *_: Any) -> None:
        nonlocal status
        if issubclass(category, ReadWarning):
            status = FAILED
        _say(message if issubclass(category, ReadWarning) else f"warning: {message}")

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", ReadWarning)
            warnings.showwarning = show_warning  # type: ignore[assignment]
            check_files(options)
            options.run(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return PIPE_CLOSED
    except OSError as error:
        _say(error)
        _discard_output()
        return FAILED
    except (PulseError, MemoryError) as error:
        _say(str(error) or "out of memory")
        return FAILED
    return status


def _say(message: object) -> None:
    print(f"{PROGRAM}:", *str(message).splitlines(), file=sys.stderr)


def _discard_output() -> None:
    """Keep Python from failing again when it flushes standard output at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
