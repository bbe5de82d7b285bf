"""What each subcommand does. A function's docstring is its line of help."""

from __future__ import annotations

import argparse
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from music21_pulse import plots
from music21_pulse.cli.model_options import build_model, given_model_options, load_file, load_model
from music21_pulse.errors import ReadWarning, SettingError, WriteError
from music21_pulse.evaluation import cross_validate
from music21_pulse.melody import Melody
from music21_pulse.models.analysis import note_table
from music21_pulse.models.base import Model
from music21_pulse.models.loading import load
from music21_pulse.output import replacing
from music21_pulse.plots.style import pulse_in
from music21_pulse.plugin.export import export as export_folder
from music21_pulse.plugin.trainer import Trainer
from music21_pulse.plugin.writers import table_format, write, write_csv
from music21_pulse.reading import Unreadable, read, read_pieces

PLOTS = ("surprisal", "weights", "features", "explanation")


def analyze(options: argparse.Namespace) -> None:
    """Give each note's probability, surprisal and entropy."""
    _check_table(options.output)
    model = load_model(options.model)
    timing = load_model(options.timing_model) if options.timing_model else not options.no_timing
    table = note_table(
        model,
        _pieces(options),
        distribution=options.distribution,
        timing=timing,
        n_jobs=options.jobs,
    )
    _emit(table, options.output)


def train(options: argparse.Namespace) -> None:
    """Learn a model from melodies and save it."""
    _check_output(options.output, options.sources)
    melodies = read(options.sources, parts=options.parts, n_jobs=options.jobs)
    model = build_model(options, melodies).fit(melodies)
    model.save(options.output)
    print(f"{options.output}: trained on {_size(melodies)}", file=sys.stderr)


def evaluate(options: argparse.Namespace) -> None:
    """Give bits per note on held-out melodies, by cross-validation or under a saved model."""
    _check_table(options.output)
    if options.model and (given := given_model_options(options)):
        raise SettingError(f"--model is scored as it was saved, so it cannot take {given[0]}")
    if options.model:
        model = load_model(options.model)
        notes = note_table(model, _pieces(options), timing=False, n_jobs=options.jobs)
        folds, bits = [], [float(np.nanmean(notes["surprisal"]))]
    else:
        pieces = read_pieces(options.sources, parts=options.parts, n_jobs=options.jobs)
        model = build_model(options, [piece for piece in pieces if isinstance(piece, Melody)])
        result = cross_validate(model, pieces, folds=options.folds, n_jobs=options.jobs)
        notes = result.table
        folds, bits = [*map(str, range(options.folds))], [*result.fold_bits.tolist(), result.bits]
    if options.output:
        write(notes, options.output)
    write_csv({"fold": [*folds, "mean"], "bits": np.round(bits, 4)}, sys.stdout)


def features(options: argparse.Namespace) -> None:
    """List what a model has learned, or what separates a trainer's classes."""
    _check_table(options.output)
    learner = load_file(options.file or options.model)
    table = (pulse_in(learner) if isinstance(learner, Model) else learner).feature_table()
    _emit(table[: options.top], options.output)


def export(options: argparse.Namespace) -> None:
    """Turn a folder per class into a table for Weka or Orange, with a row per piece."""
    names = ("groups", "max_columns", "max_rates", "features", "folds", "seed", "parts")
    settings = {name: vars(options)[name] for name in names if vars(options)[name] is not None}
    trainer = load(options.trainer) if options.trainer else Trainer(**settings, n_jobs=options.jobs)
    if not isinstance(trainer, Trainer):
        raise SettingError(f"{options.trainer}: this file holds a model, but a trainer is needed")
    if options.trainer and settings:
        raise SettingError(f"--trainer is used as it was saved, so it cannot take {min(settings)}")
    failures = export_folder(
        options.folder,
        options.output,
        test_folder=options.test_folder,
        test_share=options.test_share,
        test_output=options.test_output,
        extractors=options.extractors,
        trainer=trainer,
        save_trainer=options.save_trainer,
        legend=options.legend,
        n_jobs=options.jobs,
    )
    for failure in failures:
        warnings.warn(str(failure), ReadWarning, stacklevel=1)


def plot(options: argparse.Namespace) -> None:
    """Draw a melody's surprisal, what explains one note, or a model's weights or features."""
    from matplotlib import pyplot
    from matplotlib.backend_bases import FigureCanvasBase

    formats = FigureCanvasBase.get_supported_filetypes().keys() - {"pgf"}  # That one needs TeX.
    if Path(options.output).suffix.lower()[1:] not in formats:
        raise WriteError(f"{options.output}: the name must end in .png, .pdf, .svg or the like")
    kind = options.kind or ("surprisal" if options.note is None else "explanation")
    if (options.source is None) == (kind in ("surprisal", "explanation")):
        raise SettingError(f"a {kind} plot {'takes no' if options.source else 'needs a'} SOURCE")
    if (options.note is None) == (kind == "explanation"):
        raise SettingError("--note and --kind explanation go together")
    pyplot.switch_backend("agg")
    if kind == "features":
        plots.features(load_file(options.model), top=options.top)
    elif kind == "weights":
        plots.weights(load_model(options.model))
    elif kind == "surprisal":
        plots.surprisal(load_model(options.model), _chosen(options))
    else:
        plots.explanation(
            load_model(options.model), _chosen(options), options.note, top=options.top
        )
    with replacing(options.output) as scratch:
        pyplot.savefig(scratch, dpi=options.dpi)
    pyplot.close()


def _pieces(options: argparse.Namespace) -> list[Melody | Unreadable]:
    pieces = read_pieces(options.sources, parts=options.parts, n_jobs=options.jobs)
    read(pieces)  # Warns of each unreadable piece, or raises if there is no other.
    return pieces


def _chosen(options: argparse.Namespace) -> Melody:
    pieces = read_pieces(options.source)
    number = options.piece or 1
    if number > len(pieces) or (options.piece is None and len(pieces) > 1):
        raise SettingError(f"{options.source}: choose --piece from 1 to {len(pieces)}")
    return read(pieces[number - 1 : number])[0]


def _size(melodies: list[Melody]) -> str:
    notes = sum(map(len, melodies))
    return f"{notes:,} notes in {len(melodies):,} {'melody' if len(melodies) == 1 else 'melodies'}"


def _check_table(output: str | None) -> None:
    if output is not None:
        table_format(output)
        _check_output(output)


def _check_output(output: str, sources: Iterable[str] = ()) -> None:
    """Find a mistake in the output path before the long work."""
    path = Path(output).expanduser().resolve()
    if not path.parent.is_dir():
        raise WriteError(f"{output}: cannot write: no such folder")
    if any(path == Path(source).expanduser().resolve() for source in sources):
        raise WriteError(f"{output}: this is one of the sources, so it will not be overwritten")


def _emit(table: Any, output: str | None) -> None:
    if output is None:
        write_csv(table, sys.stdout)
    else:
        write(table, output)
