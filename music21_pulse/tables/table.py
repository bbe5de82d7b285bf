"""DataFrames and dicts of columns, brought to the one form that the writers take."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from music21_pulse.errors import SettingError, WriteError
from music21_pulse.tables.text import as_text, distinct

#: One column: numbers with NaN for missing, or an object array of text with "" for missing.
Cells = NDArray[Any]


class OutputTable(NamedTuple):
    """Columns of equal length with distinct names, and their roles.

    ``metadata`` names the columns of text that describe a row, which no learner should see.
    """

    columns: dict[str, Cells]
    id_column: str | None = None
    class_column: str | None = None
    classes: Sequence[str] = ()
    metadata: Sequence[str] = ()

    def split_metadata(self) -> tuple[OutputTable, OutputTable]:
        """Return the table without its metadata, and the metadata with each row's id."""
        kept = {name: cells for name, cells in self.columns.items() if name not in self.metadata}
        moved = {name: self.columns[name] for name in (self.id_column, *self.metadata) if name}
        return self._replace(columns=kept, metadata=()), OutputTable(moved, self.id_column)


def is_text(column: Cells) -> bool:
    """Tell a column of text from one of numbers."""
    return column.dtype == object


def to_table(
    data: Any,
    class_column: str | None = None,
    classes: Iterable[Any] | None = None,
    metadata: Iterable[str] = (),
) -> OutputTable:
    """Convert a DataFrame or a dict of columns, and give the columns their roles."""
    if isinstance(data, OutputTable):
        table = data
    elif isinstance(data, Mapping) or hasattr(data, "columns"):
        table = _from_columns(data)
    else:
        raise SettingError(
            f"cannot write a {type(data).__name__}; give a DataSet, DataFrame or dict of columns"
        )
    class_column = table.class_column if class_column is None else class_column
    metadata = [metadata] if isinstance(metadata, str) else list(metadata)
    metadata = [name for name in metadata if name not in (table.id_column, class_column)]
    columns = dict(table.columns)
    for name in metadata:
        if name not in columns:
            raise SettingError(f"metadata names {name!r}, but the table has no such column")
        columns[name] = text_cells(columns[name].tolist())
    if set(metadata) == set(columns):
        raise SettingError("metadata names every column of the table")
    if class_column is None:
        return table._replace(columns=columns, metadata=metadata)
    if class_column not in columns:
        raise SettingError(f"class_column is {class_column!r}, but the table has no such column")
    values = columns[class_column] = text_cells(columns.pop(class_column).tolist())
    listed = {*values, *table.classes, *map(as_text, () if classes is None else classes)} - {""}
    id_column = None if table.id_column == class_column else table.id_column
    return OutputTable(columns, id_column, class_column, sorted(listed), metadata)


def _from_columns(data: Any) -> OutputTable:
    named = list(data.items())
    if any(name is not None for name in getattr(getattr(data, "index", None), "names", ())):
        named = list(data.reset_index(allow_duplicates=True).items())
    names = distinct(str(name) for name, _ in named)
    columns = {name: cells_of(name, values) for name, (_, values) in zip(names, named, strict=True)}
    lengths = sorted({len(column) for column in columns.values()})
    if not lengths:
        raise WriteError("the table has no columns")
    if len(lengths) > 1:
        raise WriteError(f"the table's columns differ in length: {lengths[0]} and {lengths[-1]}")
    return OutputTable(columns, "id" if "id" in columns else None)


def cells_of(name: str, values: Any) -> Cells:
    """Return a column as numbers if it holds nothing else, and otherwise as text."""
    array = np.asarray(values, dtype=None if hasattr(values, "dtype") else object)
    if array.ndim != 1:
        raise WriteError(f"column {name!r} must be a flat list, with one value per row")
    if array.dtype.kind in "biuf":
        return array.astype(np.int64) if array.dtype.kind == "b" else array
    cells = array.tolist()
    if all(isinstance(cell, Number | np.bool_) or not as_text(cell) for cell in cells):
        if all(isinstance(cell, int | np.integer | np.bool_) for cell in cells) and cells:
            return np.array(cells, dtype=np.int64)
        if not any(isinstance(cell, str) for cell in cells):
            return np.array([float(cell) if as_text(cell) else np.nan for cell in cells])
    return text_cells(cells)


def text_cells(cells: Iterable[Any]) -> Cells:
    """Return any values as a column of text."""
    return np.array([cell if type(cell) is str else as_text(cell) for cell in cells], dtype=object)
