"""Rebuild the bundled models of pitch and timing from music21's corpus.

python -m scripts.build_bundled [NAME ...]
"""

import argparse

import music21_pulse as pulse
from music21_pulse.models.loading import BUNDLED
from scripts import corpora, drills
from scripts.drills import Session
from scripts.playing import with_some_played

#: Of a composed line, only the opening is used, so that the longest works do not outweigh the rest.
LINE_NOTES = 1000

#: A long search among half a million notes, several times over, then condensed to score quickly.
THOROUGH = {"rounds": 13, "admit": 3500, "tolerance": 0.15, "searches": 3, "max_features": 14_000}

MODELS = {
    "pitch": pulse.Pulse(relative=True, **THOROUGH),
    "pitch-style": pulse.Pulse(relative=True, memory=False),
    "polyphonic": pulse.Pulse("polyphonic", relative=True),
    "timing": pulse.Pulse(target="timing"),
    "timing-style": pulse.Pulse(target="timing", memory=False),
}


def without_metre(line: pulse.Melody) -> pulse.Melody:
    return line.replace(bar_position=None, beat_strength=None)


def without_rhythm(line: pulse.Melody) -> pulse.Melody:
    return pulse.Melody(line.pitch, id=line.id)


def with_gaps(lines: list[pulse.Melody]) -> list[pulse.Melody]:
    """Take the metre from one line in twelve and the rhythm from another, so that the models
    learn what to do without them."""
    changed = list(lines)
    changed[0::12] = map(without_metre, lines[0::12])
    changed[6::12] = map(without_rhythm, lines[6::12])
    return changed


def composed_sessions() -> list[Session]:
    return [[line[:LINE_NOTES]] for line in with_gaps(corpora.composed_lines())]


def pitch_sessions() -> list[Session]:
    """Return the composed lines and every tune as it is. Some tunes come again with gaps, and
    some in a session of many."""
    tunes = corpora.folk_tunes() + corpora.other_airs()
    again = [*map(without_metre, tunes[::24]), *map(without_rhythm, tunes[6::16])]
    in_a_row = [tunes[first : first + 20] for first in range(0, len(tunes), 320)]
    return composed_sessions() + [[tune] for tune in tunes + again] + in_a_row


def timing_sessions() -> list[Session]:
    """Return the composed lines and tunes. One tune in eight is heard in a session of many, and
    one in four is played, so that the model learns how far to trust bars found by ear."""
    tunes = with_some_played(with_gaps(corpora.folk_tunes()), every=4)
    sessions = composed_sessions()
    for first in range(0, len(tunes), 160):
        sessions += [
            tunes[first : first + 20],
            *([tune] for tune in tunes[first + 20 : first + 160]),
        ]
    return sessions


def polyphonic_sessions() -> list[Session]:
    """Return the parts of scores, and some lone tunes."""
    chorales = [
        score
        for score in corpora.chorales()[0]
        if not any(f"{name}." in score[0].id for name in corpora.EXAMPLES)
    ]
    parts = [part[:LINE_NOTES] for score in chorales + corpora.composed_scores() for part in score]
    return [[part] for part in parts] + pitch_sessions()[::6]


def build(name: str) -> pulse.Pulse:
    model = MODELS[name]
    if model.target == "timing":
        sessions = timing_sessions()
    else:
        sessions = polyphonic_sessions() if model.features == "polyphonic" else pitch_sessions()
    if model.memory and model.target == "pitch":
        sessions += drills.sessions(80)
    melodies = [melody for session in sessions for melody in session]
    model._fit(melodies, [number > 0 for session in sessions for number in range(len(session))])
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(MODELS)}")
    for name in parser.parse_args().names or MODELS:
        model = build(name)
        model.save(BUNDLED / f"{name}.json")
        print(name, model, flush=True)


if __name__ == "__main__":
    main()
