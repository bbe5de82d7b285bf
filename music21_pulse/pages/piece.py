"""The page for pieces: each score with its notes' surprisal, and what the script needs of them."""

import base64
import gzip
import json
import re
import warnings
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from music21_pulse.engraving.colours import TOP_BITS, colours_of
from music21_pulse.engraving.drawing import Drawings, Mark
from music21_pulse.engraving.editions import Engraving, engrave
from music21_pulse.engraving.engraver import Engraver
from music21_pulse.engraving.scores import joined
from music21_pulse.engraving.tones import Tones, part_name
from music21_pulse.errors import ReadError, ReadWarning, SettingError
from music21_pulse.melody import Melody, stack
from music21_pulse.models.base import Model
from music21_pulse.models.loading import load
from music21_pulse.pages.notation import note_names, systems_of, title_of
from music21_pulse.pages.page import Page, rendered
from music21_pulse.pages.predictions import length_name, listed, marked_phrase_ends, predictions
from music21_pulse.reading import Parts, Reading, Source, read, read_each
from music21_pulse.reading.timing import DEFAULT_TEMPO
from music21_pulse.targets.waits import TIMING_FRACTIONS

#: The most notes, of all pieces and parts, that one page takes.
MAX_PAGE_NOTES = 300_000
#: The steps of the colour scale.
LEVELS = 20
#: The widths of a system on a laptop and on a phone, where a staff is 72 high.
WIDTHS = {"wide": 2200, "narrow": 1150}
#: The systems that are in the file as plain SVG, for mail previews, which run no script.
_PREVIEW_SYSTEMS = 6


class _Shown(NamedTuple):
    """A piece on the page: its entry in the list, its packed data, and its opening systems."""

    title: str
    id: str
    packed: str
    preview: str


def piece_page(
    source: Source,
    model: Model | None,
    timing: Model | bool,
    parts: Parts,
    title: str | None,
    n_jobs: int | None,
) -> Page:
    """Do the work of ``report`` for anything but a study."""
    _models(model, timing, polyphonic=False)  # Finds a wrong setting before the long work.
    readings = list(joined(read_each(source, parts=parts, n_jobs=n_jobs)))
    failures = [reading.failure for reading in readings if reading.failure]
    readings = [reading for reading in readings if not reading.failure]
    if not readings:
        raise ReadError(str(failures[0]) if failures else "the source is empty: it holds no pieces")
    notes = sum(len(reading.melodies[0].texture or reading.melodies[0]) for reading in readings)
    if notes > MAX_PAGE_NOTES:
        raise SettingError(f"the source has {notes:,} notes; one page takes {MAX_PAGE_NOTES:,}")
    for failure in failures:
        warnings.warn(str(failure), ReadWarning, stacklevel=3)
    drawings = Drawings()
    with Engraver() as engraver:
        pieces = [_shown(reading, model, timing, engraver, drawings) for reading in readings]
    levels = np.arange(LEVELS + 1) * TOP_BITS / LEVELS
    return rendered(
        "piece.html",
        title or (pieces[0].title if len(pieces) == 1 else f"{len(pieces):,} pieces"),
        pieces=pieces,
        failures=failures,
        drawings=drawings,
        scale=list(zip(levels.tolist(), colours_of(levels), strict=True)),
        lengths=list(map(length_name, TIMING_FRACTIONS)),
    )


def _models(model: Model | None, timing: Model | bool, polyphonic: bool) -> dict[str, Model]:
    """Return the model of each view that the page offers: pitch, timing or both."""
    if model is None:
        model = load(features="polyphonic" if polyphonic else "full")
    if not isinstance(model, Model) or model.target not in ("pitch", "timing"):
        raise SettingError(f"model is {model!r:.60}; give a model of pitch or of timing")
    if not isinstance(timing, bool) and getattr(timing, "target", None) != "timing":
        raise SettingError(f"timing is {timing!r:.60}; give True, False or a model of timing")
    if model.target == "timing" or timing is False:
        return {model.target: model}
    return {"pitch": model, "timing": load(target="timing") if timing is True else timing}


