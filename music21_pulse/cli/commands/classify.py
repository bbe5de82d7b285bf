"""Test how well classes of pieces separate, say why, and attribute the unlabelled ones."""

import argparse
from importlib import import_module

from music21_pulse.classification.study import Study
from music21_pulse.cli.files import check_table, emit
from music21_pulse.cli.options import TABLE, add_jobs, add_output, add_parts, add_study
from music21_pulse.plugin.studies import classify

EXAMPLES = (
    "index.csv --label composer --work work",
    "composers/ -o verdicts.csv --findings findings.csv --report study.html",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study(parser)
    add_parts(parser, default="all")
    add_jobs(parser)
    add_output(parser, f"write each piece's verdict to {TABLE}")
    add = parser.add_argument
    add("--findings", metavar="FILE", help="write the table of findings")
    add("--report", metavar="FILE", help="write a page with engraved examples, as .html")
    add("--save-trainer", metavar="FILE", help="keep the classifier for later")
    add("--folds", type=int, default=5, help="for testing on held-out works (default: 5)")
    add("--seed", type=int, default=0, help="for the folds and the permutation tests")


def run(options: argparse.Namespace) -> None:
    check_table(options.output)
    check_table(options.findings)
    settings = {name: vars(options)[name] for name in ("label", "work", "parts", "folds", "seed")}
    study = classify(options.study, **settings, n_jobs=options.jobs)
    try:
        _write(study, options)
    finally:  # Last, so that a closed pipe loses no file; and even if a file cannot be written.
        print(study)


def _write(study: Study, options: argparse.Namespace) -> None:
    import pandas as pd

    if options.output:
        tables = [table for table in (study.verdicts, study.attributions) if len(table)]
        emit(pd.concat(tables, ignore_index=True).astype({"fold": "Int64"}), options.output)
    if options.findings:
        emit(study.findings, options.findings)
    if options.save_trainer:
        study.trainer.save(options.save_trainer)
    if options.report:
        import_module("music21_pulse.pages").report(study, options.report)
