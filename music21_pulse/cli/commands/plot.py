"""Draw a melody's surprisal, what explains one note, or a model's weights or features."""

import argparse
from pathlib import Path
from typing import Any

from music21_pulse import plots
from music21_pulse.cli.files import load_file, load_model
from music21_pulse.cli.options import SOURCE, add_model, add_output, add_parts, positive
from music21_pulse.errors import SettingError, WriteError
from music21_pulse.melody import Melody
from music21_pulse.output import replacing
from music21_pulse.reading import read, read_each

EXAMPLES = ("bach/bwv66.6 -o tune.png", "--kind weights -o weights.pdf")
PLOTS = ("surprisal", "weights", "features", "explanation")
DOTS = range(20, 1201)
TRUETYPE: Any = {"pdf.fonttype": 42, "ps.fonttype": 42}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", nargs="?", metavar="SOURCE", help=f"{SOURCE}; for surprisal and explanation")
    add_output(parser, "the picture: .png, .pdf, .svg, ...", required=True)
    add_model(parser, "a model file or, for features, a trainer file")
    add("--kind", choices=PLOTS, help="default: surprisal, or explanation with --note")
    add("--piece", type=positive, metavar="N", help="the Nth piece, if the source has several")
    add_parts(parser)
    add("--note", type=int, metavar="N", help="the note to explain, as numbered by analyze")
    add("--each-feature", action="store_true", help="explain by features, not by kinds of cause")
    add("--top", type=positive, default=12, metavar="N", help="how many features to show (12)")
    add("--dpi", type=positive, default=150, help="dots per inch (150)")


def run(options: argparse.Namespace) -> None:
    from matplotlib import pyplot
    from matplotlib.backend_bases import FigureCanvasBase

    formats = FigureCanvasBase.get_supported_filetypes().keys() - {"pgf"}  # That one needs TeX.
    if Path(options.output).suffix.lower()[1:] not in formats:
        raise WriteError(f"{options.output}: the name must end in .png, .pdf, .svg or the like")
    if options.dpi not in DOTS:
        raise SettingError(f"--dpi is {options.dpi}; it must be from {DOTS[0]} to {DOTS[-1]:,}")
    kind = options.kind or ("surprisal" if options.note is None else "explanation")
    if (options.source is None) == (kind in ("surprisal", "explanation")):
        raise SettingError(f"a {kind} plot {'takes no' if options.source else 'needs a'} SOURCE")
    if (options.note is None) == (kind == "explanation"):
        raise SettingError("--note and --kind explanation go together")
    pyplot.switch_backend("agg")
    _draw(kind, options)
    # Journals refuse the Type 3 fonts that matplotlib would embed.
    with replacing(options.output) as scratch, pyplot.rc_context(TRUETYPE):
        pyplot.savefig(scratch, dpi=options.dpi)
    pyplot.close()


def _draw(kind: str, options: argparse.Namespace) -> None:
    if kind == "features":
        plots.features(load_file(options.model), top=options.top)
    elif kind == "weights":
        plots.weights(load_model(options.model))
    elif kind == "surprisal":
        plots.surprisal(load_model(options.model), _chosen(options))
    elif len(lines := _chosen(options)) > 1:
        raise SettingError("--note counts within one part; name it with --parts")
    else:
        model, grouped = load_model(options.model), not options.each_feature
        plots.explanation(model, lines[0], options.note, grouped=grouped, top=options.top)


def _chosen(options: argparse.Namespace) -> list[Melody]:
    pieces = read_each(options.source, parts=options.parts)
    number = options.piece or 1
    if number > len(pieces) or (options.piece is None and len(pieces) > 1):
        raise SettingError(f"{options.source}: choose --piece from 1 to {len(pieces)}")
    return read(pieces[number - 1].failure or pieces[number - 1].melodies)
