"""Scoring the same pieces under several models at once."""

from collections.abc import Sequence
from typing import Any

from music21_pulse.models.field import Field
from music21_pulse.models.predicting import Grader, NoteScores, batches, checked
from music21_pulse.models.pulse import Pulse


def score_jointly(models: Sequence[Pulse], pieces: Sequence[Any]) -> list[NoteScores]:
    """Return each model's ``score_notes``, computing shared viewpoints once."""
    groups: list[list[Field]] = []
    for field in dict.fromkeys(model.field_ for model in models):
        alike = (group for group in groups if group[0].encoder.hears_like(field.encoder))
        if (group := next(alike, None)) is None:
            groups.append(group := [])
        group.append(field)
    scores: dict[Field, list[NoteScores]] = {field: [] for group in groups for field in group}
    for group in groups:
        shared = group[0].encoder.with_columns(c for field in group for c in field.encoder.columns)
        listener = shared.listener()
        for batch in batches(pieces):
            graded, end = Grader(shared.target, batch), 0
            for encoded in shared.hear(listener, batch):
                end += len(encoded)
                for field in group:
                    prediction = field.predict(shared.narrowed(encoded, field.encoder))
                    scores[field].append(graded(prediction, end).scores())
    return [
        checked(NoteScores.joined(scores[model.field_]), pieces, model.target_) for model in models
    ]
