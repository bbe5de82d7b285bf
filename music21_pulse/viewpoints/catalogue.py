"""Every built-in viewpoint, with its meaning in words."""

from __future__ import annotations

from music21_pulse.melody import pitch_class_name, pitch_name
from music21_pulse.viewpoints import words as w
from music21_pulse.viewpoints.viewpoint import Viewpoint, register

HEIGHT = ("or lower", "or higher")
AMOUNT = ("or less", "or more")
TIME = ("or earlier", "or later")
LENGTH = ("or shorter", "or longer")


def kinds(name: str, words: w.Words, noun: w.Words | None = None) -> None:
    """Declare a viewpoint whose values are tested one at a time."""
    register(Viewpoint(name, words, noun=noun))


def scale(name: str, words: w.Words, sides: tuple[str, str] = AMOUNT) -> None:
    """Declare a viewpoint that is tested by thresholds."""
    register(Viewpoint(name, words, by_value=False, sides=sides))


def amount(name: str, words: w.Words, none: str) -> None:
    """Declare a viewpoint that starts at zero and is tested by thresholds."""
    register(Viewpoint(name, words, by_value=False, sides=AMOUNT, none=none))


def both(name: str, words: w.Words, sides: tuple[str, str], noun: w.Words | None = None) -> None:
    """Declare a viewpoint that is tested either way."""
    register(Viewpoint(name, words, sides=sides, noun=noun))


def _echo(outcome: str) -> w.Words:
    return lambda v: f"{outcome} that followed {w.vote_share(v)} of like moments in this piece"


def _run(what: str) -> w.Words:
    return lambda v: f"{what} of {w.plural(v, 'note')}"


def _bar_of(group: int) -> w.Words:
    return lambda v: f"is in bar {v} of a group of {group}"


def _as_bars_back(bars: str) -> w.Words:
    phrases = (f"comes {how} {bars} ago" for how in ("sooner than", "just as", "later than"))
    return w.choice(*phrases, start=-1)


def _leap(size: int) -> str:
    return "moves by over an octave" if size > 12 else f"moves by {w.article(w.interval(size))}"


def _past_bar_line(value: int) -> str:
    if not value:
        return "lands on the next bar line"
    distance = w.twelfths(value) + " or more" * (abs(value) == 24)
    return f"lands {distance} {'after' if value > 0 else 'before'} the next bar line"


# The paper's Table 1.
both("pitch", lambda v: f"is {pitch_name(v)}", HEIGHT, pitch_name)
both("interval", w.move(w.interval), ("or goes lower", "or goes higher"), w.move_noun(w.interval))
kinds(
    "contour",
    w.choice("falls", "repeats", "rises", start=-1),
    w.choice("a fall", "a repeated note", "a rise", start=-1),
)
kinds(
    "extended_contour",
    w.choice(
        "falls more than a fourth",
        "falls a fourth at most",
        "repeats",
        "rises a fourth at most",
        "rises more than a fourth",
        start=-2,
    ),
)
both("from_first", w.height("the first note"), HEIGHT)
kinds("from_second", w.height("the second note"))
kinds("from_third", w.height("the third note"))
kinds("degree", lambda v: f"is {w.degree(v)} of the key", lambda v: f"{w.degree(v)} of the key")
kinds("key_degree", lambda v: f"is {w.key_degree(v)}", w.key_degree)
kinds("distant", w.choice("stays within reach", "leaps to a distant pitch"))

# Register and scale.
kinds("pitch_class", lambda v: f"is {pitch_class_name(v)} in any octave")
both("leap", _leap, AMOUNT)
kinds("step", w.move(w.scale_steps), w.move_noun(w.scale_steps))
kinds("class_from_first", lambda v: w.height("the first note")(v) + " in any octave")
kinds("from_2_back", w.height("the note two back"))
kinds("from_3_back", w.height("the note three back"))
kinds("from_4_back", w.height("the note four back"))
scale("from_mean", w.height("the mean pitch so far"), HEIGHT)
scale("above_range", w.height("the highest note so far"), HEIGHT)
scale("below_range", lambda v: w.height("the lowest note so far")(-v), HEIGHT[::-1])
kinds(
    "fifths",
    lambda v: (
        f"is {w.plural(abs(v), 'fifth')} {'flat' if v < 0 else 'sharp'} of the scale's centre"
    ),
)
amount(
    "remoteness",
    lambda v: f"is {w.plural(v, 'fifth')} from the scale's centre",
    "is the scale's centre on the circle of fifths",
)
amount(
    "range",
    lambda v: f"follows notes that span {w.plural(v, 'semitone')}",
    "follows only one pitch",
)
scale(
    "run",
    lambda v: (
        f"follows {w.plural(abs(v), 'rise' if v > 0 else 'fall')} in a row"
        if v
        else "follows a repeated note"
    ),
    ("or more downward motion", "or more upward motion"),
)
scale("position", lambda v: f"has {w.graded_count(v, 'note', top=14)} before it")

