"""Give bits per note on held-out melodies, by cross-validation or under a saved model."""

import argparse
import sys

import numpy as np

from music21_pulse.cli.files import check_table, load_model, read_sources
from music21_pulse.cli.model_options import (
    add_model_options,
    given_model_options,
    model_and_sources,
)
from music21_pulse.cli.options import TABLE, add_output, add_retention, add_sources
from music21_pulse.errors import SettingError
from music21_pulse.evaluation import cross_validate
from music21_pulse.models.analysis import note_table
from music21_pulse.plugin.writers import write
from music21_pulse.tables.formats import write_csv

EXAMPLES = ("tunes/ --jobs 2", "other_tunes/ --model folk.json")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_sources(parser)
    add_output(parser, f"also write each note's held-out values to {TABLE}")
    how = parser.add_mutually_exclusive_group()
    how.add_argument(
        "--folds", type=int, default=10, help="how many; copies and works stay together (10)"
    )
    how.add_argument(
        "-m", "--model", metavar="FILE", help="score this model, or bundled, without training"
    )
    add_retention(parser)
    add_model_options(parser)


def run(options: argparse.Namespace) -> None:
    check_table(options.output)
    if options.model and (given := given_model_options(options)):
        raise SettingError(f"--model is scored as it was saved, so it cannot take {given[0]}")
    settings = {"carry_over": options.carry_over, "half_life": options.half_life}
    if options.model:
        model = load_model(options.model)
        entries = read_sources(options, model.target_)
        notes = note_table(model, entries, timing=False, **settings, n_jobs=options.jobs)
        bits = {"mean": float(np.nanmean(notes["surprisal"]))}
    else:
        model, entries = model_and_sources(options)
        result = cross_validate(model, entries, options.folds, **settings, n_jobs=options.jobs)
        notes = result.table
        bits = {str(fold): value for fold, value in enumerate(result.fold_bits)}
        bits["mean"] = result.bits
    if options.output:
        write(notes, options.output)
    write_csv({"fold": list(bits), "bits": np.round(list(bits.values()), 4)}, sys.stdout)
