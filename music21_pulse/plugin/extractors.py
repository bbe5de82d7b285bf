"""music21 ``FeatureExtractor`` classes that give the blocks of a maker, and their registration."""

import copyreg
import math
import multiprocessing
import re
import warnings
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from music21 import features
from music21.features import jSymbolic, native

from music21_pulse.classification.makers import ColumnMaker
from music21_pulse.errors import PulseError, ReadWarning, SettingError
from music21_pulse.plugin.instances import (
    Failure,
    as_instance,
    instance_id,
    melodies_of,
    once,
    refresh,
    resolve_callables,
)
from music21_pulse.plugin.workers import send_by_file


class Extractor(features.FeatureExtractor):
    """One block of a maker. All settings live on the class, as workers see nothing else."""

    id: ClassVar[str]
    prefix: ClassVar[str]
    maker: ClassVar[ColumnMaker]
    block: ClassVar[int]
    discrete = False
    isSequential: Any = True
    _failure: Failure | None = None

    @classmethod
    def legend(cls) -> dict[str, str]:
        """Return a description of each column, by its label."""
        columns = cls.maker.blocks[cls.block].columns
        return {f"{cls.prefix}_{label}": meaning for label, meaning in columns.items()}

    def getAttributeLabels(self) -> list[str]:
        """Return the labels of the columns."""
        return list(self.legend())

    def setData(self, dataOrStream: Any) -> None:
        """Take a DataInstance, a Stream, or anything else that a DataSet can hold."""
        if dataOrStream is not None:
            self.data = as_instance(dataOrStream)
            self.stream = None if self.data is dataOrStream else dataOrStream

    def extract(self, source: Any = None) -> features.Feature:
        """Return the feature of ``source``, or of the piece that was set before."""
        self.setData(source)
        if self.data is None:
            raise SettingError(f"{self.id} has no piece to work on; pass one to extract")
        self._failure = None
        try:
            return super().extract()
        except PulseError:
            if self.stream is None:
                raise  # A DataSet catches this, unless failFast is set, and asks for the blank.
            return self.getBlankFeature()

    def process(self) -> None:
        """Fill the feature's vector."""
        data, maker, asker = self.data, self.maker, f"{self.id} {self.maker.key}"
        assert data is not None
        assert self.feature is not None
        refresh(data, asker)
        resolve_callables(data)
        melodies = found = melodies_of(data, maker.parts, asker)
        if not isinstance(melodies, Failure):
            found = once(data, maker.key, lambda: maker.score(melodies), asker)
        if isinstance(found, Failure):
            self._failure = found if found.asker == asker else None
            raise found.error
        self.feature.vector = found[self.block].tolist()

    def getBlankFeature(self) -> features.Feature:
        """Return missing values, where music21 would give zeros, and say why."""
        feature = self.fillFeatureAttributes(_Blank())
        feature.vector = [math.nan] * feature.dimensions
        failure, self._failure = self._failure, None
        if failure is not None and self.data is not None:
            cause = str(failure.error)
            name = str(instance_id(self.data) or self.data.stream)
            named = cause if name in cause.replace(" ", "_") else f"{name}: {cause}"
            message = f"{named} (its values are missing)"
            if (
                self.data.featureExtractorClassesForParallelRunning
                and multiprocessing.parent_process()
            ):
                feature.warning = message
            else:
                warnings.warn(message, ReadWarning, stacklevel=2)
        return feature


class _Blank(features.Feature):
    """Missing values. From a worker they carry their warning home, where the user can catch it."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        if message := state.pop("warning", None):
            try:
                warnings.warn(message, ReadWarning, stacklevel=1)
            except ReadWarning as warning:  # Raised here, it would break joblib's pool.
                warnings.showwarning(warning, ReadWarning, __file__, 0)
        vars(self).update(state)


class _Bound(type):
    """The type of extractors made at run time, which ``pickle`` cannot find by name."""

    prefix: str


def class_bodies(makers: Sequence[ColumnMaker], prefix: str) -> list[dict[str, Any]]:
    """Return the attributes of a class for each block, with the ids PREFIX1, PREFIX2, ..."""
    if not isinstance(prefix, str) or not re.fullmatch(r"[A-Za-z](\w*[A-Za-z_])?", prefix, re.A):
        raise SettingError(
            f"prefix is {prefix!r}; use letters, digits and _, a letter first and no digit last"
        )
    found = [(maker, *block) for maker in makers for block in enumerate(maker.blocks)]
    return [
        {
            "__doc__": block.description,
            "id": f"{prefix}{number}",
            "name": f"{prefix} {block.name}",
            "description": block.description,
            "dimensions": len(block.columns),
            "prefix": prefix,
            "maker": maker,
            "block": position,
        }
        for number, (maker, position, block) in enumerate(found, 1)
    ]


def _bound(body: dict[str, Any]) -> Any:
    send_by_file(type(body["maker"]))
    return _Bound(body["id"], (Extractor,), body)


copyreg.pickle(_Bound, lambda extractor: (_bound, (dict(vars(extractor)),)))


def extractors_of(makers: Sequence[ColumnMaker], prefix: str) -> list[type[Extractor]]:
    """Make an extractor for each block of some makers."""
    return [_bound(body) for body in class_bodies(makers, prefix)]


def register(extractors: Iterable[type[Extractor]]) -> None:
    """Let ``features.extractorsById`` find extractors, in place of earlier ones of their prefix."""
    new = list(extractors)
    prefixes = {extractor.prefix.upper() for extractor in new}
    listed: list[Any] = native.featureExtractors
    kept = [
        item
        for item in listed
        if item not in new and not (type(item) is _Bound and item.prefix.upper() in prefixes)
    ]
    others: list[Any] = [*jSymbolic.featureExtractors, *kept]
    taken = {item.id.upper().rstrip("0123456789") for item in others}
    if clashes := sorted(prefixes & taken):
        raise SettingError(f"ids such as {clashes[0]}1 are taken; choose another prefix")
    listed[:] = [*kept, *new]
