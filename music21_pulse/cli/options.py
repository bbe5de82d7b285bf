"""The options that several subcommands share."""

import argparse
from typing import Any

from music21_pulse.cli.files import BUNDLED
from music21_pulse.errors import SettingError
from music21_pulse.reading import check_parts

TABLE = "a .csv, .tab (Orange), .arff (Weka) or .mat file"
SOURCE = "a file, folder, glob, or name in music21's corpus"
#: How ``--no-memory`` is declared: as the keyword ``memory``, which is None unless it is given.
NO_MEMORY: dict[str, Any] = {"dest": "memory", "action": "store_const", "const": False}


def add_sources(parser: argparse.ArgumentParser) -> None:
    """Add ``sources``, with ``parts`` and ``jobs`` for reading them."""
    parser.add_argument("sources", nargs="+", metavar="SOURCE", help=SOURCE)
    add_parts(parser)
    add_jobs(parser)


def add_study(parser: argparse.ArgumentParser) -> None:
    """Add ``study``, with ``label`` and ``work`` for the columns of an index."""
    add = parser.add_argument
    add("study", metavar="STUDY", help="a folder with a folder per class, or a table of files")
    add("--label", metavar="COLUMN", help="the table's column of classes (default: class or label)")
    add("--work", metavar="COLUMN", help="its column of works (default: work, or from the scores)")


def add_parts(parser: argparse.ArgumentParser, default: str | None = "melody") -> None:
    """Add ``parts``, in the form that ``read`` takes. A default of None leaves it to the model."""
    parser.add_argument(
        "--parts",
        action=_Parts,
        default=default,
        help="melody, top, all, a part's name, its number from 1 at the top, or several with "
        "commas" + (f" (default: {default})" if default else ""),
    )


class _Parts(argparse.Action):
    """Collects ``--parts 1,Viola`` and ``--parts 1 --parts Viola`` alike."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        earlier = vars(namespace).get("_parts_given", [])
        namespace._parts_given = [*earlier, *(name.strip() for name in values.split(","))]
        try:
            namespace.parts = check_parts(namespace._parts_given)
        except SettingError as error:
            raise argparse.ArgumentError(self, str(error)) from None


def add_jobs(parser: argparse.ArgumentParser) -> None:
    """Add ``jobs``, to be passed on as ``n_jobs``."""
    parser.add_argument(
        "-j", "--jobs", type=int, default=-1, metavar="N", help="workers (default: every core)"
    )


def add_model(parser: argparse.ArgumentParser, what: str = "a model file") -> None:
    """Add ``model``, a name for ``files.load_model`` or ``files.load_file``."""
    parser.add_argument(
        "-m",
        "--model",
        metavar="FILE",
        default="bundled",
        help=f"{what}, or one of {', '.join(BUNDLED)} (default: bundled)",
    )


def add_retention(parser: argparse.ArgumentParser) -> None:
    """Add ``carry_over`` and ``half_life``."""
    add = parser.add_argument
    add("--carry-over", action="store_true", help="remember each piece while hearing the next")
    add("--half-life", type=float, metavar="NOTES", help="forget by half in this many notes")


def add_output(parser: argparse.ArgumentParser, what: str, *, required: bool = False) -> None:
    """Add ``output``."""
    parser.add_argument("-o", "--output", metavar="FILE", required=required, help=what)


def listed(text: str) -> tuple[str, ...]:
    """Read an argument such as ``a,b,c``."""
    return tuple(text.replace(",", " ").split())


def positive(text: str) -> int:
    """Read an argument that counts from 1."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)
