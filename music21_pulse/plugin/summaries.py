"""A piece's surprisal, entropy and phrases, summarised as the columns of the PL extractors.

Every summary leaves out the events that a model gives no probability, such as a first note.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from music21_pulse.classification.makers import Block, ColumnMaker
from music21_pulse.errors import MelodyError
from music21_pulse.melody import Melody, starts
from music21_pulse.models.base import Model
from music21_pulse.models.loading import load
from music21_pulse.reading import Parts
from music21_pulse.reading.chords import read_progressions
from music21_pulse.sequences import Progression
from music21_pulse.targets import NO_SYMBOL

PROFILE_LENGTH = 8

_STATISTICS = {"Mean": "mean", "Spread": "standard deviation", "Maximum": "maximum"}
_MEASURES = ("surprisal", "entropy")

Floats = NDArray[np.float64]


def _block(name: str, meaning: str, variants: dict[str, str] | None = None) -> Block:
    """Describe one column, or one for each variant, whose words fill the gap in ``meaning``."""
    label = name.replace(" ", "_")
    if variants is None:
        return Block(name, meaning, {label: meaning})
    columns = {f"{label}_{suffix}": meaning.format(words) for suffix, words in variants.items()}
    first, *_, last = variants.values()
    return Block(
        name, meaning.format(f"{first} {'and' if len(variants) == 2 else 'to'} {last}"), columns
    )


def _statistic_blocks(subject: str, what: str, statistics: Iterable[str]) -> list[Block]:
    """Describe statistics of both measures. ``what`` has a gap for the measure."""
    return [
        _block(
            f"{subject} {measure.title()} {word}",
            f"{_STATISTICS[word]} of {what.format(measure)}, in bits",
        )
        for measure in _MEASURES
        for word in statistics
    ]


def _measures(model: Model, pieces: Sequence[Any]) -> list[list[Floats]]:
    """Return the known surprisals of each piece, and then the known entropies."""
    scores = model.score_notes(pieces)
    known = ~np.isnan(scores.probability)
    if not known.any():
        target = model.target_
        raise MelodyError(
            f"{pieces[0].label}: too few {target.event}s to predict any {target.name}"
        )
    bounds = np.concatenate([[0], known.cumsum()])[starts(pieces)][1:-1]
    return [np.split(values[known], bounds) for values in (scores.surprisal, scores.entropy)]


def _mean(arrays: Iterable[Floats]) -> float:
    """Pool the known values of some arrays. The mean of none is missing."""
    values = np.concatenate([[], *arrays])
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan


def _means_and_spreads(measures: list[list[Floats]]) -> list[Floats]:
    pooled = map(np.concatenate, measures)
    return [np.array([value]) for values in pooled for value in (values.mean(), values.std())]


def profile(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Average over equal runs of notes. A note on a boundary is shared between its two runs.

    >>> profile(np.array([1.0, 3.0]))
    array([1., 1., 1., 1., 3., 3., 3., 3.])
    """
    count = len(values)
    edges = np.arange(PROFILE_LENGTH + 1) * (count / PROFILE_LENGTH)
    totals = np.interp(edges, np.arange(count + 1), np.concatenate([[0], values.cumsum()]))
    return np.diff(totals) * (PROFILE_LENGTH / count)


class Expectation(ColumnMaker):
    """Surprisal and entropy under any model of melodies: three statistics of each, and profiles."""

    def __init__(self, target: str, parts: Parts, model: Model | None = None) -> None:
        """Without a model, the target's bundled one is opened when it is first needed."""
        runs = {str(run): f"run {run}" for run in range(1, PROFILE_LENGTH + 1)}
        blocks = _statistic_blocks(target.title(), f"the notes' {target} {{}}", _STATISTICS)
        blocks += (
            _block(
                f"{target.title()} {measure.title()} Profile",
                f"mean {target} {measure} in {{}} of {PROFILE_LENGTH} equal runs of notes, in bits",
                runs,
            )
            for measure in _MEASURES
        )
        super().__init__(blocks, parts)
        self.target = target
        if model is not None:
            self.model = model

    @cached_property
    def model(self) -> Model:
        return load(target=self.target)

    def score(self, melodies: Sequence[Melody]) -> list[Floats]:
        summaries, profiles = [], []
        surprisals, entropies = _measures(self.model, melodies)
        informed = list(map(self._after_opening, melodies, entropies, strict=True))
        for lines, peaks in ((surprisals, surprisals), (entropies, informed)):
            values, peak = np.concatenate(lines), np.fmax.reduce(np.concatenate([[np.nan], *peaks]))
            summaries += [values.mean(), values.std(), peak]
            weighted = [len(line) * profile(line) for line in lines if len(line)]
            profiles.append(np.sum(weighted, axis=0) / len(values))
        return [*np.array(summaries)[:, None], *profiles]

    def _after_opening(self, melody: Melody, entropy: Floats) -> Floats:
        """Drop the entropy of an event with no context: it is the same in all, and the highest."""
        events = np.count_nonzero(self.model.target_.symbols([melody]) != NO_SYMBOL)
        return entropy[1:] if len(entropy) == events else entropy


