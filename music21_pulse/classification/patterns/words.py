"""Patterns in a musician's words."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

from music21_pulse.classification.patterns.counting import START, Pattern, Step
from music21_pulse.classification.patterns.events import LOWEST, STRENGTHS, TICKS, UNKNOWN
from music21_pulse.melody import pitch_name
from music21_pulse.viewpoints.words import article, interval, length

Words = Callable[[int], str]

#: After more characters than this, "twice running" would seem to belong to the last words alone.
_SHORT_PHRASE = 24
_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_SIZES = (
    *("unison or octave", "second", "third", "fourth or tritone", "fifth", "sixth", "seventh"),
    *("octave", "leap of over an octave"),
)
_PLACES = ("the top part", "the second part", "an inner part", "the lowest part")
_ECHOES = (
    "a new four-note figure",
    "a four-note figure just heard in the same part",
    "a four-note figure just heard in the same part at another pitch",
    "a four-note figure just heard in another part",
    "a four-note figure that another part has at the same time",
)
#: Chords by the semitones above their root, in the order of their inversions.
_CHORDS = {
    "major triad": (0, 4, 7),
    "minor triad": (0, 3, 7),
    "diminished triad": (0, 3, 6),
    "dominant seventh chord": (0, 4, 7, 10),
    "minor seventh chord": (0, 3, 7, 10),
    "major seventh chord": (0, 4, 7, 11),
    "half-diminished seventh chord": (0, 3, 6, 10),
}
_POSITIONS = ("root position", "first inversion", "second inversion", "third inversion")
_CHORD_NAMES = {
    sum(1 << (member - bass) % 12 for member in members): f"a {name} in {position}"
    for name, members in _CHORDS.items()
    for bass, position in zip(members, _POSITIONS, strict=False)
} | {
    0b1: "a single note or bare octaves",
    0b10000001: "a bare fifth",
    0b100010001: "an augmented triad",
    0b1001001001: "a diminished seventh chord",
}


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))


def _counted(count: int, noun: str) -> str:
    return f"{_NUMBERS[count] if count < len(_NUMBERS) else count} {noun}{'s' * (count != 1)}"


def _interval(semitones: int) -> str:
    """Name an interval, in octaves and a simple interval if it is wide."""
    octaves, simple = divmod(abs(semitones), 12)
    if abs(semitones) <= 16:
        return interval(semitones)
    whole = "an octave" if octaves == 1 else _counted(octaves, "octave")
    return f"{whole} and {interval(simple)}" if simple else whole


def _simple_interval(semitones: int) -> str:
    return interval(semitones) if semitones else "a unison or octave"


def _move(semitones: int, still: str = "a repeated note") -> str:
    return (
        f"{'a rise' if semitones > 0 else 'a fall'} of {_interval(semitones)}"
        if semitones
        else still
    )


def _move_in_steps(steps: int, still: str = "a repeated note") -> str:
    size = "step" if abs(steps) == 1 else _SIZES[abs(steps)]
    return f"a {'rising' if steps > 0 else 'falling'} {size}" if steps else still


def _contour(value: int, still: str = "a repeated note") -> str:
    return (
        f"a {('step', 'leap')[abs(value) - 1]} {'up' if value > 0 else 'down'}" if value else still
    )


def _motion(who: str) -> Words:
    verbs = ("leaps down", "steps down", "keeps its pitch", "steps up", "leaps up")
    return lambda value: f"{who} {verbs[value + 2]}"


def _time(ticks: int) -> str:
    # The shortest lengths round to the same number of ticks.
    return "less than a 32nd note" if ticks < 3 else length(Fraction(ticks, TICKS))


def _note(ticks: int) -> str:
    words = _time(ticks)
    return words if words.startswith(("a ", "an ")) else f"a note lasting {words}"


def _bar_position(ticks: int) -> str:
    whole, part = divmod(Fraction(ticks, TICKS), 1)
    if not whole:
        return f", {_time(ticks)} into the bar" if part else "on the downbeat"
    quarters = f"{whole} {part} quarter notes" if part else _counted(whole, "quarter note")
    return f", {quarters} into the bar"


def _accent(strength: int) -> str:
    levels = ("the downbeat", "a main division of the bar", "a subdivision of the bar")
    names = {STRENGTHS >> level: name for level, name in enumerate(levels)}
    return f"on {names.get(strength, 'a weak offbeat' if strength > 4 else 'a very weak offbeat')}"


def _height(semitones: int) -> str:
    if not semitones:
        return "at the pitch of the final note"
    return f"{_interval(semitones)} {'above' if semitones > 0 else 'below'} the final note"


def _chord(classes: int) -> str:
    seconds = {1: "a minor second", 2: "a major second"}
    above = [seconds.get(size, interval(size)) for size in range(1, 12) if classes >> size & 1]
    return _CHORD_NAMES.get(classes) or f"{_listed(above)} above the bass"


def _parts(places: int) -> str:
    """Name the parts whose bits are set."""
    names = [name for place, name in enumerate(_PLACES) if places >> place & 1]
    if len(names) == len(_PLACES):
        return "parts from top to bottom"
    if len(names) > 1:
        return f"the {_listed([name.split()[1] for name in names])} parts"
    return f"{names[0]} alone" if names else "the inner notes of chords alone"


def _pair(places: int) -> str:
    upper, lower = divmod(places, LOWEST + 1)
    return "two inner parts" if upper == lower else f"{_PLACES[upper]} and {_PLACES[lower]}"


def _struck(who: int) -> str:
    return ("neither", "the lower only", "the upper only", "both")[who]


class _Aspect(NamedTuple):
    """How to word an aspect's value, with templates for its place in the words of an event."""

    value: Words
    leading: str = "{}"
    following: str = "{}"
    unknown: str = ""  #: What stands for the event if this aspect would lead but is unknown.


