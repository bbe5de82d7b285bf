"""Bytes to text."""

import codecs
import json
import re

from music21_pulse.errors import ReadError

#: XML's and ABC's declarations. The forms of Unicode are told apart by the bytes themselves.
_DECLARATION = re.compile(
    rb"""(?:\A<\?xml[^>]*encoding=["']|^(?:%%|I:)abc-charset +)(?!utf|ucs|unicode)([\w-]+)""",
    re.IGNORECASE | re.MULTILINE,
)
_WESTERN = "music21_pulse.western"


def _as_western(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_WESTERN, _as_western)


def decoded(data: bytes) -> str:
    """Return a file's text, in the encoding that it declares, or else in Unicode.

    Bytes that do not fit are read as Windows' Latin-1, which older files are in.

    >>> decoded(b"Fl\\xfbte\\r\\n"), decoded(b"%%abc-charset iso-8859-2\\nDvo\\xf8\\xe1k")[-6:]
    ('Flûte\\n', 'Dvořák')
    """
    declared = _DECLARATION.search(data, 0, 2000)
    encoding = declared[1].decode() if declared else json.detect_encoding(data)
    try:
        text = data.decode(encoding, errors=_WESTERN)
    except LookupError:
        raise ReadError(f"it declares the unknown encoding {encoding!r}") from None
    return re.sub(r"\r\r?\n|\r", "\n", text.rstrip("\0\x1a"))
