"""Style classification with and without our columns, and the plugin's speed.

    python -m benchmarks.classification DATA

Piece i of each class is in outer fold i mod 5, and the trainer is refitted inside each fold. The
classifier is standardised logistic regression with alpha = 10.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Memory
from music21 import features
from numpy.typing import NDArray
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import music21_pulse as pulse
from benchmarks import data
from benchmarks.yardstick import cpu_seconds
from examples.bach_monteverdi import works
from examples.study import USUAL
from music21_pulse.plugin.expectation import FIXED_EXTRACTORS
from music21_pulse.reading import score_files

FOLDS = 5


def scores(folder: Path) -> list[tuple[str, str]]:
    """Return the path and region of each of the 1,194 benchmark scores."""
    root = folder / "pearce2004" / "scores"
    return [(str(path), name) for name in data.CORPORA for path in score_files(root / name)]


def _dataset(pieces: Sequence[tuple[str, str]], extractors: Sequence[Any] = ()) -> features.DataSet:
    dataset = features.DataSet(classLabel="Style", featureExtractors=extractors)
    dataset.runParallel = False
    for piece in pieces:
        dataset.addData(*piece)
    return dataset


def _extract(pieces: Sequence[tuple[str, str]], extractors: Sequence[Any]) -> NDArray[np.float64]:
    """Run extractors on one piece at a time, as music21 slows down when many Streams are alive."""
    rows = []
    for piece in pieces:
        dataset = _dataset([piece], extractors)
        dataset.process()
        rows.append(dataset.getFeaturesAsList(includeClassLabel=False, includeId=False))
    return np.array(rows, dtype=np.float64)


def usual_columns(pieces: Sequence[tuple[str, str]]) -> NDArray[np.float64]:
    """Return the 174 columns of music21's 24 usual extractors."""
    return _extract(pieces, features.extractorsById(USUAL))


def learner() -> Pipeline:
    regression = LogisticRegression(alpha=10, max_iter=1000)
    return make_pipeline(SimpleImputer(), StandardScaler(), regression)


def accuracies(
    pieces: Sequence[tuple[str, str]],
    usual: NDArray[np.float64],
    trainer: pulse.Trainer,
    relabel: Callable[[str], str] = str,
) -> list[float]:
    """Return the accuracy of the usual columns, of ours, and of both."""
    groups = [group for _, group in pieces]
    folds = np.array([groups[:i].count(group) % FOLDS for i, group in enumerate(groups)])
    labels = np.array([relabel(group) for group in groups])
    instances = _dataset(pieces).dataInstances
    right = np.zeros(3)
    for test in (folds == fold for fold in range(FOLDS)):
        trainer.fit([instances[i] for i in np.flatnonzero(~test)], labels[~test])
        ours = trainer.transform(instances).to_numpy()
        for position, columns in enumerate((usual, ours, np.hstack([usual, ours]))):
            fitted = learner().fit(columns[~test], labels[~test])
            right[position] += (fitted.predict(columns[test]) == labels[test]).sum()
    return list(right / len(pieces))


def trainer_seconds(folder: Path) -> float:
    """Return the CPU time of ``Trainer().fit`` on the benchmark scores, reading included."""
    return cpu_seconds(lambda: pulse.Trainer().fit(_dataset(scores(folder))))


def extractor_seconds(folder: Path) -> tuple[float, float]:
    """Return the CPU times of all PL extractors and of the usual 24, on every tenth score."""
    pieces = scores(folder)[::10]
    ours = cpu_seconds(lambda: _extract(pieces, FIXED_EXTRACTORS))
    return ours, cpu_seconds(lambda: usual_columns(pieces))


def main() -> None:
    parser = data.parser(__doc__)
    parser.add_argument("--cache", type=Path, help="a folder to keep the usual columns in")
    parser.add_argument("--jobs", type=int, help="workers for the trainer")
    parser.add_argument("--rows", type=int, nargs="+", default=range(4), help="counted from 0")
    arguments = parser.parse_args()
    usual = Memory(arguments.cache, verbose=0).cache(usual_columns)
    folk, choral = scores(arguments.data), works()
    studies: list[tuple[str, Any, str, Callable[[str], str]]] = [
        ("Eight regions", folk, "all", str),
        ("China against the rest", folk, "all", lambda region: str(region == "shanxi")),
        ("Bach against Monteverdi, top line", choral, "top", str),
        ("Bach against Monteverdi, all parts", choral, "all", str),
    ]
    print("| Task | Pieces | The usual 24 | Ours | Both |\n|---|---|---|---|---|")
    for name, pieces, parts, relabel in (studies[row] for row in arguments.rows):
        trainer = pulse.Trainer(parts=parts, n_jobs=arguments.jobs)
        cells = (f"{value:.1%}" for value in accuracies(pieces, usual(pieces), trainer, relabel))
        print(f"| {name} | {len(pieces):,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
