"""``read_chords``: from any kind of source to progressions with distinct ids."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from music21_pulse.errors import ReadError, ReadWarning
from music21_pulse.melody import Melody
from music21_pulse.parallel import run_jobs
from music21_pulse.reading import chord_lists
from music21_pulse.reading.files import File, content, entries_in
from music21_pulse.reading.formats import streams
from music21_pulse.reading.harmonies import chords_around, chords_of_score
from music21_pulse.reading.notation import Score
from music21_pulse.reading.pieces import Unreadable, renamed, unreadable
from music21_pulse.reading.sources import _distinct, expand, read
from music21_pulse.reading.spreadsheets import SPREADSHEETS
from music21_pulse.reading.text import decoded
from music21_pulse.sequences import Progression, Sequence
from music21_pulse.settings import check_choice

Found = Progression | Unreadable

_LISTS: dict[str, Callable[[bytes], list[chord_lists.Listed]]] = {
    ".jsonl": lambda data: chord_lists.in_json_lines(decoded(data)),
    ".txt": lambda data: chord_lists.in_text(decoded(data)),
    **dict.fromkeys(SPREADSHEETS, chord_lists.in_spreadsheet),
}


def read_chords(
    source: Any, *, sonorities: bool = False, n_jobs: int | None = None
) -> list[Progression]:
    """Read the progressions in a source.

    Parameters
    ----------
    source
        Whatever ``read`` takes; text such as ``"C Am7 F/A G7"``; a list of chords, as symbols or
        as lists of MIDI pitches; a file or DataFrame that lists chords; or a list of these.
    sonorities
        A score gives its chord symbols or, if it has none, all that sounds at each onset. True
        asks for the second in any case.
    n_jobs
        The number of processes that share the files; -1 uses every core.

    A piece that cannot be read, or has no chords, is left out with a ``ReadWarning``. A source
    with no readable piece raises ``ReadError``.

    >>> read_chords("C Am7 F/A G7")
    [<Progression, 4 chords: C Am7 F/A G7>]
    """
    pieces = read_progressions(source, sonorities=sonorities, n_jobs=n_jobs)
    failures = [piece for piece in pieces if isinstance(piece, Unreadable)]
    if len(failures) == len(pieces):
        read(failures)  # Raises, with the first cause.
    for failure in failures:
        warnings.warn(str(failure), ReadWarning, stacklevel=2)
    return [piece for piece in pieces if isinstance(piece, Progression)]


def read_progressions(
    source: Any, *, sonorities: bool = False, n_jobs: int | None = None
) -> list[Found]:
    """Do as ``read_chords``, but keep an ``Unreadable`` for each bad piece, and not warn."""
    check_choice("sonorities", sonorities, (False, True))
    items = list(_expand(source))
    files = list(dict.fromkeys(item for item in items if isinstance(item, File)))
    job = partial(_read_file, sonorities=sonorities)
    results = run_jobs(job, files, n_jobs=n_jobs, description="Reading") if files else []
    in_file = dict(zip(files, results, strict=True))
    pieces: list[Found] = []
    for item in items:
        if isinstance(item, File):
            pieces += in_file[item]
        elif isinstance(item, Progression | Unreadable):
            pieces.append(item)
        elif isinstance(item, Melody):
            pieces.append(_attempt(partial(chords_around, item, sonorities), item.label))
        else:
            pieces.append(_attempt(partial(streams.score_of, item.music), item.name, sonorities))
    return with_distinct_ids(pieces, "progression")


def with_distinct_ids(pieces: list[Any], kind: str) -> list[Any]:
    """Name nameless pieces by kind and position, if there are several, and mark repeated ids."""
    given = [piece.id or f"{kind}{k}" * (len(pieces) > 1) for k, piece in enumerate(pieces, 1)]
    return list(map(renamed, pieces, _distinct(given), strict=True))


def _expand(source: Any) -> Iterator[Any]:
    """Yield the progressions, files, Streams and melodies that a source consists of."""
    if isinstance(source, Progression):
        yield source
    elif isinstance(source, Sequence):
        raise ReadError(f'{source.label} has labels, not chords: it is for target="symbol"')
    elif _is_text(source):
        yield chord_lists.progression_of(source)
    elif isinstance(source, getattr(sys.modules.get("pandas"), "DataFrame", ())):
        yield from (_attempt(parse, name) for name, parse in chord_lists.in_table(source))
    elif isinstance(source, list | tuple | np.ndarray | Iterator):
        members = list(source)
        if members and _are_chords(members):
            yield chord_lists.progression_of(members)
        else:
            for member in members:
                yield from _expand(member)
    elif isinstance(source, Real):
        raise ReadError(f"cannot read {source}: give a list of MIDI pitches for each chord")
    elif isinstance(source, str) and " " in source.strip() and not os.path.splitext(source)[1]:
        try:
            yield from expand(source)
        except ReadError as error:
            raise ReadError(f"{error}; nor is it chord symbols such as 'C Am7 F/A G7'") from None
    else:
        yield from expand(source)


def _is_text(source: Any) -> bool:
    """Tell chord symbols, even with a slip among them, from the name of a file or a work."""
    if not isinstance(source, str) or os.path.lexists(source):
        return False
    last = (chord_lists.words_of(source) or [""])[-1]
    has_suffix = os.path.splitext(last)[1][1:].isalpha()
    return not has_suffix and chord_lists.share_of_chords(source) >= 0.5


def _are_chords(members: list[Any]) -> bool:
    """Whether each member of a list is one chord, so that the list is one progression."""
    if all(isinstance(member, str) for member in members):
        single = all(len(chord_lists.words_of(member)) == 1 for member in members)
        return single and 2 * sum(map(_is_text, members)) >= len(members)
    return any(
        isinstance(member, list | tuple | set | frozenset | np.ndarray)
        and isinstance(next(iter(member), None), Real)
        for member in members
    )


def _read_file(file: File, sonorities: bool) -> list[Found]:
    try:
        entries = _LISTS[file.suffix](content(file)) if file.suffix in _LISTS else entries_in(file)
        if not entries:
            raise ReadError("it has no chords")
    except Exception as error:  # The parsers raise every kind of exception on a damaged file.
        return [unreadable(file.name, error)]
    numbered = len(entries) > 1 or file.number is not None
    return [
        _attempt(parse, f"{file.name}#{number}" if numbered else file.name, sonorities)
        for number, parse in entries
    ]


def _attempt(
    parse: Callable[[], Progression | Score | Melody], name: str, sonorities: bool = False
) -> Found:
    """Parse one piece, and return its chords or the reason why it has none."""
    try:
        piece = parse()
        if isinstance(piece, Score):
            piece = chords_of_score(piece, sonorities)
        elif isinstance(piece, Melody):
            piece = chords_around(piece, sonorities)
    except Exception as error:  # The parsers raise every kind of exception on a damaged file.
        return unreadable(name, error)
    piece.id = piece.id or name
    return piece
