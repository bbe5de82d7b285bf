"""The pieces of a DataSet: their names, their class values, and work already done on them."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from music21 import features, stream

from music21_pulse.errors import PulseError
from music21_pulse.melody import Melody
from music21_pulse.parallel import spread
from music21_pulse.reading import read_instance


class Failure(NamedTuple):
    """An error, and who first met it. Only that asker reports it, or tries again."""

    error: Exception
    asker: str


def as_instance(piece: Any) -> features.DataInstance:
    """Wrap a piece for our own use. Given a Stream at once, a DataInstance would copy it."""
    if isinstance(piece, features.DataInstance):
        return piece
    if isinstance(piece, stream.Stream):
        instance = features.DataInstance()
        instance.stream = piece
        return instance
    return features.DataInstance(piece)


def instance_id(instance: features.DataInstance) -> Any:
    """Return music21's id for a piece, or the bare id where that is not text and music21 fails."""
    try:
        return instance.getId()
    except AttributeError:
        return instance._id


def resolve_callables(instance: features.DataInstance) -> None:
    """Parse the piece if its class value or id is a function, which music21 would leave blank."""
    if callable(instance._classValue) or callable(instance._id):
        with suppress(Exception):  # The piece stays unlabelled, and reading it reports the cause.
            instance.parseStream()


def _memory(instance: features.DataInstance) -> dict[Hashable, Any]:
    return vars(instance).setdefault("_pulse_memory", {})


def once(instance: features.DataInstance, key: Hashable, job: Callable[[], Any], asker: str) -> Any:
    """Return ``job()``, or its ``Failure``, and keep that on the piece for later askers."""
    memory = _memory(instance)
    known = memory.get(key)
    if known is None or (isinstance(known, Failure) and known.asker == asker):
        try:
            memory[key] = job()
        except Exception as error:
            memory[key] = Failure(error, asker)
    return memory[key]


def melodies_of(instance: features.DataInstance, parts: str, asker: str) -> list[Melody] | Failure:
    """Read a piece, once for all our extractors."""
    return once(instance, parts, partial(read_instance, instance, parts=parts), asker)


def read_instances(
    instances: Sequence[features.DataInstance], parts: str, n_jobs: int | None
) -> list[list[Melody] | PulseError]:
    """Read many pieces, with their files spread over workers. Extractors reuse the melodies."""
    unread = [item for item in instances if not isinstance(_memory(item).get(parts), list)]
    files = [item for item in unread if isinstance(item.streamPath, str | os.PathLike)]
    # Bare copies, since an instance that music21 has parsed is slow to send.
    bare = [
        features.DataInstance(item.streamPath, None if callable(item._id) else item._id)
        for item in files
    ]
    job = partial(_read_or_error, parts=parts)
    results = spread(job, bare, n_jobs=n_jobs, description="Reading")
    found = dict(zip(files, results, strict=True))
    found |= {item: job(item) for item in unread if item not in found}
    for item, melodies in found.items():
        if isinstance(melodies, list):
            _memory(item)[parts] = melodies
    return [found[item] if item in found else _memory(item)[parts] for item in instances]


def _read_or_error(instance: features.DataInstance, parts: str) -> list[Melody] | PulseError:
    try:
        return read_instance(instance, parts=parts)
    except PulseError as error:
        return error
