"""The per-note table."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from music21_pulse.errors import SettingError
from music21_pulse.melody import starts
from music21_pulse.models.loading import load
from music21_pulse.models.predicting import BATCH_NOTES, NoteScores, Predictive, Retention, batches
from music21_pulse.parallel import run_jobs
from music21_pulse.reading import Unreadable
from music21_pulse.targets import PitchTarget, Target

NoteTable = dict[str, NDArray[Any]]


def note_table(
    model: Predictive,
    pieces: Sequence[Any],
    *,
    distribution: bool = False,
    timing: Predictive | bool = True,
    carry_over: bool = False,
    half_life: float | None = None,
    n_jobs: int | None = None,
) -> NoteTable:
    """Return the columns of ``Model.analyze``."""
    target, retention = model.target_, Retention(carry_over, half_life).checked()
    companion = _companion(model, timing)
    scored = [piece for piece in pieces if not isinstance(piece, Unreadable)]
    symbols: NoteTable = {}
    if distribution:
        rows = np.empty((starts(scored)[-1], len(target.allowed)))
        columns = score_columns(model._scores(scored, retention, rows))
        symbols = {
            f"p_{label}": column for label, column in zip(target.labels, rows.T, strict=True)
        }
    else:
        columns = score_columns(_scored(model, scored, retention, n_jobs))
    if companion is not None:
        scores, name = _scored(companion, scored, retention, n_jobs), companion.target_.name
        columns |= {f"{name}_surprisal": scores.surprisal, f"{name}_entropy": scores.entropy}
    return table_of(pieces, columns, symbols, target)


def _companion(model: Predictive, timing: Predictive | bool) -> Predictive | None:
    """Return the model whose columns stand beside this one's, if any."""
    wanted = model.target_.companion
    if timing is False or (timing is True and wanted is None):
        return None
    if timing is True:
        return load(target=str(wanted), memory=model.has_memory)
    if not isinstance(timing, Predictive) or timing.target_.name != "timing":
        raise SettingError(f"timing is {timing!r}; give True, False or a model of timing")
    model.target_.require_melodies("timing")
    return timing


def _scored(
    model: Predictive, pieces: list[Any], retention: Retention, n_jobs: int | None
) -> NoteScores:
    groups = [pieces] if retention.carry_over else list(batches(pieces, 4 * BATCH_NOTES))
    job = partial(model._scores, retention=retention)
    return NoteScores.joined(
        run_jobs(job, groups, n_jobs=n_jobs, description="Scoring", prefer="threads")
    )


def score_columns(scores: NoteScores) -> NoteTable:
    return {
        "probability": scores.probability,
        "surprisal": scores.surprisal,
        "entropy": scores.entropy,
    }


def table_of(
    pieces: Sequence[Any], values: NoteTable, last: NoteTable, target: Target | None = None
) -> NoteTable:
    """Put the events' own columns around per-event ``values``, and end with ``last``.

    A piece that could not be read gets one row, with its id and missing values.
    """
    readable = [not isinstance(piece, Unreadable) for piece in pieces]
    sizes = [len(piece) if known else 1 for piece, known in zip(pieces, readable, strict=True)]
    scored = [piece for piece in pieces if not isinstance(piece, Unreadable)]
    before, after = (target or PitchTarget()).fields(scored)
    numbers = np.concatenate([np.arange(n) for n in (0, *map(len, scored))])
    table = {"note": numbers} | before | values | after | last
    if not all(readable):
        filled = np.repeat(readable, sizes)
        for name, column in table.items():
            table[name] = np.full(len(filled), np.nan, object if column.dtype == object else float)
            table[name][filled] = column
    return {"id": np.repeat(np.array([piece.id for piece in pieces], dtype=object), sizes)} | table