# Memory.
amount(
    "times_heard", lambda v: f"has been heard {w.graded_count(v, 'time')}", "is new to the piece"
)
amount(
    "class_heard",
    lambda v: f"has been heard in any octave {w.graded_count(v, 'time')}",
    "is new in every octave",
)
amount(
    "clash",
    lambda v: f"is new, and a semitone from notes heard {w.graded_count(v, 'time')}",
    "does not clash with the scale so far",
)
scale("recency", lambda v: f"was last heard {w.graded_count(v, 'note')} ago")
amount("repeat", _run("continues an exact repeat"), "continues no exact repeat")
amount(
    "repeat_shortfall",
    lambda v: f"continues a repeat {w.plural(v, 'note')} short of the best",
    "continues the longest repeat",
)
amount("sequence", _run("continues a sequence"), "continues no sequence")
amount("best_repeat", _run("follows an exact repeat"), "follows no exact repeat")
amount("best_sequence", _run("follows a sequence"), "follows no sequence")
amount("echo", _echo("is the pitch"), "is not a pitch that memory suggests")
amount("shape_echo", _echo("makes the move"), "is not a move that memory suggests")
amount(
    "familiarity",
    lambda v: f"comes at a moment of familiarity {v} out of 20",
    "comes at an unfamiliar moment",
)
amount(
    "shape_familiarity",
    lambda v: f"follows a shape of familiarity {v} out of 20",
    "follows an unfamiliar shape",
)

# Rhythm and metre.
kinds(
    "known",
    w.choice(
        "has no known rhythm", "has a rhythm but no metre", "has a metre only", "has a known metre"
    ),
)
both(
    "gap",
    lambda v: f"comes after a wait of {w.gap(v)}",
    LENGTH,
    lambda v: f"a note that ended a wait of {w.gap(v)}",
)
both("gap_ratio", w.gap_ratio, ("or sooner", "or later"))
kinds("rest", w.choice("follows no rest", "follows a rest"))
both(
    "weakness",
    w.choice(
        *(f"has {how} accent" for how in ("the downbeat's", "a strong", "a medium", "a weak")),
        "has the weakest accent",
    ),
    ("or stronger", "or weaker"),
)
both("bar_place", w.place, TIME)
both(
    "bar_left",
    lambda v: f"lands {w.twelfths(v)} {'before' if v > 0 else 'past'} the bar line",
    TIME[::-1],
)
kinds("bar_length", lambda v: f"is in a bar as long as {w.twelfths(v)}")
both(
    "bar_number",
    lambda v: w.choice("is in the pickup", f"is in bar {v}", "is past bar 32")((v > 0) + (v > 32)),
    TIME,
)
kinds("bar_of_2", _bar_of(2))
kinds("bar_of_4", _bar_of(4))
kinds("bar_of_8", _bar_of(8))
amount(
    "since_long_note",
    lambda v: f"is {w.plural(v, 'note')} into the run since a long note",
    "follows a long note",
)
kinds(
    "timed_degree",
    lambda v: f"is {w.key_degree(v)}, judged by long notes",
    lambda v: f"{w.key_degree(v)}, judged by long notes",
)
kinds("from_1_bar_back", w.height("the note a bar ago"))
kinds("from_2_bars_back", w.height("the note two bars ago"))
kinds("from_4_bars_back", w.height("the note four bars ago"))
kinds("from_downbeat", w.height("the last downbeat"))
kinds("from_long_note", w.height("the last long note"))

# Timing models: the wait for the next onset.
both(
    "wait",
    lambda v: f"comes after {w.gap(v)}",
    ("or sooner", "or later"),
    lambda v: f"a wait of {w.gap(v)}",
)
both("wait_ratio", w.gap_ratio, ("or sooner", "or later"))
amount(
    "wait_heard",
    lambda v: f"comes after a wait already heard {w.graded_count(v, 'time')}",
    "comes after a wait new to the piece",
)
amount("rhythm_repeat", _run("continues a repeated rhythm"), "continues no repeated rhythm")
amount("best_rhythm_repeat", _run("follows a repeated rhythm"), "follows no repeated rhythm")
amount("rhythm_echo", _echo("comes after the wait"), "is not timed as memory suggests")
kinds("landing", w.place)
kinds(
    "landing_in_beat",
    lambda v: (
        f"lands {w.twelfths(v)} after a quarter-note beat" if v else "lands on a quarter-note beat"
    ),
)
amount(
    "landings_heard",
    lambda v: f"lands at a place in the bar used {w.graded_count(v, 'time')}",
    "lands at a place in the bar not yet used",
)
both("past_bar_line", _past_bar_line, TIME)
kinds("as_1_bar_back", _as_bars_back("a bar"))
kinds("as_2_bars_back", _as_bars_back("two bars"))
kinds("as_4_bars_back", _as_bars_back("four bars"))
