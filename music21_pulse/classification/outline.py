"""Facts about a whole tune, such as its length and range, for the classifier.

Counts of patterns are normalised, so they cannot show these.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from music21_pulse.classification.patterns.events import gaps_and_rests
from music21_pulse.melody import Melody

#: Each fact is compared with these quantiles of the training pieces.
QUANTILES = np.arange(0.5, 8) / 8


def _variety(values: NDArray, run: int) -> float:
    """Return the share of runs that differ from all earlier ones."""
    runs = list(zip(*(values[start:].tolist() for start in range(run)), strict=False))
    return len(set(runs)) / len(runs) if runs else 1


def facts_of(melody: Melody) -> dict[str, float]:
    """Return each fact by its name. Saved trainers depend on the values and on their order."""
    pitch, final = melody.pitch, melody.pitch[-1]
    move = np.diff(pitch, prepend=pitch[0])
    gap, rest = gaps_and_rests(melody)
    log_gap = np.log2(np.maximum(gap, 1 / 24)).round(2)
    return {
        "number of notes": len(pitch),
        "length in quarter notes": gap.sum(),
        "number of bars": np.sum(np.diff(melody.bar_position) <= 0),
        "lowest pitch": pitch.min(),
        "mean pitch": pitch.mean(),
        "highest pitch": pitch.max(),
        "final pitch": final,
        "range": np.ptp(pitch),
        "spread of pitch": pitch.std(),
        "height of the lowest note against the final": pitch.min() - final,
        "mean height above the final": pitch.mean() - final,
        "height of the highest note above the final": pitch.max() - final,
        "height of the first note against the final": pitch[0] - final,
        "number of different pitches": len(np.unique(pitch)),
        "number of different pitch classes": len(np.unique(pitch % 12)),
        "number of different note values": len(np.unique(log_gap)),
        "mean size of interval": abs(move).mean(),
        "widest leap": abs(move).max(),
        "excess of rises over falls": np.sign(move).mean(),
        "share of repeated notes": np.mean(move == 0),
        "share of leaps": np.mean(abs(move) > 2),
        "shortest note value": log_gap.min(),
        "mean note value": log_gap.mean(),
        "longest note value": log_gap.max(),
        "spread of note values": log_gap.std(),
        "contrast between neighbouring note values": abs(
            np.diff(log_gap, prepend=log_gap[0])
        ).mean(),
        "share of notes followed by a rest": rest.mean(),
        "variety of three-note figures": _variety(pitch, 3),
        "variety of six-note figures": _variety(pitch, 6),
        "variety of four-interval figures": _variety(move, 4),
        "variety of four-note rhythms": _variety(log_gap, 4),
        "variety of eight-note rhythms": _variety(log_gap, 8),
    }


FACTS = tuple(facts_of(Melody([60])))


def mean_facts(melodies: Sequence[Melody]) -> NDArray[np.float64]:
    """Return the facts averaged over some melodies. An unknown one is 0."""
    facts = np.mean([list(facts_of(melody).values()) for melody in melodies], axis=0)
    return np.nan_to_num(facts).round(6)  # Rounded, so that ties with a quantile stay ties.


class Outline:
    """Which side of each quantile a piece's facts lie on."""

    def __init__(self, cuts: ArrayLike) -> None:
        self.cuts = np.array(cuts, dtype=np.float64).reshape(len(QUANTILES), -1)
        if self.cuts.shape[1] != len(FACTS):
            raise ValueError("the quantiles do not match the facts")

    @classmethod
    def of(cls, facts: ArrayLike) -> Outline:
        """Take the quantiles of a table with a row of ``mean_facts`` for each piece."""
        return cls(np.quantile(np.asarray(facts), QUANTILES, axis=0, method="lower"))

    def matrix(self, facts: ArrayLike) -> NDArray[np.float64]:
        """Return a row of unit length per piece, with all the facts for each quantile in turn."""
        above = np.asarray(facts)[:, None] > self.cuts
        return np.where(above, 1, -1).reshape(len(above), -1) / self.cuts.size**0.5
