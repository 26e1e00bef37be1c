"""Tables as people save them from a spreadsheet, and text that is safe to open in one."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from padflow.core.errors import PadflowError

SAVE_AS_UTF_8 = 'In your spreadsheet, save it as "CSV UTF-8".'
SEPARATORS = ",;\t|"
MAX_TITLE_ROWS = 50
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    **dict.fromkeys([codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE], "utf-32"),
    **dict.fromkeys([codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE], "utf-16"),
}
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


class Row(dict[str, str]):
    """The cells by column, as text without outer spaces. `line` counts from 1, as an editor does."""

    __slots__ = ("line",)

    def __init__(self, cells: Iterable[tuple[str, str]], line: int) -> None:
        super().__init__(cells)
        self.line = line


@dataclass(frozen=True)
class Sheet:
    columns: dict[str, list[str]]
    """the cells of each column, under its name as `column_name` spells it"""
    lines: list[int]
    """where each row starts"""

    @cached_property
    def rows(self) -> list[Row]:
        cells = zip(*self.columns.values(), strict=True)
        return [Row(zip(self.columns, own, strict=True), line) for own, line in zip(cells, self.lines, strict=True)]


def column_name(heading: str) -> str:
    """`Attack Type` and `attack-type` are both `attack_type`."""
    return re.sub(r"[\s_-]+", "_", heading.replace("\ufeff", "").strip().lower())


def decode_text(content: bytes, origin: str, encoding: str | None = None, remedy: str = SAVE_AS_UTF_8) -> str:
    """Decode by the byte order mark, else in `encoding`, else as UTF-8. A guessed encoding could garble names."""
    marked = next((name for mark, name in _BYTE_ORDER_MARKS.items() if content.startswith(mark)), None)
    try:
        return content.decode(used := marked or encoding or "utf-8")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise PadflowError(f"{origin} line {line} is not {used.upper()} text. {remedy}") from None


def texts_of_workbook(content: bytes, origin: str) -> dict[str, str]:
    """Each visible sheet as CSV, by name. Empty if the content is not that of Excel or LibreOffice."""
    if not content.startswith(_WORKBOOK_STARTS):
        return {}
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    texts = {}
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for name in (sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible):
            rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            text = io.StringIO()
            whole = ([int(c) if isinstance(c, float) and c.is_integer() else c for c in row] for row in rows)
            csv.writer(text, quoting=csv.QUOTE_ALL).writerows(whole)
            texts[name] = text.getvalue()
    except CalamineError as error:
        raise PadflowError(f"{origin} cannot be read as a spreadsheet ({error}). {SAVE_AS_UTF_8}") from None
    return texts


def read_sheet(path: Path, required: Sequence[str], **options: Any) -> Sheet:
    try:
        return parse_sheet(path.read_bytes(), required, origin=path.name, **options)
    except OSError as error:
        raise PadflowError(f"{path} cannot be read: {error.strerror}.") from None


def parse_sheet(
    content: bytes,
    required: Sequence[str],
    *,
    origin: str,
    aliases: Mapping[str, str] | None = None,
    encoding: str | None = None,
    remedy: str = SAVE_AS_UTF_8,
) -> Sheet:
    """The table under the first row that names every `required` column. Empty rows are left out.

    `aliases` maps other headings to a column's name; they apply only where the table lacks that column.
    `remedy` is what the user is told to do with text in another encoding.
    """
    sheets = texts_of_workbook(content, origin)
    text = _only_table(sheets, required, aliases or {}, origin) if sheets else None
    text = decode_text(content, origin, encoding, remedy) if text is None else text
    separator, start, columns = _find_header(text, required, aliases or {}, origin)
    named = [name for name in columns if name]
    if twice := sorted({name for name in named if named.count(name) > 1}):
        raise PadflowError(f'{origin} line {start}: two columns are called "{twice[0]}". Rename one of them.')
    records, width = _records(text, separator, origin), len(columns)
    header = next((cells for line, cells in records if line >= start), [])
    lines, all_cells = [], []
    for line, cells in records:
        if cells == header:  # tables that were joined repeat it
            continue
        if len(cells) != width:
            if any(cells[width:]):
                raise PadflowError(
                    f"{origin} line {line} has {len(cells)} cells, but the header has {width}. "
                    f"Put quotes around a value that contains {separator!r}."
                )
            cells = (cells + [""] * width)[:width]
        lines.append(line)
        all_cells += cells
    # A column with no name is dropped, such as the index that pandas writes.
    return Sheet({name: all_cells[place::width] for place, name in enumerate(columns) if name}, lines)


def as_text(cell: str) -> str:
    """A cell that a spreadsheet shows and never computes. Removing one leading apostrophe undoes it."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell


def _only_table(sheets: Mapping[str, str], required: Sequence[str], aliases: Mapping[str, str], origin: str) -> str:
    """The sheet that has the header. If none has it, the first sheet, so that the error says what it lacks."""
    fitting = []
    for name, text in sheets.items():
        with suppress(PadflowError):
            _find_header(text, required, aliases, origin)
            fitting.append(name)
    if len(fitting) > 1:
        raise PadflowError(f'{origin} has tables in both "{fitting[0]}" and "{fitting[1]}". Join them, or hide one.')
    return sheets[next(iter(fitting or sheets))]


def _records(text: str, separator: str, origin: str, *, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    stream = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")  # StringIO takes four bytes a letter
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for record in reader:
            if any(cells := list(map(str.strip, record))):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise PadflowError(f"{origin} line {line} is not valid CSV ({error}). Check its quotes.") from None


def _find_header(
    text: str, required: Sequence[str], aliases: Mapping[str, str], origin: str
) -> tuple[str, int, list[str]]:
    candidates = [
        (separator, line, _columns(cells, aliases))
        for separator in SEPARATORS
        for line, cells in islice(_records(text, separator, origin, strict=False), MAX_TITLE_ROWS + 1)
    ]
    wanted = ", ".join(required)
    if not candidates:
        raise PadflowError(f"{origin} is empty. Its header must name: {wanted}.")

    def fit(found: tuple[str, int, list[str]]) -> tuple[int, ...]:
        """A title row such as "Video" can look like a header, so prefer the row with more of the known columns."""
        _, line, columns = found
        return len({*required} & {*columns}), len({*aliases.values()} & {*columns}), -line, len(columns)

    best = max(candidates, key=fit)
    if missing := [name for name in required if name not in best[2]]:
        raise PadflowError(
            f'{origin} has no column "{missing[0]}". It needs a header with the columns {wanted}; '
            f"line {best[1]} has: {', '.join(best[2])[:200]}."
        )
    return best


def _columns(headings: Sequence[str], aliases: Mapping[str, str]) -> list[str]:
    names = [column_name(heading) for heading in headings]
    for alias, name in aliases.items():
        if alias in names and name not in names:
            names[names.index(alias)] = name
    return names
