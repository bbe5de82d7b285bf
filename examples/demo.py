"""Discover what tells four kinds of tune apart, and export the columns for Weka and Orange.

python -m examples.demo demo_output/
"""

import argparse
from pathlib import Path

from music21 import common, features

import music21_pulse as pulse

KINDS = {
    "chorale": "bach/bwv3??.mxl",
    "hornpipe": "ryansMammoth/*Hornpipe.abc",
    "jig": "ryansMammoth/*Jig.abc",
    "reel": "ryansMammoth/*Reel.abc",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="a folder for the results")
    parser.add_argument("--pieces", type=int, default=25, help="this many of each kind")
    options = parser.parse_args()
    output = options.output
    output.mkdir(parents=True, exist_ok=True)

    dataset = features.DataSet(classLabel="Kind")
    for kind, pattern in KINDS.items():
        for path in sorted(common.getCorpusFilePath().glob(pattern))[: options.pieces]:
            dataset.addData(str(path), classValue=kind, id=path.stem)

    trainer = pulse.Trainer().fit(dataset)
    print(f"{trainer}\n\nThe most typical features of each kind:")
    for _, row in trainer.feature_table().groupby("class").head(2).iterrows():
        print(f"  {row['class']}: {row['description']}")

    dataset.addFeatureExtractors(features.extractorsById(["p1", "r31", "PL1", "PL9"]))
    dataset.addFeatureExtractors(trainer.extractors())
    dataset.process()
    for name in ("tunes.arff", "tunes.tab", "tunes.csv"):
        pulse.write(dataset, output / name)
    legend = trainer.legend()
    pulse.write({"column": list(legend), "meaning": list(legend.values())}, output / "legend.csv")

    model = pulse.load()
    pulse.write(model.analyze("bach/bwv66.6"), output / "notes.csv")
    roll, _ = pulse.plots.surprisal(model, "bach/bwv66.6")
    roll.figure.savefig(output / "surprisal.png")
    print(f"\nIn {output}:", ", ".join(sorted(path.name for path in output.iterdir())))


if __name__ == "__main__":
    main()
