"""A line of ABC music, reduced to the plain signs that bear on what sounds."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from music21_pulse.errors import ReadError

#: In plain music these stand for a fermata, a chord symbol, and the start of a repeat's endings.
FERMATA, QUOTE, FIRST_ENDING, LATER_ENDING = "H", '"', "\x01", "\x02"

ACCIDENTAL = r"(?:[\^_](?:\d*/\d*|[\^_]?)|=)"
PITCH = rf"{ACCIDENTAL}?[A-Ga-g][,']*"
LENGTH = r"(?>\d*(?:/\d+|/*))"
#: One sign of plain music. The name of its last group tells its kind.
SIGN = re.compile(
    rf"""
      (?P<note>{PITCH}{LENGTH}|z{LENGTH})
    | (?P<barline>\|\|?)
    | (?P<chord>\[(?:(?:{PITCH}|z){LENGTH}-?|[ H"])+\]{LENGTH})
    | (?P<tuplet>\((?:[2-9]|[1-9]\d)(?::\d*){{0,2}})
    | (?P<grace>\{{(?:{PITCH}|[\d/ <>\[\]H-])*\}})
    | (?P<bars>[XZ]\d*)
    | (?P<broken><+|>+)
    | (?P<mark>[-H"\x01\x02]|&(?!\ *&))
    """,
    re.VERBOSE,
)
_PLAIN = re.compile(rf"(?:\s|{re.sub(r'[?]P<[a-z]+>', '?:', SIGN.pattern)})*+", re.VERBOSE)
_TEXT = re.compile(
    rf"""
      %.* | "(?P<quoted>(?:\\"(?=[aeiouAEIOU])|[^"])*)"    # a comment, or a chord symbol or words
    | (?<=\|)\ ?\["[^"]*"(?![^\s|]*\])            # an ending named in words
    | (?P<field>\[[H-Wmr]:[^\]]*\])
    | (?P<fermata>[!+](?:inverted)?fermata[!+])
    | ![^!|\s][^!|]*!                           # a decoration
    | \+(?!f+\+)(?P<chord>(?:{PITCH}[\d/]*\ ?){{2,}})\+    # a chord, in old ABC
    | \+[^+|\s]+\+                              # a decoration, in ABC 2.0
    """,
    re.VERBOSE,
)
INLINE_FIELD = re.compile(r"\[([H-Wmr]):([^\]]*)\]")
_ENDING = r"(?:\[|(?<=\|)|(?<=:\|) +|(?<=\|) (?=1 ))"
#: Each rewrite, after the characters of which a line must have one to need it.
_REWRITES = [
    (frozenset(needs), re.compile(pattern), replacement)
    for needs, pattern, replacement in [
        # Ornaments, slurs and layout.
        (
            "y(IJKLMNOPQRSTUVWYkuv~.)!$`*#;?@+\\",
            r"y[\d/]*|\((?!\d)[,']?|[I-WYkuv~.)!$`*#;?@+\\]",
            "",
        ),
        ('H"', r'([\^_=]+)([H"]+)', r"\2\1"),  # These may be typed after the note's accidental.
        ("=", r"=(?:20)?$", ""),  # Left at line ends by e-mail.
        ("1", rf"{_ENDING}1(?!\d)(?:[,-]\d+)*", FIRST_ENDING),
        ("0123456789", rf"{_ENDING}\d+(?:[,-]\d+)*", LATER_ENDING),
        (":", r"(\(\d+):(\d*):(?=\d)", r"\1;\2;"),  # These colons belong to tuplets.
        (":", r"(\(\d+):(?=\d)", r"\1;"),
        ("|:", r"\[?[|:](?: *(?:\[?\||[:\]]))+|\[\|", "||"),
        (":", r":", "|"),
        (":", r";", ":"),
        ("x", r"x", "z"),
    ]
]


class Music(NamedTuple):
    """Plain music, and the text for which each ``QUOTE`` in it stands."""

    signs: str
    quoted: list[str]


class Field(NamedTuple):
    """A field such as ``K:G``. A directive such as ``%%MIDI channel 10`` has the tag ``I``."""

    tag: str
    value: str


class Symbols:
    """Simplifies lines, knowing the letters that the tune has defined with ``U:``."""

    def __init__(self) -> None:
        self.defined: dict[int, str] = {}

    def define(self, value: str) -> None:
        """Follow a ``U:`` field."""
        if re.match(r"[H-Wh-w~]", value):
            self.defined[ord(value[0])] = FERMATA if "fermata" in value else ""

    def parts_of(self, line: str) -> Iterator[Music | Field]:
        """Yield a line's music and the fields within it, or refuse what cannot be read."""
        bare, quoted = without_text(line)
        pieces = INLINE_FIELD.split(bare)
        for i in range(0, len(pieces), 3):
            if i:
                yield Field(pieces[i - 2], pieces[i - 1].strip())
            signs = self._simplified(pieces[i])
            count = signs.count(QUOTE)
            if not _PLAIN.fullmatch(signs) or count > len(quoted):
                raise ReadError(_complaint(signs, count > len(quoted), line))
            if signs.strip():
                yield Music(signs, quoted[:count])
                del quoted[:count]

    def is_plain(self, bare: str) -> bool:
        """Tell whether a line, without its quoted text, can be read as music."""
        return _PLAIN.fullmatch(self._simplified(INLINE_FIELD.sub("", bare))) is not None

    def _simplified(self, music: str) -> str:
        music = music.translate(self.defined) if self.defined else music
        present = set(music)
        for needs, pattern, replacement in _REWRITES:
            if not needs.isdisjoint(present):
                music = pattern.sub(replacement, music)
        return music


def without_text(line: str) -> tuple[str, list[str]]:
    """Take out comments and decorations, and return what was in quotes beside the rest."""
    quoted = []

    def stand_in(found: re.Match[str]) -> str:
        if found["quoted"] is not None:
            quoted.append(found["quoted"])
            return QUOTE
        if found["chord"]:
            return f"[{found['chord']}]"
        return FERMATA if found["fermata"] else found["field"] or ""

    return _TEXT.sub(stand_in, line), quoted


def _complaint(signs: str, unclosed_quote: bool, line: str) -> str:
    plain = _PLAIN.match(signs)
    rest = QUOTE if unclosed_quote else signs[plain.end() if plain else 0 :]
    construct = "the sign"
    if re.match(r"[\^_]\d", rest):
        construct = "the microtone, which is no fraction of a semitone,"
    elif rest[0].isdigit():
        construct = "a length with no note,"
    elif rest[0] == "&":
        construct = "an overlay of several bars,"
    return f"cannot read {construct} {rest[:6].split()[0]!r} in the line {line!r:.70}"
