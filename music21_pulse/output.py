"""Writing a file whole or not at all."""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from music21_pulse.errors import WriteError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path to write to, and move it onto ``path`` if the block succeeds.

    An interrupt or a full disk leaves the old file as it was. The scratch path has the same
    suffix, for libraries that choose a format by it.
    """
    given = Path(path).expanduser()
    target = Path(os.path.realpath(given))
    scratch = target.with_name(f".{uuid.uuid4().hex}{given.suffix}")
    try:
        if given.exists() and not given.is_file() and not given.is_dir():
            yield given  # A device or a pipe must be written to, not replaced.
            return
        yield scratch
        with open(scratch, "rb+") as written:
            os.fsync(written.fileno())
        if target.is_file():
            shutil.copymode(target, scratch)
        os.replace(scratch, target)
    except OSError as error:
        raise WriteError(f"{path}: cannot write: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            scratch.unlink()
