"""Tables as spreadsheets save them: any separator, a title above the header, decimal commas."""

from __future__ import annotations

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from music21_pulse.errors import ReadError
from music21_pulse.output import PathLike
from music21_pulse.reading.locations import fetch, shown_name
from music21_pulse.reading.notation import check_length, check_size
from music21_pulse.reading.text import decoded

if TYPE_CHECKING:
    import pandas as pd

SPREADSHEETS = (".csv", ".tsv", ".xlsx")
#: How far down the header may be.
HEADER_ROWS = 50
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-")

_WORDS = dict.fromkeys(MISSING, np.nan) | {"true": 1.0, "false": 0.0}
_SEPARATORS = "\t;,|"
_THOUSANDS_GAP = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}\b)")
_Rows = Iterable[Sequence[str]]


class _Header(NamedTuple):
    """A row that may be the header. The more names found, and then the wider, the likelier."""

    names_found: int
    width: int
    row: int
    cells: Sequence[str]


def read_spreadsheet(
    source: PathLike | bytes,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    keep: Callable[[str], bool] = bool,
) -> pd.DataFrame:
    """Return the table in a CSV or Excel file, as text, indexed by the spreadsheet's row numbers.

    The header is the row that has the ``required`` names, in any letter case. Those columns, and
    the ``optional`` ones, come back spelled as here. Others are kept if ``keep(name)`` is true.
    Cells are stripped, an empty one is ``""``, and empty rows are left out.

    >>> table = read_spreadsheet(b"My tunes\\n\\nID;Pitch\\n007;60\\n", ["pitch"], ["id"])
    >>> table.to_dict("index")
    {4: {'id': '007', 'pitch': '60'}}
    """
    if not isinstance(source, bytes):
        try:
            return read_spreadsheet(fetch(source), required, optional, keep=keep)
        except ReadError as error:
            raise ReadError(f"{shown_name(source)}: {error}") from None
    spellings = {column_key(name): name for name in (*optional, *required)}
    try:
        header, rows = _find_table(source, spellings, required)
        names = [spellings.get(column_key(cell), cell.strip()) for cell in header.cells]
        kept = [i for i, name in enumerate(names) if name in spellings.values() or keep(name)]
        return _table(rows, header, names, kept, spellings.values())
    except csv.Error as error:
        raise ReadError(f"it is not a table that can be read: {error}") from None


def column_key(name: object) -> str:
    """Reduce a column's name to what must match: "Bar position" is ``bar_position``."""
    return re.sub(r"[\s_-]+", "_", str(name).strip().lstrip("\ufeff#").strip().casefold())


def _find_table(
    data: bytes, spellings: dict[str, str], required: Sequence[str]
) -> tuple[_Header, _Rows]:
    """Return the header, and all the rows of its sheet."""
    needed = set(map(column_key, required))
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise ReadError("it is an old or locked Excel workbook; save it as .xlsx or .csv")
    is_workbook = data.startswith(b"PK\x03\x04")
    readings = _sheets(data) if is_workbook else _splittings(data)
    headers = {name: _likeliest_header(rows(), spellings) for name, rows in readings.items()}
    best = max(headers, key=lambda name: headers[name][:2])
    fitting = [name for name in headers if needed <= set(map(column_key, headers[name].cells))]
    if best not in fitting:
        present = [cell.strip() for cell in headers[best].cells if cell.strip()]
        absent = [name for name in required if column_key(name) not in map(column_key, present)]
        raise ReadError(
            f"it has no column named {' or '.join(map(repr, absent))}; "
            f"its columns are {', '.join(present)[:200] or 'empty'}"
        )
    if is_workbook and needed and len(fitting) > 1:
        raise ReadError(f"the sheets {' and '.join(fitting)} each hold such a table; keep one")
    return headers[best], readings[best]()


def _sheets(data: bytes) -> dict[str, Callable[[], _Rows]]:
    import pandas as pd

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(sum(member.file_size for member in archive.infolist()))
        book = pd.read_excel(
            io.BytesIO(data), sheet_name=None, header=None, dtype=str, na_filter=False
        )
    except ReadError:
        raise
    except Exception as error:  # openpyxl raises every kind of exception on a damaged file.
        raise ReadError(f"it is not an .xlsx workbook that can be read: {error}") from None
    return {str(name): sheet.fillna("").to_numpy().tolist for name, sheet in book.items()}


