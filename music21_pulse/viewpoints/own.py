"""A user's own viewpoints, and the check that they do not look ahead."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from music21_pulse.errors import SettingError
from music21_pulse.melody import N_PITCHES, Melody
from music21_pulse.texture import FIELDS, TOGETHER
from music21_pulse.viewpoints import words as w
from music21_pulse.viewpoints.viewpoint import LIMIT, REGISTER, Viewpoint, declare

#: The causality check tries this many notes in each of this many melodies.
CHECKED_NOTES, CHECKED_MELODIES = 8, 4


def declare_viewpoint(
    name: str,
    function: Callable[..., Any],
    words: str | None = None,
    *,
    ordered: bool = False,
    vectorised: bool = False,
) -> Viewpoint:
    """Declare a viewpoint of your own, for ``Pulse(viewpoints=[...])``.

    Parameters
    ----------
    function
        ``function(past, candidate)`` takes the pitches heard so far (at least one) and a candidate
        pitch. It returns a whole number from -127 to 127, or None where it is undefined.
    words
        Finishes the sentence "the note ...", with ``{}`` for the value.
    ordered
        Features may test thresholds as well as single values.
    vectorised
        ``function(melody, candidates)`` takes a whole ``Melody`` and an array (notes, k) of
        candidate pitches, and returns an array of that shape, with NaN where it is undefined.
        Row i may use what came before note i, and when that note falls; ``fit`` checks this.

    >>> declare_viewpoint("from_lowest", lambda past, pitch: pitch - past.min())
    Viewpoint(name='from_lowest')
    """
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        raise SettingError(f"the viewpoint name {name!r} must be letters, digits and underscores")
    if not callable(function):
        raise SettingError(f"the function of viewpoint {name!r} is {function!r}, not a function")
    if name in REGISTER and REGISTER[name].family != "your own":
        raise SettingError(f"{name!r} is the name of a built-in viewpoint; choose another")
    return declare(
        name,
        partial(w.in_template, words or f"has {name} {{}}"),
        "your own",
        tests="either" if ordered else "values",
        function=function if vectorised else partial(_note_by_note, name, function),
    )


def _note_by_note(
    name: str, function: Callable[..., Any], melody: Melody, candidates: NDArray[np.int64]
) -> NDArray[np.float64]:
    values = np.full(candidates.shape, np.nan)
    for note in range(1, len(melody)):
        past, pitches = melody.pitch[:note], candidates[note].tolist()
        found = {pitch: function(past, pitch) for pitch in dict.fromkeys(pitches)}
        for value in found.values():
            if value is not None and not isinstance(value, Integral | np.bool_):
                raise bad_value(name, value)
        values[note] = [found[pitch] for pitch in pitches]
    return values


def bad_value(name: str, value: object) -> SettingError:
    return SettingError(
        f"viewpoint {name!r} returned {value}; it must return whole numbers from -{LIMIT} to "
        f"{LIMIT}, or None or NaN"
    )


def check_causality(viewpoint: Viewpoint, melodies: Sequence[Melody]) -> None:
    """Raise if a note's values change when all that it must not know is changed or removed."""
    assert viewpoint.function
    rng = np.random.default_rng(0)
    usable = [melody for melody in melodies if len(melody) > 1]
    for whole in usable[:: -(-len(usable) // CHECKED_MELODIES) or 1]:
        melody = whole[:200]
        candidates = np.clip(melody.pitch[:, None] + np.arange(-7, 8), 0, N_PITCHES - 1)
        values = np.asarray(viewpoint.function(melody, candidates), float)
        for note in rng.permutation(np.arange(1, len(melody)))[:CHECKED_NOTES].tolist():
            known = _known_before(melody, note, int(rng.choice([-7, -2, -1, 1, 2, 6])))
            blind = np.asarray(viewpoint.function(known, candidates[: note + 1]), float)
            if not np.array_equal(values[note], blind[note], equal_nan=True):
                raise SettingError(
                    f"viewpoint {viewpoint.name!r} looks ahead: its values at note {note} of "
                    f"{melody.label} depend on that note's pitch or duration, on later notes or "
                    "on phrase marks"
                )


def _known_before(melody: Melody, note: int, shift: int) -> Melody:
    """Return the melody up to a note, with that note's pitch moved and its duration unknown."""
    heard, texture, now = melody[: note + 1], melody.texture, melody.onset[note]
    if texture is not None:
        with_it = (texture.onset < now + TOGETHER) & (texture.part > melody.part[note])
        kept = (texture.onset < now - TOGETHER) | with_it
        fields = {name: getattr(texture, name)[kept] for name in FIELDS}
        fields["duration"] += fields["onset"] + fields["duration"] > now + TOGETHER
        texture = texture.replace(**fields)
    return heard.replace(
        pitch=np.append(heard.pitch[:-1], (heard.pitch[-1] + shift) % N_PITCHES),
        duration=np.append(heard.duration[:-1], np.nan),
        cents=np.append(heard.cents[:-1], np.nan),
        phrase_end=None,
        texture=texture,
    )