def _shown(
    reading: Reading,
    model: Model | None,
    timing: Model | bool,
    engraver: Engraver,
    drawings: Drawings,
) -> _Shown:
    texture = reading.melodies[0].texture
    polyphonic = texture is not None and len(np.unique(texture.part)) > 1
    models = _models(model, timing, polyphonic)
    engraving = engrave(reading, engraver)
    melodies = read(reading.melodies)  # Gives parts of one name the ids that analyze does.
    marked = marked_phrase_ends(melodies)
    phrase_ends = marked or load(target="phrase").segment_all(melodies)
    lines = [
        _line(melody, tones, ends.tolist(), models)
        for melody, tones, ends in zip(
            melodies, engraving.tones.of_melody, phrase_ends, strict=True
        )
    ]
    marks = _marks(lines, list(models), len(engraving.tones.all))
    larger = 1 if polyphonic else 0.85
    layouts = {
        name: systems_of(reading, engraving, marks, round(width * larger), engraver, drawings)
        for name, width in WIDTHS.items()
    }
    title = title_of(reading, engraving)
    tone_names, pitch_names = note_names(engraving)
    data = {
        "title": title,
        "composer": engraving.edition.composer,
        "file": PurePath(reading.id).name,
        "remark": _remark(engraving, layouts["wide"]),
        "phrases": "the source's marks" if marked else "found by the bundled segmenter",
        "models": {view: repr(each).strip("<>") for view, each in models.items()},
        "layouts": {name: "".join(systems) for name, systems in layouts.items()},
        "tones": _sounds(engraving.tones, melodies) | {"name": tone_names},
        "pitchNames": pitch_names,
        "lines": lines,
    }
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    packed = base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
    return _Shown(
        title, PurePath(reading.id).name, packed, "".join(layouts["wide"][:_PREVIEW_SYSTEMS])
    )


def _line(
    melody: Melody, tones: list[int], phrase_ends: list[int], models: dict[str, Model]
) -> dict[str, Any]:
    """Return what the script needs of one melody. Each list has an entry for each of its notes."""
    return {
        "id": melody.id,
        "name": part_name(melody),
        "tones": tones,
        "bar": listed(melody.measure, 0),
        "phraseEnds": phrase_ends,
    } | {view: predictions(model, melody) for view, model in models.items()}


def _marks(lines: list[dict[str, Any]], views: list[str], n_tones: int) -> dict[int, Mark]:
    """Give each tone a class for its colour in each view, such as ``pitch-7``."""
    marks = {tone: Mark(tone) for tone in range(n_tones)}
    for line in reversed(lines):  # A note that two lines share is shown as the first one's.
        ends = set(line["phraseEnds"])
        for note, tone in enumerate(line["tones"]):
            classes = [
                f"{view}-{min(round(bits / TOP_BITS * LEVELS), LEVELS)}"
                for view in views
                if (bits := line[view]["surprisal"][note]) is not None
            ]
            marks[tone] = Mark(tone, " ".join(["scored", *classes]), note in ends)
    return marks


def _sounds(tones: Tones, melodies: list[Melody]) -> dict[str, list[Any]]:
    """Return each tone's pitch, and when it starts and stops in seconds, by the melodies' tempo."""
    onsets, seconds = stack(melodies, "onset"), stack(melodies, "seconds")
    known = np.isfinite(onsets + seconds)
    beats, first = np.unique(onsets[known], return_index=True)
    clock = seconds[known][first]
    if len(beats) < 2:
        beats, clock = np.array([0.0, 1.0]), np.array([0.0, 60 / DEFAULT_TEMPO])
    times = np.array([tone[:2] for tone in tones.all])
    pace = (clock[-1] - clock[0]) / (beats[-1] - beats[0])
    beyond = times - np.clip(times, beats[0], beats[-1])
    start, stop = (np.interp(times, beats, clock) + pace * beyond).T
    pitches = [tone.pitch for tone in tones.all]
    return {"pitch": pitches, "start": listed(start, 3), "stop": listed(stop, 3)}


def _remark(engraving: Engraving, systems: list[str]) -> str:
    """Say how the picture differs from the source's own notation, if it does."""
    if engraving.kind == "roll":
        return "Shown as a piano roll, which keeps the timing as it was read."
    if engraving.kind == "transcription":
        return "Notated from the pitches and times that were read. Spelling and layout are ours."
    drawn = set(map(int, re.findall(r'data-tone="(\d+)"', "".join(systems))))
    if lost := len({tone for own in engraving.tones.of_melody for tone in own} - drawn):
        return f"The score hides or moves {lost} of the notes. Find those on the curve."
    return ""
