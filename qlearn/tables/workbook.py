"""Excel and OpenDocument workbooks as a grid of text, which calamine reads."""

from __future__ import annotations

import warnings
import zipfile
from datetime import date
from typing import Any, BinaryIO

import pyarrow as pa

from qlearn_bridge import InputError, LimitError, QlearnWarning

from ..extras import needs
from ..knowledge.values import listing, unknown
from .layout import Grid
from .source import MAX_BYTES

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_grid(file: BinaryIO, wanted: str | None) -> Grid:
    """The sheet so named, or else the first that is visible and holds a table."""
    with needs("excel", "reading a workbook"):
        from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum
    try:
        if zipfile.is_zipfile(file):
            unpacked = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
            if unpacked > MAX_BYTES:
                raise LimitError(f"it unpacks to more than the limit of {MAX_BYTES >> 20:,} MB")
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        if wanted is None:
            names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        elif not (names := [n for n in book.sheet_names if n.casefold() == wanted.casefold()]):
            raise unknown("sheet", wanted, book.sheet_names)
        loaded = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        sheets = [own for own in loaded if own.start is not None]
        sheets.sort(key=lambda own: min(own.width, own.height) < 2)  # a cover sheet is no table
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot be read as a workbook: {error}") from None
    if not sheets:
        raise InputError("the file is empty")
    sheet, *others = sheets
    if others:
        warnings.warn(
            f"the sheet {sheet.name!r} is read, and not {listing(s.name for s in others)}; "
            "--sheet names another",
            QlearnWarning,
            stacklevel=2,
        )
    cells = zip(*sheet.to_python(skip_empty_area=True), strict=True)
    columns = [pa.chunked_array([list(map(_text, own))], pa.string()) for own in cells]
    above = sheet.start[0] if sheet.start else 0
    return Grid(columns, lambda row: above + row + 1, unit="row")


def _text(cell: Any) -> str:
    """As a CSV would have it, so that both kinds of file are typed alike."""
    if isinstance(cell, float):  # Excel shows and exports 15 digits
        return f"{cell:.15g}" if abs(cell) < 1e15 else repr(cell)
    return cell.isoformat() if isinstance(cell, date) else str(cell)
