import numpy as np
import pytest
from hypothesis import given

import music21_pulse as pulse
from music21_pulse._kernels.encoding import Slot
from music21_pulse.learning import wording
from music21_pulse.learning.features import Condition
from music21_pulse.viewpoints.encoder import Column, Encoder
from music21_pulse.viewpoints.heads import HEADS
from music21_pulse.viewpoints.symbols import allowed_symbols
from music21_pulse.viewpoints.viewpoint import UNDEFINED, find
from tests import reference

EVERY_PITCH = allowed_symbols(None, "pitch")
NAMES = [name.lower() for name in Slot.__members__ if not name.startswith("N_")]


def encode(melody, names, lag=0, target="pitch"):
    columns = [Column(find(name), lag) for name in names]
    allowed = allowed_symbols(None, target)
    return Encoder(columns, allowed, target=target, rhythm=True).encode([melody])


def known(values):
    return [None if value == UNDEFINED else value for value in values.tolist()]


def of_each_note(melody, name, target="pitch"):
    """Return a viewpoint's value at each note that occurred."""
    encoded = encode(melody, [name], target=target)
    if not find(name).tests_candidate:
        return known(encoded.contexts[0, : len(melody)])
    return [None, *known(encoded.targets[0, range(1, len(melody)), encoded.observed[1:]])]


@given(reference.pitch_lists(0, 127, max_size=14))
def test_candidates_values_equal_the_definitions(pitches):
    encoded = encode(pulse.Melody(pitches), reference.VIEWPOINTS)
    for i in range(1, len(pitches)):
        for lane in range(i, 31, 15):
            heard = [*pitches[:i], int(encoded.candidates[i, lane])]
            expected = [reference.value(name, 0, heard) for name in reference.VIEWPOINTS]
            assert known(encoded.targets[:, i, lane]) == expected


@given(reference.pitch_lists(0, 127, max_size=20))
def test_contexts_hold_the_values_of_earlier_notes(pitches):
    encoded = encode(pulse.Melody(pitches), reference.VIEWPOINTS, lag=2)
    for i in range(len(pitches)):
        expected = [reference.value(name, 2, pitches[: i + 1]) for name in reference.VIEWPOINTS]
        assert known(encoded.contexts[:, i]) == expected


def test_memory_reaches_back_exactly_one_window():
    pitches = np.random.default_rng(0).integers(60, 64, 700).tolist()
    found = of_each_note(pulse.Melody(pitches), "repeat")
    for i in range(250, 700, 7):
        assert found[i] == reference.longest_run(pitches[:i], pitches[i])


@given(reference.pitch_lists(min_size=4))
def test_echo_grades_the_votes_of_like_moments(pitches):
    head, n = HEADS["pitch"][0].astype(float), len(pitches) - 1
    cues = [
        lambda i: pitches[i - 1] if i > 0 else np.nan,
        lambda i: reference.steps(pitches[i - 1] - pitches[i - 2]) if i > 1 else np.nan,
        lambda i: reference.sign(pitches[i - 1] - pitches[i - 2]) if i > 1 else np.nan,
    ]
    votes = []
    for j in range(n):
        score = head[-3] * np.log(n - j) + head[-2] * (j == 0) + head[-1]
        for k, cue in enumerate(cues):
            same = np.array([cue(n - back) == cue(j - back) for back in range(j + 1)])
            decayed = [same @ decay ** np.arange(j + 1) for decay in (0.7, 0.95)]
            score += head[3 * k : 3 * k + 3] @ [same[0], *decayed]
        votes.append(np.exp(score))
    share = np.array(votes) @ (np.array(pitches[:n]) == pitches[n]) / (1 + sum(votes))
    level = np.clip(np.log2(share / (1.001 - share) + 1e-9) + 8.5, 0, 15)
    assert level - 1.1 < of_each_note(pulse.Melody(pitches), "echo")[n] <= level + 0.01


@given(reference.pitch_lists(0, 127))
def test_the_shortlist_has_the_octave_either_side_and_no_repeats(pitches):
    encoded = encode(pulse.Melody(pitches), ["pitch"])
    for i in range(1, len(pitches)):
        candidates = set(encoded.candidates[i, :31].tolist())
        assert len(candidates) == 31
        assert candidates >= {p for p in range(128) if abs(p - pitches[i - 1]) <= 12}
        assert candidates >= set(pitches[:i])


WALTZ = pulse.Melody(
    pitch=[67, 72, 71, 69, 67, 72, 74, 72],
    onset=[0, 1, 2.5, 3, 4, 7, 9, 13],
    duration=[1, 1.5, 0.5, 1, 2, 2, 1, 3],
    bar_position=[2, 0, 1.5, 2, 0, 0, 2, 0],
    beat_strength=[0.5, 1, 0.25, 0.5, 1, 1, 0.5, 1],
)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("bar_number", [0, 1, 1, 1, 2, 3, 3, 5]),
        ("bar_of_4", [4, 1, 1, 1, 2, 3, 3, 1]),
        ("bar_length", [None, *[36] * 7]),
        ("bar_place", [24, 0, 18, 24, 0, 0, 24, 0]),
        ("weakness", [1, 0, 2, 1, 0, 0, 1, 0]),
        ("rest", [None, 0, 0, 0, 0, 1, 0, 1]),
        ("gap_ratio", [None, None, 2, -5, 3, 5, -2, 3]),
        ("from_1_bar_back", [None, None, None, 2, None, None, None, -2]),
        ("from_downbeat", [None, None, -1, -3, -5, 5, 2, 0]),
    ],
)
def test_rhythm_viewpoints_of_a_waltz_with_a_pickup(name, expected):
    assert of_each_note(WALTZ, name) == expected


def test_timing_viewpoints_of_the_waltz():
    assert of_each_note(WALTZ, "landing", "timing") == [None, 36, 18, 24, 0, 0, 24, 0]
    assert of_each_note(WALTZ, "past_bar_line", "timing") == [None, None, -18, -12, 0, 0, -12, 24]
    assert of_each_note(WALTZ, "as_1_bar_back", "timing")[4:7] == [0, 1, -1]


@pytest.mark.parametrize("name", NAMES)
def test_every_slot_is_declared_with_words_for_every_value(name):
    viewpoint = find(name)
    for value in range(-24, 25):
        assert viewpoint.words(value)
        assert viewpoint.noun is None or viewpoint.noun(value)


@pytest.mark.parametrize(
    ("feature", "words"),
    [
        ([("interval", 0, -2, -2), ("interval", 1, 5, 5)], "after a rising fourth, falls a tone"),
        ([("key_degree", 0, 19, 19)], "is the fifth of a minor key"),
        ([("repeat", 0, 4, 127)], "continues an exact repeat of 4 notes (or more)"),
        (
            [("bar_place", 0, 0, 0), ("contour", 2, -1, -1), ("times_heard", 0, -127, 0)],
            "2 notes after a fall, is new to the piece, when it lands on the downbeat",
        ),
    ],
)
def test_descriptions(feature, words):
    viewpoints = {name: find(name) for name in NAMES}
    assert wording.describe(tuple(Condition(*c) for c in feature), viewpoints) == words


@pytest.mark.parametrize("mistyped", ["PQ", "", "F4", "*I", "Full", None])
def test_a_mistyped_configuration_lists_the_valid_names(mistyped):
    with pytest.raises(pulse.PulseError, match=r"'full', 'pitch'.*P, I, C, X, F1, F2, F3, T, K"):
        pulse.Pulse(mistyped)
