"""Opening what a subcommand was given, and writing what it found."""

import argparse
import glob
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from music21_pulse.errors import ReadError, SettingError
from music21_pulse.models.base import Model
from music21_pulse.models.loading import BUNDLED_NAMES, load
from music21_pulse.output import check_output, check_outputs
from music21_pulse.plugin.writers import write
from music21_pulse.reading.paths import files_named
from music21_pulse.reading.sources import readable
from music21_pulse.tables.formats import table_format, write_csv
from music21_pulse.targets import PitchTarget, Target

#: The names that stand for bundled models, with the target, features and memory of each.
BUNDLED = {
    "-".join(["bundled", *name.split("-")]).replace("-pitch", ""): settings
    for settings, name in BUNDLED_NAMES.items()
}

#: The options that name a file to write, in any subcommand.
OUTPUT_OPTIONS = ("output", "test_output", "save_trainer", "legend", "report", "findings")


def read_sources(options: argparse.Namespace, target: Target | None = None) -> list[Any]:
    """Read what ``add_sources`` declared, as melodies or as what another target predicts.

    Warns of each unreadable piece, or raises if there is no other.
    """
    entries = (target or PitchTarget()).read(options.sources, options.parts, options.jobs)
    readable(entries)
    return entries


def load_file(name: str) -> Any:
    """Open a saved model or trainer, or a bundled model."""
    if name not in BUNDLED:
        return load(name)
    target, features, memory = BUNDLED[name]
    return load(target=target, features=features, memory=memory)


def load_model(name: str) -> Model:
    """Open a saved or bundled model of the next note."""
    model = load_file(name)
    if not isinstance(model, Model):
        raise SettingError(f"{name}: this file holds a {model.kind}, but a model is needed")
    return model


def check_files(options: argparse.Namespace) -> None:
    """Before any subcommand starts, refuse an output that would replace one of its other files."""
    given = {name: value for name, value in vars(options).items() if name != "run"}
    outputs = [given.pop(name, None) for name in OUTPUT_OPTIONS]
    values = (value if isinstance(value, list) else [value] for value in given.values())
    names = [name for listed in values for name in listed if isinstance(name, str)]
    check_outputs(filter(lambda path: isinstance(path, str), outputs), _files_among(names))


def _files_among(names: list[str]) -> Iterator[str]:
    """Yield the files that arguments may stand for. Scores in folders are safe in any case."""
    for name in map(os.path.expanduser, names):
        yield name
        if os.path.isdir(name) or glob.has_magic(name):
            with suppress(ReadError):
                yield from (file.location for file in files_named(name))


def check_table(output: str | None, inputs: Iterable[str] = ()) -> None:
    """Find a mistake in the name of a table before the long work. None is standard output."""
    if output is not None:
        table_format(output)
        check_output(output, inputs)


def emit(table: Any, output: str | None) -> None:
    """Write a table to a file, or as CSV to standard output."""
    if output is None:
        write_csv(table, sys.stdout)
    else:
        write(table, output)
