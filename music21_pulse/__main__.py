"""``python -m music21_pulse``: the same as the ``music21-pulse`` command."""

import sys

from music21_pulse.cli import main

if __name__ == "__main__":
    sys.exit(main())
