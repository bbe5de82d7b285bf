"""List what a model has learned, or what separates a trainer's classes."""

import argparse

from music21_pulse.cli.files import check_table, emit, load_file
from music21_pulse.cli.options import TABLE, add_model, add_output, positive
from music21_pulse.models.base import Model
from music21_pulse.plots.style import pulse_in

EXAMPLES = ("--top 20", "folk.json -o features.csv")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", metavar="FILE", help="the same as --model")
    add_model(parser, "a model or trainer file")
    add_output(parser, f"{TABLE} (default: CSV on standard output)")
    parser.add_argument("--top", type=positive, metavar="N", help="only the strongest N")


def run(options: argparse.Namespace) -> None:
    check_table(options.output)
    learner = load_file(options.file or options.model)
    table = (pulse_in(learner) if isinstance(learner, Model) else learner).feature_table()
    emit(table[: options.top], options.output)
