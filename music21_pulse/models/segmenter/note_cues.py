"""What the notes around a note, and its place in the tune, say about a phrase ending on it."""

import numpy as np

from music21_pulse.models.segmenter import words
from music21_pulse.models.segmenter.cues import HIGHER, LATER, STRONGER, Cues
from music21_pulse.models.segmenter.tunes import LONGEST_RUN, TICKS, Floats, Tunes, nearest
from music21_pulse.models.segmenter.words import counted, note, ratio, signed

_HORIZON = 12  # Notes that are searched for a longer note or a rest.


def note_cues(tunes: Tunes) -> Cues:
    """Return the cues at every note."""
    cues = Cues()
    _add_pitch(cues, tunes)
    _add_repeats(cues, tunes)
    if tunes.has_rhythm:
        _add_rhythm(cues, tunes)
    if tunes.has_metre:
        _add_metre(cues, tunes)
        _add_bar_counts(cues, tunes)
    return cues


def _named(cue: str, offset: int) -> str:
    return f"{cue}_{abs(offset)}{'back' if offset < 0 else 'on'}" if offset else cue


def _add_pitch(cues: Cues, tunes: Tunes) -> None:
    pitch, interval = tunes.pitch, tunes.interval
    for k in range(-2, 4):
        cues.add(
            _named("interval", k),
            tunes.at(interval, k),
            words.moves(note(k)),
            sides=HIGHER,
            cap=(-12, 12),
        )
    for k in range(3):
        cues.add(
            _named("leap", k),
            tunes.at(abs(interval), k),
            words.leaps(note(k)),
            "thresholds",
            cap=(0, 12),
        )
    degree = (pitch - pitch[tunes.last]) % 12
    for k in range(-1, 3):
        cues.add(_named("degree", k), tunes.at(degree, k), words.above_final(note(k)), "values")
    height = nearest(pitch - tunes.mean(pitch))
    for k in range(2):
        said = signed(f"{note(k)} is {{}} the tune's mean", "semitone", "below", "above")
        cues.add(_named("height", k), tunes.at(height, k), said, "thresholds", HIGHER, cap=(-9, 9))
    said = signed("the next note is {} the tune's first", "semitone", "below", "above")
    cues.add("next_above_first", tunes.at(pitch, 1) - pitch[tunes.first], said, "values")
    said = counted("the tune has had {}", "note")
    cues.add("notes_so_far", tunes.note - tunes.first + 1, said, cap=(0, 20))
    said = counted("the tune has {} to go", "note")
    cues.add("notes_to_go", tunes.last - tunes.note, said, cap=(0, 20))


def _add_repeats(cues: Cues, tunes: Tunes) -> None:
    for aspect, runs in tunes.runs.items():
        opening, closing, begins, ends = np.zeros((4, len(tunes.note)))
        times = [np.bincount(run)[run] for run in runs]
        for k, run in enumerate(runs[: LONGEST_RUN - 1]):
            opening += run == run[tunes.first]
            closing += tunes.at(run, -k) == run[np.maximum(tunes.last - k, tunes.first)]
            # A repeat begins or ends here if it is heard more often than with one more note.
            after, before = tunes.at(times[k], 1), tunes.at(times[k], -k)
            begins[(after > 1) & (after > times[k + 1])] = k + 1
            ends[(before > 1) & (before > tunes.at(times[k + 1], -k))] = k + 1
        for name, values, template in (
            ("opening_follows", tunes.at(opening, 1), "the tune's opening follows in {} for {{}}"),
            ("like_ending", closing, "the tune's ending has just been matched in {} for {{}}"),
            ("repeat_begins", begins, "a repeat in {} of {{}} begins next"),
            ("repeat_ends", ends, "a repeat in {} of {{}} ends here"),
        ):
            said = counted(template.format(aspect), "note")
            cues.add(f"{name}_{aspect}", values, said, "thresholds")


