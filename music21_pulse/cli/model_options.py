"""The options that describe a model to train, and the model that they describe."""

import argparse
import json
from collections.abc import Callable
from typing import Any

import numpy as np

from music21_pulse.cli.files import load_model
from music21_pulse.cli.options import NO_MEMORY, listed
from music21_pulse.errors import SettingError
from music21_pulse.melody import Melody, stack
from music21_pulse.models.base import Model
from music21_pulse.models.hybrid import Hybrid
from music21_pulse.models.ngram import NGram
from music21_pulse.models.pulse import Pulse
from music21_pulse.models.short_term import ShortTerm
from music21_pulse.settings import check_choice
from music21_pulse.targets import TARGETS, target_named

KINDS: dict[str, Callable[[], Model]] = {
    "pulse": Pulse,
    "short-term": ShortTerm,
    "ngram": lambda: NGram("long"),
    "ngram-short": lambda: NGram("short"),
}

_FLAG: dict[str, Any] = {"action": "store_const", "const": True}

#: Each is a constructor keyword of the same name.
_SETTINGS: dict[str, dict[str, Any]] = {
    "features": {
        "help": 'full (default), pitch, polyphonic, or the paper\'s notation, as in "PI*C*K"'
    },
    "target": {"choices": TARGETS, "help": "what to predict (default: pitch)"},
    "alphabet": {"metavar": "PITCHES", "help": "'corpus', or MIDI numbers such as 60,62,64"},
    "base": {"metavar": "MODEL", "help": "adapt this model: a file, or a bundled one"},
    "relative": {**_FLAG, "help": "leave out absolute pitch, so that transposing changes nothing"},
    "memory": {**NO_MEMORY, "help": "know only the style, with no memory for the piece"},
    "l1": {"type": float, "help": "the L1 penalty: higher keeps fewer features"},
    "l2": {"type": float, "help": "the L2 penalty"},
    "tune": {**_FLAG, "help": "search for the L1 penalty on a validation split"},
    "solver": {"help": "'adagrad' for the paper's optimiser"},
    "seed": {"type": int, "help": "for the validation split and AdaGrad"},
    "viewpoints": {
        "metavar": "NAMES",
        "help": "what n-gram models count, with + for a link, as in interval,interval+degree",
    },
    "escape": {"choices": ("C", "X"), "help": "an n-gram model's escape method (default: C)"},
    "update_exclusion": {**_FLAG, "help": "use update exclusion in an n-gram model"},
    "bias": {"type": float, "help": "a hybrid's bias (default: chosen on the training data)"},
    "mixing": {"choices": ("arithmetic", "geometric"), "help": "how a hybrid averages its parts"},
}
_FOR_EVERY_PART = ("target", "alphabet", "viewpoints")


def add_model_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "model options",
        "In a hybrid, --target, --alphabet and --viewpoints go to every part, and any other\n"
        "option to the first part that has it.",
    )
    group.add_argument(
        "--kind", help=f"{', '.join(KINDS)}, or a hybrid such as pulse+short-term (default: pulse)"
    )
    for name, declaration in _SETTINGS.items():
        group.add_argument(_option(name), **declaration)
    group.add_argument(
        "--set",
        action="append",
        metavar="[KIND.]NAME=VALUE",
        help="any other setting, as in rounds=3 or short-term.window=50; may be repeated",
    )


def given_model_options(options: argparse.Namespace) -> list[str]:
    names = ("kind", *_SETTINGS, "set")
    return [_option(name) for name in names if getattr(options, name) is not None]


def model_and_sources(
    options: argparse.Namespace, n_jobs: int | None = None
) -> tuple[Model, list[Any]]:
    """Return the unfitted model that the options describe, and the sources read for its target.

    An unreadable piece stays in the list. ``n_jobs`` goes to each part that takes it.
    """
    target = target_named(options.target or "pitch")
    entries = target.read(options.sources, options.parts, options.jobs)
    melodies = [entry for entry in entries if isinstance(entry, Melody)]
    return _model(options, melodies, n_jobs), entries


def _model(options: argparse.Namespace, melodies: list[Melody], n_jobs: int | None) -> Model:
    kinds = (options.kind or "pulse").split("+")
    for kind in kinds:
        check_choice("--kind", kind, KINDS)
    parts: list[tuple[str, Model]] = [(kind, KINDS[kind]()) for kind in kinds]
    for _, part in parts:
        if "n_jobs" in part.get_params():
            part.set_params(n_jobs=n_jobs)
    if len(parts) > 1:
        parts.append(("hybrid", Hybrid([part for _, part in parts])))
    settings = [(name, getattr(options, name)) for name in _SETTINGS]
    for key, value in [*settings, *map(_assignment, options.set or [])]:
        if value is None:
            continue
        kind, _, name = key.rpartition(".")
        takers = [part for its, part in parts if kind in ("", its) and name in part.get_params()]
        if name == "memory" and value is False:  # An n-gram model's memory is its kind.
            takers = [part for part in takers if isinstance(part, Pulse)]
        elif name == "viewpoints":  # A Pulse's are functions, which a command cannot give.
            takers = [part for part in takers if isinstance(part, NGram)]
            value = [tuple(item.split("+")) if "+" in item else item for item in listed(str(value))]
        if not takers and (name, value) != ("target", "pitch"):
            known = dict.fromkeys(its for _, p in parts for its in p.get_params() if its != name)
            raise SettingError(f"{'+'.join(kinds)} has no setting {key}; it has {', '.join(known)}")
        if name == "alphabet":
            value = _alphabet(str(value), melodies)
        elif name == "base":
            value = load_model(str(value))
        for part in takers if name in _FOR_EVERY_PART else takers[:1]:
            part.set_params(**{name: value})
    return parts[-1][1]


def _option(name: str) -> str:
    return "--no-memory" if name == "memory" else "--" + name.replace("_", "-")


def _assignment(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise SettingError(f"--set is {text!r}; write it as NAME=VALUE")
    try:
        return key, json.loads(value.lower())
    except ValueError:
        return key, value


def _alphabet(text: str, melodies: list[Melody]) -> list[int]:
    if text == "corpus":
        return np.unique(stack(melodies, "pitch")).tolist()
    try:
        return [int(pitch) for pitch in text.split(",")]
    except ValueError:
        raise SettingError(
            f"--alphabet is {text!r}; give 'corpus', or MIDI numbers such as 60,62,64"
        ) from None
