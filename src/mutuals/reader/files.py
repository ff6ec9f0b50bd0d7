"""Finds input files, decodes them, and checks what DuckDB's CSV reader would get wrong without an error."""

import codecs
import glob
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Literal

from .layout import InputError, Part
from .sample import MAX_SAMPLED_LINE_LENGTH, Line, Sample, has_quoted_line_break
from .syntax import CONTROL_CHARACTER

MAX_LINE_LENGTH = 64 * 1024**2
CHUNK_LENGTH = 1024**2
MAX_SAMPLE_LENGTH = 300_000
AUXILIARY_NAME = re.compile(r"(?i)[._]|~\$|readme|licen[cs]e")
CONTAINER_PATH = re.compile(r"(?is)(.*\.(?:xls[xm]|duckdb|ddb|db))(?:#(.+))?")
DUCKDB_ENCODINGS = {
    "utf-8": "utf-8",
    "utf-8-sig": "utf-8",
    "utf-16": "utf-16",
    "utf-16-le": "utf-16",
    "iso8859-1": "latin-1",
}
BINARY_SIGNATURES = {
    b"PK\x03\x04": "a zip archive or a workbook. Unpack an archive; `mutuals build` reads a workbook named .xlsx",
    b"SQLite format": "a SQLite database. Name its table, as in mutuals build friendships --source-url sqlite:///app.db",
    b"\xd0\xcf\x11\xe0": "an .xls workbook, a format that is not supported. Save it as .xlsx or CSV",
    b"\xfd7zXZ": "an xz archive, a format that is not supported. Unpack it",
    b"BZh91AY": "a bzip2 archive, a format that is not supported. Unpack it",
    b"MATLAB 5": "a MATLAB file, a format that is not supported. Export its friendships as CSV",
}


def split_container_path(path: str) -> tuple[str, str | None]:
    """`book.xlsx#Sheet` or `app.duckdb#table` as the file and the name in it."""
    match = None if os.path.exists(path) else CONTAINER_PATH.fullmatch(path)
    return (match[1], match[2]) if match and os.path.isfile(match[1]) else (path, None)


def find_files(path: str) -> list[str]:
    """The files at a path, which is a file, else a directory, else a glob. Only the first may be hidden or a README."""
    if os.path.exists(split_container_path(path)[0]) and not os.path.isdir(path):
        return [path]
    is_directory = os.path.isdir(path)
    return sorted(
        file
        for file in glob.glob(os.path.join(glob.escape(path), "**") if is_directory else path, recursive=True)
        if os.path.isfile(file)
        and not any(
            map(AUXILIARY_NAME.match, Path(file).relative_to(path).parts if is_directory else [Path(file).name])
        )
    )


def get_file_type(path: str) -> str:
    """The extension that says what a file holds: csv for both a.csv and b.CSV.gz."""
    name = re.sub(r"\.(?:gz|zst)$", "", split_container_path(path)[0].lower())
    extension = match[1] if (match := re.search(r"\.([a-z]+)$", name)) else ""
    return {"pq": "parquet", "ddb": "duckdb", "db": "duckdb", "xlsm": "xlsx"}.get(extension, extension)


