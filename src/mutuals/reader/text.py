"""Detects the layout of delimited text from samples. It opens no file."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

from . import id_validation, line_rules, syntax
from .columns import describe_columns, detect_time_format, find_status_like_columns, select_named_columns
from .delimiters import are_spaces_tabs, detect_delimiter, get_tab_rewrites
from .fast_path import plan_fast_path
from .headerless import select_unnamed_columns
from .layout import (
    Columns,
    Delimiter,
    Layout,
    LineRule,
    ListSyntax,
    Options,
    Part,
    Rewrite,
    Row,
    TextSyntax,
    get_column,
)
from .lists import detect_list_syntax, make_list_syntax
from .names import is_plural_name, match_endpoint_names
from .preamble import Body, remove_preamble
from .sample import SAMPLE_LINE_COUNT, Records, Sample, parse_records

PUNCTUATION_DELIMITERS = ",;|，、；"


def detect_text_layouts(samples: list[Sample], options: Options) -> list[Layout]:
    """One layout for each header. The files share a delimiter, and one with no header is read like the one before."""
    files = [records for records in map(parse_records, samples) if records.lines]
    if not files:
        return []
    delimiter = detect_delimiter([line.text for records in files for line in records.lines][:SAMPLE_LINE_COUNT])
    groups: list[list[Body]] = []
    for records in files:
        body = remove_preamble(records, delimiter, options, is_first_file=not groups)
        if not groups or (body.header and body.header != groups[-1][0].header):
            groups.append([])
        groups[-1].append(body)
    return [
        TextDetector(group, delimiter, options).get_layout() for group in groups if any(body.rows for body in group)
    ]


def merge_parts(parts: Iterable[Part]) -> tuple[Part, ...]:
    """Joins the files that one scan can read."""
    groups: dict[Part, list[Part]] = {}
    for part in parts:
        groups.setdefault(replace(part, files=(), buffer_size=0), []).append(part)
    return tuple(
        replace(
            key,
            files=tuple(chain(*(part.files for part in group))),
            buffer_size=max(part.buffer_size for part in group),
        )
        for key, group in groups.items()
    )


def make_text_syntax(
    files: list[Records],
    delimiter: Delimiter,
    header_lines: Iterable[str],
    rewrites: list[Rewrite],
    rules: list[LineRule],
    width: int | None,
    has_text_columns: bool,
) -> TextSyntax:
    """With `has_text_columns`, a quoted line break below the sample is a space. In a list, it might separate ids."""
    has_line_breaks = has_text_columns and any(records.sample.part.has_quoted_line_break for records in files)
    padding = " \t" if delimiter.name == "space" else " "
    trim = Rewrite(f"^[{padding}]|[{padding}]$", f"^[{padding}]+|[{padding}]+$", "")
    character = syntax.CANONICAL_DELIMITERS.get(delimiter.name, "")
    return TextSyntax(
        delimiter,
        syntax.get_cell_pattern(delimiter),
        character if len(character) == 1 and delimiter.pattern != "\t+" else None,
        f"^(?:{syntax.BLANK_LINE}|{syntax.COMMENT_LINE})$",
        tuple(sorted(set(header_lines))),
        max(records.quoted_line_break for records in files) or " " * has_line_breaks,
        (syntax.REMOVE_END_COMMENT, trim, *rewrites),
        tuple(rules),
        width,
    )


class TextDetector:
    """The facts about the sampled rows of files that share a header, from which their layout follows."""

    def __init__(self, bodies: list[Body], delimiter: Delimiter, options: Options) -> None:
        self.bodies, self.delimiter = bodies, delimiter
        self.files = [body.records for body in bodies]
        self.file = self.files[0].sample.file
        self.lines = [line.text for body in bodies for line in body.lines][:SAMPLE_LINE_COUNT]
        self.rows = [row for body in bodies for row in body.rows][:SAMPLE_LINE_COUNT]
        self.is_complete = (
            all(records.sample.is_complete for records in self.files)
            and sum(len(body.rows) for body in bodies) <= SAMPLE_LINE_COUNT
        )
        self.has_tuples = any(records.has_tuples for records in self.files)
        self.has_quotes = any('"' in line for line in self.lines)
        banner = "".join(line.text for line in self.files[0].comments[:1])
        is_edge_list = bodies[0].declared_entry_count is not None or re.match("%+ ?(?:a?sym|bip) ", banner)
        self.options = replace(options, shape="pairs") if is_edge_list and options.shape == "auto" else options

        self.spaces_are_tabs = delimiter.name == "tab" and not self.has_quotes and are_spaces_tabs(self.rows)
        if delimiter.name == "tab":
            self.normalize_tabs()
        self.widest = max(map(len, self.rows))
        self.header = add_index_column(bodies[0].header or [], self.rows)
        self.columns = self.select_columns()
        self.users, self.cells = get_column(self.rows, self.columns.user), get_column(self.rows, self.columns.friend)
        self.lists = self.detect_lists()
        self.is_lists = bool(self.lists) or self.expects_lists() or self.columns.last_friend != self.columns.friend
        if self.is_lists and not self.header and self.widest <= 2 and self.columns.friend == 1:
            self.columns = replace(self.columns, last_friend=None)

        self.ids = self.users + self.split_lists(self.cells)
        self.is_numeric = bool(self.users) and syntax.is_integer(re.sub(r" |\\N", "", "".join(self.ids)))
        spaced_ids = get_column([row for row in self.rows if len(row) > 1], self.columns.user) + self.split_lists(
            self.cells
        )
        self.ids_have_spaces = any(" " in text for text in spaced_ids)
        if self.options.shape == "auto":
            self.validate_ids()

    def validate_ids(self) -> None:
        end = None if self.columns.last_friend is None else self.columns.last_friend + 1
        lists = [
            self.split_lists([re.sub(syntax.QUOTED, "", cell) for cell in row[self.columns.friend : end]])
            for row in self.rows
        ]
        id_validation.validate_ids(self.users, list(chain(*lists)), self.cells, self.lines, self.file)
        id_validation.validate_list_items(self.users, lists, self.file)

    def normalize_tabs(self) -> None:
        users_have_spaces = any(" " in row[0] for row in self.rows if len(row) > 1) and not self.spaces_are_tabs
        rewrites = get_tab_rewrites(self.spaces_are_tabs, users_have_spaces, max(map(len, self.rows)) <= 2)
        self.rows = [
            syntax.split_line(syntax.apply_rewrites(line.strip(" "), rewrites), self.delimiter) if " " in line else row
            for line, row in zip(self.lines, self.rows, strict=True)
        ]

    def expects_lists(self) -> bool:
        return self.options.shape == "lists" or (self.options.shape == "auto" and self.delimiter.splits_once)

    def select_columns(self) -> Columns:
        if self.options.shape == "auto" and not match_endpoint_names(self.header):
            id_validation.validate_not_matrix(self.rows, self.is_complete, self.file)
        if not self.header:
            if self.options.shape == "auto" and self.delimiter.name == "space" and self.options.friend_column is None:
                id_validation.validate_unsplit_names(self.rows, self.lines, self.file)
            return select_unnamed_columns(self.lines, self.rows, self.options, self.file)
        columns = select_named_columns(self.header, self.rows, self.options, self.file)
        is_spread = columns.last_friend != columns.friend
        may_run_on = self.expects_lists() or (self.options.shape == "auto" and (columns.has_plural_name or is_spread))
        if may_run_on and columns.last_friend == len(self.header) - 1 and (self.widest > len(self.header) or is_spread):
            return replace(columns, last_friend=None)
        return columns

    def detect_lists(self) -> ListSyntax | None:
        id_validation.validate_numbers(self.users, self.cells, self.options.shape, self.file)
        if not self.header and self.options.user_column is None:
            id_validation.validate_user_is_first(self.users, self.cells, self.file)
        is_spread = self.columns.last_friend != self.columns.friend and self.widest > 2
        if is_spread and (self.delimiter.name not in ("tab", "space") or self.has_quotes):
            return None
        expects_lists = self.expects_lists() or self.columns.has_plural_name
        return detect_list_syntax(self.users, self.cells, self.options.shape, expects_lists, self.file)

    def split_lists(self, cells: list[str]) -> list[str]:
        if not self.lists:
            return [cell for cell in cells if cell]
        return syntax.split_tokens(
            [cell.strip("[](){}") for cell in cells] if self.lists.has_brackets else cells, self.lists.delimiters
        )

    def get_width(self) -> int | None:
        """The most cells that a line may have, or None if there is no limit."""
        if self.columns.last_friend is None:
            return None
        if not self.header:
            has_attributes = self.widest > 2 and any("{" in re.sub(syntax.QUOTED, "", line) for line in self.lines)
            return None if self.options.shape == "pairs" or has_attributes else max(self.widest, 2)
        ends_in_free_text = self.delimiter.name == "space" and 2 < len(self.header) < self.widest
        return None if ends_in_free_text and max(self.columns.user, self.columns.friend) < 2 else len(self.header)

    def get_unseen_delimiters(self) -> str:
        """The characters that would separate friends in a line below the sample."""
        if self.is_numeric or (self.header and not self.is_lists and not self.columns.has_plural_name):
            return ""
        text = "".join(self.cells if self.header and not self.is_lists else self.lines) + self.delimiter.pattern
        return "".join(character for character in PUNCTUATION_DELIMITERS if character not in text)

    def get_rules(self, width: int | None) -> list[LineRule]:
        rules = [line_rules.CONTROL_CHARACTER_RULE]
        if not any(records.has_hash_ids for records in self.files):
            rules += line_rules.get_comment_rules(self.is_numeric)
        sampled_text = "\n".join(line.text for records in self.files for line in records.sample.lines)
        is_truncated = not self.is_complete or any(len(line) > 1000 for line in self.lines)
        if is_truncated or re.search(syntax.FOOTER_WORD, sampled_text, re.ASCII):
            rules.append(
                line_rules.get_footer_rule(syntax.get_footer_pattern(bool(self.lists and " " in self.lists.delimiters)))
            )
        rules += [line_rules.OPEN_QUOTE_RULE, *([line_rules.OPEN_TUPLE_RULE] if self.has_tuples else [])]
        other_delimiters = "[\t,;|，、；｜：]|->" + (
            r"|[^\s\x22] [^\s\x22]" if self.is_numeric or not self.ids_have_spaces else ""
        )
        rules.append(
            line_rules.get_other_delimiter_rule(self.delimiter.name, other_delimiters + "|:" * self.is_numeric)
        )
        if self.lists and not self.lines[0].startswith(" "):
            rules.append(line_rules.INDENTATION_RULE)
        if width:
            advice = f"Quote an id that holds a {self.delimiter.name}, or set shape to lists for several friends."
            rules.append(line_rules.get_width_rule(width, bool(self.header), advice))
        if self.options.shape != "auto":
            return rules
        if not self.is_complete:
            user_text = "".join(self.users)
            in_users = "".join(character for character in PUNCTUATION_DELIMITERS if character not in user_text)
            rules += line_rules.get_unseen_delimiter_rules(
                in_users if self.is_lists or not self.header else "", self.get_unseen_delimiters()
            )
        if self.is_numeric and not self.is_lists:
            rules += line_rules.SEVERAL_NUMBERS_RULES
        elif self.is_numeric and self.columns.last_friend is None and not self.header:
            rules.append(line_rules.TRAILING_WEIGHT_RULE)
        return rules

    def has_quoted_lists(self) -> bool:
        """Whether quotes enclose a whole list, rather than each id in it."""
        if not self.lists or self.delimiter.splits_once:
            return False
        unquoted = "\n".join(re.sub(syntax.QUOTED, '"', line) for line in self.lines)
        quotes_each_id = self.delimiter.name == "tab" and re.search('[,;|，、；] ?"', unquoted)
        inner = set(self.lists.delimiters) - {"," if self.delimiter.name == "comma" else " "}
        return self.lists.has_brackets or bool(self.header and not quotes_each_id) or inner.isdisjoint(unquoted)

    def get_bulk_lists(self) -> ListSyntax | None:
        """The sample's list syntax, with the delimiters that can only separate friends if a later line has them."""
        names = self.lists.delimiter_names if self.lists else ()
        if self.is_lists and self.is_numeric:
            names += tuple(syntax.LIST_DELIMITERS)
        elif self.options.shape == "lists":
            unseen = self.get_unseen_delimiters()
            names += tuple(name for name, characters in syntax.LIST_DELIMITERS.items() if characters[0] in unseen)
        return (
            make_list_syntax(tuple(dict.fromkeys(names)), bool(self.lists and self.lists.has_brackets))
            if names
            else None
        )

    def get_parts(self) -> tuple[Part, ...]:
        parts = []
        for body in self.bodies:
            # Above a header or numbers, a line that starts with # is no entry, whatever follows the #.
            skips_comments = body.lines and (self.is_numeric or (body.header and not body.preamble_line_count))
            comments = [
                line.number for line in body.records.comments if skips_comments and line.number < body.lines[0].number
            ]
            parts.append(
                replace(body.records.sample.part, preamble_line_count=max([body.preamble_line_count, *comments]))
            )
        return merge_parts(parts)

    def get_layout(self) -> Layout:
        width, first = self.get_width(), self.bodies[0]
        rewrites = list(syntax.UNWRAP_TUPLE if self.has_tuples else ())
        if self.delimiter.name == "tab":
            are_bare_numbers = (
                self.is_numeric
                and not self.lists
                and not self.columns.has_attributes
                and " " not in "".join(chain(*self.rows))
            )
            rewrites += get_tab_rewrites(
                self.spaces_are_tabs or are_bare_numbers,
                self.ids_have_spaces,
                bool(self.lists) and self.columns.friend <= 1,
            )
        header_lines = [body.header_line for body in self.bodies if body.header_line]
        id_characters = "[^\t,;|:>\"'()\\[\\]，：；、" + ("" if self.ids_have_spaces else " ") + "]*"
        rules, has_text_columns = self.get_rules(width), not self.is_lists and (width or 0) > 2
        text = replace(
            make_text_syntax(self.files, self.delimiter, header_lines, rewrites, rules, width, has_text_columns),
            has_single_quotes=self.has_tuples or all(re.fullmatch("'.+'", text) for text in self.ids),
            has_quoted_lists=self.has_quoted_lists(),
            footer_id_pattern=id_characters + syntax.FOOTER_WORD + id_characters,
        )
        columns, ignored = describe_columns(self.columns, self.header, len(self.header) or self.widest)
        separated = f", friends separated by {' or '.join(self.lists.delimiter_names)}" if self.lists else ""
        layout = Layout(
            "text",
            self.get_parts(),
            tuple(self.header),
            self.columns,
            shape="lists" if self.is_lists else "pairs",
            description=f"{self.delimiter.name}-separated{separated}, {'' if self.header else 'no '}header, {columns}",
            ignored_columns=ignored,
            status_like_columns=find_status_like_columns(self.header, ignored, self.rows),
            lists=self.get_bulk_lists(),
            has_friend_lists=self.is_lists,
            allows_no_friend=self.is_lists or self.columns.has_plural_name,
            time_format=detect_time_format(self.rows, self.columns),
            text=text,
            is_fully_sampled=self.is_complete,
            declared_entry_count=first.declared_entry_count if len(self.bodies) == 1 else None,
            suspects=tuple(body.suspect for body in self.bodies if body.suspect),
            title=first.title,
        )
        if self.is_complete:
            return layout
        has_spaced_delimiter = self.delimiter.name in ("space", "dash") or (
            layout.lists and " " in layout.lists.delimiters
        )
        max_digit_count = max(map(len, self.ids)) if self.is_numeric else None
        allows_spaces = not has_spaced_delimiter and not self.spaces_are_tabs
        return replace(
            layout,
            fast_path=plan_fast_path(replace(layout, lists=self.lists), self.lines, max_digit_count, allows_spaces),
        )


def add_index_column(header: Row, rows: list[Row]) -> Row:
    """R and pandas write each row's number, but no name above it."""
    if not header or {len(row) for row in rows} != {len(header) + 1} or is_plural_name(header[-1]):
        return header
    is_counted = any(all(row[0] == str(number) for number, row in enumerate(rows, start)) for start in (0, 1))
    return ["", *header] if is_counted and (len(rows) >= 10 or not syntax.is_integer(rows[0][1])) else header
