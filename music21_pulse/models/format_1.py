"""The migration of a ``Pulse`` saved in format 1, which left some of its constants unsaid."""

from typing import Any

from music21_pulse.models.storage import State

_NO_RHYTHM = [0.0] * 12

# fmt: off
#: The weights of the echo memory, laid out as docs/model-format.md says.
ECHO = {
    "pitch": [
        [0.9, 1.1, 0.04, -0.4, 1.2, 0.03, 0.1, -0.6, 0.13, *_NO_RHYTHM, 1.2, 2.6, -10.5],
        [-0.4, 0.2, 0.01, 0.7, 2.0, 0.29, 0.0, 0.4, 0.0, *_NO_RHYTHM, 0.4, 0.0, -5.8],
        [1.1, 1.0, 0.05, 0.1, 0.6, 0.02, -0.2, -0.4, 0.04,
         0.7, -0.3, 0.13, 1.0, 0.2, 0.01, 1.1, -0.2, -0.05, 1.2, 0.1, -0.07, 0.9, 3.3, -11.0],
        [-0.2, 0.1, -0.01, 1.0, 1.0, 0.14, 0.6, -0.1, -0.07,
         4.0, 0.5, -0.05, 1.1, 0.7, -0.04, 0.4, 0.3, -0.05, 0.2, 0.0, 0.06, -0.7, 0.0, -8.0],
    ],
    "timing": [
        [0.6, 0.3, 0.02, 0.3, 0.4, 0.15, 0.1, 0.0, -0.1,
         0.6, 0.0, 0.03, 2.8, 0.2, -0.04, 1.2, -0.2, 0.07, 0.4, 0.2, -0.02, -0.4, 0.0, -3.6],
    ],
}
# fmt: on


def alphabet_in_use(settings: State) -> Any:
    """Return the argument of a model's target. No timing value leaked to its neighbours."""
    return {"leak": 0} if settings["target"] == "timing" else settings["alphabet"]


def migrated(state: State) -> State:
    """Return the state of a ``Pulse`` as format 2 has it."""
    settings = state["settings"]
    has_echoes = settings["features"] in ("pitch", "full")
    knows_no_first_note = settings["relative"] and settings["target"] == "pitch"
    return state | {
        "alphabet": alphabet_in_use(settings),
        "opening": None if knows_no_first_note else state["opening"],
        "resemblance": {"echo": ECHO[settings["target"]]} if has_echoes else {},
    }
