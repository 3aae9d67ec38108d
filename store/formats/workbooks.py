"""Excel workbooks."""

import re
import warnings
from collections.abc import Iterator, Sequence
from datetime import date, time
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import openpyxl
import xlsxwriter

from fieldmark.store.errors import InputError
from fieldmark.store.formats.data_set import DataSet, NotText
from fieldmark.store.formats.limits import CELL_BYTES, Allowance

MOST_ROWS = 1_048_575
# Those that Excel, which keeps 15 digits, can show just as they were written.
NUMBER = re.compile(r"(?!-0\.?0*$)-?(?!.{16})(0|[1-9][0-9]*)(\.[0-9]+)?")
NAMES = ("path", "label", "annotator")


def write_workbook(out: Path, data: DataSet) -> None:
    if len(data.rows) > MOST_ROWS:
        raise InputError(f"A sheet holds at most {MOST_ROWS:,} images. Choose another format.")
    options = {"constant_memory": True, "tmpdir": out.parent, "use_zip64": True}
    try:
        with xlsxwriter.Workbook(out, options) as workbook:
            sheet = workbook.add_worksheet("Labels")
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, 1, 32)
            sheet.set_column(2, len(data.header) - 1, 14)
            for column, heading in enumerate(data.header):
                sheet.write_string(0, column, heading)
            styles = [workbook.add_format({"num_format": f"{0:.{n}f}"}) for n in range(15)]
            for row, record in enumerate(data.records(), start=1):
                for column, (heading, value) in enumerate(record.items()):
                    if isinstance(value, float):
                        sheet.write_number(row, column, value)
                    elif value and heading not in NAMES and NUMBER.fullmatch(value):
                        style = styles[len(value.partition(".")[2])]
                        sheet.write_number(row, column, float(value), style)
                    elif value and value.startswith("<r>"):
                        # The library would take this for ready-made markup.
                        sheet.write_rich_string(row, column, "<", "r", value[2:])
                    elif value:
                        sheet.write_string(row, column, value)
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None


def sheets(path: Path) -> dict[str, Iterator[tuple[str, Sequence[str]]]]:
    """The rows of each visible sheet, as the text that Excel shows."""
    allowance, markup = Allowance(path), Allowance(path, least=10**7, ratio=50)
    try:
        with ZipFile(path) as archive:
            markup.spend(sum(part.file_size for part in archive.infolist()))
        # Its warnings are about styles and extensions, which do not matter here.
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            workbook, found = openpyxl.load_workbook(file, read_only=True, data_only=True), {}
            for sheet in workbook.worksheets:
                if sheet.sheet_state == "visible":
                    name = f"{path.name}, sheet {sheet.title!r}"
                    found[name] = list(_filled_rows(sheet, name, allowance))
    except InputError:
        raise
    except Exception as error:  # A damaged workbook makes the library raise almost anything.
        reason = " ".join(str(error).split())
        raise InputError(f"{path.name} cannot be read as an Excel workbook: {reason}.") from error
    return {name: iter(rows) for name, rows in found.items()}


def _filled_rows(sheet: Any, name: str, allowance: Allowance) -> Iterator[tuple[str, list[str]]]:
    sheet.reset_dimensions()
    for number, row in enumerate(sheet.iter_rows(), start=1):
        texts = ["" if cell.value is None else _shown(cell) for cell in row]
        # The gaps before a far row or column take no room in the file, but do here.
        allowance.spend(CELL_BYTES + 8 * len(texts) + sum(map(len, texts)))
        if any(texts):
            yield f"{name}, row {number}", texts


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, date | time):
        return NotText(value.isoformat().removesuffix("T00:00:00"))
    if cell.data_type == "e":
        return NotText(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and re.fullmatch(r"0+(\.0+)?", cell.number_format or ""):
        decimals = len(cell.number_format.partition(".")[2])
        return f"{value:0{len(cell.number_format)}.{decimals}f}"
    return str(value)
