"""Detects the layout of rows whose columns have names: a table, Parquet files or JSON records."""

import re
from dataclasses import replace

from .columns import describe_columns, detect_time_format, find_status_like_columns, select_named_columns
from .layout import Layout, Options, Row, Shape, get_column
from .lists import detect_list_syntax, make_list_syntax
from .sample import truncate_line

TEXT_TYPE = re.compile("varchar|string|char|enum|json")
ARRAY_TYPE = re.compile(r".*\[\d*\]|array<.*>")


def detect_table_layout(table: Layout, rows: list[Row], options: Options, source: str) -> Layout:
    """Completes `table`, which has column names and lower-case SQL types. `rows` are its first rows, as text."""
    rows = [[truncate_line(cell) for cell in row] for row in rows]
    columns = select_named_columns(table.names, rows, options, source)
    description, ignored = describe_columns(columns, table.names, len(table.names))
    friend_type, lists = table.types[columns.friend], None
    has_several = bool(ARRAY_TYPE.fullmatch(friend_type)) or columns.last_friend != columns.friend
    if not has_several and TEXT_TYPE.match(friend_type):
        users, cells = get_column(rows, columns.user), get_column(rows, columns.friend)
        lists = detect_list_syntax(users, cells, options.shape, columns.has_plural_name, source)
        if lists:
            description += f", friends separated by {' or '.join(lists.delimiter_names)}"
        elif options.shape == "lists" and not re.search("[,;|]", "".join(cells)):
            lists = make_list_syntax(("comma", "semicolon", "pipe"), has_brackets=False)
    shape: Shape = (
        "lists" if options.shape == "lists" or (options.shape == "auto" and (has_several or lists)) else "pairs"
    )
    may_hide_lists = (
        options.shape == "auto" and shape == "pairs" and columns.has_plural_name and TEXT_TYPE.match(friend_type)
    )
    unseen = "".join(
        character
        for character in ",;|"
        if may_hide_lists and character not in "".join(get_column(rows, columns.friend))
    )
    has_text_times = columns.time is not None and TEXT_TYPE.match(table.types[columns.time])
    return replace(
        table,
        columns=columns,
        shape=shape,
        description=description,
        ignored_columns=ignored,
        status_like_columns=find_status_like_columns(table.names, ignored, rows),
        lists=lists,
        unexpected_list_pattern=f"[{unseen}]" if unseen else None,
        has_friend_lists=has_several or shape == "lists" or table.format == "json",
        allows_no_friend=table.allows_no_friend or shape == "lists" or has_several or columns.has_plural_name,
        time_format=detect_time_format(rows, columns) if has_text_times else None,
    )
