"""The file format of models and trainers: versioned JSON with a checksum."""

import hashlib
import json
import os
from typing import Any, ClassVar, Self

import numpy as np

from music21_pulse.errors import ModelFileError, PulseError
from music21_pulse.output import PathLike, replacing

FORMAT = "music21_pulse"
VERSION = 2
MAX_BYTES = 256 * 2**20

State = dict[str, Any]


class Storable:
    """An object that saves as plain data. A subclass that sets ``kind`` can be loaded."""

    kind: ClassVar[str]
    _kinds: ClassVar[dict[str, type[Storable]]] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "kind" in vars(cls):
            cls._kinds[cls.kind] = cls

    def _state(self) -> State:
        """Return all that the object holds, as JSON values or NumPy arrays."""
        raise NotImplementedError

    @classmethod
    def _from_state(cls, state: State) -> Self:
        """Rebuild an object, checking every value that could reach a kernel."""
        raise NotImplementedError

    @staticmethod
    def _from_format_1(state: State) -> State:
        """Return a state of format 1 as the present format has it."""
        return state

    def save(self, path: PathLike) -> None:
        """Write a file that ``pulse.load`` opens."""
        content = json.loads(json.dumps(pack(self), default=_plain, allow_nan=False))
        document = {"format": FORMAT, "version": VERSION, "sha256": _checksum(content)}
        with replacing(path) as scratch:
            scratch.write_text(_compact(document | {"content": content}) + "\n", encoding="utf-8")


def pack(item: Storable) -> State:
    """Return an object's state with its kind, to be saved or nested in another state."""
    return {"kind": item.kind, "state": item._state()}


def unpack(packed: State) -> Any:
    """Rebuild what ``pack`` described."""
    return Storable._kinds[packed["kind"]]._from_state(packed["state"])


def read_file(path: PathLike) -> Any:
    """Open a saved model or trainer. Nothing in the file is run."""
    document = _parse(path)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ModelFileError(f"{path}: not a music21_pulse model file")
    if document.get("version") not in (1, VERSION):
        raise ModelFileError(
            f"{path}: the file has format version {document.get('version')!r}, but this release "
            f"reads up to version {VERSION}; a newer file needs a newer music21_pulse"
        )
    if document.get("sha256") != _checksum(document.get("content")):
        raise ModelFileError(f"{path}: the checksum is wrong, so the file was edited or damaged")
    try:
        content = document["content"]
        return unpack(_migrated(content) if document["version"] == 1 else content)
    except PulseError as error:
        raise ModelFileError(f"{path}: {error}") from error
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise ModelFileError(f"{path}: the model in this file is malformed ({error!r})") from error


def _migrated(value: Any) -> Any:
    """Migrate every packed object in a file of format 1, the innermost first."""
    if isinstance(value, list) and value and isinstance(value[0], dict | list):
        return list(map(_migrated, value))
    if not isinstance(value, dict):
        return value
    value = {key: _migrated(entry) for key, entry in value.items()}
    if "state" in value and value.get("kind") in Storable._kinds:
        value["state"] = Storable._kinds[value["kind"]]._from_format_1(value["state"])
    return value


def _parse(path: PathLike) -> Any:
    try:
        with open(os.path.expanduser(path), "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ModelFileError(f"{path}: {error.strerror}") from error
    if len(data) > MAX_BYTES:
        raise ModelFileError(f"{path}: over the limit of {MAX_BYTES >> 20} MB for a model file")
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise ModelFileError(f"{path}: truncated, or not a music21_pulse model file") from error


def _plain(value: Any) -> Any:
    return np.asarray(list(value) if isinstance(value, set | frozenset) else value).tolist()


def _compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def _checksum(content: Any) -> str:
    return hashlib.sha256(_compact(content).encode()).hexdigest()
