"""What a model made of each note of a melody, as the plain lists that the page's script reads."""

from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from music21_pulse.melody import Melody
from music21_pulse.models.base import Model
from music21_pulse.models.explanation import causes
from music21_pulse.models.pulse import Pulse
from music21_pulse.plots.style import WORTH_WORDS

#: How many of the likeliest continuations are shown.
RIVALS = 5
#: A line with more notes than this to each of its marks has only the odd fermata.
_LONGEST_PHRASE = 24

_VALUES = ("breve", "whole", "half", "quarter", "eighth", "16th", "32nd", "64th")
_KINDS = {Fraction(1): "", Fraction(3, 2): "dotted ", Fraction(2, 3): "triplet "}


def predictions(model: Model, melody: Melody) -> dict[str, Any]:
    """Return each note's values, its likeliest rivals and the causes of its surprisal."""
    scores = model.score_notes([melody])
    chances = np.nan_to_num(model.predict_proba(melody))
    rivals = np.argsort(-chances, axis=1, kind="stable")[:, :RIVALS]
    return {
        "heard": model.target_.symbols([melody]).tolist(),
        "surprisal": listed(scores.surprisal, 2),
        "entropy": listed(scores.entropy, 2),
        "probability": listed(scores.probability, 5),
        "rivals": rivals.tolist(),
        "chances": listed(np.take_along_axis(chances, rivals, axis=1), 5),
        "causes": _causes(model, melody) if isinstance(model, Pulse) else None,
    }


def _causes(model: Pulse, melody: Melody) -> dict[str, Any]:
    """Return the bits of each cause for each note, and its words as a place in ``reasons``."""
    names, bits, words = causes(model.field_, melody)
    words[:, 1:][np.abs(bits[:, 1:]) < WORTH_WORDS] = ""
    reasons: dict[str, int] = {}
    places = [[reasons.setdefault(text, len(reasons)) for text in row] for row in words.tolist()]
    return {"names": names, "bits": listed(bits, 2), "reasons": list(reasons), "reasonOf": places}


def marked_phrase_ends(melodies: list[Melody]) -> list[NDArray[np.int64]] | None:
    """Return each line's phrase ends, if the source marks phrases throughout, as a chorale does.

    A line without marks of its own ends its phrases with the first line that has them.
    """
    ends = [np.flatnonzero(melody.phrase_end == 1) for melody in melodies]
    phrased = [
        len(own) > 1 and len(m) <= _LONGEST_PHRASE * len(own)
        for m, own in zip(melodies, ends, strict=True)
    ]
    if not any(phrased):
        return None
    leader = phrased.index(True)
    times = melodies[leader].onset[ends[leader]]
    sounding = [melody.onset.searchsorted(times, "right") - 1 for melody in melodies]
    return [
        own if has_own else np.unique(notes[notes >= 0])
        for own, has_own, notes in zip(ends, phrased, sounding, strict=True)
    ]


def listed(values: ArrayLike, decimals: int) -> list[Any]:
    """Round numbers for JSON, in which a missing one is null."""
    array = np.asarray(values, dtype=np.float64).round(decimals)
    return np.where(np.isnan(array), np.array(None), array).tolist()


def length_name(quarters: Fraction) -> str:
    """Name a time between onsets.

    >>> [length_name(Fraction(text)) for text in ("3/4", "1/3", "5/4")]
    ['dotted eighth', 'triplet eighth', '5/4 quarters']
    """
    for halvings, value in enumerate(_VALUES):
        if (kind := _KINDS.get(quarters * 2**halvings / 8)) is not None:
            return kind + value
    return f"{quarters} quarter{'s' * (quarters > 1)}"
