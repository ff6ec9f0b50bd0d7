"""Copies the inputs that DuckDB cannot open to UTF-8 files: standard input, pipes, workbooks and other encodings."""

import csv
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from mutuals.errors import MutualsError
from mutuals.reader.files import find_files, get_codec, get_file_type, open_text, split_container_path
from mutuals.reader.layout import InputError

STANDARD_INPUT = "-"
MAX_WORKBOOK_DIGITS = 15


def convert_inputs(paths: list[str], encoding: str, temporary_directory: Path) -> list[str]:
    """The paths to give dbt, whose text is then all UTF-8. A converted copy keeps its path, under the directory."""
    converted = []
    try:
        codec = get_codec(encoding)
        for path in paths:
            # A path with no files may be a seed's name, which dbt resolves.
            files = [path] if path == STANDARD_INPUT else find_files(path)
            copies = [convert_file(file, codec, temporary_directory) for file in files]
            converted += copies if copies != files else [path]
    except InputError as error:
        raise MutualsError(str(error)) from error
    return converted


def convert_file(path: str, codec: str, temporary_directory: Path) -> str:
    if path == STANDARD_INPUT:
        if sys.stdin is None or sys.stdin.isatty():
            raise MutualsError("- reads standard input, but nothing is piped to it.")
        return copy_text("standard input", codec, temporary_directory / "standard input", sys.stdin.buffer)

    (file, sheet_name), file_type = split_container_path(path), get_file_type(path)
    is_pipe = not os.path.isfile(file)
    if not is_pipe and file_type != "xlsx" and (codec == "utf-8" or file_type in ("parquet", "duckdb")):
        return path
    # dbt runs in that directory, so its messages show "a copy of /data/book.xlsx".
    copy = temporary_directory.joinpath("a copy of ", *Path(os.path.abspath(path)).parts[1:])
    copy.parent.mkdir(parents=True, exist_ok=True)
    before = os.stat(file)
    if file_type == "xlsx":
        copied = copy_sheet(file, sheet_name, copy)
    else:
        copied = copy_text(file, codec, copy.with_suffix("") if copy.suffix in (".gz", ".zst") else copy)
    after = os.stat(file)
    if not is_pipe and (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns):
        raise MutualsError(f"the input changed while the build read it: {file}. Build again once the file is complete.")
    return copied


def copy_text(file: str, codec: str, copy: Path, stream: IO[bytes] | None = None) -> str:
    with open_text(file, codec, stream) as source, copy.open("w", encoding="utf-8", newline="") as target:
        shutil.copyfileobj(source, target)
    return str(copy)


def copy_sheet(file: str, sheet_name: str | None, copy: Path) -> str:
    import openpyxl

    try:
        values, formulas = (openpyxl.load_workbook(file, read_only=True, data_only=flag) for flag in (True, False))
        title = select_sheet(formulas, file, sheet_name)
        with copy.open("w", encoding="utf-8", newline="") as target:
            csv.writer(target).writerows(format_rows(values[title], formulas[title], file))
        values.close()
        formulas.close()
    except MutualsError, OSError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise MutualsError(f"cannot read {file} as a workbook. It may be truncated or encrypted: {error}") from error
    return str(copy)


def select_sheet(book: Any, file: str, name: str | None) -> str:
    titles: list[str] = []
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs record a wrong size, at which reading would stop
        has_cells = any(cell is not None for row in sheet.iter_rows(values_only=True) for cell in row)
        if has_cells and (sheet.sheet_state == "visible" or sheet.title == name):
            titles.append(sheet.title)
    if not titles:
        raise MutualsError(f"{file} is empty.")
    if name in titles or (name is None and len(titles) == 1):
        return name or titles[0]
    raise MutualsError(f"{file} has the sheets {', '.join(titles)}. Name one, as in '{file}#{titles[0]}'.")


def format_rows(values: Any, formulas: Any, file: str) -> Iterator[list[str]]:
    """`values` and `formulas` are the same sheet, loaded with and without its formulas' cached values."""
    values.reset_dimensions()
    for value_row, formula_row in zip(values.iter_rows(), formulas.iter_rows(), strict=True):
        for cell, formula in zip(value_row, formula_row, strict=True):
            # A formula whose cached value is the empty string has the type "str".
            if formula.data_type == "f" and cell.value is None and cell.data_type != "str":
                raise MutualsError(
                    f"cell {formula.coordinate} of {file} is a formula with no cached value. Open the workbook in a "
                    "spreadsheet program and save it, or export it as CSV."
                )
        yield [format_cell(cell, file) for cell in value_row]


def format_cell(cell: Any, file: str) -> str:
    """A cell as the sheet shows it, as far as ids go: 7 is not 7.0, and the format 000 makes it 007."""
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and abs(value) >= 10**MAX_WORKBOOK_DIGITS:
        raise MutualsError(
            f"cell {cell.coordinate} of {file} is the number {value:.0f}. A workbook keeps only {MAX_WORKBOOK_DIGITS} "
            "digits of a number, so it may have been rounded. Store long ids as text."
        )
    if isinstance(value, int | float) and value == int(value):
        return str(int(value)).zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)
    return "" if value is None else str(value)
