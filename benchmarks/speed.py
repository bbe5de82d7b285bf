"""The table of speeds in docs/benchmarks.md. Run it on an otherwise idle machine."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from music21 import corpus, features

import music21_pulse as pulse
from benchmarks import classification, data, prediction, reading_speed, scaling
from benchmarks.reading import COLLECTIONS
from benchmarks.yardstick import cpu_seconds, yardstick
from music21_pulse.classification.pieces import Piece
from music21_pulse.classification.works import groups_of
from music21_pulse.melody import stack
from music21_pulse.plugin.expectation import FIXED_EXTRACTORS

Rows = Iterator[tuple[str, str]]


def folds(folder: Path, unit: float) -> Rows:
    corpora = data.corpora(folder)
    paper = prediction.run(lambda alphabet: pulse.Pulse("PI*C*K", alphabet=alphabet), corpora)[1]
    yield "The benchmark's 80 folds, `PI*C*K`", f"{paper / unit:.1f} yardsticks"
    for name in ("pitch", "full"):
        closed, wide = (
            prediction.run(prediction.MODELS[name + s], corpora)[1] for s in ("", "-open")
        )
        yield f'The same, `"{name}"`', f"{closed / unit:.1f} yardsticks"
        yield "The same, with the open alphabet", f"{wide / closed:.2f} times as long"


def scoring(folder: Path, unit: float) -> Rows:
    melodies = [melody for tunes in data.corpora(folder).values() for melody in tunes]
    model = pulse.load()
    for name, job in {
        "`score_notes`": model.score_notes,
        "`analyze`, which adds timing": model.analyze,
        "`predict_proba`, a tune at a time": lambda tunes: [*map(model.predict_proba, tunes)],
    }.items():
        job(melodies[:1])
        rate = sum(map(len, melodies)) * unit / cpu_seconds(partial(job, melodies))
        yield f"Scoring with the bundled model: {name}", f"{rate:,.0f} notes a yardstick"


def training(folder: Path, unit: float) -> Rows:
    seconds, megabytes = scaling.cost(scaling.train, scaling.corpus_of(400_000))
    yield (
        'Training `"full"` on 400,000 notes',
        f"{seconds / unit:.1f} yardsticks, {megabytes:.0f} MB",
    )


def _score_with_hybrid(melodies: list[pulse.Melody]) -> None:
    pulse.Hybrid([pulse.load(), pulse.NGram("short")], bias=1).score_notes(melodies)


def _score_with_short_term(melodies: list[pulse.Melody]) -> None:
    pulse.ShortTerm().score_notes(melodies)


def million(folder: Path, unit: float) -> Rows:
    tunes = data.corpora(folder)["shanxi"]
    fields = ("pitch", "duration", "bar_position", "beat_strength")
    melody = pulse.Melody(**{name: np.resize(stack(tunes, name), 1_000_000) for name in fields})
    for name, job in {
        "the bundled model": scaling.score,
        "a `Hybrid`": _score_with_hybrid,
        "`ShortTerm`": _score_with_short_term,
    }.items():
        seconds, megabytes = scaling.cost(job, [melody])
        measured = f"{seconds / unit:.1f} yardsticks, {megabytes:.0f} MB"
        yield f"Scoring one melody of a million notes with {name}", measured


def _dataset_seconds(extractors: list, paths: list[str]) -> float:
    dataset = features.DataSet("Style", extractors)
    dataset.runParallel = False
    for path in paths:
        dataset.addData(path, "any")
    return cpu_seconds(dataset.process)


def extractors(folder: Path, unit: float) -> Rows:
    chorales = [str(path) for path in sorted(corpus.getComposer("bach")) if path.suffix == ".mxl"]
    quartets = [str(path) for path in sorted((folder / "quartets").glob("*.krn"))]
    _dataset_seconds(FIXED_EXTRACTORS, chorales[-1:])  # Loading is not what is being timed.
    for name, paths in (("chorale", chorales[1::10]), ("quartet movement", quartets[::10])):
        each = _dataset_seconds(FIXED_EXTRACTORS, paths) / len(paths)
        yield f"All PL extractors on a {name}, with reading", f"{each / unit:.3f} yardsticks"


def copies(folder: Path, unit: float) -> Rows:
    tune = data.corpora(folder)["nova"][0]
    for count in (4000, 16_000):
        seconds = cpu_seconds(partial(groups_of, [Piece("", [tune])] * count))
        yield f"Finding {count:,} copies of one tune", f"{seconds / unit:.2f} yardsticks"


def plugin(folder: Path, unit: float) -> Rows:
    ours, theirs = classification.extractor_seconds(folder)
    yield "All PL extractors in a DataSet of files", f"{ours / theirs:.3f} of the usual 24's time"
    seconds = classification.trainer_seconds(folder)
    yield "`Trainer().fit` on the 1,194 scores, with reading", f"{seconds / unit:.1f} yardsticks"


def reading(folder: Path, unit: float) -> Rows:
    for kind in reading_speed.FORMATS:
        ours, theirs = reading_speed.reading_seconds(kind, folder)
        yield f"Reading {kind}", f"{theirs / ours:.1f} times as fast as music21"


def _child_seconds(*arguments: str) -> float:
    """Return the CPU time of Python with these arguments, the best of six runs.

    The first run compiles the modules, as installing the package does.
    """
    times = []
    with TemporaryDirectory() as compiled:
        env = os.environ | {"PYTHONPYCACHEPREFIX": compiled, "PYTHONDONTWRITEBYTECODE": ""}
        for _ in range(6):
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            subprocess.run([sys.executable, *arguments], check=True, capture_output=True, env=env)
            times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return min(times)


def command(folder: Path, unit: float) -> Rows:
    bare = _child_seconds("-c", "import music21")
    for name, tune in (
        ("a kern tune", classification.scores(folder)[0][0]),
        ("a chorale", "bwv66.6"),
    ):
        ours = _child_seconds("-m", "music21_pulse", "analyze", tune)
        yield f"`music21-pulse analyze` on {name}", f"{ours / bare:.2f} times `import music21`"


def _elapsed(job: Callable[..., object], n_jobs: int) -> float:
    start = time.perf_counter()
    job(n_jobs=n_jobs)
    return time.perf_counter() - start


def workers(folder: Path, unit: float) -> Rows:
    corpora = data.corpora(folder)
    for name, job in {
        "files": partial(pulse.reading.read_pieces, COLLECTIONS),
        "folds": partial(pulse.cross_validate, pulse.Pulse(), corpora["shanxi"] + corpora["nova"]),
        "classes": lambda n_jobs: pulse.Trainer(n_jobs=n_jobs).fit(corpora),
    }.items():
        yield f"`n_jobs=2` over {name}", f"{_elapsed(job, 1) / _elapsed(job, 2):.2f} times as fast"


def vectors(folder: Path, unit: float) -> Rows:
    melodies = scaling.corpus_of(50_000)
    for name, job in (("Training", scaling.train), ("Scoring", scaling.score)):
        vector, plain = (scaling.cost(job, melodies, plain=plain)[0] for plain in (False, True))
        yield f"{name} with vector instructions", f"{plain / vector:.1f} times as fast as plain C"


JOBS = {
    job.__name__: job
    for job in (
        folds,
        scoring,
        training,
        million,
        plugin,
        extractors,
        copies,
        reading,
        command,
        workers,
        vectors,
    )
}


def main() -> None:
    parser = data.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=list(JOBS))
    options = parser.parse_args()
    unit = yardstick()
    print(f"A yardstick is {unit:.2f} s, on {os.cpu_count()} cores.\n")
    print("| Job | Measured |\n|---|---|")
    for name in options.only:
        for job, measured in JOBS[name](options.data, unit):
            print(f"| {job} | {measured} |", flush=True)


if __name__ == "__main__":
    main()
