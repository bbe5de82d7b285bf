import numpy as np
import pytest
from hypothesis import given

import music21_pulse as pulse
from music21_pulse._kernels import encoding
from music21_pulse.targets import PitchTarget, target_named
from music21_pulse.viewpoints.encoder import Column, Encoder
from music21_pulse.viewpoints.viewpoint import CAUSES, REGISTER, UNDEFINED, find
from tests import notation, reference

NAMES = [name for name in encoding.FUNCTIONS if ":" not in name]


def encoder_of(names, lag=0, target="pitch"):
    columns = [Column(find(name), lag) for name in names]
    return Encoder(columns, target_named(target), {"rhythm", "texture"})


def encode(melody, names, lag=0, target="pitch"):
    return encoder_of(names, lag, target).encode([melody])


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


def test_the_echo_memory_reaches_back_exactly_one_window():
    pitches = np.random.default_rng(0).integers(60, 64, 700).tolist()
    found = of_each_note(pulse.Melody(pitches), "repeat")
    for i in range(250, 700, 7):
        assert found[i] == reference.longest_run(pitches[:i], pitches[i])


@given(reference.pitch_lists(min_size=4))
def test_echo_grades_the_votes_of_like_moments(pitches):
    head, n = PitchTarget().resemblance()["echo"][0].astype(float), len(pitches) - 1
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


@pytest.mark.parametrize(
    ("bars", "numbers", "lengths"),
    [
        ("| C4 D4 | C4 D4 | C4 D4 E4 F4 | C4:4 | C4", [1, 2, 3, 4, 5], [None, 24, 24, 48, 48]),
        ("| C4:3 | C4:3 | C4 | C4:3 | C4", [1, 2, 3, 4, 5], [None, 36, 36, 12, 36]),
        ("| C4:2 | C4:2 | C4:2 | r:2 | C4", [1, 2, 3, 5], [None, 24, 24, 24]),
    ],
)
def test_bars_are_counted_through_changes_of_length_and_rests(bars, numbers, lengths):
    melody = notation.melody(bars)
    downbeats = np.flatnonzero(melody.bar_position == 0)
    for name, expected in ("bar_number", numbers), ("bar_length", lengths):
        assert [of_each_note(melody, name)[i] for i in downbeats] == expected


@pytest.mark.parametrize("name", NAMES)
def test_each_viewpoint_gives_the_value_of_its_example(name):
    viewpoint = find(name)
    notes, value = viewpoint.example
    target = "timing" if set(viewpoint.lags) == {"timing"} and name != "degree" else "pitch"
    assert of_each_note(notation.melody(notes), name, target)[-1] == value
    assert viewpoint.family in CAUSES


def test_a_timing_model_sees_the_step_and_degree_of_the_note_that_has_begun():
    contexts = encode(
        notation.melody("D4 F#4 A4 D4 E4 D4"), ["step", "degree"], 1, "timing"
    ).contexts
    assert contexts[:, 5].tolist() == [1, 2]


@pytest.mark.parametrize("target", ["pitch", "timing"])
def test_blocks_and_a_growing_piece_give_what_the_whole_does(target, songs):
    columns = [Column(v, lag) for v in REGISTER.values() for lag in v.lags.get(target, ())]
    encoder = Encoder(columns, target_named(target), {"rhythm"})
    whole = encoder.encode(songs)
    parts = list(encoder.hear(encoder.listener(), songs))
    assert len(parts) > 2
    open_lanes = (whole.candidates >= 0)[None]
    assert np.array_equal(
        np.hstack([p.targets for p in parts]) * open_lanes, whole.targets * open_lanes
    )
    contexts = np.hstack([p.contexts[:, : len(p)] for p in parts])
    assert np.array_equal(contexts, whole.contexts[:, : len(whole)])
    listener, song = encoder.listener(), songs[0]
    for i in range(1, len(song)):
        guessed = song[: i + 1].replace(pitch=[*song.pitch[:i], 30])
        last = encoder.hear_more(listener, guessed)
        assert np.array_equal(last.targets[:, 0, :31], whole.targets[:, i, :31])
        assert np.array_equal(last.contexts[:, 0], whole.contexts[:, i])


@pytest.mark.parametrize("mistyped", ["PQ", "", "F4", "*I", "Full", None])
def test_a_mistyped_configuration_lists_the_valid_names(mistyped):
    with pytest.raises(
        pulse.PulseError, match=r"'full', 'pitch', 'polyphonic'.*P, I, C, X, F1, F2, F3, T, K"
    ):
        pulse.Pulse(mistyped)