class Phrases(ColumnMaker):
    """The phrases that the bundled segmenter finds in the tune, and surprisal at their edges."""

    def __init__(self) -> None:
        units = {"Notes": "notes", "Quarters": "quarter notes"}
        blocks = [
            _block("Phrase Length", "mean length of a phrase, in {}", units),
            _block(
                "Phrase Regularity",
                "mean ratio of the shorter to the longer of two phrases in a row",
            ),
            _block(
                "Phrase Start Surprisal", "mean pitch surprisal of a phrase's first note, in bits"
            ),
            _block("Phrase End Surprisal", "mean pitch surprisal of a phrase's last note, in bits"),
        ]
        super().__init__(blocks, "melody")

    def score(self, melodies: Sequence[Melody]) -> list[Floats]:
        surprisals = np.split(load().score_notes(melodies).surprisal, starts(melodies)[1:-1])
        all_ends = load(target="phrase").segment_all(melodies)
        notes, quarters, ratios, at_starts, at_ends = [], [], [], [], []
        for melody, surprisal, ends in zip(melodies, surprisals, all_ends, strict=True):
            firsts = np.concatenate([[0], ends[:-1] + 1])
            finish = melody.onset[-1] + melody.duration[-1]
            notes.append(ends + 1.0 - firsts)
            quarters.append(np.diff(melody.onset[firsts], append=finish))
            lengths = quarters[-1] if (quarters[-1] > 0).all() else notes[-1]
            pairs = np.sort([lengths[:-1], lengths[1:]], axis=0)
            ratios.append(pairs[0] / pairs[1])
            at_starts.append(surprisal[firsts])
            at_ends.append(surprisal[ends])
        blocks = [[notes, quarters], [ratios], [at_starts], [at_ends]]
        return [np.array(list(map(_mean, columns))) for columns in blocks]


class InContext(ColumnMaker):
    """Every part among the others, under the bundled polyphonic model."""

    def __init__(self) -> None:
        what = "every note's pitch {} among the other parts"
        outer = {"Top": "the top part", "Bottom": "the bottom part"}
        blocks = _statistic_blocks("Context", what, ("Mean", "Spread"))
        blocks += (
            _block(
                f"Context {measure.title()}",
                f"mean pitch {measure} of {{}} among the others, in bits",
                outer,
            )
            for measure in _MEASURES
        )
        super().__init__(blocks, "all")

    def score(self, melodies: Sequence[Melody]) -> list[Floats]:
        measures = _measures(load(features="polyphonic"), melodies)
        # A piece may hold several scores, and the parts of each share a texture.
        keys = [id(melody if melody.texture is None else melody.texture) for melody in melodies]
        scores = [list(parts) for _, parts in groupby(range(len(keys)), keys.__getitem__)]
        outer = [
            np.array([_mean(lines[parts[end]] for parts in scores) for end in (0, -1)])
            for lines in measures
        ]
        return [*_means_and_spreads(measures), *outer]


class Chords(ColumnMaker):
    """The chord symbols, or else the sonorities, under the bundled model of chords."""

    def __init__(self) -> None:
        super().__init__(_statistic_blocks("Chord", "the chords' {}", ("Mean", "Spread")), "all")

    def score(self, melodies: Sequence[Melody]) -> list[Floats]:
        one_of_each = {id(m.texture): m for m in melodies if m.texture is not None}
        found = read_progressions(list(one_of_each.values())) if one_of_each else []
        # A restruck chord says more about the rhythm than about the harmony.
        progressions = [item.changes() for item in found if isinstance(item, Progression)]
        if not progressions:  # A lone tune has no chords, and that is no fault.
            return [np.array([np.nan]) for _ in self.blocks]
        return _means_and_spreads(_measures(load(target="chord"), progressions))
