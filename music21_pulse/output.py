"""Writing a file whole or not at all, and never over something that would be lost."""

import os
import shutil
import stat
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from music21_pulse.errors import WriteError

PathLike = str | os.PathLike[str]

#: The files of music that we read, and those of the usual notation programs.
MUSIC_SUFFIXES = (
    *(".abc", ".krn", ".kern", ".mid", ".midi", ".kar", ".xml", ".musicxml", ".mxl", ".mei"),
    *(".jsonl", ".capx", ".nwc", ".nwctxt", ".tntxt", ".tinynotation", ".rntxt"),
    *(".mscz", ".mscx", ".sib", ".musx", ".mus", ".dorico", ".ly"),
)


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse a path that cannot be written, or that is an input, a score or write-protected.

    ``replacing`` does this too. Call it before long work, to fail early.
    """
    given = os.path.expanduser(path)
    real = os.path.realpath(given)
    try:
        status = os.stat(given)
    except FileNotFoundError:
        if not os.path.isdir(os.path.dirname(real)) or given.endswith(os.sep):
            raise WriteError(f"{path}: cannot write: no such folder") from None
        return
    except (OSError, ValueError) as error:
        raise WriteError(f"{path}: cannot write: {getattr(error, 'strerror', error)}") from None
    if stat.S_ISDIR(status.st_mode):
        raise WriteError(f"{path}: cannot write: it is a folder")
    if not stat.S_ISREG(status.st_mode):
        return
    if any(_is_file(status, source) for source in inputs):
        what = "one of the inputs"
    elif any(name.lower().endswith(MUSIC_SUFFIXES) for name in (given, real)):
        what = "a score"
    elif not (status.st_mode & 0o222 and os.access(given, os.W_OK)):
        what = "write-protected"
    else:
        return
    raise WriteError(f"{path}: this file is {what}, so it will not be replaced")


def check_outputs(paths: Iterable[PathLike | None], inputs: Iterable[PathLike] = ()) -> None:
    """Check all the outputs of one job, which must also differ. None is an output not asked for."""
    inputs, seen = list(inputs), set()
    for path in paths:
        if path is not None:
            check_output(path, inputs)
            real = os.path.realpath(os.path.expanduser(path))
            if real in seen:
                raise WriteError(f"{path}: two outputs have this path")
            seen.add(real)


def _is_file(status: os.stat_result, path: PathLike) -> bool:
    try:
        return os.path.samestat(status, os.stat(os.path.expanduser(path)))
    except OSError, ValueError:
        return False


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path to write to, and move it onto ``path`` if the block succeeds.

    An interrupt or a full disk leaves the old file as it was. The scratch path has the same
    suffix, for libraries that choose a format by it.
    """
    check_output(path)
    given = Path(os.path.expanduser(path))
    target = Path(os.path.realpath(given))
    scratch = target.with_name(f".{uuid.uuid4().hex}{given.suffix}")
    try:
        if given.exists() and not given.is_file():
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
