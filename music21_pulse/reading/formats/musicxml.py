"""MusicXML scores: their parts, bar by bar in step, and music21's reading for those who need it."""

import re
import warnings
from collections import defaultdict
from functools import partial
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from music21 import common, stream
from music21.musicxml.xmlToM21 import MusicXMLImporter, MusicXMLWarning, PartParser

from music21_pulse.errors import ReadError
from music21_pulse.reading.bars import Extent, shared_length
from music21_pulse.reading.formats import chord_symbols, mei
from music21_pulse.reading.formats.musicxml_parts import PartReader
from music21_pulse.reading.formats.words import tidy, work_name
from music21_pulse.reading.formats.xml_text import xml_root
from music21_pulse.reading.notation import Entry, Part, Score, check_length, collector_paused


def entries(text: str) -> list[Entry]:
    """List the file's one piece. MEI is often saved as ``.xml`` too."""
    if re.search(r"<mei[\s>]", text[:2000]):
        return mei.entries(text)
    return [Entry("1", partial(_parse, text))]


def document(data: str | bytes) -> Element:
    """Return the score's root element, with its bars inside its parts."""
    root = xml_root(data)
    if root.tag == "score-timewise":
        _make_partwise(root)
    if root.tag != "score-partwise":
        raise ReadError(f"its root is <{root.tag}>, where MusicXML has <score-partwise>")
    return root


def _make_partwise(root: Element) -> None:
    parts: dict[str | None, Element] = {}
    for measure in root.findall("measure"):
        for part in measure.findall("part"):
            whole = parts.setdefault(part.get("id"), Element("part", part.attrib))
            SubElement(whole, "measure", measure.attrib).extend(part)
    root.tag = "score-partwise"
    root[:] = [*(child for child in root if child.tag != "measure"), *parts.values()]


@collector_paused()
def _parse(text: str) -> Score:
    check_length(text.count("</note>"))
    root = document(text)
    score = Score([])
    score.work = work_name(root.findtext("work/work-title"), root.findtext("work/work-number"))
    score.composer = tidy(root.findtext("identification/creator[@type='composer']"))
    names = {
        part.get("id"): tidy(part.findtext("part-name"))
        or tidy(part.findtext("score-instrument/instrument-name"))
        for part in root.iterfind("part-list/score-part")
    }
    places = {part: place for place, part in enumerate(names)}
    parts = sorted(root.findall("part"), key=lambda part: places.get(part.get("id"), len(places)))
    in_step: dict[int, list[Element]] = defaultdict(list)  # Parts with as many bars as each other.
    for part in parts:
        in_step[len(part.findall("measure"))].append(part)
    staves: dict[Element, list[Part]] = {}
    for group in in_step.values():
        readers = [PartReader(names.get(part.get("id"), ""), score) for part in group]
        time = 0.0
        for column in zip(*(part.findall("measure") for part in group), strict=True):
            bars = zip(readers, column, strict=True)
            time = round(time + shared_length([one.add_bar(bar, time) for one, bar in bars]), 10)
        staves |= {part: one.finish(time) for part, one in zip(group, readers, strict=True)}
    score.parts = [staff for part in parts for staff in staves[part]]
    score.chords = chord_symbols.in_order(score.chords)
    return score


class _PartParser(PartParser):
    def xmlMeasureToMeasure(self, mxMeasure: Element) -> stream.Measure:
        # A sorted Part looks at all its bars on each insertion, which takes quadratic time.
        self.stream.isSorted = False
        return super().xmlMeasureToMeasure(mxMeasure)


class _Importer(MusicXMLImporter):
    def xmlPartToPart(self, mxPart: Element, mxScorePart: Element) -> stream.Part | None:
        parser = _PartParser(mxPart, mxScorePart=mxScorePart, parent=self)
        parser.parse()
        return parser.stream if parser.appendToScoreAfterParse else None


def to_stream(root: Element) -> stream.Score:
    """Have music21 build the score."""
    importer = _Importer()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", MusicXMLWarning)  # Overfull bars, which are aligned next.
        importer.xmlRootToScore(root, importer.stream)
    _align(importer.stream)
    return importer.stream


def _align(score: stream.Score) -> None:
    """Start each bar together in all parts. music21 lets a miscounted bar shift its part."""
    parts = list(score.parts)
    bars = [list(part.getElementsByClass(stream.Measure)) for part in parts]
    if len({len(each) for each in bars}) != 1:
        return
    columns = list(zip(*bars, strict=True))
    if all(len({bar.offset for bar in column}) == 1 for column in columns):
        return
    start: Any = 0.0
    full = 0.0
    for column in columns:
        signs = [bar.timeSignature for bar in column if bar.timeSignature]
        full = float(signs[0].barDuration.quarterLength) if signs else full
        extents = []
        for part, bar in zip(parts, column, strict=True):
            part.setElementOffset(bar, start)
            ends = [note.offset + note.quarterLength for note in bar.recurse().notes]
            extents.append(Extent(float(bar.highestTime), float(max(ends, default=0)), full))
        start = common.opFrac(start + shared_length(extents))
