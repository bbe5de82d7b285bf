"""The command's parser, put together from the modules of ``commands``."""

import argparse
import pkgutil
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from music21_pulse.cli import commands

PROGRAM = "music21-pulse"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(PROGRAM, version("music21_pulse"))
        parser.exit()


def command_names() -> list[str]:
    """Return the name of every subcommand."""
    return [module.name for module in pkgutil.iter_modules(commands.__path__)]


def build_parser(arguments: Sequence[str] = ()) -> argparse.ArgumentParser:
    """Return the parser. If the arguments start with a subcommand, no other is imported."""
    parser = _Parser(
        prog=PROGRAM,
        description="Musical expectation and discovered features, for music21.",
        epilog=f"Example: {PROGRAM} analyze bach/bwv66.6",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    names = command_names()
    for name in [name for name in names if name in arguments[:1]] or names:
        command = import_module(f"{commands.__name__}.{name}")
        examples = (f"  {PROGRAM} {name} {example}" for example in command.EXAMPLES)
        subparser = subparsers.add_parser(
            name,
            help=str(command.__doc__).partition("\n")[0],
            description=command.__doc__,
            epilog="\n".join(["examples:", *examples]),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        subparser.set_defaults(run=command.run)
        command.add_arguments(subparser)
    return parser
