"""The per-note table as regressors for EEG: impulses at the onsets, at a sampling rate."""

import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from music21_pulse.errors import SettingError, WriteError
from music21_pulse.output import PathLike, replacing
from music21_pulse.settings import check_number
from music21_pulse.tables.table import cells_of, is_text, text_cells
from music21_pulse.tables.text import distinct, encodable

REGRESSORS = ("surprisal", "entropy", "timing_surprisal", "timing_entropy")
#: The most numbers in all the arrays together: 2 GB.
MAX_VALUES = 250_000_000

Floats = NDArray[np.float64]


class TimeSeries(dict[str, Floats]):
    """An array for each piece, by its id, with a row per sample and a column for each of ``names``.

    That is the layout of MNE's ``ReceptiveField`` and of the mTRF toolbox.
    """

    def __init__(self, arrays: Mapping[str, Floats], names: Sequence[str], rate: float) -> None:
        super().__init__(arrays)
        self.names, self.rate = list(names), rate

    def save(self, path: PathLike) -> None:
        """Write a ``.npz`` or ``.mat`` file.

        A ``.npz`` file has an array under each id, with ``_names`` and ``_rate``. A ``.mat`` file
        has the cell arrays ``stim``, ``ids`` and ``names``, and the rate as ``fs``.
        """
        write = self._write_npz if series_format(path) == ".npz" else self._write_mat
        with replacing(path) as scratch:
            write(scratch)

    def _write_npz(self, path: Path) -> None:
        # numpy.savez takes names as keywords, so it fails on a piece called "file".
        names = distinct(["_names", "_rate", *map(encodable, self)])
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, values in zip(names, [self.names, self.rate, *self.values()], strict=True):
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, np.asarray(values))

    def _write_mat(self, path: Path) -> None:
        from scipy.io import savemat

        stim = np.fromiter(self.values(), dtype=object, count=len(self))
        ids, names = text_cells(map(encodable, self)), text_cells(self.names)
        variables = {"stim": stim, "ids": ids, "names": names, "fs": float(self.rate)}
        with path.open("wb") as file:
            savemat(file, variables, oned_as="column", do_compression=True)

    def __repr__(self) -> str:
        pieces = f"{len(self):,} {'piece' if len(self) == 1 else 'pieces'}"
        return f"<TimeSeries, {pieces} at {self.rate:g} Hz: {', '.join(self.names)}>"


def series_format(path: PathLike) -> str:
    """Return the format of a path for time series. Call it before long work, to fail early."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".npz", ".mat"):
        raise WriteError(f"{path}: the name of a file of time series must end in .npz or .mat")
    return suffix


def time_series(
    notes: Any,
    rate: float = 64,
    *,
    columns: Iterable[str] | None = None,
    tempo: float | None = None,
    seconds: float | None = None,
) -> TimeSeries:
    """Turn the table that ``analyze`` gives into regressors, with an array for each piece.

    The first regressor, ``onset``, is 1 at the sample nearest to each note. The others hold the
    note's value there. All are zero elsewhere, and a missing value, such as a first note's
    surprisal, adds no impulse. Notes that share a sample add up. A piece that could not be read
    keeps its place, with no samples.

    Parameters
    ----------
    rate
        Samples a second.
    columns
        The table's columns to use: by default surprisal and entropy, of timing too if it has them.
    tempo
        Quarter notes a minute, for stimuli played at a steady tempo that their files do not give.
        By default the times are those in the table's ``seconds``.
    seconds
        The length of every array. By default each lasts until its last note ends.

    >>> notes = {"id": ["a", "a"], "seconds": [0, 1], "surprisal": [None, 2.5]}
    >>> time_series(notes, rate=2)["a"]
    array([[1. , 0. ],
           [0. , 0. ],
           [1. , 2.5]])
    """
    for name, value in (("rate", rate), ("tempo", tempo), ("seconds", seconds)):
        if value is not None or name == "rate":
            check_number(name, value, lowest=1e-3)
    if not (isinstance(notes, Mapping) or hasattr(notes, "columns")) or "id" not in notes:
        raise SettingError(f"notes is {notes!r:.60}; give the table that model.analyze returns")
    if columns is None:
        columns = [name for name in REGRESSORS if name in notes]
    names = [columns] if isinstance(columns, str) else list(columns)
    ids = text_cells(notes["id"])
    values = np.column_stack([np.ones(len(ids)), *(_numbers(notes, name) for name in names)])
    onset, duration, times = (
        _numbers(notes, name) if name in notes else np.full(len(ids), np.nan)
        for name in ("onset", "duration", "seconds")
    )
    if tempo is not None:
        times = onset * 60 / tempo
    is_note = ~np.isnan(_numbers(notes, "note")) if "note" in notes else np.ones(len(ids), bool)
    pieces: dict[str, list[int]] = {name: [] for name in ids}
    for row in np.flatnonzero(is_note).tolist():
        pieces[ids[row]].append(row)

    lengths = {}
    for name, rows in pieces.items():
        if not (times[rows] >= 0).all():
            raise SettingError(
                f"{name}: some notes have no time in seconds from 0 up; "
                + ("give a tempo" if (onset[rows] >= 0).all() else "they need onsets")
            )
        natural = _length(times[rows], onset[rows], duration[rows], rate) if rows else 0
        lengths[name] = round(seconds * rate) if seconds and rows else natural
    if sum(lengths.values()) * values.shape[1] > MAX_VALUES:
        raise SettingError(
            f"at {rate:g} Hz the arrays would hold over {MAX_VALUES:,} numbers; "
            "take a lower rate or fewer pieces"
        )
    arrays = {name: np.zeros((length, values.shape[1])) for name, length in lengths.items()}
    for name, rows in pieces.items():
        samples = _nearest_samples(times[rows], rate)
        inside = samples < lengths[name]
        impulses = np.where(np.isnan(values[rows]), 0, values[rows])
        np.add.at(arrays[name], samples[inside].astype(np.int64), impulses[inside])
    return TimeSeries(arrays, ["onset", *names], rate)


def _numbers(notes: Any, name: str) -> Floats:
    if name not in notes or is_text(cells := cells_of(name, notes[name])):
        raise SettingError(f"the table has no column of numbers named {name!r}")
    return cells.astype(np.float64)


def _nearest_samples(times: Floats, rate: float) -> Floats:
    return np.floor(times * rate + 0.5)


def _length(times: Floats, onset: Floats, duration: Floats, rate: float) -> int:
    """Count the samples up to the end of the last note, at the tempo that led into it."""
    last = end = times.max()
    if (earlier := np.flatnonzero(times < last)).size:
        before, final = earlier[times[earlier].argmax()], times.argmax()
        if (quarters := onset[final] - onset[before]) > 0:
            held = np.nan_to_num(duration[times == last]).max()
            end += held * (last - times[before]) / quarters
    return max(int(np.ceil(round(end * rate, 6))), int(_nearest_samples(times, rate).max()) + 1)
