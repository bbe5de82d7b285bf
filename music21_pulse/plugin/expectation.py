"""The fixed extractors PL1, PL2, ... from the bundled models, and extractors for any model."""

import copy

from music21_pulse.classification.makers import ColumnMaker
from music21_pulse.errors import SettingError
from music21_pulse.melody import Melody
from music21_pulse.models.base import Model
from music21_pulse.plugin.extractors import Extractor, class_bodies, extractors_of, register
from music21_pulse.plugin.summaries import Chords, Expectation, InContext, Phrases
from music21_pulse.reading import Parts, check_parts


def model_extractors(
    model: Model, prefix: str = "PM", *, parts: Parts = "melody"
) -> list[type[Extractor]]:
    """Return eight extractors like PL1 to PL8, backed by any fitted model as it is now.

    ``parts`` is as for ``read``. The notes of several parts are pooled.
    """
    if not isinstance(model, Model):
        raise SettingError(f"model is {model!r:.60}; give a fitted model, such as pulse.load()")
    model.target_.require_melodies("model_extractors")
    model.next_note(Melody([]))  # An unfitted model fails here, not once for every piece.
    maker = Expectation(model.target_.name, check_parts(parts), copy.deepcopy(model))
    return extractors_of([maker], prefix)


def _fixed_makers() -> list[ColumnMaker]:
    """Return the makers of the fixed columns. Their order gives the ids, so only add at the end."""
    makers: list[ColumnMaker] = [
        Expectation("pitch", "melody"),
        Expectation("timing", "melody"),
        InContext(),
        Chords(),
        Phrases(),
    ]
    for number, maker in enumerate(makers):
        maker.key = f"bundled {number}"  # The same in every worker.
    return makers


FIXED_EXTRACTORS: list[type[Extractor]] = [
    type(body["id"], (Extractor,), body | {"__module__": __name__})
    for body in class_bodies(_fixed_makers(), "PL")
]
# As attributes of this module they travel to a DataSet's workers by name, without their models.
globals().update({extractor.id: extractor for extractor in FIXED_EXTRACTORS})


def register_fixed_extractors() -> None:
    """Let ``features.extractorsById`` find PL1, PL2 and so on. Calling it again changes nothing."""
    register(FIXED_EXTRACTORS)