def _arrival(words: Words) -> _Aspect:
    return _Aspect(words, following="reached by {}", unknown="the first note")


def _between(words: Words) -> _Aspect:
    return _Aspect(words, unknown="a rest in one part")


def _in_lower(words: Callable[[int, str], str]) -> _Aspect:
    return _Aspect(lambda value: words(value, "a held or repeated note"), following="over {}")


_LASTING = _Aspect(_time, following="for {}")

#: For each view, its aspects in the order in which they are said.
_ASPECTS = {
    "line": {
        "gap": _Aspect(_note),
        "duration": _Aspect(_note),
        "pitch": _Aspect(pitch_name, following="on {}"),
        "above_final": _Aspect(_height, leading="a note {}"),
        "degree": _Aspect(lambda value: f"{_height(value)}, in any octave,", leading="a note {}"),
        "interval": _arrival(_move),
        "interval_size": _arrival(_move_in_steps),
        "contour": _arrival(_contour),
        "echo": _Aspect(
            _ECHOES.__getitem__, leading="a note that ends {}", following="that ends {}"
        ),
        "bar_position": _Aspect(_bar_position, leading="a note {}"),
        "beat_strength": _Aspect(_accent, leading="a note {}"),
        "rest": _Aspect(("", "and a rest").__getitem__, leading="a note {}"),
    },
    "duet": {
        "apart": _between(_simple_interval),
        "apart_size": _between(lambda steps: article(_SIZES[steps])),
        "distance": _between(_interval),
        "upper_contour": _Aspect(_motion("the upper"), unknown="the upper rests or enters"),
        "lower_move": _in_lower(_move),
        "lower_size": _in_lower(_move_in_steps),
        "lower_contour": _Aspect(_motion("the lower"), following="as {}"),
        "struck": _Aspect(_struck, "a new note in {}", "with a new note in {}"),
        "gap": _LASTING,
    },
    "sonority": {
        "chord": _Aspect(_chord),
        "outer": _Aspect(_simple_interval, leading="{} between the outer notes"),
        "places_heard": _Aspect(_parts, leading="{} sounding,"),
        "places_struck": _Aspect(_parts, "new notes in {}", "with new notes in {}"),
        "octaves": _Aspect(
            lambda count: f"{count} to {count + 1} octaves" if count else "under an octave",
            leading="a span of {}",
        ),
        "notes_heard": _Aspect(
            lambda count: _counted(count, "note"), "{} sounding", "with {} sounding"
        ),
        "notes_struck": _Aspect(
            lambda count: f"({_counted(count, 'note').rsplit(maxsplit=1)[0]} new)"
        ),
        "bass_move": _Aspect(
            lambda value: _move(value, "the same note") + " (in any octave)" * bool(value),
            following="over {} in the bass",
        ),
        "bass_contour": _Aspect(_motion("the bass"), following="as {}"),
        "top_contour": _Aspect(_motion("the top"), following="and {}"),
        "beat_strength": _Aspect(_accent),
        "gap": _LASTING,
    },
}

