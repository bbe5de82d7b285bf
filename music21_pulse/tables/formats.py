"""Tables as CSV, Orange tab, ARFF and MATLAB files that those programs read back unchanged."""

import logging
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from music21_pulse.errors import PulseWarning, WriteError
from music21_pulse.output import PathLike, replacing
from music21_pulse.tables.table import Cells, OutputTable, is_text, text_cells, to_table
from music21_pulse.tables.text import distinct, encodable, plain_label

_BLOCK_CELLS = 500_000
_FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?\Z)(\s*[=+\-@]|[\t\r])")
_NEEDS_QUOTES = re.compile(r"""[,;"'%\t\r\n]|^\s|\s$""")
_ORANGE_FLAG = re.compile(r"^([A-GNSTcimw]{1,2})#")
_ORANGE_MISSING = ("", "?", "nan", ".", "NA", "~")
_ARFF_ESCAPES = str.maketrans(
    {"\\": r"\\", "'": r"\'", "\n": r"\n", "\r": r"\r", "\t": r"\t", "%": r"\%"}
)
_MATLAB_NAME_LENGTH = 58  # MATLAB allows 63, and a repeated name gains a number.

_log = logging.getLogger("music21_pulse")


def write_table(table: OutputTable, path: PathLike) -> None:
    """Write a table, whole or not at all, in the format that the path's suffix names."""
    suffix = table_format(path)
    beside = metadata_path(path) if table.metadata else None
    with replacing(path) as scratch:
        if suffix == ".mat":
            _write_mat(table, scratch)
        elif beside is None:
            _write_text(_TEXT_FORMATS[suffix](table), scratch)
        else:
            data, metadata = table.split_metadata()
            _write_text(_csv(data), scratch)
            write_table(metadata, beside)
            message = "%s: the columns %s are in %s, so that no learner sees them"
            _log.warning(message, path, ", ".join(table.metadata), beside.name)


def metadata_path(path: PathLike) -> Path | None:
    """Return where a table's metadata goes, or None if its format can hide columns from learners.

    >>> metadata_path("quartets.csv").name
    'quartets.pulse-metadata.csv'
    """
    return Path(path).with_suffix(".pulse-metadata.csv") if table_format(path) == ".csv" else None


def _write_text(lines: Iterable[str], path: Path) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.writelines(lines)


def write_csv(table: Any, stream: TextIO) -> None:
    """Write a DataFrame or a dict of columns to an open text stream, as CSV.

    >>> import sys
    >>> write_csv({"id": ["=SUM(1)", "b"], "bits": [1.5, None]}, sys.stdout)
    "id","bits"
    "'=SUM(1)",1.5
    "b",
    """
    stream.writelines(_csv(to_table(table)))


def table_format(path: PathLike) -> str:
    """Return the format of an output path. Call it before long work, to fail early."""
    suffix = Path(path).suffix.lower()
    if suffix not in (*_TEXT_FORMATS, ".mat"):
        raise WriteError(f"{path}: the name must end in {', '.join(_TEXT_FORMATS)} or .mat")
    return suffix


def _csv(table: OutputTable) -> Iterator[str]:
    table = _with_readable_classes(table)
    # In a header, Orange takes "C#4" for a continuous column named "4".
    names = distinct(_inert(_ORANGE_FLAG.sub(r"\1sharp", name)) for name in table.columns)
    columns = list(table.columns.values())
    texts = {*names, *(_inert(text) for c in columns if is_text(c) for text in set(c))}
    # Readers guess the quote character by counting, so all text is quoted if any is.
    quote = _quoted if any(map(_NEEDS_QUOTES.search, texts)) else str
    yield ",".join(map(quote, names)) + "\n"
    missing = "" if len(columns) > 1 else '""'  # Readers skip a blank line.
    yield from map(_lines, _rows(columns, lambda text: quote(_inert(text)), ",", missing))


def _tab(table: OutputTable) -> Iterator[str]:
    table = _with_finite_numbers(_with_readable_classes(table))
    listed = " ".join(_inert(name).replace(" ", r"\ ") for name in table.classes)
    header = [
        (listed if " " in listed else "discrete", "class")
        if name == table.class_column
        else ("discrete", "meta")  # Orange can take its folds from such a column.
        if name in table.metadata and len(set(column)) < len(column)
        else ("string", "meta")
        if is_text(column) or name == table.id_column
        else ("continuous", "")
        for name, column in table.columns.items()
    ]
    for row in (distinct(map(_inert, table.columns)), *zip(*header, strict=True)):
        yield "\t".join(map(_quoted, row)) + "\n"
    columns = list(table.columns.values())
    yield from map(_lines, _rows(columns, lambda text: _quoted(_inert(text)), "\t", "?"))


