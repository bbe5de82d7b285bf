"""What makes a stretch of notes a likely phrase, alone and after the one before it."""

import numpy as np

from music21_pulse.models.segmenter import words
from music21_pulse.models.segmenter.cues import HIGHER, Cues
from music21_pulse.models.segmenter.lattice import Lattice
from music21_pulse.models.segmenter.note_cues import within
from music21_pulse.models.segmenter.tunes import TICKS, Floats, Ints, nearest, number_alike
from music21_pulse.models.segmenter.words import chance, counted, fixed, ratio, signed

#: The cues of a phrase's last note that may be joined to those of the whole.
_OF_LAST_NOTE = (
    *("interval", "interval_1on", "degree", "opening_follows_pitch", "length", "rest", "rests"),
    *("accent", "accent_1on", "place_1on", "phase", "bar_length", "notes_a_bar"),
)


def phrase_cues(lattice: Lattice, of_notes: Cues) -> Cues:
    """Return the cues at every step of the lattice."""
    cues = Cues()
    for name in _OF_LAST_NOTE:
        if name in of_notes.cues:
            cues.borrow(of_notes, name, lattice.end)
    _add_size(cues, lattice)
    _add_inside(cues, lattice)
    _add_parallels(cues, lattice)
    cues = cues.at(lattice.phrase)
    _add_previous(cues, lattice)
    return cues


def _notes(lattice: Lattice) -> Ints:
    return lattice.end - lattice.start + 1


def _time(lattice: Lattice) -> Floats:
    tunes = lattice.tunes
    return (tunes.onset + tunes.wait)[lattice.end] - tunes.onset[lattice.start]


def _bars(lattice: Lattice) -> Floats:
    tunes = lattice.tunes
    return np.maximum(tunes.next_bars[lattice.end] - tunes.bars[lattice.start], 1 / TICKS)


def _downbeats(lattice: Lattice) -> Floats:
    bars = lattice.tunes.bars
    return np.floor(bars[lattice.end] + 1e-3) - np.ceil(bars[lattice.start] - 1e-3) + 1


def _chances(lattice: Lattice) -> Floats:
    """Return how likely each note is to end a phrase, by the notes around it."""
    return np.where(lattice.tunes.is_last, 1, 1 / (1 + np.exp(-lattice.log_odds)))


def _inner_maximum(lattice: Lattice, values: Floats) -> Floats:
    """Return the most of each phrase's values before its last note, or NaN if it has one note."""
    bounds = np.stack([lattice.start, lattice.end], axis=1).ravel()
    return np.where(lattice.start < lattice.end, np.maximum.reduceat(values, bounds)[::2], np.nan)


def _add_size(cues: Cues, lattice: Lattice) -> None:
    tunes, start, notes = lattice.tunes, lattice.start, _notes(lattice)
    cues.add("opens", lattice.opens, fixed("it is not the first", "it is the first"), "values")
    cues.add("closes", lattice.closes, fixed("it is not the last", "it is the last"), "values")
    cues.add("notes", notes, counted("it has {}", "note"), cap=(0, 30))
    expected = 1 / tunes.mean(_chances(lattice))[start]
    said = ratio("it has {} as many notes as the tune's phrases seem to", 4)
    cues.add("relative_size", nearest(4 * np.log2(notes / expected)), said, cap=(-8, 8))
    if tunes.has_rhythm:
        said = ratio("it lasts {} the usual note", 4)
        cues.add("time", nearest(4 * np.log2(_time(lattice))), said, cap=(0, 24))
    if tunes.has_metre:
        bars = _bars(lattice)
        cues.add("bars", nearest(bars * 4), counted("it lasts {}", "bar", 4), cap=(0, 40))
        cues.add("downbeats", _downbeats(lattice), counted("it spans {}", "barline"), cap=(0, 10))
        said = counted("it is {} off a whole number of bars", "bar", TICKS)
        cues.add("uneven", abs(within(nearest(bars * TICKS), TICKS)), said, "thresholds")
        fits = tunes.elapsed[tunes.last[start]] / TICKS / bars
        cues.add("fits", nearest(fits), counted("it goes {} into the tune", "time"), cap=(0, 12))
        said = counted("it is {} from going evenly into the tune", "length", 8)
        cues.add("remainder", nearest(abs(fits - nearest(fits)) * 8), said, "thresholds")
        said = counted("its first note's place in the bar is {} from the tune's", "bar", TICKS)
        phase = within(nearest((tunes.bars - tunes.bars[tunes.first]) * TICKS), TICKS)
        cues.add("starts_out_of_phase", abs(phase)[start], said)


