"""Listening to melodies, in the encoding kernel: what the pitch and timing targets share."""

import json
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from music21_pulse._kernels import encoding
from music21_pulse.melody import Melody, stack, starts
from music21_pulse.targets.beats import heard
from music21_pulse.targets.encoded import Encoded
from music21_pulse.targets.listening import Listener, Request, Resemblance
from music21_pulse.targets.target import NO_SYMBOL, Floats
from music21_pulse.targets.waits import timing_symbols
from music21_pulse.texture import Texture

#: Written by scripts/fit_resemblance.py.
RESEMBLANCE_FILE = Path(__file__).with_name("resemblance.json")

_SILENCE = Texture([], [], [], [], [])


@cache
def fitted_resemblance(target: str) -> Resemblance:
    memories = json.loads(RESEMBLANCE_FILE.read_bytes())[target]
    return {name: np.array(weights, np.float32) for name, weights in memories.items()}


class MelodyListener(Listener):
    """Without the input "rhythm", it hears the melodies as if they had pitches alone."""

    symbol_type = np.int8

    def __init__(self, request: Request, kernel: encoding.Listener) -> None:
        super().__init__(request)
        self.kernel = kernel

    def load(
        self,
        pieces: Sequence[Melody],
        symbols: NDArray[np.int64],
        carries: NDArray[np.bool_],
        resume: bool = False,
    ) -> None:
        super().load(pieces, symbols, carries, resume)
        pitch = stack(pieces, "pitch")
        if "rhythm" in self.request.inputs:
            notes = heard(pieces)
            gaps = timing_symbols(notes.value)
            times = [notes.onset, notes.duration, notes.bar_position, notes.beat_strength]
            if isinstance(self.kernel, encoding.PolyphonicListener):
                _line_up_with_textures(pieces, *times[:3])
        else:
            gaps, times = np.full(len(pitch), NO_SYMBOL), [np.full(len(pitch), np.nan)] * 4
        self.kernel.load(self.starts, carries.view(np.uint8), pitch, gaps, times, resume)
        if isinstance(self.kernel, encoding.PolyphonicListener):
            self.kernel.load_textures(*_stacked_textures(pieces))

    def _fill(self, encoded: Encoded) -> None:
        self.kernel.encode(
            encoded.targets,
            encoded.contexts,
            encoded.candidates,
            encoded.offsets,
            encoded.open_lanes,
            encoded.observed,
        )


def _line_up_with_textures(
    melodies: Sequence[Melody], onset: Floats, duration: Floats, bar_position: Floats
) -> None:
    """Give freely played notes their own onsets back, by which they find the other parts.

    Bars cannot be counted in those onsets, so such notes keep only their waits and accents.
    """
    has_texture = np.array([melody.texture is not None for melody in melodies], np.bool_)
    among_others = has_texture.repeat(np.diff(starts(melodies)))
    played = stack(melodies, "onset")
    bar_position[among_others & (np.abs(onset - played) > 0)] = np.nan
    onset[among_others] = played[among_others]
    duration[among_others] = stack(melodies, "duration")[among_others]


def _stacked_textures(melodies: Sequence[Melody]) -> list[NDArray[Any]]:
    """Return the arguments of ``load_textures``. A texture that melodies share is listed once."""
    textures = [*dict.fromkeys(melody.texture or _SILENCE for melody in melodies)] or [_SILENCE]
    spans = dict(zip(textures, pairwise(starts(textures).tolist()), strict=False))
    own_spans = np.array([spans[melody.texture or _SILENCE] for melody in melodies], np.int64)
    # A note of no known part hears nothing that begins with it, which might be itself.
    own_part = np.nan_to_num(stack(melodies, "part"), nan=2**30).astype(np.int64)
    notes = (stack(textures, name) for name in ("pitch", "part", "onset", "duration"))
    return [own_spans.reshape(-1, 2), own_part, *notes]
