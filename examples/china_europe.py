"""Chinese against Central European folk songs, from the Essen collection in music21's corpus.

python -m examples.china_europe tables/
"""

from music21 import converter, corpus

import music21_pulse as pulse
from examples import study

FILES = {"China": ["han1", "han2"], "Central Europe": ["erk10", "erk20"]}


def tunes(name: str) -> list[str]:
    """Split a file. Only as ABC 2.1 does music21 carry accidentals through the bar."""
    text = corpus.getWork(f"essenFolksong/{name}").read_text(encoding="utf-8")
    return [f"%abc-2.1\nX:{tune}" for tune in f"\n{text}".split("\nX:")[1:]]


def main() -> None:
    arguments = study.arguments(__doc__)
    pieces = []
    for region, names in FILES.items():
        texts = [(f"{name}#{tune.split()[1][2:]}", tune) for name in names for tune in tunes(name)]
        for name, text in texts[: arguments.pieces]:
            pieces.append((converter.parse(text, format="abc"), region, name))
    study.run(pieces[::2], pieces[1::2], arguments.output, pulse.Trainer())


if __name__ == "__main__":
    main()