def _splittings(data: bytes) -> dict[str, Callable[[], _Rows]]:
    """Return a reader of the text for each separator."""
    text = decoded(data)
    if "\0" in text:
        raise ReadError("it is not text; save it as CSV or .xlsx")
    lines = text.split("\n")
    check_length(len(lines) - HEADER_ROWS, "rows")

    def reader(separator: str) -> Callable[[], _Rows]:
        ended = "{}\n".format
        return lambda: csv.reader(map(ended, lines), delimiter=separator, skipinitialspace=True)

    return {separator: reader(separator) for separator in _SEPARATORS}


def _likeliest_header(rows: _Rows, spellings: dict[str, str]) -> _Header:
    best = _Header(0, 0, 0, [])
    for row, cells in enumerate(islice(rows, HEADER_ROWS), 1):
        keys = [column_key(cell) for cell in cells if cell.strip()]
        header = _Header(len(spellings.keys() & keys), len(keys), row, cells)
        best = max(best, header, key=lambda header: header[:2])
    return best


def _table(
    rows: _Rows, header: _Header, names: list[str], kept: list[int], wanted: Iterable[str]
) -> pd.DataFrame:
    import pandas as pd

    uses = Counter(names)
    if repeated := [name for name in wanted if uses[name] > 1]:
        raise ReadError(f"it has two columns named {repeated[0]!r}")
    kept = sorted({names[i]: i for i in reversed(kept)}.values())  # The first of each name.
    body = {row: [cells[i].strip() for i in kept] for row, cells in _body(rows, header)}
    columns = [names[i] for i in kept]
    return pd.DataFrame(list(body.values()), index=list(body), columns=columns, dtype=object)


def _body(rows: _Rows, header: _Header) -> Iterator[tuple[int, Sequence[str]]]:
    """Yield the rows under the header, padded to its width."""
    width, cells = len(header.cells), header.cells
    for row, cells in enumerate(islice(rows, header.row, None), header.row + 1):
        if len(cells) > width and "".join(cells[width:]).strip():
            raise ReadError(
                f"row {row} has {len(cells)} cells, but the header has {width}; "
                "a cell that holds the separator, as a decimal comma does, needs quotes"
            )
        if "".join(cells).strip() and cells != header.cells:
            yield row, cells if len(cells) >= width else [*cells, *[""] * (width - len(cells))]
    if cells and cells[-1].endswith("\n"):
        raise ReadError("a quotation mark is never closed, which hides the rows after it")


def numbers_in(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table's cells as floats, with infinity for any that is not a number.

    A cell may be a fraction, or have a decimal comma. One that marks a missing value is NaN.
    """
    import pandas as pd

    # Notes repeat their values, so each spelling is read once.
    codes, cells = pd.factorize(table.to_numpy(dtype=object).ravel())
    texts = [_THOUSANDS_GAP.sub("", str(cell).strip()).replace("\u2212", "-") for cell in cells]
    marks = {_decimal_mark(text) for text in texts} - {""}
    grouping = {",": ".", ".": ","}[marks.pop()] if len(marks) == 1 else ""
    values = np.array([*(_number(text, grouping) for text in texts), np.nan])
    return pd.DataFrame(values[codes].reshape(table.shape), table.index, table.columns)


def _decimal_mark(text: str) -> str:
    """Return the mark before a number's decimals, unless it might be grouping thousands."""
    match = re.fullmatch(r"[-+]?[\d.,]*([.,])\d+", text)
    return match[1] if match and not _is_grouped(text, match[1]) else ""


def _is_grouped(text: str, mark: str) -> bool:
    return bool(re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([^\d{mark}]\d+)?", text))


def _number(text: str, grouping: str) -> float:
    if text.casefold() in _WORDS:
        return _WORDS[text.casefold()]
    if grouping and _is_grouped(text, grouping):
        text = text.replace(grouping, "")
    numerator, slash, denominator = text.replace(",", ".").partition("/")
    try:
        return float(numerator) / (float(denominator) if slash else 1)
    except ValueError, ZeroDivisionError:
        return np.inf
