"""The viewpoints that count a melody's habits, against their definitions in plain Python."""

from collections import Counter

import numpy as np
import pytest

import music21_pulse as pulse
from tests import reference
from tests.test_viewpoints import encode, encoder_of, known

COUNT_GRADES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)


def graded(count):
    return sum(count >= least for least in COUNT_GRADES)


def definitions(melody, i, candidate):
    """Return each viewpoint's value if note i were the candidate."""
    heard, places = melody.pitch[:i].tolist(), melody.bar_position
    moves, move = np.diff(heard).tolist(), candidate - heard[-1]
    in_place = [k for k in range(i) if places[k] == places[i]]
    time = Counter()
    for pitch, length in zip(heard, np.diff(melody.onset), strict=False):
        time[pitch % 12] += min(length, 4)
    passed = range(min(candidate, heard[-1]) + 1, max(candidate, heard[-1]))
    own_steps = min(1 + sum(pitch % 12 in time for pitch in passed), 6)
    same_size = sum(abs(other) == abs(move) for other in moves)
    related = sum(time[(candidate + semitones) % 12] for semitones in (0, 5, 7))
    return {
        "preceded_pitch": graded(sum(heard[k : k + 2] == [candidate, heard[-1]] for k in range(i))),
        "pitch_in_place": graded(sum(heard[k] == candidate for k in in_place)),
        "step_in_place": graded(
            sum(reference.steps(moves[k - 1]) == reference.steps(move) for k in in_place if k)
        ),
        "size_heard": 20 * same_size // len(moves) if moves and abs(move) <= 12 else None,
        "fifths_heard": int(10 * related // time.total()),
        "own_step": reference.sign(move) * own_steps if abs(move) <= 12 else None,
    }


@pytest.mark.parametrize(
    ("seed", "pitches"), [(0, [60, 62]), (1, range(55, 72, 2)), (2, range(60, 80))]
)
def test_every_candidate_has_the_value_of_the_definition(seed, pitches):
    rng = np.random.default_rng(seed)
    lengths = rng.choice([0.5, 1, 1, 2, 6], 700)
    melody = pulse.Melody(rng.choice(pitches, 700), duration=lengths)
    melody = melody.replace(bar_position=melody.onset % 2)
    names = list(definitions(melody, 1, 60))
    encoded = encode(melody, names)
    for i in [*range(1, 12), *range(12, 700, 43)]:
        for lane, candidate in enumerate(encoded.candidates[i, :31].tolist()):
            found = dict(zip(names, known(encoded.targets[:, i, lane]), strict=True))
            assert found == definitions(melody, i, candidate)


def test_habits_start_afresh_in_each_piece(songs):
    names = [*definitions(songs[0], 1, 60), "from_turn", "from_first_downbeat", "from_beat"]
    alone = encode(songs[1], names).targets
    together = encoder_of(names).encode(songs[:2], carry_over=True).targets
    assert np.array_equal(together[:, len(songs[0]) :], alone)
