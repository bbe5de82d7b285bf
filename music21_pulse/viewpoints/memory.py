"""What memory for the piece says of each candidate.

The *echo* memory compares the present with each of the last 256 notes. The *recall* memory has no
horizon: it looks up moments that began as this one does.
"""

from typing import Any

from music21_pulse.viewpoints import words as w
from music21_pulse.viewpoints.viewpoint import declare

#: A near-certain memory counts for something even if training never showed one.
_CERTAINTY = ((13, 0.7), (14, 0.7), (15, 0.7), (16, 0.7), (17, 0.7), (18, 0.7))


def declare_memory(name: str, words: w.Words, top: int, **details: Any) -> None:
    """Declare an amount from 0 to ``top``."""
    details = {"needs": {"memory"}, "tests": "thresholds", "bounds": (0, top)} | details
    declare(name, words, "repetition", **details)


def matching(verb: str, what: str) -> w.Words:
    """Word the length of a match: "continues an exact repeat of at least 4 notes"."""
    return w.counted(
        f"{verb} {w.article(what)} of {{}}",
        "note",
        f"{verb} no {what}",
        some=f"{verb} {w.article(what)}",
    )


def _familiar(what: str) -> w.Words:
    levels = ((0, "new"), (4, "faintly familiar"), (7, "fairly familiar"), (10, "familiar"))
    return w.graded(f"follows {what} that is {{}}", *levels, (14, "very familiar"))


declare_memory(
    "times_heard",
    w.counted(
        "has been heard {}",
        "time",
        "is new to the piece",
        some="has been heard before",
        graded=True,
    ),
    10,
    lags={"pitch": (0, 1)},
    elsewhere=0,
    example=("C4 D4 C4 E4 C4", 2),
)
declare_memory(
    "recency",
    w.counted("was last heard {} ago", "note", "is sounding", graded=True),
    10,
    lags={"pitch": (0,)},
    example=("C4 D4 E4 C4", 3),
)
declare_memory(
    "repeat",
    matching("continues", "exact repeat"),
    16,
    memory="echo",
    elsewhere=0,
    example=("C4 D4 E4 G4 C4 D4 E4", 2),
)
declare_memory(
    "repeat_shortfall",
    w.counted("continues a repeat {} short of the longest", "note", "continues the longest repeat"),
    4,
    memory="echo",
    example=("C4 D4 E4 D4 F4 C4 D4 F4", 1),
)
declare_memory(
    "sequence",
    matching("continues", "sequence"),
    16,
    memory="echo",
    elsewhere=0,
    example=("C4 D4 E4 C4 D4 E4 F4 D4", 2),
)
declare_memory(
    "best_repeat",
    matching("follows", "exact repeat"),
    16,
    memory="echo",
    example=("C4 D4 E4 G4 C4 D4 A4", 2),
)
declare_memory(
    "best_sequence",
    matching("follows", "sequence"),
    16,
    memory="echo",
    example=("C4 D4 F4 A3 B3 D4 G4", 2),
)
declare_memory(
    "echo",
    w.share("the pitch", "recent"),
    15,
    lags={"pitch": (0, 1, 2)},
    memory="echo",
    elsewhere=0,
    example=("C4 D4 E4 G4 C4 D4 A4", 0),
)
declare_memory(
    "shape_echo",
    w.share("the shape", "recent"),
    15,
    lags={"pitch": (0, 1)},
    memory="echo",
    elsewhere=0,
    example=("C4 D4 E4 F4 G4 A4 D4", 0),
)
declare(
    "from_echo",
    w.height("the note that followed the most similar recent passage"),
    "repetition",
    lags={"pitch": (0,)},
    needs={"memory"},
    memory="echo",
    example=("C4 D4 E4 G4 " * 8 + "C4 D4 F4", 1),
)
declare(
    "step_against_echo",
    w.step_against("the most similar recent passage did"),
    "repetition",
    lags={"pitch": (0,)},
    needs={"memory"},
    memory="echo",
    example=("C4 D4 E4 G4 " * 8 + "C4 D4 F4", 1),
)
declare_memory(
    "familiarity",
    _familiar("a passage"),
    20,
    lags={"pitch": (0,), "timing": (0,)},
    memory="echo",
    example=("C4 D4 E4 G4 " * 8, 8),
)
declare_memory(
    "shape_familiarity",
    _familiar("a shape"),
    20,
    lags={"pitch": (0,)},
    memory="echo",
    example=("C4 D4 E4 G4 " * 16, 12),
)
declare_memory(
    "recall",
    w.share("the pitch", "earlier"),
    18,
    lags={"pitch": (0, 1)},
    memory="recall",
    elsewhere=0,
    innate=_CERTAINTY,
    example=("C4 D4 E4 G4 " * 16, 16),
)
declare_memory(
    "shape_recall",
    w.share("the shape", "earlier"),
    18,
    lags={"pitch": (0,)},
    memory="recall",
    elsewhere=0,
    example=("C4 D4 E4 F4 G4 A4 D4", 0),
)
declare_memory(
    "interval_recall",
    w.share("the interval", "earlier"),
    18,
    lags={"pitch": (0,)},
    memory="recall",
    elsewhere=0,
    innate=_CERTAINTY,
    example=("C4 D4 E4 F4 G4 A4 D4", 0),
)
for _name, _what, _value in ("pitch", "the previous pitch", 2), ("pair", "the last two pitches", 1):
    declare_memory(
        f"followed_{_name}",
        w.counted(
            f"has followed {_what} {{}} before",
            "time",
            f"has not followed {_what} lately",
            some=f"has followed {_what} before",
        ),
        12,
        lags={"pitch": (0,)},
        memory="recall",
        elsewhere=0,
        innate=tuple((times, 0.25) for times in range(5, 13)),
        example=("C4 D4 E4 G4 D4 E4 C4 D4 E4", _value),
    )
