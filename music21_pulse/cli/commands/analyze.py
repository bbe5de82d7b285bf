"""Give each note's probability, surprisal and entropy."""

import argparse

from music21_pulse.cli.files import check_table, emit, load_model, read_sources
from music21_pulse.cli.options import (
    NO_MEMORY,
    TABLE,
    add_model,
    add_output,
    add_retention,
    add_sources,
)
from music21_pulse.errors import SettingError
from music21_pulse.models.analysis import note_table
from music21_pulse.models.base import Model
from music21_pulse.models.loading import load
from music21_pulse.settings import check_choice
from music21_pulse.tables.time_series import series_format, time_series
from music21_pulse.targets import TARGETS

EXAMPLES = (
    "bach/bwv66.6",
    "bach/bwv66.6 --features polyphonic --parts all",
    "trials/ --carry-over --model folk.json -o notes.mat",
    "stimuli/ --rate 64 -o regressors.mat",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_sources(parser)
    add_output(parser, f"{TABLE} (default: CSV on standard output)")
    add = parser.add_argument
    add("--distribution", action="store_true", help="add a column per pitch")
    add("--rate", type=float, metavar="HZ", help="write regressors for EEG, to a .npz or .mat file")
    add("--tempo", type=float, help="with --rate: quarter notes a minute, in place of the files'")
    add_model(parser)
    add("--target", help="take the bundled model of pitch (default), timing or chord")
    add("--features", help="polyphonic takes the bundled model that hears the other parts")
    add("--no-memory", **NO_MEMORY, help="take the bundled model that knows only the style")
    add_retention(parser)
    timing = parser.add_mutually_exclusive_group()
    timing.add_argument(
        "--timing-model", metavar="FILE", help="for the timing columns (default: the bundled one)"
    )
    timing.add_argument("--no-timing", action="store_true", help="leave out the timing columns")


def run(options: argparse.Namespace) -> None:
    _check_output(options)
    model = _model(options)
    timing = load_model(options.timing_model) if options.timing_model else not options.no_timing
    table = note_table(
        model,
        read_sources(options, model.target_),
        distribution=options.distribution,
        timing=timing,
        carry_over=options.carry_over,
        half_life=options.half_life,
        n_jobs=options.jobs,
    )
    if options.rate is None:
        emit(table, options.output)
    else:
        time_series(table, options.rate, tempo=options.tempo).save(options.output)


def _check_output(options: argparse.Namespace) -> None:
    if options.rate is None:
        if options.tempo is not None:
            raise SettingError("--tempo is for the times of regressors, so it needs --rate")
        check_table(options.output)
    elif options.output is None or options.distribution:
        raise SettingError("--rate needs an --output in .npz or .mat, and takes no --distribution")
    else:
        series_format(options.output)


def _model(options: argparse.Namespace) -> Model:
    names = ("target", "features", "memory")
    wanted = {name: vars(options)[name] for name in names if vars(options)[name] is not None}
    if not wanted:
        return load_model(options.model)
    if options.model != "bundled":
        raise SettingError("--target, --features and --no-memory choose a model, as --model does")
    check_choice("--target", wanted.get("target", "pitch"), TARGETS)
    return load(**wanted)
