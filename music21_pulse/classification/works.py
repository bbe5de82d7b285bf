"""Finding which pieces belong to one work, and dealing folds that keep each work together.

Unless the user names the works, they come from the titles in the scores and from the subfolders
inside a class. A title or folder that covers much of a class is a collection, and joins nothing.
"""

import logging
import os
import warnings
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from music21_pulse.classification.copies import Catalogue, fingerprint
from music21_pulse.classification.folds import Folds, deal
from music21_pulse.classification.pieces import Piece
from music21_pulse.errors import PulseWarning, SettingError
from music21_pulse.tables.text import as_text

#: A title or folder is a collection if it has more than this many pieces and also more than this
#: share of its class. Two quartets are two works, but two folders of ten songs are not.
COLLECTION_SIZES = ((1, 2 / 3), (5, 2 / 5), (16, 1 / 4), (48, 0))

#: Names for sets of pieces, each with the positions of its pieces.
Members = dict[str, list[int]]

_log = logging.getLogger("music21_pulse")


def _text_for_each(pieces: Sequence[Any], values: Any, what: str) -> list[str]:
    """Return a user's labels or works as text, having checked that there is one for each piece."""
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise SettingError(
            f"{what} is {values!r:.60}; give a list with an entry for each piece "
            "(only an index table has columns to name)"
        )
    listed = list(map(as_text, values))
    if len(listed) != len(pieces):
        raise SettingError(f"there are {len(pieces)} pieces, but {len(listed)} listed {what}")
    return listed


def with_labels(pieces: Sequence[Piece], labels: Iterable[Any] | None) -> list[Piece]:
    """Give pieces the listed labels. None changes nothing."""
    if labels is None:
        return list(pieces)
    names = _text_for_each(pieces, labels, "labels")
    return [piece._replace(label=name) for piece, name in zip(pieces, names, strict=True)]


def with_works(pieces: Sequence[Piece], works: Iterable[Any] | bool | None) -> list[Piece]:
    """Give pieces the listed works, or for None those that can be found. False changes nothing."""
    if works is False:
        return list(pieces)
    names = find_works(pieces) if works is None else _text_for_each(pieces, works, "works")
    return [piece._replace(work=name) for piece, name in zip(pieces, names, strict=True)]


def find_works(pieces: Sequence[Piece]) -> list[str]:
    """Return each piece's work, or "" if it stands alone, and log what was found."""
    works, collections = _works_and_collections(pieces)
    _report(works, collections)
    return works


def completed_works(pieces: Sequence[Piece]) -> list[str]:
    """Return the pieces' works, with any gaps filled from the scores and their folders.

    A spreadsheet often names a work only beside its first movement.
    """
    if all(piece.work for piece in pieces):
        return [piece.work for piece in pieces]
    found, _ = _works_and_collections(pieces)
    given = {name: p.work for name, p in zip(found, pieces, strict=True) if name and p.work}
    works = [p.work or given.get(name, name) for name, p in zip(found, pieces, strict=True)]
    _report(works, [])
    return works


def _works_and_collections(pieces: Sequence[Piece]) -> tuple[list[str], list[str]]:
    class_sizes = Counter(piece.label for piece in pieces)
    class_sizes[""] = len(pieces)  # Unlabelled pieces are no class: they may be one doubtful Mass.

    def is_collection(members: list[int]) -> bool:
        labels = {pieces[member].label for member in members}
        share = len(members) / min(sum(class_sizes[label] for label in labels), len(pieces))
        return any(len(members) > size and share > part for size, part in COLLECTION_SIZES)

    titles, folders = _titles(pieces), _subfolders(pieces)
    collections = [name for name, members in (titles | folders).items() if is_collection(members)]
    by_title = _names(titles, collections, len(pieces))
    by_folder = _names(folders, collections, len(pieces))
    works = list(by_title)
    for members in _members(joined(by_title, by_folder).tolist()).values():
        # Folders that cut across the titles, such as one for each movement, join nothing.
        if len({by_title[member] for member in members}) > 1 and is_collection(members):
            continue
        names = Counter(name for m in members for name in (by_title[m], by_folder[m]) if name)
        for member in members:
            works[member] = max(names, key=names.__getitem__, default="")
    return works, collections


def _members(keys: Iterable[Any]) -> dict[Any, list[int]]:
    members = defaultdict(list)
    for position, key in enumerate(keys):
        members[key].append(position)
    return members


def _titles(pieces: Sequence[Piece]) -> Members:
    """Return the works that the scores name. Editors differ in their capitals."""
    titles = [getattr(piece.melodies[0], "work", "") if piece.melodies else "" for piece in pieces]
    alike = _members(title.casefold() for title in titles)
    return {titles[members[0]]: members for key, members in alike.items() if key}


