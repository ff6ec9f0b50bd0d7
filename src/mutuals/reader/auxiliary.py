"""Detects the layout of a `users` or `exclusions` text file, which always has a header."""

import re
from dataclasses import replace

from . import line_rules
from .delimiters import detect_delimiter
from .layout import Delimiter, Layout, LineRule
from .names import get_roles, is_key_name
from .preamble import MAX_HEADER_INDEX
from .sample import Line, Sample, parse_records
from .syntax import ROW_COUNT, split_line
from .text import make_text_syntax


def detect_auxiliary_layout(sample: Sample) -> Layout | None:
    """The header is the first line that names an id column, or else the first with several cells."""
    records = parse_records(sample)
    first_number = records.lines[0].number if records.lines else float("inf")
    commented = [Line(number, text.lstrip("#%/ ")) for number, text in records.comments if number < first_number][-1:]
    if not records.lines and not commented:
        return None
    # Names and times contain every other delimiter.
    delimiter = detect_delimiter([re.sub('[^,;|\t"]+', "_", line.text) for line in records.lines or commented])
    if delimiter.name == "space" or delimiter.splits_once:
        delimiter = Delimiter("comma", ",")
    delimiter = Delimiter(delimiter.name, {"comma": ",", "semicolon": ";", "pipe": r"\|", "tab": "\t"}[delimiter.name])

    lines = records.lines[:1] + commented + records.lines[1:MAX_HEADER_INDEX]
    rows = {line: split_line(line.text, delimiter) for line in lines}
    width = max(len(row) for line, row in rows.items() if line not in commented or not records.lines)
    candidates = [
        line for line in lines if (len(rows[line]) == width if line in commented else len(rows[line]) > 1 or width == 1)
    ]
    named = [
        line for line in candidates if any(is_key_name(cell) or "person" in get_roles(cell) for cell in rows[line])
    ]
    header = (named or [line for line in candidates if line not in commented] or lines)[0]

    names = tuple(rows[header])
    rules = [
        line_rules.CONTROL_CHARACTER_RULE,
        LineRule("undivided_line", f"^(?i:{ROW_COUNT})$", "skip"),
        line_rules.OPEN_QUOTE_RULE,
        line_rules.get_width_rule(len(names), True, f"Quote a cell that holds a {delimiter.name}."),
        LineRule("undivided_line", '^[^"#]*[,;|\t]', "fail", f"the header is {delimiter.name}-separated."),
    ]
    text = make_text_syntax([records], delimiter, [header.text], [], rules, len(names), has_text_columns=True)
    return Layout("text", (replace(sample.part, preamble_line_count=header.number),), names, text=text)
