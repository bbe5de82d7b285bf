"""Find where phrases end, with each note's probability of ending one."""

import argparse

from music21_pulse.cli.files import check_table, emit, read_sources
from music21_pulse.cli.options import TABLE, add_output, add_sources
from music21_pulse.errors import SettingError
from music21_pulse.models.loading import load
from music21_pulse.models.segmenter import Segmenter
from music21_pulse.reading import read

EXAMPLES = ("tunes/ -o phrases.csv", "bach/bwv66.6 --ends", "new/ --learn-from marked/")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_sources(parser)
    add_output(parser, f"{TABLE} (default: CSV on standard output)")
    parser.add_argument("--ends", action="store_true", help="list only the notes that end a phrase")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("-m", "--model", metavar="FILE", help="a saved segmenter (default: bundled)")
    which.add_argument(
        "--learn-from", nargs="+", metavar="SOURCE", help="melodies whose phrases are marked"
    )


def run(options: argparse.Namespace) -> None:
    check_table(options.output)
    pieces = read_sources(options)
    table = _segmenter(options).analyze(pieces)
    emit(table[table["phrase_end"] == 1] if options.ends else table, options.output)


def _segmenter(options: argparse.Namespace) -> Segmenter:
    if options.learn_from:
        return Segmenter().fit(read(options.learn_from, parts=options.parts, n_jobs=options.jobs))
    segmenter = load(target="phrase") if options.model in (None, "bundled") else load(options.model)
    if not isinstance(segmenter, Segmenter):
        raise SettingError(f"{options.model}: this file holds a {segmenter.kind}, not a segmenter")
    return segmenter
