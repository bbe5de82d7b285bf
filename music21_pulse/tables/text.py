"""Users' class values, titles and labels as text."""

import math
import re
import sys
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np


def as_text(value: Any) -> str:
    """Return a class value or title as text, which is empty if the value is missing."""
    pandas = sys.modules.get("pandas")  # Another thread may be halfway through importing it.
    missing = value is None or value is getattr(pandas, "NA", None)
    if missing or (isinstance(value, float | np.floating) and math.isnan(value)):
        return ""
    return str(value)


def distinct(names: Iterable[str]) -> list[str]:
    """Number the repeats among names.

    >>> distinct(["Quality", "Quality", "Quality_2"])
    ['Quality', 'Quality_3', 'Quality_2']
    """
    names = list(names)
    taken = set(names)
    copies: dict[str, int] = {}
    result = []
    for name in names:
        unique = name
        while name in copies and unique in taken:
            copies[name] += 1
            unique = f"{name}_{copies[name]}"
        copies.setdefault(name, 1)
        taken.add(unique)
        result.append(unique)
    return result


def plain_label(text: str) -> str:
    """Keep a label to ASCII letters, digits and ``_``, which every writer can carry.

    >>> plain_label("Dvořák, A.")
    'Dvorak_A'
    """
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return re.sub(r"[^A-Za-z0-9]+", "_", "".join(letters)).strip("_")


def encodable(text: str) -> str:
    """Escape what is left in a text of a file name that was not UTF-8."""
    return text.encode(errors="backslashreplace").decode()
