"""Describes the lines of a large file that DuckDB can read in parallel: those written like the first, with bare ids."""

import re

from .layout import FastCell, FastPath, Layout, TextSyntax
from .syntax import CANONICAL_DELIMITERS, FOOTER_WORD, get_footer_pattern

ID_CHARACTER = '[^\\x00-\\x20"#%\\\\\\[({,;|:>\u00a0\u3000\ufeff，；｜、。：→↔]'
WORD = f"{ID_CHARACTER[:-1]}/=–—-]{ID_CHARACTER}*"
# By type: a pattern for the integers from 0 to the maximum beside it. Short integers are faster to test and to write.
INTEGER_RANGES = {
    "integer": ("(?:0|[1-9][0-9]{0,8})", 10**9 - 1),
    "bigint": ("(?:0|[1-9][0-9]{0,17}|[1-8][0-9]{18})", 9 * 10**18 - 1),
}
# A line that matches is not checked again, so no invalid date and no placeholder does.
ISO_DATE = (
    "(?:(?:19[89]|20[0-9])[0-9]-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)"
    "|(?:0[13578]|1[02])-31)|20(?:[02468][048]|[13579][26])-02-29)"
)
CLOCK_TIME = "(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:[.][0-9]{1,6})?(?:Z|[-+](?:0[0-9]|1[0-4])(?::[0-5][0-9])?)?"


def plan_fast_path(
    layout: Layout, lines: list[str], max_digit_count: int | None, allows_spaces: bool
) -> FastPath | None:
    """`max_digit_count` is that of the sampled ids, or None if they are not all integers."""
    text, columns, lists = layout.text, layout.columns, layout.lists
    assert text and columns
    delimiter = CANONICAL_DELIMITERS.get(text.delimiter.name)
    if not delimiter or text.delimiter.pattern == "\t+" or any(part.line_end == "cr" for part in layout.parts):
        return None
    if text.quoted_line_break or text.has_single_quotes or (lists and lists.has_brackets):
        return None

    integer_type = None if max_digit_count is None else "integer" if max_digit_count < 9 else "bigint"
    word_pattern = f"{WORD}(?: {WORD})*" if allows_spaces else WORD
    id_pattern, max_integer = INTEGER_RANGES[integer_type] if integer_type else (word_pattern, 0)
    if layout.shape == "pairs" and len(delimiter) == 1:
        patterns = {columns.user: id_pattern, columns.friend: id_pattern} | get_attribute_patterns(layout, delimiter)
        cells = get_pair_cells(patterns, text, lines[0].split(delimiter), delimiter)
        line_pattern = (
            "^" + "".join(f"(?:{cell.pattern})[{delimiter}]" for cell in cells) + f"[{delimiter}]" * bool(text.width)
        )
        # A footer, or a repeated header, is recognised by the first id in its line.
        index = min(columns.user, columns.friend)
        headers = [
            escape_pattern(cell) for line in text.header_lines for cell in line.split(delimiter)[index : index + 1]
        ]
        other = f"[^{delimiter}]*"
        exceptions = [other + FOOTER_WORD, *(f"{cell}(?:[{delimiter}]|$)" for cell in headers)]
        return FastPath(
            line_pattern,
            None if integer_type else "^" + f"{other}[{delimiter}]" * index + f"(?:{'|'.join(exceptions)})",
            delimiter,
            integer_type,
            max_integer,
            cells,
            None if integer_type else "|".join([FOOTER_WORD, *(f"^{cell}$" for cell in headers)]),
        )
    if layout.shape == "pairs" or columns.has_attributes:
        return None
    if (columns.user, columns.friend) != (0, 1) or text.width not in (None, 2):
        return None

    inner = CANONICAL_DELIMITERS[lists.delimiter_names[0]] if lists else delimiter
    first = delimiter + " " * (delimiter + " " in lines[0])
    following = inner + " " * (inner != " " and inner + " " in lines[0])
    has_quotes = text.has_quoted_lists and any('"' in line for line in lines)
    has_trailing_delimiter = lines[0].rstrip('" ').endswith(inner)
    friends = f"{id_pattern}(?:{escape_pattern(following)}{id_pattern})*" + f"[{inner}]? ?" * has_trailing_delimiter
    unquoted = id_pattern if inner == delimiter and (has_quotes or text.width) else friends
    cell = f'"{friends}"|{unquoted}' if has_quotes else unquoted
    exceptions = [
        get_footer_pattern(),
        get_footer_pattern(True),
        *(f"^{escape_pattern(line)}$" for line in text.header_lines),
    ]
    return FastPath(
        f"^{id_pattern}{escape_pattern(first)}(?:{cell})$",
        None if integer_type else "|".join(exceptions),
        escape_pattern(first),
        integer_type,
        max_integer,
        list_delimiter=following,
        has_quotes=has_quotes,
        has_trailing_delimiter=has_trailing_delimiter,
    )


def get_attribute_patterns(layout: Layout, delimiter: str) -> dict[int, str]:
    """By column index: the times and weights that a cast reads correctly. None of them contains the delimiter."""
    assert layout.columns
    fraction = "(?:[.][0-9]+)?"
    clock = "" if delimiter == ":" else f"(?:[T{' ' * (delimiter != ' ')}]{CLOCK_TIME})?"
    time = ISO_DATE + clock if layout.time_format == "date" else "[0-9]{1,19}" + fraction
    weight = "[0-9]{1,15}" if delimiter == ";" else "[0-9]{1,14}" + fraction  # beside semicolons, 1.500 is ambiguous
    patterns = {layout.columns.time: time, layout.columns.weight: weight}
    return {
        index: pattern if delimiter == " " else f"(?:{pattern})?"
        for index, pattern in patterns.items()
        if index is not None
    }


def get_pair_cells(
    patterns: dict[int, str], text: TextSyntax, first_row: list[str], delimiter: str
) -> tuple[FastCell, ...]:
    """A column of `patterns` may have the space and the quotes around it that it has in the first row."""
    other = f'[^"，；｜、\t{delimiter}]*'
    attribute = f"[0-9\\pL+.\\\\-]{other}" if delimiter == " " else f' ?"{other}"|(?: ?[0-9\\pL+.\\\\-]{other})?'
    cells = []
    for index in range(text.width or max(patterns) + 1):
        cell = first_row[index] if index < len(first_row) else ""
        suffix = '"' * cell.removeprefix(" ").startswith('"')
        prefix = " " * cell.startswith(" ") + suffix
        cells.append(FastCell(prefix + patterns[index] + suffix if index in patterns else attribute, prefix, suffix))
    return tuple(cells)


def escape_pattern(text: str) -> str:
    """Unlike re.escape, it leaves whitespace as it is, as RE2 requires."""
    return re.sub(r"[\\.^$|?*+()\[\]{}]", r"\\\g<0>", text)
