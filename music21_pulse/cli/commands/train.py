"""Learn a model from melodies and save it."""

import argparse
import sys

from music21_pulse.cli.model_options import add_model_options, model_and_sources
from music21_pulse.cli.options import add_output, add_sources
from music21_pulse.reading.sources import readable

EXAMPLES = (
    "tunes/ -o folk.json",
    "tunes/ --base bundled -o adapted.json",
    "tunes/ --kind pulse+short-term --features 'PI*C*K' -o paper.json",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_sources(parser)
    add_output(parser, "the model file to write (JSON)", required=True)
    add_model_options(parser)


def run(options: argparse.Namespace) -> None:
    model, entries = model_and_sources(options, n_jobs=options.jobs)
    pieces = readable(entries)
    model.fit(pieces).save(options.output)
    events = f"{sum(map(len, pieces)):,} {model.target_.event}s"
    one, many = ("melody", "melodies") if model.target_.of_melodies else ("piece", "pieces")
    size = f"{events} in {len(pieces):,} {one if len(pieces) == 1 else many}"
    print(f"{options.output}: trained on {size}", file=sys.stderr)
