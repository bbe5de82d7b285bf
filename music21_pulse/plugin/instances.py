"""The pieces of a DataSet: their names, their class values, and work already done on them."""

import os
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from music21 import features, stream
from music21.metadata.bundles import MetadataEntry

from music21_pulse.errors import PulseError
from music21_pulse.melody import Melody
from music21_pulse.output import PathLike
from music21_pulse.parallel import run_jobs
from music21_pulse.reading import Parts, all_parts, check_parts, read_instance, shown_name


class Failure(NamedTuple):
    """An error, and who first met it. Only that asker reports it."""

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
    """Return music21's id for a piece, or the bare id where that is not text and music21 fails.

    An id that is only the piece's path or URL is shown as ``read`` shows it, without any token.
    """
    path = named_file(instance)
    if path is not None and instance._id == str(path):
        return shown_name(path).replace(" ", "_")
    try:
        return instance.getId()
    except AttributeError:
        return instance._id


def named_file(instance: features.DataInstance) -> PathLike | None:
    """Return the path, URL or corpus name that a piece was given as, if it was given so."""
    path = instance.streamPath
    named = isinstance(path, str | os.PathLike) and not isinstance(path, MetadataEntry)
    return path if named else None


def resolve_callables(instance: features.DataInstance) -> None:
    """Parse the piece if its class value or id is a function, which music21 would leave blank."""
    if callable(instance._classValue) or callable(instance._id):
        with suppress(Exception):  # The piece stays unlabelled, and reading it reports the cause.
            instance.parseStream()


@dataclass
class _Memory:
    """The results of work on a piece, who has asked for them, and the state of its file then."""

    stamp: tuple[int, int] | None
    results: dict[Hashable, Any] = field(default_factory=dict)
    askers: set[str] = field(default_factory=set)


def _stamp(instance: features.DataInstance) -> tuple[int, int] | None:
    try:
        status = os.stat(os.path.expanduser(named_file(instance) or ""))
    except OSError, ValueError:
        return None
    return status.st_mtime_ns, status.st_size


def _memory(instance: features.DataInstance) -> _Memory:
    return vars(instance).setdefault("_pulse_memory", _Memory(None))


def refresh(instance: features.DataInstance, asker: str = "") -> None:
    """Forget the work on a piece if its file has changed, or if this asker has been here before.

    An extractor comes back when a DataSet is processed again, perhaps after a Stream was edited.
    """
    memory, stamp = _memory(instance), _stamp(instance)
    if stamp != memory.stamp or asker in memory.askers:
        memory = vars(instance)["_pulse_memory"] = _Memory(stamp)
    if asker:
        memory.askers.add(asker)


def once(instance: features.DataInstance, key: Hashable, job: Callable[[], Any], asker: str) -> Any:
    """Return ``job()``, or its ``Failure``, and keep that on the piece for later askers."""
    results = _memory(instance).results
    if key not in results:
        try:
            results[key] = job()
        except Exception as error:
            earlier = (found for found in results.values() if isinstance(found, Failure))
            same = [failure for failure in earlier if str(failure.error) == str(error)]
            results[key] = same[0] if same else Failure(error, asker)
    return results[key]


def melodies_of(
    instance: features.DataInstance, parts: Parts, asker: str
) -> list[Melody] | Failure:
    """Read a piece, once for all our extractors."""
    return once(instance, check_parts(parts), partial(_read, instance, parts), asker)


def read_instances(
    instances: Sequence[features.DataInstance], parts: Parts, n_jobs: int | None
) -> list[list[Melody] | PulseError]:
    """Read many pieces, with their files shared among workers. Extractors reuse the melodies."""
    parts = check_parts(parts)
    job = partial(_read_or_error, parts=parts)
    files = [item for item in instances if isinstance(item.streamPath, str | os.PathLike)]
    for item in files:
        refresh(item)
    found = {item: _memory(item).results.get(parts) for item in files}
    unread = [item for item in files if not isinstance(found[item], list)]
    # Bare copies, since an instance that music21 has parsed is slow to send.
    bare = [
        features.DataInstance(item.streamPath, None if callable(item._id) else item._id)
        for item in unread
    ]
    results = run_jobs(job, bare, n_jobs=n_jobs, description="Reading")
    for item, melodies in zip(unread, results, strict=True):
        found[item] = melodies
        if isinstance(melodies, list):
            _memory(item).results[parts] = melodies
    return [found.get(item) or job(item) for item in instances]


def _read(instance: features.DataInstance, parts: Parts) -> list[Melody]:
    return with_parts(read_instance(instance, parts=parts), parts)


def with_parts(melodies: list[Melody], parts: Parts) -> list[Melody]:
    """For ``parts="all"``, turn a score's tune that was read earlier into all the score's parts.

    A melody that was read as one named part was chosen on purpose, and stays.
    """
    if parts != "all" or any(map(_is_named_part, melodies)):
        return melodies
    return all_parts(melodies)


def _is_named_part(melody: Melody) -> bool:
    if melody.texture is None or not melody.part[0] >= 1:
        return False
    number = int(melody.part[0])
    return f":{melody.texture.names[number - 1] or number}" in melody.id


def _read_or_error(instance: features.DataInstance, parts: Parts) -> list[Melody] | PulseError:
    try:
        return _read(instance, parts)
    except PulseError as error:
        return error