def _arff(table: OutputTable) -> Iterator[str]:
    columns = dict(_with_finite_numbers(table).columns)
    # Learners reject a string attribute and would learn from a nominal one, so where there is a
    # class to predict, each id goes in a comment above its row. So does the metadata.
    metadata = {name: columns.pop(name) for name in table.metadata}
    ids = columns.pop(table.id_column) if table.id_column and table.class_column else None
    yield f"@RELATION {_arff_text(table.class_column or 'music21_pulse')}\n\n"
    for name, column in columns.items():
        kind = "NUMERIC"
        if is_text(column):
            values = table.classes if name == table.class_column else sorted(set(column) - {""})
            kind = "{" + ",".join(map(_arff_text, values or ["unknown"])) + "}"
        yield f"@ATTRIBUTE {_arff_text(name)} {kind}\n"
    yield "\n@DATA\n"
    comments = (_arff_comment(row, ids, metadata) for row in count())
    for rows in _rows(list(columns.values()), _arff_text, ",", "?"):
        yield _lines(next(comments) + row for row in rows)


def _arff_comment(row: int, ids: Cells | None, metadata: dict[str, Cells]) -> str:
    comment = "" if ids is None else f"% {row + 1}: {_arff_text(str(ids[row]))}\n"
    facts = [f"{_arff_text(name)}={_arff_text(cells[row])}" for name, cells in metadata.items()]
    return comment + (f"%   {', '.join(facts)}\n" if facts else "")


_TEXT_FORMATS = {".csv": _csv, ".tab": _tab, ".arff": _arff}


def _write_mat(table: OutputTable, path: Path) -> None:
    from scipy.io import savemat

    labels = (plain_label(name.replace("#", "sharp")) for name in table.columns)
    names = (label if label[:1].isalpha() else f"x{label}" for label in labels)
    variables = {
        name: text_cells(map(encodable, column)) if is_text(column) else column.astype(np.float64)
        for name, column in zip(
            distinct(name[:_MATLAB_NAME_LENGTH] for name in names),
            table.columns.values(),
            strict=True,
        )
    }
    with path.open("wb") as file:
        savemat(file, variables, oned_as="column")


def _rows(
    columns: Sequence[Cells], text: Callable[[str], str], separator: str, missing: str
) -> Iterator[Iterable[str]]:
    """Yield the formatted rows, a block at a time."""
    step = max(_BLOCK_CELLS // len(columns), 1)
    for start in range(0, len(columns[0]), step):
        cells = [_cells(column[start : start + step], text, missing) for column in columns]
        yield map(separator.join, zip(*cells, strict=True))


def _cells(column: Cells, text: Callable[[str], str], missing: str) -> list[str]:
    """Format each distinct value once: most columns have few."""
    if is_text(column):
        formatted = {value: text(value) if value else missing for value in set(column)}
        return list(map(formatted.__getitem__, column))
    values, where = np.unique(column, return_inverse=True)
    cells = np.array(list(map(repr, values.tolist())), dtype=object)
    cells[np.isnan(values)] = missing
    return cells[where].tolist()


def _lines(rows: Iterable[str]) -> str:
    return "\n".join(rows) + "\n"


def _inert(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _arff_text(text: str) -> str:
    return f"'{text.translate(_ARFF_ESCAPES)}'"


def _with_readable_classes(table: OutputTable) -> OutputTable:
    """Rename the classes that Orange would read as missing, or merge with another."""
    if table.class_column is None:
        return table
    tidy = (" ".join(name.split()) for name in table.classes)
    safe = (f"{name}_" if name in _ORANGE_MISSING or name[-1] == "\\" else name for name in tidy)
    renamed = dict(zip(table.classes, distinct(safe), strict=True))
    for old, new in renamed.items():
        if new != old:
            message = f"class {old!r} is written as {new!r}, as Orange would misread it"
            warnings.warn(message, PulseWarning, stacklevel=4)
    values = [renamed.get(value, "") for value in table.columns[table.class_column]]
    columns = table.columns | {table.class_column: np.array(values, dtype=object)}
    return table._replace(columns=columns, classes=list(renamed.values()))


def _with_finite_numbers(table: OutputTable) -> OutputTable:
    """Make infinite values missing, as Orange refuses them and Weka's learners fail on them."""
    columns = dict(table.columns)
    for name, column in columns.items():
        if not is_text(column) and np.isinf(column).any():
            message = f"column {name!r} holds infinite values, which are written as missing"
            warnings.warn(message, PulseWarning, stacklevel=4)
            columns[name] = np.where(np.isinf(column), np.nan, column)
    return table._replace(columns=columns)
