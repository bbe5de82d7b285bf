"""XML text to elements."""

from xml.etree import ElementTree

from music21_pulse.errors import ReadError


def xml_root(data: str | bytes) -> ElementTree.Element:
    """Return a document's root element."""
    try:
        return ElementTree.fromstring(data.lstrip())
    except ElementTree.ParseError as error:
        raise ReadError(f"truncated or damaged XML: {error}") from None
