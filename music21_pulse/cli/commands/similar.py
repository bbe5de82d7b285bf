"""List the tunes that are most like each tune."""

import argparse

from music21_pulse.cli.files import check_table, emit, read_sources
from music21_pulse.cli.options import TABLE, add_output, add_sources, positive
from music21_pulse.models.similarity import nearest
from music21_pulse.reading import read

EXAMPLES = ("tunes/ --nearest 3", "query.abc --among essenFolksong/irl.abc -o matches.csv")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_sources(parser)
    parser.add_argument(
        "--among", nargs="+", metavar="SOURCE", help="where to look (default: the other sources)"
    )
    parser.add_argument(
        "-n", "--nearest", type=positive, default=5, metavar="N", help="tunes to list (default: 5)"
    )
    add_output(parser, f"{TABLE} (default: CSV on standard output)")


def run(options: argparse.Namespace) -> None:
    check_table(options.output)
    tunes = read(read_sources(options))
    among = options.among and read(options.among, parts=options.parts, n_jobs=options.jobs)
    emit(nearest(tunes, among, options.nearest, options.jobs), options.output)
