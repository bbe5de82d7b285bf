import numpy as np
import pytest

from music21_pulse.errors import ReadError
from music21_pulse.reading import read


@pytest.fixture
def kern(melody_from):
    """Read kern written with / for a new line and , for a tab."""

    def read_kern(text):
        return melody_from("a.krn", text.replace(" / ", "\n").replace(", ", "\t"))

    return read_kern


@pytest.mark.parametrize(
    ("text", "pitches", "onsets"),
    [
        (
            "!!!no colon / **kern / 6.c / 3%2d / 0e / 4f / *-",
            [60, 62, 64, 65],
            [0, 1, 11 / 3, 35 / 3],
        ),
        ("**kern / 8cP / 8dp / qe / 4fT; / *-", [60, 62, 65], [0, 0.5, 1]),
        ("**kern / 4c [4g / 4d 4g] / 4e g / *-", [67, 67], [0, 2]),
        ("**kern / 4c / 4c] / 4d] / [4e / 4f] / *-", [60, 62, 64, 65], [0, 2, 3, 4]),
        ("**kern / 4c / =:|! / 4c] / *-", [60, 60], [0, 1]),
        ("**kern, **text / 4c, a / ., bad / 4d, egg / *-, *-", [60, 62], [0, 1]),
        ("**kern, **kern / 4C, 2g / 4D, . / 4E, 4r / *-, *-", [67, 52], [0, 2]),
        ("**kern, **kern / *, *clefX / 4C, 4gg / 4D, 4R / *-, *-", [48, 50], [0, 1]),
        ("**kern, **text / 4c, a / *x, *x / b, 4d / *-, *-", [60, 62], [0, 1]),
        (
            "**kern, **kern / *, *^ / *, *, *^ / *, *^, *, * / 1C, 4c, 4e, 4b, 4g / "
            "*, *, *v, *v, * / ., 4c, 4a, 4f / *, *v, *v, *v / ., 2g / *-, *-",
            [71, 69, 67],
            [0, 1, 2],
        ),
    ],
)
def test_notes(kern, text, pitches, onsets):
    melody = kern(text)
    assert melody.pitch.tolist() == pitches
    assert melody.onset == pytest.approx(onsets, abs=1e-6)


def test_a_mid_bar_repeat_sign_starts_no_bar(kern):
    melody = kern("**kern / *M3/4 / *MM60 / 4g / =7 / 2c / =:|! / 4d / =8 / *M6/8 / 4.e / 4.f / ==")
    assert melody.bar_position.tolist() == [2, 0, 2, 0, 1.5]
    assert melody.beat_strength.tolist() == [0.5, 1, 0.5, 1, 0.5]
    assert melody.measure.tolist() == [6, 7, 7, 8, 8]
    assert melody.seconds.tolist() == [0, 1, 3, 4, 5.5]


def test_free_time_and_missing_durations_stay_missing(kern):
    melody = kern("**kern / *M2/4 / 2c / =2 / *MX / 4d / *-")
    assert np.isnan(melody.bar_position).tolist() == [False, True]
    assert np.isnan(kern("**kern / c / d / *-").onset).all()


def test_pieces_end_to_end(tmp_path):
    (tmp_path / "a.krn").write_text("**kern\n4c\n*-\n!!!!SEGMENT: b\n**kern\n4d\n*-\n")
    assert [melody.pitch.tolist() for melody in read(tmp_path)] == [[60], [62]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("**kern / 4c / 4d", "truncated"),
        ("**mens / Sc / *-", "no ..kern spine"),
        ("**kern / 4c / 4 / *-", "not a note"),
        ("**kern, **kern / 4c / *-, *-", "2 tab-separated spines"),
        ("**kern, **kern / 2c, 4e / 4d, 4f / *-, *-", "rhythms disagree"),
        ("**kern / *+ / *, **kern / 4c, 4e / *-, *-", "spine added"),
    ],
)
def test_what_cannot_be_read_is_named(kern, text, cause):
    with pytest.raises(ReadError, match=cause):
        kern(text)
