"""Verovio's SVG, made small and safe to put in a page, with marks on the notes that matter."""

import re
from collections.abc import Mapping
from html import escape
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

#: All that is kept. An MEI file can pass links, images and scripts through Verovio.
_SHAPES = {"path", "polygon", "polyline", "rect", "ellipse", "circle", "line", "use"}
_CONTAINERS = {"svg", "g", "text", "tspan"}
_ATTRIBUTES = {
    *("d", "points", "transform", "viewBox", "x", "y", "width", "height", "dx", "dy"),
    *("cx", "cy", "r", "rx", "ry", "x1", "x2", "y1", "y2", "fill-opacity", "stroke-opacity"),
    *("stroke-width", "stroke-linecap", "stroke-linejoin", "stroke-dasharray"),
    *("text-anchor", "font-size", "font-style", "font-weight"),
}
_CLASSES = {"notehead", "tempo", "dir", "dynam", "mNum", "ending", "reh"}

#: In Verovio's units, of which a staff is 720 high.
_UNITS_IN_PIXEL = 27
_HALO = 200
_HALF_HEAD = {"E0A0": 190, "E0A1": 150, "E0A2": 150}  # A breve, a square breve and a whole note.


class Mark(NamedTuple):
    """What a page adds to a note: its tone's number, CSS classes, and a sign after a phrase."""

    tone: int
    classes: str = ""
    ends_phrase: bool = False

    def opening(self, x: float, y: float, radius: float) -> str:
        """Return the tag that opens the note, and the disc behind it."""
        return (
            f'<g class="note {self.classes}" data-tone="{self.tone}">'
            f'<circle class="halo" cx="{x:g}" cy="{y:g}" r="{radius:g}"/>'
        )


class Drawings:
    """Cleans the systems of one page, and gathers the glyphs and the font that they share."""

    def __init__(self) -> None:
        self._glyphs: dict[str, str] = {}
        self.font = ""

    @property
    def glyphs(self) -> str:
        """The contents of the ``<defs>`` that the page needs."""
        return "".join(self._glyphs.values())

    def cleaned(self, svg: str, marks: Mapping[str, Mark]) -> str:
        """Return a system with only shapes and text, and with the notes of these ids marked."""
        root = ElementTree.fromstring(svg.replace(' xmlns="http://www.w3.org/2000/svg"', "", 1))
        for glyph in root.iterfind("defs/g"):
            if (code := _glyph_code(glyph.get("id", ""))) not in self._glyphs:
                self._glyphs[code] = f'<g id="glyph-{code}">{_Copy({}).of_children(glyph)}</g>'
        if font := re.search(r"data:application/font-woff2;charset=utf-8;base64,([\w+/=]+)", svg):
            self.font = font[1]
        inner = root.find("svg")
        assert inner is not None
        box = escape(inner.get("viewBox", ""))
        size = f'viewBox="{box}" width="{_numbers(box)[2] / _UNITS_IN_PIXEL:.0f}"'
        return f'<svg class="engraved" {size}>{_Copy(marks).of_children(inner)}</svg>'


def _glyph_code(name: str) -> str:
    return re.sub(r"\W", "", name.partition("-")[0])


class _Copy:
    """Writes out the elements that may be kept."""

    def __init__(self, marks: Mapping[str, Mark]) -> None:
        self.marks = marks
        self.staff_top = 0.0

    def of_children(self, parent: Element) -> str:
        return "".join(self.of(child) + escape(child.tail or "") for child in parent)

    def of(self, element: Element) -> str:
        tag, (kind, *others) = element.tag, element.get("class", "").split() or [""]
        if element.get("visibility") == "hidden" or "placeholder" in others:
            return ""
        kept = "".join(
            f' {name}="{escape(value)}"' for name, value in element.items() if name in _ATTRIBUTES
        )
        if tag == "use":
            kept += f' href="#glyph-{_glyph_code(element.get("href", ""))}"'
        if element.get("fill") == "none":
            kept += ' fill="none"'
        if tag in _SHAPES:
            return f"<{tag}{kept}/>"
        if tag not in _CONTAINERS:
            return ""
        if kind == "staff" and (line := element.find("path")) is not None:
            self.staff_top = _numbers(line.get("d", ""))[1]
        inside = escape(element.text or "") + self.of_children(element)
        head = element.find("g[@class='notehead']") if kind == "note" else None
        if head is not None and len(head) and element.get("id") in self.marks:
            return self._marked(self.marks[element.attrib["id"]], head, inside)
        if element.get("font-family") == "Leipzig":
            kept += ' class="signs"'
        elif kind in _CLASSES:
            kept += f' class="{kind}"'
        if not inside or (tag == "g" and not kept):
            return inside
        return f"<{tag}{kept}>{inside}</{tag}>"

    def _marked(self, mark: Mark, head: Element, inside: str) -> str:
        x, y, half = _centre(head)
        sign = phrase_sign(x + half + 130, self.staff_top, 180) if mark.ends_phrase else ""
        return f"{mark.opening(x, y, _HALO + max(half - 110, 0))}{inside}{sign}</g>"


def _centre(head: Element) -> tuple[float, float, float]:
    """Return the middle of a notehead, and half its width. A long is drawn without a glyph."""
    if (glyph := head.find("use")) is not None:
        left, y, *_ = _numbers(glyph.get("transform", ""))
        half = _HALF_HEAD.get(_glyph_code(glyph.get("href", "")), 110)
        return left + half, y, half
    corners = _numbers(" ".join(shape.get("points", "") for shape in head))
    xs, ys = corners[0::2], corners[1::2]
    return (min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2, (max(xs) - min(xs)) / 2


def phrase_sign(x: float, y: float, size: float) -> str:
    """Return the slanted stroke that marks a phrase's end, crossing a point."""
    path = f"M{x - size / 4:g} {y + size * 0.6:g}l{size * 0.6:g} {-size * 1.7:g}"
    return f'<path class="phrase" d="{path}" stroke-width="{size / 4:g}"/>'


def _numbers(text: str) -> list[float]:
    return [float(number) for number in re.findall(r"-?\d+\.?\d*", text)] or [0.0] * 4
