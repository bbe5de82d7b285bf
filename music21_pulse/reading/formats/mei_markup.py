"""An MEI document as its edited text: one reading of each variant, and copies written out."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from music21_pulse.errors import ReadError
from music21_pulse.reading.formats.words import tidy
from music21_pulse.reading.notation import check_length

ID = "{http://www.w3.org/XML/1998/namespace}id"

#: The children that are taken from each set of alternatives. Failing those, the first is.
_PREFERRED = {"app": ("lem",), "choice": ("corr", "reg", "expan")}
_WRAPPERS = frozenset(
    {"lem", "rdg", "rdgGrp", "corr", "sic", "reg", "orig", "expan", "abbr", "add", "subst"}
    | {"supplied", "unclear", "damage", "restore", "ossia", "ref"}
)
_LEFT_OUT = frozenset({"del", "annot", "oStaff", "oLayer"})


def edit(root: Element) -> None:
    """Take out the namespaces and the editorial markup, and fill in the copies."""
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        if element.tag == "lb":
            element.text = " "
    originals = {element.get(ID): element for element in root.iter()}
    for element in [element for music in root.iter("music") for element in music.iter()]:
        bare = not len(element) and "pname" not in element.attrib
        source = element.get("copyof") or (bare and element.get("sameas"))
        if not source:
            continue
        original = originals.get(source.lstrip("#"))
        if original is not None:
            inherited = {key: value for key, value in original.attrib.items() if key != ID}
            element.attrib = inherited | element.attrib
            element[:] = element[:] or original[:]
        elif "copyof" in element.attrib and bare:
            raise ReadError(f"a <{element.tag}> is a copy of {source!r:.40}, which is not there")
    _resolve(root)


def _resolve(root: Element) -> None:
    """Leave only the edited text. Copies share their children, which count once for each."""
    count, waiting = 0, [root]
    while waiting:
        parent = waiting.pop()
        parent[:] = [kept for child in parent for kept in _edited(child)]
        waiting += parent
        count += len(parent)
        check_length(count // 10, "tens of elements")


def _edited(element: Element) -> Iterator[Element]:
    children = list(element)
    if element.tag in _PREFERRED or element.tag == "rdgGrp":
        preferred = _PREFERRED.get(element.tag, ("lem",))
        children = ([child for child in children if child.tag in preferred] or children)[:1]
    elif element.tag == "restore":
        children = [
            kept for child in children for kept in (child if child.tag == "del" else [child])
        ]
    elif element.tag == "ossia":  # Before MEI 4, the alternative is the one with no number.
        main = [child for child in children if child.tag not in _LEFT_OUT]
        children = ([child for child in main if child.get("n")] or main)[:1]
    elif element.tag not in _WRAPPERS:
        if element.tag not in _LEFT_OUT:
            yield element
        return
    if (element.text or "").strip():  # Words, as in a corrected chord symbol.
        words = Element("rend")
        words.text = element.text
        yield words
    for child in children:
        yield from _edited(child)


def text_of(element: Element | None) -> str:
    """Return all the words within an element."""
    return "" if element is None else tidy("".join(element.itertext()))


def work_and_composer(root: Element) -> tuple[str, str]:
    """Return the title of the work that the header describes, and its composer."""
    head = root.find("meiHead")
    if head is None:
        return "", ""
    titles = [*head.findall(".//work/title"), *head.findall(".//work/titleStmt/title")]
    titles += head.findall("fileDesc/titleStmt/title")
    composers = [*head.iter("composer"), *head.findall(".//*[@role='composer']")]
    title = next(filter(None, (tidy(title.text) or text_of(title) for title in titles)), "")
    return title, next(filter(None, map(text_of, composers)), "")
