"""What a MIDI channel's settings do to its notes: make them drums, or bend them."""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from music21_pulse.reading.formats.midi.tracks import BEND, CONTROL, PROGRAM, Control

_DRUM_CHANNEL = 9
#: Roland's GS messages: a reset, and "use for rhythm part" with the part and its setting.
_GS_RESET = re.compile(rb"\x41.\x42\x12\x40\x00\x7f", re.DOTALL)
_GS_RHYTHM = re.compile(rb"\x41.\x42\x12\x40([\x10-\x1f])\x15(.)", re.DOTALL)
_GS_CHANNELS = (_DRUM_CHANNEL, *range(9), *range(10, 16))
_XG_ON = re.compile(rb"\x43.\x4c\x00\x00\x7e", re.DOTALL)
_GM2_DRUM_BANK, _XG_DRUM_BANKS = 120, (126, 127)

_BANK, _DATA, _DATA_FINE, _RESET = 0, 6, 38, 121
_UNREGISTERED, _PARAMETER_FINE, _PARAMETER = (98, 99), 100, 101
_BEND_RANGE, _MPE_ZONE = (0, 0), (0, 6)
_NO_BEND, _USUAL_RANGE, _MPE_RANGE = 8192, 2, 48
_BEND_SAMPLES = 31


class Drums:
    """Which channels and banks are drum kits, by a file's SysEx messages."""

    def __init__(self, messages: list[bytes]) -> None:
        self.channels = {_DRUM_CHANNEL: True}
        for match in filter(None, map(_GS_RHYTHM.match, messages)):
            self.channels[_GS_CHANNELS[match[1][0] & 0x0F]] = match[2] != b"\0"
        # In GS, XG's drum banks hold pitched sounds.
        is_gs = any(map(_GS_RESET.match, messages)) and not any(map(_XG_ON.match, messages))
        self.banks = (_GM2_DRUM_BANK, *(() if is_gs else _XG_DRUM_BANKS))


class Channel:
    """The settings of one channel through time."""

    def __init__(self, number: int, controls: Iterable[Control], drums: Drums) -> None:
        self.program = 0
        self._always_drums = drums.channels.get(number, False)
        self._kits = [(0, 0.0)]  # From each tick on, 1 if the bank is a drum kit.
        self._bends = [(0, 0.0)]  # From each tick on, in semitones.
        bend_range: float = _USUAL_RANGE
        selected: dict[int, dict[int, int]] = {}  # The registered parameter of each channel.
        for tick, kind, channel, first, second in controls:
            if kind == CONTROL and first in (_PARAMETER, _PARAMETER_FINE):
                selected.setdefault(channel, {})[first] = second
            elif kind == CONTROL and first in _UNREGISTERED:
                selected.pop(channel, None)
            elif kind == CONTROL and first in (_DATA, _DATA_FINE) and channel in selected:
                parameter = tuple(map(selected[channel].get, (_PARAMETER, _PARAMETER_FINE)))
                if parameter == _BEND_RANGE and channel == number:
                    bend_range = second if first == _DATA else int(bend_range) + second / 100
                elif parameter == _MPE_ZONE and first == _DATA and second and channel != number:
                    bend_range = _MPE_RANGE
            elif channel != number:
                continue
            elif kind == BEND:
                self._bends.append((tick, bend_range * ((second << 7 | first) / _NO_BEND - 1)))
            elif kind == PROGRAM:
                self.program = first
            elif first == _RESET:
                self._bends.append((tick, 0.0))
            elif first == _BANK:
                self._kits.append((tick, second in drums.banks))

    def pitched(self, notes: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the notes that are not drum strokes."""
        if self._always_drums:
            return notes[:, :0]
        if not any(is_kit for _, is_kit in self._kits):
            return notes
        ticks, is_kit = np.array(self._kits).T
        return notes[:, is_kit[ticks.searchsorted(notes[0], "right") - 1] == 0]

    def bends(
        self, onsets: NDArray[np.int64], ends: NDArray[np.int64]
    ) -> NDArray[np.float64] | int:
        """Return each note's median bend over its length, which passes over scoops and vibrato."""
        if not any(bend for _, bend in self._bends):
            return 0
        ticks, values = np.array(self._bends).T
        firsts, lasts = ticks.searchsorted(onsets, "right") - 1, ticks.searchsorted(ends) - 1
        bends = values[firsts]
        moving = np.flatnonzero(lasts > firsts)
        shares = (np.arange(_BEND_SAMPLES) + 0.5) / _BEND_SAMPLES
        moments = onsets[moving, None] + shares * (ends - onsets)[moving, None]
        bends[moving] = np.median(values[ticks.searchsorted(moments, "right") - 1], axis=1)
        return bends.round(2)