declare_memory(
    "far_repeat",
    matching("continues", "exact repeat"),
    16,
    lags={"pitch": (0,)},
    memory="recall",
    elsewhere=0,
    example=("C4 D4 E4 " + "G4 " * 300 + "C4 D4 E4", 2),
)
declare_memory(
    "far_sequence",
    matching("continues", "sequence"),
    16,
    lags={"pitch": (0,)},
    memory="recall",
    elsewhere=0,
    example=("C4 D4 E4 F4 C4 D4 E4 F4 G4 D4", 3),
)
declare_memory(
    "longest_recall",
    matching("follows", "exact repeat"),
    16,
    never_below=("far_repeat",),
    lags={"pitch": (0,), "timing": (0,)},
    memory="recall",
    example=("C4 D4 E4 G4 C4 D4 A4", 2),
)
declare_memory(
    "longest_interval_recall",
    matching("follows", "transposed repeat"),
    16,
    lags={"pitch": (0,)},
    memory="recall",
    example=("C4 D4 F4 G4 C4 F#4 G#4 B4 C#5 G4", 3),
)
declare_memory(
    "known_leap",
    w.measured(
        "leaps {}, as it has from here before",
        lambda tritones: w.interval(6 * tritones),
        none="makes no wide leap that it has made before",
    ),
    16,
    lags={"pitch": (0,)},
    memory="recall",
    elsewhere=0,
    # These undo the prior against leaps of over an octave.
    innate=tuple((tritones, 1.5) for tritones in range(3, 15)),
    example=("E4 C4 C6 C4 C6", 4),
)
declare_memory(
    "pieces_heard",
    w.counted(
        "follows {}",
        "other piece",
        "follows no other piece",
        some="follows another piece",
        graded=True,
    ),
    6,
    lags={"pitch": (0,), "timing": (0,)},
    example=("C4 D4", 0),
)
