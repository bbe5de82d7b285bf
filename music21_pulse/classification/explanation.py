"""The traits behind the classifier's verdict on one piece."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from music21_pulse.classification.classifier import STEP, Classifier
from music21_pulse.classification.profiles import Profile
from music21_pulse.classification.traits import Trait, feature_traits, part_of, pattern_in
from music21_pulse.models.storage import State

REASON_COLUMNS = [
    "class",
    "against",
    "name",
    "description",
    "contribution",
    "count",
    "parts",
    "bars",
]


def reasons(
    classifier: Classifier, profile: Profile, fold: int, classes: Sequence[str]
) -> Iterator[State]:
    """Yield what the piece has more of than usual, and that favours its class over the runner-up.

    The strongest come first, one from each family of patterns and each model, as the rest of a
    family mostly says the same again.
    """
    vectoriser, vocabulary = classifier.vectoriser, classifier.vectoriser.vocabulary
    vectors = vectoriser.matrix([profile])
    first, second = np.argsort(-classifier.scores(vectors, np.array([fold]))[0], kind="stable")[:2]
    weights = STEP * (classifier.weights[fold, :-1, first] - classifier.weights[fold, :-1, second])
    excess = np.maximum(vectors.toarray()[0] - STEP * classifier.centre, 0)
    contributions = (excess * weights)[: vectoriser.starts[-1]]

    traits: list[tuple[int, Trait]] = []
    bounds = np.flatnonzero(np.diff(vocabulary.family, prepend=-1, append=-1))
    for start, end in pairwise(bounds):
        best = int(start + contributions[start:end].argmax())
        if contributions[best] > 0:
            traits.append((best, pattern_in(profile, int(vocabulary.codes[best]))))
    for start, model in zip(vectoriser.starts, vectoriser.models, strict=False):
        local = {start + t.position: t for t in feature_traits(model) if t.is_local}
        if local and contributions[best := max(local, key=contributions.__getitem__)] > 0:
            traits.append((best, local[best]))

    said = set()
    for position, trait in sorted(traits, key=lambda item: -contributions[item[0]]):
        if trait.description in said:
            continue
        said.add(trait.description)
        occurrences = list(trait.occurrences(profile))
        places = [occurrence.record(profile) for occurrence in occurrences]
        notes = {note for occurrence in occurrences for note in occurrence.notes}
        yield {
            "class": classes[first],
            "against": classes[second],
            "name": trait.name,
            "description": trait.description,
            "contribution": float(contributions[position]),
            "count": len(places),
            "parts": sorted({part_of(profile.melodies[line], note) for line, note in notes}),
            "bars": sorted({place["measure"] for place in places} - {None}),
        }
