"""The words in a score: names, titles and lyrics."""

import re

#: What notation programs write where the user typed nothing.
_PLACEHOLDER = re.compile(
    r"music21(?: fragment)?|untitled(?: score)?|\[?(?:title|composer(?: / arranger)?)\]?"
    r"|(?:musicxml|smartmusic|garritan)\b.*",
    re.IGNORECASE,
)
_ANALYSIS = re.compile(r"(?:\w[#b-]?: ?)?(?:[#b]?(?:[IV]+|[iv]+|N|It|Fr|Ger)?[\W\d_oø#b]*)++")


def tidy(text: str | None) -> str:
    """Return a name or title on one line, or nothing for a placeholder."""
    text = " ".join((text or "").split())
    return "" if _PLACEHOLDER.fullmatch(text) else text


def work_name(title: str | None, number: str | None) -> str:
    """Return the name of a work with a title, a number or both."""
    return ", ".join(filter(None, (tidy(title), tidy(number))))


def is_sung(lyric: str | None) -> bool:
    """Tell a syllable from the figures and Roman numerals that are also typed as lyrics."""
    return bool(lyric) and _ANALYSIS.fullmatch(lyric or "") is None
