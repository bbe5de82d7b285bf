"""The lines of an ABC file: its tunes, their fields and music, and the words around them."""

import html
import re
import unicodedata
from collections.abc import Iterator

from music21_pulse.errors import ReadError
from music21_pulse.reading.formats.abc_signs import INLINE_FIELD, Field, Symbols, without_text

_TUNE_START = re.compile(r"^[ \t\ufeff]*X *:", re.MULTILINE)
_TEXT_BLOCK = re.compile(r"^%%begin(\w+).*?(?:^%%end\1|\Z)", re.MULTILINE | re.DOTALL)
#: A line broken before a note's length, and not followed by words such as "2nd part".
_WRAPPED = re.compile(r"(?<=[A-Ga-g|]) ?\\?\n(?=[\d/])(?=.*\||(?!.*[H-Wh-tw]))")
_FIELD = re.compile(r"(?![A-Ga-gxzZ]:[|:])([A-Za-z+]|[KLMQTV](?= +:)) *:((?:\\%|[^%])*)")
_CLOSED = re.compile(r"(?:\|\]|\|\||:\|)\s*(?:%.*)?$")
#: A heading such as "Chorus:" or "Verse 2:". It has a letter that is no note.
_LABEL = re.compile(r"(?=[A-Ga-g]*[h-tw])[A-Z]?[a-z]{2,}(?: \w+)? ?:(?![|:])|[A-Z]{4,}(?: \w+)?:$")
_DIRECTION = re.compile(r"\W*(?:D\. ?[CS]\b|(?i:coda|da capo|fine|segue|trio)\b)")
_RHYTHM = re.compile(r"\b[A-Ga-gxz,']+[\d/<>]|[\^_=][A-Ga-g]|\[[A-Ga-g,']+\]|\(\d[A-Ga-g]")
_NOT_NOTES = re.compile(r"[^\W\d_A-Ga-gxyzXZ]")
_ACCENTS = dict(
    zip(
        "`'^~\"uvcHo=.",
        "\u0300\u0301\u0302\u0303\u0308\u0306\u030c\u0327\u030b\u030a\u0304\u0307",
        strict=True,
    )
)
_LIGATURES = {
    "ss": "ß",
    "ae": "æ",
    "AE": "Æ",
    "oe": "œ",
    "OE": "Œ",
    "aa": "å",
    "AA": "Å",
    "/o": "ø",
    "/O": "Ø",
}


def split_tunes(text: str) -> Iterator[tuple[str, str]]:
    """Yield each tune's ``X:`` number and its text, preceded by the file's defaults."""
    header, *tunes = _TUNE_START.split(text)
    if not tunes or re.search(r"^K:.*\n+[^%\n]*\|", header, re.MULTILINE):
        yield "0", header  # A tune without an X: line.
        header = ""
    header = "".join(re.findall(r"^(?:[LMUI]:|%%(?!begin)).*\n", header, re.MULTILINE))
    for tune in tunes:
        number, _, body = tune.partition("\n")
        yield number.partition("%")[0].strip().lstrip("0") or "0", header + body


def header_and_body(tune: str, symbols: Symbols) -> tuple[list[Field], list[Field | str]]:
    """Return a tune's fields up to its key, and then its fields and lines of music."""
    tune = _WRAPPED.sub("", _TEXT_BLOCK.sub("", tune))
    lines = [line.strip() for line in tune.split("\n")]
    items = [_field(line) or line for line in lines]
    fields = [item if isinstance(item, Field) else None for item in items]
    key = next((i for i, field in enumerate(fields) if field and field.tag == "K"), None)
    if key is None:
        raise ReadError("the tune has no K: line")
    for field in fields:
        if field and field.tag == "U":
            symbols.define(field.value)
    double_spaced = key > 0 and not any(lines[key - 1 :: 2])
    body = items[key + 2 :: 2] if double_spaced else items[key + 1 :]
    return list(filter(None, fields[: key + 1])), _without_words(body, symbols)


def _field(line: str) -> Field | None:
    if line.startswith("%%"):
        return Field("I", line[2:].partition("%")[0].strip())
    found = _FIELD.match(line)
    return Field(found[1], found[2].strip()) if found else None


