"""The colours that scores, pages and plots share. All suit colour-blind readers."""

import numpy as np
from numpy.typing import ArrayLike

#: Okabe and Ito's colours for categories, without their yellow, which is too pale for thin marks.
CLASS_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#333333")

#: The surprisal, in bits, at the top of the colour scale. Fixed, so that scores can be compared.
TOP_BITS = 10.0

#: Points along the "plasma" map. Its lightness rises steadily, so it can be read without telling
#: hues apart. The palest end is left off: it would not show on white paper.
_PLASMA = "0d0887 3a049a 5e01a6 8004a8 9e199d b7318a cd4a76 e06363 ef7e50 f99a3e feba2c"
_POINTS = np.array([list(bytes.fromhex(colour)) for colour in _PLASMA.split()])


def colours_of(bits: ArrayLike) -> list[str]:
    """Return the colour of each surprisal, or "" where it is missing.

    >>> colours_of([0, 9, 50, np.nan])
    ['#0d0887', '#f99a3e', '#feba2c', '']
    """
    values = np.asarray(bits, dtype=np.float64)
    stops = np.linspace(0, TOP_BITS, len(_POINTS))
    channels = [np.interp(np.nan_to_num(values), stops, channel) for channel in _POINTS.T]
    shades = np.rint(channels).astype(np.uint8).T
    return [
        "" if missing else f"#{shade.tobytes().hex()}"
        for shade, missing in zip(shades, np.isnan(values), strict=True)
    ]