def _add_inside(cues: Cues, lattice: Lattice) -> None:
    tunes, start, end = lattice.tunes, lattice.start, lattice.end
    own = np.where(lattice.closes, np.nan, lattice.log_odds[end])
    inner = _inner_maximum(lattice, lattice.log_odds)
    said = chance("the notes around its end give that a chance of {}")
    cues.add("end_odds", nearest(own), said, "thresholds", cap=(-6, 6))
    said = chance("the likeliest end inside it has a chance of {}")
    cues.add("inner_odds", nearest(inner), said, "thresholds", cap=(-6, 5))
    said = ratio("its end has {} the odds of the likeliest inside it", 1)
    cues.add(
        "end_against_inner", nearest((own - inner) / np.log(2)), said, "thresholds", cap=(-8, 10)
    )
    said = signed("it ends {} its first note", "semitone", "below", "above")
    cues.add("rise", tunes.pitch[end] - tunes.pitch[start], said, sides=HIGHER, cap=(-12, 12))
    if tunes.has_rhythm:
        longer = tunes.length[end] - _inner_maximum(lattice, tunes.length)
        said = ratio("its last note takes {} as long as any other", 2)
        cues.add("last_against_longest", nearest(2 * longer), said, cap=(-5, 5))
        rests = np.append(0, np.cumsum(tunes.rest > 0))
        said = counted("it has {} inside it", "rest")
        cues.add("inner_rests", rests[end] - rests[start], said, "thresholds", cap=(0, 3))


def _add_parallels(cues: Cues, lattice: Lattice) -> None:
    """Add how often phrases seem to end at the other places in the tune that are like its end."""
    tunes, chances = lattice.tunes, _chances(lattice)
    alike = {}
    for aspect, runs in tunes.runs.items():
        if aspect != "shape":
            for name, offset in (("before", -3), ("around", -1), ("after", 1)):
                places = f"with the same {aspect} {name} them"
                alike[f"{aspect}_{name}"] = tunes.at(runs[3], offset), places
    if tunes.has_metre:
        for bars in (1, 2, 4):
            phase = tunes.tune * 4 * TICKS + tunes.elapsed % (bars * TICKS)
            places = f"a multiple of {words.plural(bars, 'bar')} away"
            alike[f"bars_{bars}"] = np.where(tunes.is_last, np.nan, phase), places
    for name, (values, places) in alike.items():
        group = number_alike(values)
        others = np.bincount(group)[group] - 1
        mean = (np.bincount(group, chances)[group] - chances) / np.where(others, others, np.nan)
        said = words.share(f"the places {places} seem to be ends {{}} of the time", 8)
        cues.add(f"parallel_{name}", nearest(8 * mean)[lattice.end], said, "thresholds")


def _add_previous(cues: Cues, lattice: Lattice) -> None:
    tunes, phrase, previous = lattice.tunes, lattice.phrase, lattice.previous
    unless_opening = np.where(phrase == previous, np.nan, 0)

    def change(values: Floats | Ints) -> Floats:
        return values[phrase] - values[previous] + unless_opening

    notes = _notes(lattice)
    more = change(notes)
    cues.add(
        "more_notes",
        more,
        signed("it is {} than the one before, in notes", "note", "shorter", "longer"),
        cap=(-10, 10),
    )
    said = counted("it differs from the one before by {}", "note")
    cues.add("notes_differ", abs(more), said, "thresholds", cap=(0, 10))
    said = counted("the one before has {}", "note")
    cues.add("previous_notes", notes[previous] + unless_opening, said, "thresholds", cap=(0, 20))
    odds = nearest(lattice.log_odds[lattice.end])
    said = chance("the notes around the end before it give that a chance of {}")
    cues.add("previous_odds", odds[previous] + unless_opening, said, "thresholds", cap=(-6, 6))
    for aspect, runs in tunes.runs.items():
        openings = [run[lattice.start] for run in runs[:6]]
        endings = [run[np.maximum(lattice.end - k, 0)] for k, run in enumerate(runs[:4])]
        for verb, parts in (("opens", openings), ("ends", endings)):
            same = unless_opening + sum(part[phrase] == part[previous] for part in parts)
            said = counted(f"it {verb} like the one before in {aspect} for {{}}", "note")
            cues.add(f"{verb}_alike_{aspect}", same, said, "thresholds")
    if tunes.has_rhythm:
        said = ratio("it lasts {} as long as the one before", 6)
        cues.add("time_ratio", nearest(6 * change(np.log2(_time(lattice)))), said, cap=(-12, 12))
        said = ratio("its last note takes {} as long as the one before's", 2)
        cues.add("last_ratio", nearest(2 * change(tunes.length[lattice.end])), said, cap=(-5, 5))
    if tunes.has_metre:
        bars = _bars(lattice)
        said = signed("it is {} than the one before, in bars", "bar", "shorter", "longer", 4)
        cues.add("more_bars", nearest(4 * change(bars)), said, cap=(-16, 16))
        said = signed("it is {} than the one before, in barlines", "bar", "shorter", "longer")
        cues.add("more_downbeats", change(_downbeats(lattice)), said, cap=(-4, 4))
        said = counted("the one before lasts {}", "bar", 2)
        cues.add("previous_bars", nearest(2 * bars)[previous] + unless_opening, said, cap=(0, 16))
        for name, places in (("first", lattice.start), ("last", lattice.end)):
            apart = abs(within(nearest(change(tunes.bars[places]) * TICKS), TICKS))
            template = f"its {name} note's place in the bar is {{}} from the one before's"
            cues.add(f"{name}_notes_apart", apart, counted(template, "bar", TICKS), "thresholds")
