"""The families of patterns that a classifier counts."""

from typing import NamedTuple


class Family(NamedTuple):
    """All runs of up to ``longest`` events, told apart by some of their aspects."""

    view: str  #: A key of ``events.VIEWS``.
    aspects: tuple[str, ...]
    longest: int
    #: What the hash of a run starts from. Format 1 has 0, with which a run that opens with the
    #: value -1 shares the hash of its remainder.
    salt: int = 3


def _families(view: str, longest: dict[str, int]) -> tuple[Family, ...]:
    return tuple(Family(view, tuple(names.split()), run) for names, run in longest.items())


#: For tunes, which are short enough to be heard against their last note.
MELODIC = _families(
    "line",
    {
        "pitch": 3,
        "interval": 4,
        "interval_size": 4,
        "contour": 6,
        "above_final": 3,
        "gap": 4,
        "duration rest": 4,
        "bar_position gap": 4,
        "bar_position duration beat_strength": 3,
        "interval gap": 2,
        "contour gap": 3,
        "above_final gap": 2,
        "contour bar_position": 3,
        "pitch gap": 1,
        "degree beat_strength": 1,
    },
)

#: For the chords of a tune that has them.
HARMONIC = _families("sonority", {"chord": 2, "chord bass_move": 2})

#: For music in several parts.
POLYPHONIC = (
    *_families(
        "line",
        {
            "interval": 3,
            "interval_size": 4,
            "duration rest": 3,
            "bar_position gap": 3,
            "interval gap": 2,
            "contour gap": 3,
            "echo gap": 2,
            "place interval": 2,
            "place duration rest": 2,
            "place pitch": 1,
            "place contour gap": 2,
            "place beat_strength contour": 2,
            "place echo": 2,
        },
    ),
    *_families(
        "duet",
        {
            "apart": 3,
            "apart lower_move": 2,
            "apart_size lower_size": 3,
            "apart_size struck": 3,
            "apart_size struck gap": 2,
            "distance lower_contour": 2,
            "upper_contour lower_contour": 3,
            "places distance": 1,
            "places apart struck": 2,
            "places struck": 4,
        },
    ),
    *HARMONIC,
    *_families(
        "sonority",
        {
            "chord beat_strength": 1,
            "chord gap": 1,
            "chord notes_heard": 1,
            "outer bass_contour top_contour": 2,
            "places_heard places_struck": 3,
            "places_struck gap": 3,
            "notes_heard notes_struck": 3,
            "octaves notes_heard": 2,
        },
    ),
)