def _path(piece: Piece) -> str:
    """Return the name of a piece's file. A melody that was read earlier has that as its id."""
    if piece.file is not None:
        return piece.file[0].name
    return piece.melodies[0].id if piece.melodies else piece.id


def _subfolders(pieces: Sequence[Piece]) -> Members:
    """Return the folders that hold part of one class and nothing of another, outermost first."""
    paths = map(_path, pieces)
    folders: dict[PurePath, list[int]] = defaultdict(list)
    for own, members in _members(map(os.path.dirname, paths)).items():
        for folder in (PurePath(own), *PurePath(own).parents):
            # The first name of an id that is not on disk is a collection of music21's corpus.
            if len(folder.parts) > 1 or (folder.name and os.path.isdir(folder)):
                folders[folder] += members
    class_sizes = Counter(piece.label for piece in pieces)
    return {
        folder.as_posix(): members
        for folder, members in sorted(folders.items(), key=lambda item: len(item[0].parts))
        if len({pieces[member].label for member in members}) == 1
        and 1 < len(members) < class_sizes[pieces[members[0]].label]
    }


def _names(candidates: Members, collections: list[str], count: int) -> list[str]:
    """Give each of ``count`` pieces the first name that covers it and is not a collection."""
    names = [""] * count
    for name, members in candidates.items():
        if name not in collections:
            for member in members:
                names[member] = names[member] or name
    return names


def _report(works: list[str], collections: list[str]) -> None:
    sizes = {name: size for name, size in Counter(works).items() if name and size > 1}
    sentences = []
    if sizes:
        sentences.append(
            f"{sum(sizes.values()):,} of {len(works):,} pieces belong to {len(sizes):,} larger "
            f"{'work' if len(sizes) == 1 else 'works'}, each kept in one fold: {_some(sizes)}."
        )
    if collections:
        sentences.append(f"Taken as collections, not as works: {_some(collections)}.")
    if sentences:
        _log.warning(" ".join(sentences))


def _some(names: Iterable[str]) -> str:
    listed = list(map(repr, names))
    return ", ".join(listed[:3]) + (f" and {len(listed) - 3:,} more" if len(listed) > 3 else "")


def joined(*keys: Sequence[Hashable]) -> NDArray[np.int64]:
    """Number pieces so that those with the same key, in any one list, share a number.

    The key "" joins nothing.

    >>> joined(["a", "a", "", ""], [0, 1, 1, 2])
    array([0, 0, 0, 1])
    """
    leaders = list(range(len(keys[0])))

    def leader(piece: int) -> int:
        while leaders[piece] != piece:
            leaders[piece] = leaders[leaders[piece]]
            piece = leaders[piece]
        return piece

    for listed in keys:
        first_with: dict[Hashable, int] = {}
        for piece, key in enumerate(listed):
            if key != "":
                first, second = sorted((leader(first_with.setdefault(key, piece)), leader(piece)))
                leaders[second] = first
    return np.unique(list(map(leader, range(len(leaders)))), return_inverse=True)[1]


def groups_of(pieces: Sequence[Piece]) -> NDArray[np.int64]:
    """Number readable pieces so that copies, and the pieces of one work, share a number."""
    families = Catalogue([fingerprint(piece.melodies) for piece in pieces]).families()
    return joined(families.tolist(), [piece.work for piece in pieces])


def deal_folds(pieces: Sequence[Piece], count: int, seed: int) -> Folds:
    """Deal readable pieces into folds that keep copies and works together, and spread each class.

    Warns if one piece has two labels.
    """
    catalogue = Catalogue([fingerprint(piece.melodies) for piece in pieces])
    families = catalogue.families().tolist()
    _warn_of_two_labels(pieces, families)
    groups = joined(families, [piece.work for piece in pieces])
    labels = np.unique([piece.label for piece in pieces], return_inverse=True)[1]
    numbers = deal(groups, labels, count, seed)
    folds_of_works = defaultdict(set)
    for piece, number in zip(pieces, numbers.tolist(), strict=True):
        for name in (piece.work, piece.melodies[0].work) if piece.work else ():
            folds_of_works[name].add(number)
    works = {name: min(found) for name, found in folds_of_works.items() if name and len(found) == 1}
    return Folds(catalogue, numbers, groups, works)


def _warn_of_two_labels(pieces: Sequence[Piece], families: list[int]) -> None:
    clashes = []
    for members in _members(families).values():
        ids = {pieces[member].label: pieces[member].id for member in members}
        examples = [f"{name} ({label})" for label, name in ids.items() if label]
        if len(examples) > 1:
            clashes.append(" and ".join(examples[:2]))
    if clashes:
        more = f"; so are {len(clashes) - 1:,} more" if len(clashes) > 1 else ""
        message = f"{clashes[0]} are copies of one piece under two labels{more}"
        warnings.warn(message, PulseWarning, stacklevel=3)