def get_codec(encoding: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
        return codecs.lookup(encoding).name
    except (LookupError, ValueError):
        raise InputError(f"there is no encoding {encoding!r}. Try utf-8, utf-16, gbk or cp1252.") from None


def make_encoding_error(file: str, codec: str) -> InputError:
    return InputError(
        f"{file} is not {codec} text. If it is text, set encoding, as in `mutuals build --encoding gbk` (or utf-16, "
        "cp1252). Other files must end in .gz, .zst, .parquet, .duckdb or, for `mutuals build`, .xlsx."
    )


@contextmanager
def open_text(file: str, codec: str, stream: IO[bytes] | None = None) -> Iterator[io.TextIOWrapper]:
    """Opens a file, or `stream` under that name, with its line ends untranslated. Read errors become InputError."""
    corruption_errors: tuple[type[Exception], ...] = (zlib.error, gzip.BadGzipFile)
    try:
        if file.endswith(".zst"):
            if sys.version_info < (3, 14):
                raise InputError(f"reading {file} needs Python 3.14. Unpack it, or compress it with gzip.")
            from compression import zstd

            corruption_errors = (zstd.ZstdError,)
            source = zstd.open(file, "rt", encoding=codec, newline="")
        elif file.endswith(".gz"):
            source = gzip.open(file, "rt", encoding=codec, newline="")  # noqa: SIM115
        else:
            source = io.TextIOWrapper(stream or open(file, "rb"), codec, newline="")  # noqa: SIM115
        with source:
            yield source
    except UnicodeError as error:
        raise make_encoding_error(file, codec) from error
    except EOFError as error:
        raise InputError(f"cannot read {file}: the file is truncated.") from error
    except corruption_errors as error:
        raise InputError(f"cannot read {file}: the file is corrupt.") from error
    except OSError as error:
        raise InputError(f"cannot read {file}: {(error.strerror or str(error)).lower()}.") from error


def read_head(file: str, codec: str) -> str:
    """The start of a text file. A binary file is rejected, by the name of its format if that is known."""
    with open_text(file, "latin-1") as source:
        signature = source.read(16).encode("latin-1")
    for prefix, description in BINARY_SIGNATURES.items():
        if signature.startswith(prefix):
            raise InputError(f"{file} is {description}.")
    with open_text(file, codec) as source:
        head = source.read(4000)
    if re.search(f"{CONTROL_CHARACTER}|^\ufffe", head):
        raise make_encoding_error(file, codec)
    return head


def scan_file(file: str, codec: str, max_chunk_count: int | None = None) -> Part:
    """Decodes a whole file, to find its line ends, any inside quotes, and the buffer size of its longest line.

    DuckDB drops a line that fills its buffer, and accepts a truncated .zst file.
    """
    total_length = longest = current = 0
    has_multiline_cell, overlap = False, ""
    with open_text(file, codec) as source:
        while chunk := source.read(CHUNK_LENGTH):
            if codec == "iso8859-1" and re.search("[\x80-\x9f]", chunk):
                raise make_encoding_error(file, "latin-1")
            total_length += len(chunk)
            has_multiline_cell = has_multiline_cell or ('"' in chunk and has_quoted_line_break(overlap + chunk))
            overlap = chunk[-CHUNK_LENGTH // 16 :]
            ends = [index for end in "\n\r" for index in (chunk.find(end), chunk.rfind(end)) if index >= 0]
            longest = max(longest, current + min(ends, default=len(chunk)))
            current = len(chunk) - max(ends) - 1 if ends else current + len(chunk)
            if longest > MAX_LINE_LENGTH:
                raise InputError(
                    f"{file} has a line of over 64 MiB, which is the limit. Spread a user's friends over several lines."
                )
            if max_chunk_count and total_length >= max_chunk_count * CHUNK_LENGTH:
                break
        newlines = (source.newlines,) if isinstance(source.newlines, str) else source.newlines or ()
    line_end: Literal["lf", "crlf", "cr"] = "cr" if "\r" in newlines else "crlf" if "\r\n" in newlines else "lf"
    # A character takes up to 4 bytes.
    buffer_size = 4 * min(total_length, max(longest, 4 * CHUNK_LENGTH)) + 1024
    encoding = DUCKDB_ENCODINGS[codec.replace("-le", "")]
    return Part(
        (file,), line_end=line_end, encoding=encoding, buffer_size=buffer_size, has_quoted_line_break=has_multiline_cell
    )


def read_lines(part: Part, codec: str) -> Iterator[Line]:
    """The non-blank lines, numbered as DuckDB does: where a lone CR ends a line, CRLF ends two."""
    number = 0
    with open_text(part.files[0], codec) as source:
        for text in source:
            number += 1
            if stripped := text.rstrip("\r\n"):
                yield Line(number, stripped)
            number += part.line_end == "cr" and text.endswith("\r\n")


def read_sample(part: Part, codec: str, line_count: int) -> Sample:
    """The first `line_count` lines that are no comments, or fewer if they are long."""
    lines: list[Line] = []
    data_count = length = 0
    for number, text in read_lines(part, codec):
        if data_count == line_count or (length > MAX_SAMPLE_LENGTH and len(lines) >= 60):
            return Sample(part, lines, is_complete=False)
        lines.append(Line(number, text[: MAX_SAMPLED_LINE_LENGTH + 2]))
        data_count += not text.startswith(("#", "%"))
        length += len(lines[-1].text)
    return Sample(part, lines, is_complete=True)
