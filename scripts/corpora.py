"""The music of music21's corpus that the bundled models learn from.

    python -m scripts.corpora DATA

works out afresh which pieces overlap the benchmarks in the folder DATA, and lists them in
left_out.txt.
"""

import argparse
import warnings
from functools import cache
from pathlib import Path

import numpy as np
from music21 import corpus

import music21_pulse as pulse

LEFT_OUT = Path(__file__).with_name("left_out.txt")

#: Every nth tune of each collection is used. The dance tunes are long, and would outweigh the
#: songs, but they have the triplets and quick notes that music21's copy of Essen lacks.
FOLK = {"essenFolksong": 1, "oneills1850": 5, "ryansMammoth": 4, "airdsAirs": 6}
#: O'Neill's collection has its airs and songs in the files before this. Pitch models hear them all.
AFTER_AIRS = "oneills1850/0626"
#: Every nth score of each composer is used.
COMPOSED = {
    **{"palestrina": 20, "monteverdi": 3, "corelli": 1, "handel": 1, "cpebach": 1, "haydn": 1},
    **{"mozart": 1, "beethoven": 1, "weber": 1, "schubert": 1, "chopin": 1},
    **{"schumann_robert": 1, "schumann_clara": 1},
}
BENCHMARKS = ("pearce2004/*.jsonl", "listeners/manzara*", "bach-solo.jsonl", "quartets/**/*.krn")
#: The manual's examples, which a model should meet as new music.
EXAMPLES = ("bwv66.6", "bwv269")
RUN = 12

Score = list[pulse.Melody]


def _read(source: object, parts: str = "melody") -> Score:
    with warnings.catch_warnings(action="ignore", category=pulse.PulseWarning):
        return pulse.read(source, parts=parts)


@cache
def _all_folk_tunes() -> Score:
    return [tune for name, nth in FOLK.items() for tune in _read(name)[::nth]]


@cache
def _all_other_airs() -> Score:
    listed = {tune.id for tune in _all_folk_tunes()}
    return [t for t in _read("oneills1850") if t.id < AFTER_AIRS and t.id not in listed]


@cache
def _all_composed_scores() -> list[Score]:
    scores = []
    for composer, nth in COMPOSED.items():
        paths = [path for path in corpus.getCorePaths() if composer in path.parts[-3:]]
        once = {path.with_suffix(""): path for path in sorted(paths) if path.suffix != ".rntxt"}
        scores += [_read(path, "all") for path in [*once.values()][::nth]]
    return [*scores, _read("bach/bwv846", "all")]


def _name(melody: pulse.Melody) -> str:
    return melody.id.rpartition("corpus/")[2]


@cache
def _left_out() -> set[str]:
    return set(LEFT_OUT.read_text(encoding="utf-8").splitlines())


def folk_tunes() -> Score:
    return [tune for tune in _all_folk_tunes() if tune.id not in _left_out()]


def other_airs() -> Score:
    """Return the Irish airs that are not among the folk tunes."""
    return [tune for tune in _all_other_airs() if tune.id not in _left_out()]


def composed_scores() -> list[Score]:
    return [score for score in _all_composed_scores() if _name(score[0]) not in _left_out()]


def composed_lines() -> Score:
    """Return the parts of the composed scores, each on its own."""
    return [part.replace(texture=None) for score in composed_scores() for part in score]


def chorales() -> tuple[list[Score], list[Score]]:
    """Return Bach's chorales of four parts under 200 notes each: to train on, and every fifth."""
    paths = [path for path in corpus.getComposer("bach") if path.match("bwv*.mxl")]
    scores = [_read(path, "all") for path in sorted(paths, key=lambda path: path.name)]
    scores = [score for score in scores if len(score) == 4 and max(map(len, score)) < 200]
    return [score for number, score in enumerate(scores) if number % 5], scores[::5]


def _runs(melody: pulse.Melody) -> list[bytes]:
    """Return a melody's runs of 12 intervals, or all its intervals if it is shorter."""
    intervals = np.diff(melody.pitch).astype(np.int8).tobytes()
    return [intervals[i : i + RUN] for i in range(max(len(intervals) - RUN, 0) + 1)]


def overlapping(melodies: Score, benchmark: Score, share: float) -> list[str]:
    """Name the melodies that have over this share of their runs in common with the benchmark."""
    known = {run for melody in benchmark for run in _runs(melody)}

    def overlaps(own: list[bytes]) -> bool:
        forms = own, set(own)
        return any(sum(run in known for run in form) > share * len(form) for form in forms)

    return [_name(melody) for melody in melodies if overlaps(_runs(melody))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    benchmark = [_read(sorted(data.glob(pattern)), "all") for pattern in BENCHMARKS]
    tunes = _all_folk_tunes() + _all_other_airs()
    names = overlapping(tunes, [m for group in benchmark[:3] for m in group], 0.1)
    # Scales and repeated notes are common to all quartets, so the bar is higher for scores.
    top_parts = [score[0] for score in _all_composed_scores()]
    names += overlapping(top_parts, [melody for group in benchmark for melody in group], 0.4)
    LEFT_OUT.write_text("\n".join(names) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
