"""What the reader takes and returns. The macros receive these dataclasses as JSON."""

from dataclasses import dataclass
from typing import Literal

Shape = Literal["pairs", "lists"]
Row = list[str]


class InputError(Exception):
    """An input that cannot be read, or can be read in two ways. The text is the whole message."""


@dataclass(frozen=True)
class Options:
    """The settings that affect detection."""

    shape: str = "auto"
    user_column: str | int | None = None
    friend_column: str | int | None = None
    time_column: str | int | None = None
    weight_column: str | int | None = None
    encoding: str = "utf-8"
    friendship: str = "auto"


@dataclass(frozen=True)
class Part:
    """Files that one scan reads. A JSON or graph file is instead at `document_index` of the input's documents."""

    files: tuple[str, ...]
    preamble_line_count: int = 0
    line_end: Literal["lf", "crlf", "cr"] = "lf"
    encoding: str = "utf-8"
    buffer_size: int = 0
    document_index: int | None = None
    has_quoted_line_break: bool = False


@dataclass(frozen=True)
class Columns:
    """Column indices, from 0. `last_friend` is None if friends run to the end of the line."""

    user: int
    friend: int
    last_friend: int | None
    time: int | None = None
    weight: int | None = None
    has_plural_name: bool = False

    @property
    def has_attributes(self) -> bool:
        return self.time is not None or self.weight is not None


@dataclass(frozen=True)
class Delimiter:
    name: str
    pattern: str
    splits_once: bool = False


@dataclass(frozen=True)
class ListSyntax:
    """How one cell holds several friends. Each match of `item_pattern` is a friend."""

    delimiter_names: tuple[str, ...]
    delimiters: str
    has_brackets: bool
    item_pattern: str


@dataclass(frozen=True)
class Rewrite:
    """A regular-expression replacement, in the lines that match `condition`."""

    condition: str
    pattern: str
    replacement: str


@dataclass(frozen=True)
class LineRule:
    """What happens to a line whose `subject` matches `pattern`. The first rule that matches applies."""

    subject: Literal["line", "undivided_line", "footer", "quoted_cells", "user", "friends", "surplus_cells"]
    pattern: str
    action: Literal["skip", "report", "fail"]
    message: str = ""


@dataclass(frozen=True)
class FastCell:
    pattern: str
    prefix: str
    suffix: str


@dataclass(frozen=True)
class FastPath:
    """The lines that need no cleaning: they match `line_pattern` and not `line_exception`.

    Pairs are split into `cells`, and tested there. Lists are split at `delimiter` once, then at `list_delimiter`.
    """

    line_pattern: str
    line_exception: str | None
    delimiter: str
    integer_type: str | None
    max_integer: int
    cells: tuple[FastCell, ...] = ()
    first_id_exception: str | None = None
    list_delimiter: str = ""
    has_quotes: bool = False
    has_trailing_delimiter: bool = False


@dataclass(frozen=True)
class TextSyntax:
    """How a line becomes cells."""

    delimiter: Delimiter
    cell_pattern: str
    delimiter_character: str | None
    ignored_line_pattern: str
    header_lines: tuple[str, ...]
    quoted_line_break: str
    rewrites: tuple[Rewrite, ...]
    rules: tuple[LineRule, ...]
    width: int | None
    has_single_quotes: bool = False
    has_quoted_lists: bool = False
    footer_id_pattern: str = ""


@dataclass(frozen=True)
class Suspect:
    """A first row that may be no entry. It stops the build if its ids occur in no other row, given a `user`, or if
    `entry_count` other rows follow it."""

    message: str
    user: str | None = None
    entry_count: int | None = None


@dataclass(frozen=True)
class Layout:
    """How to parse some of an input's files, or its table. That of `users` or `exclusions` has no `columns`."""

    format: Literal["text", "json", "parquet", "duckdb", "relation"]
    parts: tuple[Part, ...]
    names: tuple[str, ...]
    columns: Columns | None = None
    shape: Shape = "pairs"
    description: str = ""
    ignored_columns: tuple[str, ...] = ()
    status_like_columns: tuple[str, ...] = ()
    lists: ListSyntax | None = None
    has_friend_lists: bool = False
    allows_no_friend: bool = False
    time_format: Literal["number", "date"] | None = None
    types: tuple[str, ...] = ()
    has_array_records: bool = False
    unexpected_list_pattern: str | None = None
    table_name: str | None = None
    text: TextSyntax | None = None
    fast_path: FastPath | None = None
    is_fully_sampled: bool = False
    declared_entry_count: int | None = None
    suspects: tuple[Suspect, ...] = ()
    title: str | None = None


def quote_excerpt(text: str) -> str:
    return "'" + text[:80].replace("\t", "<TAB>") + ("...'" if len(text) > 80 else "'")


def get_column(rows: list[Row], index: int) -> list[str]:
    """The non-empty cells of a column."""
    return [row[index] for row in rows if index < len(row) and row[index]]
