"""Write a page that shows pieces in notation, coloured by surprisal, to explore in a browser."""

import argparse

from music21_pulse.cli.files import load_model
from music21_pulse.cli.options import SOURCE, add_jobs, add_output, add_parts

EXAMPLES = ("bach/bwv66.6 -o chorale.html", "songs/ --parts melody --model folk.json -o songs.html")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", nargs="+", metavar="SOURCE", help=SOURCE)
    add_output(parser, "the page: an .html file", required=True)
    add("-m", "--model", metavar="FILE", help="default: the bundled model that suits each piece")
    timing = parser.add_mutually_exclusive_group()
    timing.add_argument("--timing-model", metavar="FILE", help="default: the bundled one")
    timing.add_argument("--no-timing", action="store_true", help="show pitch only")
    add_parts(parser, default="all")
    add("--title", help="the page's heading")
    add_jobs(parser)


def run(options: argparse.Namespace) -> None:
    from music21_pulse.pages import report

    report(
        options.sources,
        options.output,
        model=load_model(options.model) if options.model else None,
        timing=load_model(options.timing_model) if options.timing_model else not options.no_timing,
        parts=options.parts,
        title=options.title,
        n_jobs=options.jobs,
    )
