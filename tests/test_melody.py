import pickle

import numpy as np
import pytest

from music21_pulse import Melody, PulseError
from music21_pulse.melody import MAX_NOTES


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"pitch": [60, 128]}, "pitch of note 1 is 128"),
        ({"pitch": [-1]}, "pitch of note 0 is -1"),
        ({"pitch": [60.5]}, "whole MIDI number"),
        ({"pitch": [60, np.nan]}, "note 1 is nan"),
        ({"pitch": ["C4"]}, "list of numbers"),
        ({"pitch": [[60, 64]]}, "flat list"),
        ({"pitch": 60}, "flat list"),
        ({"pitch": np.zeros(MAX_NOTES + 1)}, "the limit is 1,000,000"),
        ({"pitch": [60, 62], "onset": [0]}, "onset has 1 entries, but pitch has 2"),
        ({"pitch": [60, 62, 64], "onset": [2, None, 1]}, "onset of note 2 is 1"),
        ({"pitch": [60], "duration": [-1]}, "duration of note 0 is -1"),
        ({"pitch": [60], "onset": [np.inf]}, "onset of note 0 is inf"),
    ],
)
def test_bad_notes_are_refused_with_the_cause(fields, message):
    with pytest.raises(PulseError, match=f"tune: .*{message}"):
        Melody(**fields, id="tune")


def test_what_is_not_given_is_missing():
    melody = Melody([60, 62], bar_position=[None, 1])
    assert np.isnan([*melody.onset, *melody.beat_strength, melody.bar_position[0]]).all()


def test_a_melody_owns_its_notes_and_cannot_be_changed():
    pitches = np.array([60, 62])
    melody = Melody(pitches)
    pitches[0] = 999
    assert melody.pitch[0] == 60
    with pytest.raises(ValueError, match="read-only"):
        melody.pitch[0] = 999
    with pytest.raises(AttributeError, match="replace"):
        melody.pitch = pitches


def test_an_excerpt_keeps_its_timing():
    excerpt = Melody([60, 62, 64], duration=[1, 2, 1], id="tune")[1:]
    assert (excerpt.id, excerpt.pitch.tolist(), excerpt.onset.tolist()) == (
        "tune",
        [62, 64],
        [1, 3],
    )


@pytest.mark.parametrize("n", [0, 3])
def test_a_pickled_melody_is_the_same_and_as_fixed(n):
    melody = Melody([60, 62, 64], duration=[1, 2, 1], measure=[0, 1, 1], id="tune")[:n]
    copy = pickle.loads(pickle.dumps(melody))
    for name in Melody._FIELDS:
        np.testing.assert_equal(getattr(copy, name), getattr(melody, name))
    assert not copy.pitch.flags.writeable
