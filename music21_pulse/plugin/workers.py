"""How a column maker reaches a DataSet's workers: once, through a temporary file."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from music21_pulse.classification.makers import ColumnMaker

_files: weakref.WeakKeyDictionary[ColumnMaker, str] = weakref.WeakKeyDictionary()


def send_by_file(kind: type[ColumnMaker]) -> None:
    """Make joblib's local workers load each maker of this kind once, from a temporary file.

    A DataSet pickles its extractors again for every piece. Any other pickler still gets the whole
    maker, as its output may outlive this process or leave this computer.
    """
    from joblib.externals.loky.backend.reduction import register

    register(kind, _as_file)


def _as_file(maker: ColumnMaker) -> tuple[Callable[..., ColumnMaker], tuple[Any, ...]]:
    from joblib.externals.loky.backend.reduction import dump

    if maker not in _files or not os.path.exists(_files[maker]):
        handle, path = tempfile.mkstemp(prefix=f"music21_pulse_{maker.key}_")
        weakref.finalize(maker, _remove, path, os.getpid())
        with open(handle, "wb") as file:
            dump((type(maker), vars(maker)), file)
        _files[maker] = path
    return _from_file, (_files[maker],)


def _remove(path: str, owner: int) -> None:
    if os.getpid() == owner:  # A forked child must leave its parent's file alone.
        Path(path).unlink(missing_ok=True)


@lru_cache(maxsize=32)
def _from_file(path: str) -> ColumnMaker:
    kind, state = pickle.loads(Path(path).read_bytes())
    maker = kind.__new__(kind)
    vars(maker).update(state)
    return maker
