"""The viewpoints of a timing model, whose candidates are waits for the next onset."""

from music21_pulse.viewpoints import words as w
from music21_pulse.viewpoints.memory import declare_memory, matching
from music21_pulse.viewpoints.metre import place_in_bar, wait_ratio, waiting
from music21_pulse.viewpoints.viewpoint import declare


def _against_bar_line(value: int) -> str:
    return f"{w.twelfths(value)} {'after' if value > 0 else 'before'}" if value else "on"


def _past_bar_line(low: int | None, high: int | None) -> str:
    where = w.ranged(
        _against_bar_line,
        lambda v: {0: "on or after", 1: "after"}.get(v, f"no sooner than {_against_bar_line(v)}"),
        lambda v: {0: "on or before", -1: "before"}.get(v, f"no later than {_against_bar_line(v)}"),
        lambda a, b: f"from {_against_bar_line(a)} to {_against_bar_line(b)}",
    )
    return f"lands {where(low, high)} the next bar line"


def _in_beat(value: int) -> str:
    return f"lands {f'{w.twelfths(value)} after' if value else 'on'} a quarter-note beat"


declare(
    "wait",
    waiting,
    "rhythm",
    lags={"timing": (0, 1, 2, 3, 4)},
    tests="either",
    noun=lambda symbol: f"a wait of {w.wait(symbol)}",
    example=("C4:0.5 D4", 8),
)
declare(
    "wait_ratio",
    wait_ratio,
    "rhythm",
    lags={"timing": (0, 1, 2)},
    tests="either",
    example=("C4:1 D4:0.5 E4", -3),
)
declare(
    "landing", place_in_bar, "metre", lags={"timing": (0,)}, example=("| C4:3 | D4 E4:3.5 F4", 18)
)
declare(
    "landing_in_beat", w.each(_in_beat), "metre", lags={"timing": (0, 1)}, example=("C4:1.5 D4", 6)
)
declare(
    "past_bar_line",
    _past_bar_line,
    "metre",
    lags={"timing": (0,)},
    tests="either",
    bounds=(-24, 24),
    example=("| C4:3 | D4:2 E4", -12),
)
declare_memory(
    "wait_heard",
    w.counted(
        "comes after a wait already heard {}",
        "time",
        "comes after a wait new to the piece",
        some="comes after a wait already heard",
        graded=True,
    ),
    10,
    lags={"timing": (0,)},
    example=("C4 D4:2 E4 F4 G4", 2),
)
declare_memory(
    "landings_heard",
    w.counted(
        "lands at a place in the bar used {}",
        "time",
        "lands at a place in the bar not yet used",
        some="lands at a place in the bar already used",
        graded=True,
    ),
    10,
    lags={"timing": (0,)},
    example=("| C4 D4 | E4 F4 | G4", 2),
)
declare_memory(
    "rhythm_repeat",
    matching("continues", "repeated rhythm"),
    16,
    lags={"timing": (0,)},
    memory="echo",
    example=("C4:1 D4:2 E4:3 F4:1 G4:2 A4:3 B4", 2),
)
declare_memory(
    "best_rhythm_repeat",
    matching("follows", "repeated rhythm"),
    16,
    never_below=("rhythm_repeat",),
    lags={"timing": (0,)},
    memory="echo",
    example=("C4:1 D4:2 E4:3 F4:1 G4:2 A4:4 B4", 2),
)
declare_memory(
    "rhythm_echo",
    w.share("the timing", "recent"),
    15,
    lags={"timing": (0, 1)},
    memory="echo",
    example=("C4 D4 E4 F4:3 G4", 0),
)
declare_memory(
    "rhythm_recall",
    w.share("the timing", "earlier"),
    18,
    lags={"timing": (0,)},
    memory="recall",
    example=("C4 D4 E4 F4:3 G4", 0),
)
for _name, _ago in ("1_bar", "a bar"), ("2_bars", "two bars"), ("4_bars", "four bars"):
    declare(
        f"as_{_name}_back",
        w.choice(
            *(f"comes {how} it did {_ago} ago" for how in ("sooner than", "just as", "later than")),
            start=-1,
        ),
        "repetition",
        lags={"timing": (0, 1)},
        needs={"memory"},
        example=("| C4 C4 C4 " * 5 + "| C4:2 C4", 1),
    )
