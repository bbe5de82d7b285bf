"""The paper's notation for a model, such as ``PI*C*K``."""

import re

from music21_pulse.errors import SettingError
from music21_pulse.viewpoints.viewpoint import Viewpoint, find

LETTERS = {
    "P": "pitch",
    "I": "interval",
    "C": "contour",
    "X": "extended_contour",
    "F1": "from_first",
    "F2": "from_second",
    "F3": "from_third",
    "T": "degree",
    "K": "key_degree",
}
_TERM = rf"({'|'.join(LETTERS)})(\*?)\s*"


def parse(notation: str, *, also: str = "") -> dict[Viewpoint, bool]:
    """Return each viewpoint of a configuration, and whether it is starred to form n-grams.

    ``also`` names the caller's other valid settings, for the error message.

    >>> parse("PI*")
    {Viewpoint(name='pitch'): False, Viewpoint(name='interval'): True}
    """
    if not isinstance(notation, str) or not re.fullmatch(rf"\s*(?:{_TERM})+", notation):
        raise SettingError(
            f"features is {notation!r}; give {also}a string of {', '.join(LETTERS)}, "
            "each with or without *, such as 'PI*C*K'"
        )
    starred: dict[Viewpoint, bool] = {}
    for letter, star in re.findall(_TERM, notation):
        viewpoint = find(LETTERS[letter])
        starred[viewpoint] = starred.get(viewpoint, False) or bool(star)
    return starred
