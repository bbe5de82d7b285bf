"""A fitted model of phrase ends, for tunes of which one thing is given: pitch, rhythm or metre."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from music21_pulse.learning import wording
from music21_pulse.melody import Melody, stack
from music21_pulse.models.layer import MAX_WEIGHT, Layer
from music21_pulse.models.segmenter.cues import Cues
from music21_pulse.models.segmenter.evidence import YES, Evidence, describe
from music21_pulse.models.segmenter.lattice import Lattice
from music21_pulse.models.segmenter.note_cues import note_cues
from music21_pulse.models.segmenter.phrase_cues import phrase_cues
from music21_pulse.models.segmenter.training import fit_notes, fit_phrases
from music21_pulse.models.segmenter.tunes import Floats, Given, Tunes
from music21_pulse.models.storage import State
from music21_pulse.settings import check_number

#: Phrases are learned from as many tunes as have this many steps in their lattice.
MOST_STEPS = {"pitch": 200_000, "rhythm": 300_000, "metre": 600_000}


class Divider:
    """The features of notes and of phrases.

    ``trust`` is the factor on the notes' log odds in a phrase's score. ``threshold`` is the
    probability over which an end is worth reporting.
    """

    def __init__(
        self, given: Given, notes: Layer, phrases: Layer, trust: float, threshold: float
    ) -> None:
        self.given, self.trust, self.threshold = given, trust, threshold
        of_notes, of_phrases = _every_cue(given)
        self.notes, self.phrases = Evidence(notes, of_notes), Evidence(phrases, of_phrases)

    @classmethod
    def fitted(cls, melodies: Sequence[Melody], given: Given, seed: int) -> Divider:
        order = np.random.default_rng(seed).permutation(len(melodies))
        melodies = [melodies[k] for k in order.tolist()]
        tunes = Tunes(melodies, given)
        marked = ((stack(melodies, "phrase_end") > 0) | tunes.is_last).astype(np.float64)
        cues = note_cues(tunes)
        notes, log_odds = fit_notes(tunes, cues, marked, seed)

        lattice = Lattice(tunes, log_odds)
        if len(lattice.phrase) > MOST_STEPS[given]:
            tunes = Tunes(melodies[: tunes.tune[lattice.step_end[MOST_STEPS[given]]] + 1], given)
            marked, cues = marked[tunes.note], cues.at(tunes.note)
            lattice = Lattice(tunes, log_odds[tunes.note])
        cues = phrase_cues(lattice, cues)
        divider = cls(given, notes, *fit_phrases(lattice, cues, marked), threshold=0.5)

        # The F1 score is highest at a threshold of half its own value.
        chances, marked = divider._chances(lattice, cues)[~tunes.is_last], marked[~tunes.is_last]
        found = chances > 0.35
        f1 = 2 * marked[found].sum() / (found.sum() + marked.sum())
        divider.threshold = round(float(np.clip(f1 / 2, 0.2, 0.5)), 2)
        return divider

    def _chances(self, lattice: Lattice, cues: Cues) -> Floats:
        own = self.trust * lattice.log_odds[lattice.step_end]
        return lattice.end_probabilities(own + self.phrases.scores(cues))

    def probabilities(self, melodies: Sequence[Melody]) -> list[Floats]:
        """Return the probability that each note ends a phrase."""
        tunes = Tunes(melodies, self.given)
        cues = note_cues(tunes)
        lattice = Lattice(tunes, self.notes.scores(cues))
        chances = self._chances(lattice, phrase_cues(lattice, cues))
        # A note that the lattice left out keeps the chance that its neighbours give it.
        left_out = np.bincount(lattice.end, minlength=len(chances)) == 0
        chances[left_out] = 1 / (1 + np.exp(-lattice.log_odds[left_out]))
        return np.split(chances, tunes.starts[1:-1])

    def feature_rows(self) -> list[tuple[Any, ...]]:
        """Return each feature's name, description, weight in a division's score, and support."""
        of_notes, of_phrases = _every_cue(self.given)
        return [
            (
                "__".join(
                    filter(None, [about, wording.name(tuple(c for c in feature if c != YES))])
                ),
                f"{opening}: {describe(feature, cues)}",
                factor * weight,
                support,
            )
            for about, opening, layer, cues, factor in (
                ("end", "the note ends a phrase", self.notes.layer, of_notes, self.trust),
                (
                    "phrase",
                    "the passage up to the note is a phrase",
                    self.phrases.layer,
                    of_phrases,
                    1,
                ),
            )
            for feature, weight, support in zip(
                layer.features, layer.weights, layer.support, strict=True
            )
        ]

    def state(self) -> State:
        layers = {"notes": self.notes.layer.state(), "phrases": self.phrases.layer.state()}
        return layers | {"trust": self.trust, "threshold": self.threshold}

    @classmethod
    def from_state(cls, given: Given, state: State) -> Divider:
        check_number("trust", state["trust"], lowest=-MAX_WEIGHT)
        check_number("threshold", state["threshold"])
        notes, phrases = Layer.from_state(state["notes"]), Layer.from_state(state["phrases"])
        return cls(given, notes, phrases, state["trust"], state["threshold"])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_state, (self.given, self.state())


@cache
def _every_cue(given: Given) -> tuple[Cues, Cues]:
    """Return the cues of notes and of phrases, which are declared as they are worked out."""
    tunes = Tunes([Melody([60, 62], [0, 1], [1, 1], [0, 0], [1, 1])], given)
    of_notes = note_cues(tunes)
    return of_notes, phrase_cues(Lattice(tunes, np.zeros(2)), of_notes)
