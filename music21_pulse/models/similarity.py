"""How alike tunes are, by aligning them note against note."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from music21_pulse._kernels import alignment
from music21_pulse._kernels.alignment import GROUP_SIZE, N_BINS, N_FIELDS
from music21_pulse.errors import MelodyError, SettingError
from music21_pulse.melody import Melody, starts
from music21_pulse.models.loading import load
from music21_pulse.models.segmenter import Segmenter
from music21_pulse.parallel import run_jobs
from music21_pulse.reading import Source, read

if TYPE_CHECKING:
    import pandas as pd

#: An alignment takes time in proportion to the product of the two lengths.
MAX_NOTES = 20_000

Floats = NDArray[np.float64]


class Scoring(NamedTuple):
    """What an alignment rewards. scripts/fit_similarity.py fits these to variants in Essen."""

    # The log of a note's weight, which it earns where the pitches match, rises with:
    accented: float = 0.23
    long: float = 0.36
    repeated: float = 0.07
    rare: float = 0.15
    # What a note earns for being paired at all, as a share of its weight:
    credit: float = 0.86
    # What two paired notes lose for each unit by which they differ in:
    accent: float = 1.07
    length: float = 0.37
    place: float = 2.29
    place_in_phrase: float = 3.12
    departure: float = 0.3
    next_length: float = 0.2
    #: The cost of skipping a run of notes.
    gap: float = 4.84
    #: How far a score is measured against the lesser of the tunes' own scores, not the greater.
    lesser: float = 0.33


class Described(NamedTuple):
    """A tune's notes, in terms that neither transposition nor tempo changes."""

    pitch: Floats  #: Semitones above the tune's centre.
    accent: Floats  #: Metrical levels above the tune's mean.
    length: Floats  #: Doublings of the time to the next note, above the tune's mean.
    place: Floats  #: From 0 at the start to 1 at the end.
    place_in_phrase: Floats  #: The same, within the phrase that the bundled segmenter expects.
    approach: Floats  #: The interval from the note before, with leaps all alike.
    rarity: Floats  #: How seldom the tune has this pitch.
    profile: Floats  #: The time spent on each pitch.


def similarity(
    melodies: Source, others: Source | None = None, *, n_jobs: int | None = None
) -> NDArray[np.float64]:
    """Return how alike each melody (a row) is to each of the others (a column), from 0 to 1.

    Without ``others``, the melodies are compared among themselves. A value depends on its two
    melodies alone, and not on their keys or tempos.

    >>> tune = Melody([60, 62, 64, 65, 67, 67])
    >>> similarity(tune, tune.replace(pitch=tune.pitch + 5)).round(3)
    array([[1.]])
    """
    rows = describe(read(melodies))
    columns = None if others is None else describe(read(others))
    return compare(rows, columns, Scoring(), n_jobs)


def nearest(
    melodies: Sequence[Melody], others: Sequence[Melody] | None, count: int, n_jobs: int | None
) -> pd.DataFrame:
    """Return a table of the ``count`` others that are most like each melody."""
    import pandas as pd

    if others is None and len(melodies) < 2:
        raise SettingError("there is only one tune, and nothing to compare it with")
    matrix = similarity(melodies, others, n_jobs=n_jobs)
    candidates = melodies if others is None else others
    rows = []
    for row, (melody, values) in enumerate(zip(melodies, matrix, strict=True)):
        ranked = np.argsort(-values, kind="stable")
        ranked = ranked[ranked != row] if others is None else ranked
        for rank, other in enumerate(ranked[:count], 1):
            rows.append((melody.id, rank, candidates[other].id, values[other]))
    return pd.DataFrame(rows, columns=["id", "rank", "nearest", "similarity"])


def describe(melodies: Sequence[Melody]) -> list[Described]:
    for melody in melodies:
        if not 0 < len(melody) <= MAX_NOTES:
            raise MelodyError(
                f"{melody.label}: {len(melody):,} notes; similarity takes from 1 to {MAX_NOTES:,}"
            )
    # Variants are often barred differently, so their phrases are found without the bars.
    unbarred = [Melody(melody.pitch, melody.onset, melody.duration) for melody in melodies]
    segmenter: Segmenter = load(target="phrase")
    return list(map(_described, melodies, segmenter.probabilities(unbarred), strict=True))