#: What the rate of a pattern is a share of.
UNITS = {"line": "notes", "duet": "moves of two parts", "sonority": "sonorities"}


def is_known(pattern: Pattern) -> bool:
    """Return whether a pattern's view and aspects exist, with a value for each in every step."""
    known = {*_ASPECTS.get(pattern.view, ())}
    known |= {"line": {"place"}, "duet": {"places"}}.get(pattern.view, set())
    sizes = {len(step) for step in pattern.steps if not isinstance(step, str)}
    return known >= set(pattern.aspects) and sizes <= {len(pattern.aspects)}


def _event(pattern: Pattern, step: Step) -> str:
    if isinstance(step, str):
        return "the opening" if step == START else "the end"
    values = dict(zip(pattern.aspects, step, strict=True))
    if "bar_position" in values:
        values.pop("beat_strength", None)  # It would only tell the metre.
    clauses: list[str] = []
    for name, aspect in _ASPECTS[pattern.view].items():
        if values.get(name) == UNKNOWN and not clauses and aspect.unknown:
            clauses.append(aspect.unknown)
        elif values.get(name, UNKNOWN) != UNKNOWN:
            template = aspect.following if clauses else aspect.leading
            clauses.append(template.format(aspect.value(values[name])).strip())
    words = " ".join(filter(None, clauses)).replace(" ,", ",").rstrip(",") or "a note"
    return words.replace("reached by a repeated note", "at the same pitch")


def _setting(pattern: Pattern) -> str:
    """Say which parts a pattern lies in."""
    steps = [step for step in pattern.steps if not isinstance(step, str)]
    values = dict(zip(pattern.aspects, steps[0], strict=True)) if steps else {}
    if pattern.view == "duet":
        pair = _pair(values["places"]) if "places" in values else "two parts"
        is_simple = {"apart", "apart_size"} & {*pattern.aspects}
        return f"between {pair}{', in any octave' if is_simple else ''}: "
    return f"in {_PLACES[values['place']]}: " if "place" in values else ""


def _repeated(words: str, times: int) -> str:
    if times == 1:
        return words
    if len(words) <= _SHORT_PHRASE:
        return f"{words} {'twice' if times == 2 else _counted(times, 'time')} running"
    return f"{words}, then {'another such' if times == 2 else f'{_NUMBERS[times - 1]} more such'}"


def describe(pattern: Pattern) -> str:
    """Put a pattern into words.

    >>> describe(Pattern.named("line:place,interval:3,5/3,-2"))
    'in the lowest part: a rise of a fourth, then a fall of a tone'
    >>> describe(Pattern.named("sonority:chord:161/145"))
    'a fourth and a fifth above the bass, then a major triad in root position'
    """
    phrases = []
    for step, run in groupby(pattern.steps):
        phrases.append(_repeated(_event(pattern, step), len(list(run))))
    # A gap runs from one onset to the next, so a written note may be shorter.
    rests = " (rests included)" * (pattern.view == "line" and "gap" in pattern.aspects)
    then = "; then " if any("," in phrase for phrase in phrases) else ", then "
    return _setting(pattern) + then.join(phrases) + rests