def _without_words(items: list[Field | str], symbols: Symbols) -> list[Field | str]:
    """Leave out the free text that follows a tune, and headings between its lines.

    A blank line should end a tune, but many only space out the music, so all music is kept.
    """
    body: list[Field | str] = []
    waiting: list[Field] = []  # Fields that count only if music follows.
    stray, other_tune = "", ""  # What is wrong if music follows.
    last = ""
    after_gap = after_words = after_heading = False
    barred = [i for i, item in enumerate(items) if isinstance(item, str) and "|" in item]
    last_barred = next((i for i in barred[::-1] if not _is_words(str(items[i]), symbols)), None)
    for i, item in enumerate(items):
        if isinstance(item, Field):
            if last and after_gap and (item.tag == "T" or (item.tag == "K" and after_words)):
                other_tune = other_tune or f"{item.tag}:{item.value}"
            waiting.append(item)
            if item.tag != "V" or "|" not in without_text(item.value)[0]:
                continue
            item = item.value.partition(" ")[2]  # Music follows the voice's name.
        if not item or item[0] == "%":
            after_gap |= not item
            continue
        label = _LABEL.match(item)
        line = item[label.end() :].strip() if label else item
        apart = after_gap or _CLOSED.search(last) is not None
        if "|" in line:
            words = apart and _is_words(line, symbols)
        else:
            ended = bool(last) and apart and i > (last_barred or 0) and not after_heading
            words = not line or _is_words(line, symbols)
            words = words or (ended and _may_be_words(item, last_barred is not None, symbols))
        after_heading = not line
        if words:
            if line and not after_gap and not _DIRECTION.match(line):
                stray = stray or ("" if symbols.is_plain(line) else line)
            after_words = True
            continue
        if other_tune:
            raise ReadError(f"the tune that follows it, at {other_tune!r:.40}, has no X: line")
        if stray:
            raise ReadError(f"cannot read the words among the notes, in the line {stray!r:.70}")
        body += [*waiting, line]
        waiting, last = [], line
        after_gap = after_words = False
    return body + [field for field in waiting if field.tag == "w"]


def _is_words(line: str, symbols: Symbols) -> bool:
    """Tell whether a line is plainly words, though "THE END" is made of notes and ornaments."""
    bare = _bare(line)
    if "|" in bare:
        bars = (bar for bar in bare.split("|") if re.search(r"[A-Ga-gzZ]", bar))
        return _is_prose(bare, symbols) and not any(map(symbols.is_plain, bars))
    if _DIRECTION.match(bare) or _is_prose(bare, symbols):
        return True
    # An ornament has a meaning, and stands before a note.
    idle = re.findall(r"[IKNQUVWY]|[H-W](?![A-G^_=(\[{.~])", bare.translate(symbols.defined))
    return bare.isupper() and len(idle) > (2 if _RHYTHM.search(bare) else 0)


def _bare(line: str) -> str:
    return INLINE_FIELD.sub("", without_text(line)[0])


def _may_be_words(line: str, tune_has_bars: bool, symbols: Symbols) -> bool:
    """Tell whether a line without barlines, after the tune's end, is text such as "BAD EGG"."""
    bare = _bare(line)
    if re.fullmatch(r"[a-g][A-Ga-gz ]*", bare):
        return False
    if _RHYTHM.search(bare):
        return len(re.findall(r"[IKNQUVWYh-tw]", bare.translate(symbols.defined))) > 1
    return tune_has_bars or not re.fullmatch(r"[A-Ga-gz,' ]*", bare)


def _is_prose(text: str, symbols: Symbols) -> bool:
    """Tell whether text cannot be music, and has too many other letters for a slip of typing."""
    others = len(_NOT_NOTES.findall(text))
    return others > 0.3 * sum(map(str.isalpha, text)) and not symbols.is_plain(text)


def unescaped(text: str) -> str:
    r"""Spell out the accents in a name, such as ``Fl\^ute`` or ``Fl&ucirc;te``."""

    def letter(found: re.Match[str]) -> str:
        code = found[1]
        if len(code) == 5:
            return chr(int(code[1:], 16))
        if code in _LIGATURES:
            return _LIGATURES[code]
        return code[1] + _ACCENTS[code[0]] if code[0] in _ACCENTS else found[0]

    text = re.sub(r"\\(u[\da-fA-F]{4}|\S[A-Za-z])", letter, text.replace("\\n", " "))
    return unicodedata.normalize("NFC", html.unescape(text))
