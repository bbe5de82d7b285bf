"""The public face of the model of phrase ends."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

import numpy as np

from music21_pulse.errors import NotFittedError, SettingError
from music21_pulse.melody import Melody, stack
from music21_pulse.models.segmenter.divider import Divider
from music21_pulse.models.segmenter.sections import LONG, cuts, in_sections, sections
from music21_pulse.models.segmenter.tunes import GIVEN, Floats, Given, Ints, what_is_given
from music21_pulse.models.storage import State, Storable
from music21_pulse.parallel import progress
from music21_pulse.reading import Source, read
from music21_pulse.settings import Configurable, check_choice, check_number
from music21_pulse.targets.pieces import one_melody

if TYPE_CHECKING:
    import pandas as pd

FEWEST_ENDS = 4  #: Marked ends, other than last notes, that there must be to learn from.
_BATCH = 32  # Tunes or sections that are worked on together.


class Segmenter(Configurable, Storable):
    """Finds the notes that end phrases, as it learned to from melodies with ``phrase_end`` marks.

    It looks at the whole melody, and neither transposition nor tempo changes its answer. It learns
    three lists of features: for melodies with a metre, with rhythm but no metre, and with pitches
    alone. ``pulse.load(target="phrase")`` opens one that has learned from folk songs.

    Parameters
    ----------
    seed
        Decides how the melodies are shared among the fits that are averaged.
    """

    kind = "segmenter"

    def __init__(self, *, seed: int = 0) -> None:
        self.seed = seed
        self._dividers: dict[Given, Divider] = {}

    def fit(self, source: Source) -> Self:
        """Learn from the melodies in ``source`` that mark their phrases, and ignore the others."""
        check_number("seed", self.seed, whole=True)
        tunes = []
        for melody in read(source):
            if (melody.phrase_end[:-1] > 0).any():
                is_long = len(melody) > LONG
                tunes += (
                    sections(melody, cuts(np.nan_to_num(melody.phrase_end)))
                    if is_long
                    else [melody]
                )
        known = [GIVEN.index(what_is_given(tune)) for tune in tunes]
        dividers = {}
        for level, given in enumerate(progress(GIVEN, "Learning phrases", len(GIVEN))):
            usable = [tune for tune, own in zip(tunes, known, strict=True) if own >= level]
            # A few tunes with a metre would teach less than many without.
            if _inner_ends(usable) >= max(FEWEST_ENDS, _inner_ends(tunes) / 10):
                dividers[given] = Divider.fitted(usable, given, self.seed)
        if not dividers:
            raise SettingError(
                f"the melodies mark {_inner_ends(tunes)} phrase ends before their last notes, and "
                f"at least {FEWEST_ENDS} are needed: give phrase_end, kern's braces, or fermatas"
            )
        self._dividers = dividers
        return self

    def segment(self, melody: Source) -> Ints:
        """Return the positions, from 0, of the notes that end a phrase. The last note is one."""
        return self.segment_all([one_melody(melody)])[0]

    def segment_all(self, melodies: Sequence[Melody]) -> list[Ints]:
        """Return what ``segment`` does for each melody, in less time."""
        return list(map(self._ends, melodies, self.probabilities(melodies), strict=True))

    def predict_proba(self, melody: Source) -> Floats:
        """Return, for each note, the probability that it ends a phrase."""
        return self.probabilities([one_melody(melody)])[0]

    def analyze(self, source: Source) -> pd.DataFrame:
        """Return a row per note: its ``probability`` of ending a phrase, and whether it does.

        ``phrase`` numbers each melody's phrases from 1.
        """
        import pandas as pd

        melodies = read(source)
        chances = self.probabilities(melodies)
        ends = [
            np.bincount(self._ends(melody, own), minlength=len(melody))
            for melody, own in zip(melodies, chances, strict=True)
        ]
        columns = {
            "id": [melody.id for melody in melodies for _ in range(len(melody))],
            "note": np.concatenate([np.arange(len(melody)) for melody in melodies]),
            **{field: stack(melodies, field) for field in ("measure", "onset", "pitch")},
            "probability": np.concatenate(chances),
            "phrase_end": np.concatenate(ends),
            "phrase": np.concatenate([own.cumsum() - own + 1 for own in ends]),
        }
        return pd.DataFrame(columns)

    def feature_table(self, given: Given | None = None) -> pd.DataFrame:
        """Return each feature's name, description, weight and support, the strongest first.

        ``given`` chooses the list for ``"metre"``, ``"rhythm"`` or ``"pitch"``; by default, the
        first of these that was learned. A weight multiplies the odds of a division by
        ``exp(weight)`` each time that the feature holds in it. Support is the number of marked
        phrases of which it held. Strength is ``|weight| * sqrt(support)``.
        """
        import pandas as pd

        dividers = self._fitted()
        given = given or max(dividers, key=GIVEN.index)
        check_choice("given", given, dividers)
        rows = sorted(dividers[given].feature_rows(), key=lambda row: -abs(row[2]) * row[3] ** 0.5)
        return pd.DataFrame(rows, columns=["name", "description", "weight", "support"])

    def _fitted(self) -> dict[Given, Divider]:
        if not self._dividers:
            raise NotFittedError(
                f'{self!r} is not fitted; call fit, or pulse.load(target="phrase")'
            )
        return self._dividers

    def _divider(self, melody: Melody) -> Divider:
        dividers, most = self._fitted(), GIVEN.index(what_is_given(melody))
        return dividers[
            max((given for given in GIVEN[: most + 1] if given in dividers), key=GIVEN.index)
        ]

    def probabilities(self, melodies: Sequence[Melody]) -> list[Floats]:
        """Return what ``predict_proba`` does for each melody, in less time."""
        self._fitted()
        found = [np.zeros(0)] * len(melodies)
        waiting: dict[Divider, list[int]] = {}
        for number, melody in enumerate(melodies):
            if len(melody) > LONG:
                found[number] = in_sections(melody, self.probabilities)
            elif len(melody):
                waiting.setdefault(self._divider(melody), []).append(number)
        for divider, numbers in waiting.items():
            for first in range(0, len(numbers), _BATCH):
                batch = numbers[first : first + _BATCH]
                chances = divider.probabilities([melodies[number] for number in batch])
                for number, own in zip(batch, chances, strict=True):
                    found[number] = own
        return found

    def _ends(self, melody: Melody, chances: Floats) -> Ints:
        """Of two neighbours that share the chance of one end, report the likelier."""
        if not len(melody):
            return np.zeros(0, np.int64)
        around = np.pad(chances, 1)
        peak = (chances > around[:-2]) & (chances >= around[2:])
        return np.flatnonzero((chances > 0.5) | peak & (chances > self._divider(melody).threshold))

    def _state(self) -> State:
        dividers = {given: divider.state() for given, divider in self._fitted().items()}
        return {"settings": self.get_params(), "given": dividers}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        segmenter = cls(**state["settings"])
        for given in GIVEN:
            if given == "pitch" or given in state["given"]:
                segmenter._dividers[given] = Divider.from_state(given, state["given"][given])
        return segmenter


def _inner_ends(tunes: Sequence[Melody]) -> int:
    return sum(int((tune.phrase_end[:-1] > 0).sum()) for tune in tunes)
