"""Turn a study into a table for Weka or Orange, with a row per piece."""

import argparse
import warnings

from music21_pulse.cli.options import TABLE, add_jobs, add_output, add_parts, add_study, listed
from music21_pulse.errors import ReadWarning, SettingError
from music21_pulse.models.loading import load
from music21_pulse.plugin.export import export as export_folder
from music21_pulse.plugin.trainer import Trainer

EXAMPLES = (
    "regions/ -o folk.arff",
    "index.csv --label composer --work work -o quartets.tab",
    "regions/ -o train.tab --test-share 0.2 --test-output test.tab --extractors p1,r31",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study(parser)
    add_output(parser, TABLE, required=True)
    add_parts(parser, default=None)  # The trainer decides.
    add_jobs(parser)
    test = parser.add_mutually_exclusive_group()
    test.add_argument("--test-folder", metavar="STUDY", help="test pieces, laid out like STUDY")
    test.add_argument("--test-share", type=float, metavar="SHARE", help="hold out this much")
    add = parser.add_argument
    add("--test-output", metavar="FILE", help="the test table, with the same columns")
    add("--extractors", type=listed, default=(), metavar="IDS", help="add these, as in p1,r31,PL1")
    add("--groups", type=listed, help=f"some of {','.join(Trainer().groups)} (default: all)")
    add("--max-columns", type=int, metavar="N", help="cap the trained columns")
    add("--max-rates", type=int, metavar="N", help="cap the columns of feature rates")
    add("--features", help="what the pitch models see, as for train")
    add("--folds", type=int, help="for cross-fitting the columns that depend on the classes")
    add("--seed", type=int, help="for the folds and the test share")
    add("--trainer", metavar="FILE", help="apply this saved trainer in place of training one")
    add("--save-trainer", metavar="FILE", help="keep the trainer for later")
    add("--legend", metavar="FILE", help="write what each column means")


def run(options: argparse.Namespace) -> None:
    names = ("groups", "max_columns", "max_rates", "features", "folds", "seed", "parts")
    settings = {name: vars(options)[name] for name in names if vars(options)[name] is not None}
    trainer = load(options.trainer) if options.trainer else Trainer(**settings, n_jobs=options.jobs)
    if not isinstance(trainer, Trainer):
        raise SettingError(f"{options.trainer}: this file holds a model, but a trainer is needed")
    if options.trainer and settings:
        raise SettingError(f"--trainer is used as it was saved, so it cannot take {min(settings)}")
    failures = export_folder(
        options.study,
        options.output,
        label=options.label,
        work=options.work,
        test_folder=options.test_folder,
        test_share=options.test_share,
        test_output=options.test_output,
        extractors=options.extractors,
        trainer=trainer,
        save_trainer=options.save_trainer,
        legend=options.legend,
        n_jobs=options.jobs,
    )
    for failure in failures:
        warnings.warn(str(failure), ReadWarning, stacklevel=1)