def _described(melody: Melody, phrase_ends: Floats) -> Described:
    waits = np.append(np.diff(melody.onset), melody.duration[-1])
    length = _centred_log(waits).clip(-2, 2)
    time = np.exp2(length)
    pitch = melody.pitch - melody.pitch[0]
    pitch -= round(pitch.mean())
    bins = (pitch + N_BINS // 2).clip(0, N_BINS - 1)
    place = (time.cumsum() - time / 2) / time.sum()
    # Later and higher notes count a little more, so that two transpositions do not tie.
    tilt = 1 + np.sqrt(place) / 20 + bins / 1000
    shares = np.bincount(bins, time * tilt, N_BINS) / time.sum()
    rarity = -np.log2(shares[bins])
    return Described(
        pitch=pitch.astype(np.float64),
        accent=_centred_log(melody.beat_strength).clip(-2, 2),
        length=length,
        place=place,
        place_in_phrase=_place_in_phrase(time, phrase_ends),
        approach=np.diff(pitch, prepend=pitch[0]).clip(-3, 3),
        rarity=(rarity - rarity.mean()).clip(-2, 2),
        profile=np.sqrt(shares),
    )


def _place_in_phrase(time: Floats, phrase_ends: Floats) -> Floats:
    """Compare the expected time since a phrase's first note with that until its last."""
    steps = list(zip(time[:-1].tolist(), (1 - phrase_ends[:-1]).tolist(), strict=True))

    def extend(so_far: float, step: tuple[float, float]) -> float:
        wait, goes_on = step
        return (so_far + wait) * goes_on

    since = np.array(list(accumulate(steps, extend, initial=0.0)))
    until = np.array(list(accumulate(reversed(steps), extend, initial=0.0)))[::-1]
    return since / np.maximum(since + until, 1e-9)


def _centred_log(values: Floats) -> Floats:
    """Return doublings above the mean. What is unknown counts as average."""
    known = values > 0
    logs = np.zeros(len(values))
    if known.any():
        logs[known] = np.log2(values[known])
        logs[known] -= logs[known].mean()
    return logs


class _Packed:
    """Tunes as the kernel takes them, shortest first, so that a group's lengths are alike."""

    def __init__(self, tunes: Sequence[Described], scoring: Scoring) -> None:
        self.order = np.argsort([len(tune.pitch) for tune in tunes], kind="stable")
        tunes = [tunes[number] for number in self.order.tolist()]
        self.starts = starts([tune.pitch for tune in tunes])
        self.profiles = np.array([tune.profile for tune in tunes], np.float32)
        joined = Described(*map(np.concatenate, zip(*tunes, strict=True)))
        weight = np.exp(
            scoring.accented * joined.accent
            + scoring.long * joined.length
            + scoring.repeated * (joined.approach == 0)
            + scoring.rare * joined.rarity
        )
        departure, next_length = np.roll([joined.approach, joined.length], -1, axis=1)
        departure[self.starts[1:] - 1] = next_length[self.starts[1:] - 1] = 0
        fields = [
            joined.pitch,
            weight,
            scoring.accent * joined.accent,
            scoring.length * joined.length,
            scoring.place * joined.place,
            scoring.place_in_phrase * joined.place_in_phrase,
            scoring.departure * departure,
            scoring.next_length * next_length,
        ]
        self.notes = np.stack(fields, axis=1, dtype=np.float32)
        #: What each tune scores against itself.
        self.own_scores = 2 * (1 + scoring.credit) * np.add.reduceat(weight, self.starts[:-1])

    def group(
        self, members: range
    ) -> tuple[NDArray[np.float32], NDArray[np.int64], NDArray[np.float32]]:
        """Return some tunes side by side: their notes, lengths and profiles."""
        lengths = np.zeros(GROUP_SIZE, np.int64)
        lengths[: len(members)] = np.diff(self.starts[members.start : members.stop + 1])
        notes = np.zeros((lengths.max(), N_FIELDS, GROUP_SIZE), np.float32)
        profiles = np.zeros((N_BINS, GROUP_SIZE), np.float32)
        for seat, tune in enumerate(members):
            notes[: lengths[seat], :, seat] = self.notes[self.starts[tune] : self.starts[tune + 1]]
            profiles[:, seat] = self.profiles[tune]
        return notes, lengths, profiles


def compare(
    rows: Sequence[Described],
    columns: Sequence[Described] | None,
    scoring: Scoring,
    n_jobs: int | None = None,
) -> Floats:
    """Return the similarities of described tunes. Without ``columns``, those among the rows."""
    matrix = np.empty((len(rows), len(rows if columns is None else columns)))
    if not matrix.size:
        return matrix
    if columns is not None and len(columns) < min(len(rows), GROUP_SIZE):
        return compare(columns, rows, scoring, n_jobs).T  # Fills the groups.
    down = _Packed(rows, scoring)
    across = down if columns is None else _Packed(columns, scoring)

    def fill(first: int) -> None:
        members = range(first, min(first + GROUP_SIZE, matrix.shape[1]))
        n_rows = members.stop if columns is None else len(rows)
        scores = alignment.align(
            down.notes,
            down.starts[: n_rows + 1],
            down.profiles,
            *across.group(members),
            scoring.credit,
            scoring.gap,
        )[:, : len(members)]
        own = down.own_scores[:n_rows, None], across.own_scores[members]
        lesser, greater = np.minimum(*own), np.maximum(*own)
        values = np.minimum(scores / (lesser**scoring.lesser * greater ** (1 - scoring.lesser)), 1)
        if columns is None:
            values[first:] = np.maximum(values[first:], values[first:].T)
            matrix[np.ix_(across.order[members], down.order[:n_rows])] = values.T
        matrix[np.ix_(down.order[:n_rows], across.order[members])] = values

    firsts = range(0, matrix.shape[1], GROUP_SIZE)
    run_jobs(fill, firsts, n_jobs=n_jobs, description="Comparing tunes", prefer="threads")
    return matrix
