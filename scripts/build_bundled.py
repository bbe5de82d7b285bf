"""Rebuild the bundled models from music21's corpus.

    python scripts/build_bundled.py [--benchmark DATA]

Tunes that overlap the Pearce and Wiggins benchmark are left out. Their ids are kept in
left_out.txt, which --benchmark works out afresh from the benchmark's data folder.
"""

import argparse
from pathlib import Path

import numpy as np

import music21_pulse as pulse
from music21_pulse.models.loading import BUNDLED

LEFT_OUT = Path(__file__).with_name("left_out.txt")

#: Every nth tune of each collection is used. The dance tunes are long, and would outweigh the
#: songs, but they have the triplets and quick notes that music21's copy of Essen lacks.
COLLECTIONS = {"essenFolksong": 1, "oneills1850": 5, "ryansMammoth": 8, "airdsAirs": 6}
RUN = 12


def runs(melody: pulse.Melody) -> list[bytes]:
    """Return a melody's runs of 12 intervals, or all its intervals if it is shorter."""
    intervals = np.diff(melody.pitch).astype(np.int8).tobytes()
    return [intervals[i : i + RUN] for i in range(max(len(intervals) - RUN, 0) + 1)]


def overlapping(tunes: list[pulse.Melody], benchmark: list[pulse.Melody]) -> list[str]:
    """Name the tunes that share over a tenth of their runs with the benchmark."""
    known = {run for melody in benchmark for run in runs(melody)}

    def overlaps(own: list[bytes]) -> bool:
        return any(sum(run in known for run in form) > len(form) / 10 for form in (own, set(own)))

    return [tune.id for tune in tunes if overlaps(runs(tune))]


def with_gaps(tunes: list[pulse.Melody]) -> list[pulse.Melody]:
    """Take the metre from one tune in twelve and the rhythm from another, so that the models
    learn what to do without them."""
    changed = list(tunes)
    changed[0::12] = [t.replace(bar_position=None, beat_strength=None) for t in tunes[0::12]]
    changed[6::12] = [pulse.Melody(tune.pitch, id=tune.id) for tune in tunes[6::12]]
    return changed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--benchmark", type=Path, metavar="DATA")
    options = parser.parse_args()
    tunes = [
        tune for name, nth in COLLECTIONS.items() for tune in pulse.read(name, n_jobs=-1)[::nth]
    ]
    if options.benchmark:
        benchmark = pulse.read(sorted((options.benchmark / "pearce2004").glob("*.jsonl")))
        LEFT_OUT.write_text("\n".join(overlapping(tunes, benchmark)) + "\n", encoding="utf-8")
    left_out = set(LEFT_OUT.read_text(encoding="utf-8").splitlines())
    tunes = with_gaps([tune for tune in tunes if tune.id not in left_out])
    print(f"{len(tunes):,} tunes, {sum(map(len, tunes)):,} notes")
    for model in (
        pulse.Pulse(relative=True, rounds=11, admit=700, tolerance=0.25),
        pulse.Pulse(target="timing", rounds=8, admit=300, tolerance=0.25),
    ):
        model.fit(tunes).save(BUNDLED / f"{model.target}.json")
        print(model)


if __name__ == "__main__":
    main()