def _add_rhythm(cues: Cues, tunes: Tunes) -> None:
    length = tunes.length
    in_steps = nearest(2 * length)
    for k in range(-3, 4):
        said = ratio(f"{note(k)} takes {{}} the usual time", 2)
        cues.add(_named("length", k), tunes.at(in_steps, k), said, cap=(-5, 7))
    for k in (-2, -1, 1, 2):
        said = ratio(f"the note takes {{}} as long as {note(k)}", 2)
        longer = nearest(2 * (length - tunes.at(length, k)))
        cues.add(_named("length_against", k), longer, said, cap=(-6, 6))
    for k in range(-2, 3):
        cues.add(_named("rest", k), tunes.at(tunes.rest, k), words.rests(note(k)), "thresholds")
    said = words.share("{} of the tune's notes have a rest after them", 50)
    cues.add("rests", np.ceil(tunes.mean(tunes.rest > 0) * 50), said, "thresholds", cap=(0, 8))
    for way, side in ((-1, "back"), (1, "on")):
        others = np.arange(1, _HORIZON + 1)[:, None] * way + tunes.note
        outside = (others < tunes.first) | (others > tunes.last)
        lengths = length.take(others, mode="clip")
        for name, found, noun in (
            ("as_long", lengths > length - 0.2, "note as long"),
            ("longer", lengths > length + 0.2, "longer note"),
            ("rest", tunes.rest.take(others, mode="clip") > 0, "rest"),
        ):
            distance = 1 + np.logical_and.accumulate(~(found | outside)).sum(axis=0)
            said = counted(f"the nearest {noun}, or end of the tune, is {{}} {side}", "note")
            cues.add(f"nearest_{name}_{side}", distance, said, "thresholds")


def _add_metre(cues: Cues, tunes: Tunes) -> None:
    for k in range(-2, 4):
        accent = tunes.at(tunes.accent, k)
        cues.add(_named("accent", k), accent, words.falls_on(note(k)), sides=STRONGER)
    for name, subject, bars in (
        ("place", note(0), tunes.bars),
        ("place_1on", note(1), tunes.next_bars),
        ("first_place", "the tune's first note", tunes.bars[tunes.first]),
    ):
        said = counted(f"{subject} is {{}} after a barline", "bar", TICKS)
        cues.add(name, nearest(bars * TICKS) % TICKS, said, sides=LATER)
    phase = within(tunes.elapsed, TICKS)
    for name, values, span in (
        ("phase", phase, "bar"),
        ("half_phase", within(tunes.elapsed, TICKS // 2), "half bar"),
    ):
        template = f"the next note is {{}} in its {span} than the tune's first"
        cues.add(name, values, signed(template, "bar", "earlier", "later", TICKS), sides=LATER)
    said = counted("the next note's place in the bar is {} from the first note's", "bar", TICKS)
    cues.add("out_of_phase", abs(phase), said, "thresholds")
    said = counted("the note's place in the bar is {} after the final's", "bar", TICKS)
    after_final = nearest((tunes.bars - tunes.bars[tunes.last]) * TICKS) % TICKS
    cues.add("final_phase", after_final, said, "values")
    share_of_bar = tunes.wait / tunes.bar_length
    said = counted("the note takes {}", "bar", 12)
    cues.add("share_of_bar", nearest(share_of_bar * 12), said, cap=(0, 24))
    said = counted("a bar lasts {}", "usual note")
    cues.add("bar_length", nearest(tunes.bar_length), said, cap=(0, 16))
    said = counted("the tune has {} to a bar", "note")
    cues.add("notes_a_bar", nearest(1 / tunes.mean(share_of_bar)), said, "thresholds", cap=(0, 12))


def _add_bar_counts(cues: Cues, tunes: Tunes) -> None:
    for name, halves, clause in (
        ("bars_so_far", tunes.elapsed * 2 / TICKS, "the tune has had {}"),
        ("bars_to_go", (tunes.bars[tunes.last] - tunes.bars) * 2, "the final comes in {}"),
    ):
        halves = nearest(halves)
        cues.add(name, halves, counted(clause, "bar", 2), cap=(0, 18))
        for group in (2, 3, 4):
            said = counted(clause + f" over a multiple of {group}", "bar", 2)
            cues.add(f"{name}_mod{group}", halves % (2 * group), said, "values")
    whole = nearest(tunes.elapsed[tunes.last] / TICKS)
    for group in (3, 4):
        said = counted(f"the tune lasts {{}} over a multiple of {group}", "bar")
        cues.add(f"bars_mod{group}", whole % group, said, "values")


def within(ticks: Floats, period: int) -> Floats:
    """Return the signed distance from the nearest multiple of ``period``."""
    return (ticks + period // 2) % period - period // 2
