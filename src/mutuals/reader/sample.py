"""Turns the first lines of a text file into records: comments and footers removed, quoted line breaks joined."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from . import syntax
from .layout import InputError, Part

SAMPLE_LINE_COUNT = 1000
MAX_SAMPLED_LINE_LENGTH = 2000
QUOTED_CELL = re.compile(r'(?<![^\n,;|\t])"(?:[^"]|"")*+"(?![^\r\n,;|\t])')
OTHER_THAN_QUOTE_OR_NEWLINE = bytes(range(256)).translate(None, b'"\n')

FORMAT_SIGNATURES = {
    "JSON": r"""\s*(?:\{\s*["'}]|\[\s*[\[{\]]|\[[^\n\],]*,[^\n]*\][ \t]*(?:\n|$))""",
    "GraphML": r"\s*(?=<)(?s:.*?)<graphml",
    "GEXF": r"\s*(?=<)(?s:.*?)<gexf",
    "GML": r"(?:(?:#|Creator|Version)[^\n]*\n|\s)*graph\s*\[",
    "Pajek": r"(?i)(?:(?:%|\*network)[^\n]*\n|\s)*\*vertices",
    "XML or HTML": r"(?i)\s*<(?:[?!][a-z-]+|[a-z]+[ >])",
    "PDF": "%PDF",
    "RTF": r"\{\\rtf",
    "DOT": r'(?i)(?:(?://|/\*)[^\n]*\n|\s)*(?:strict )?(?:di)?graph\s+(?:(?:\w+|"[^"\n]*")\s*)?\{',
    "JavaScript or Python source": r"\s*(?:(?:export|var|let|const) +){0,2}[\w$.]+ *= *[\[{]\s*(?:[\[{\n]|.*\];)",
    "SQL": r"(?i)(?:--[^\n]*\n|\s)*(?:create table|insert into|drop table|pragma \w+=|/\*!\d)",
    "UCINET DL": r"(?i)\s*dl[\s,]+n\s*=",
    "a drawn table": r"\s*[┌╭╔┏][─═━]",
}


class Line(NamedTuple):
    """`number` counts from 1. A record with quoted line breaks has the number of its last line."""

    number: int
    text: str


@dataclass(frozen=True)
class Sample:
    """The first non-empty lines of a file, and whether it has no others."""

    part: Part
    lines: Sequence[Line]
    is_complete: bool

    @property
    def file(self) -> str:
        return self.part.files[0]


@dataclass(frozen=True)
class Records:
    sample: Sample
    lines: list[Line]
    comments: list[Line]
    quoted_line_break: str
    has_hash_ids: bool
    has_tuples: bool


def get_sample_size(file_count: int) -> int:
    return max(SAMPLE_LINE_COUNT // file_count, 60)


def detect_format(head: str) -> str:
    """The key of FORMAT_SIGNATURES that the start of a file matches, or "text"."""
    head = head[:4000].lstrip("\ufeff")
    return next((name for name, signature in FORMAT_SIGNATURES.items() if re.match(signature, head)), "text")


def make_unsupported_error(file: str, format_name: str) -> InputError:
    return InputError(f"{file} is {format_name}, a format that is not supported. Export its friendships as CSV.")


def parse_records(sample: Sample) -> Records:
    lines = [Line(number, truncate_line(re.sub("[\ufeff\x1a]", "", text))) for number, text in sample.lines]
    lines, quoted_line_break = join_quoted_lines(lines)
    lines = [line for line in lines if not re.fullmatch(syntax.BLANK_LINE, line.text)]

    hash_id = re.compile(rf'^[^#%].*[\t,;|: ]"?[#%]\w|{syntax.SPREADSHEET_ERROR}')
    has_hash_ids = any(hash_id.search(line.text) for line in lines)
    comment = re.compile(syntax.COMMENT_LINE + ("" if has_hash_ids else r"|[ \t]*[#%].*"))
    comments = [line for line in lines if comment.fullmatch(line.text)]
    lines = [line for line in lines if not comment.fullmatch(line.text)]

    has_tuples = sum(bool(re.match(r" *\([^()]*,", line.text)) for line in lines) * 2 > len(lines) and not any(
        re.match(r" *\([^()]*\),? *[^,\s]", line.text) for line in lines
    )
    rewrites = [syntax.REMOVE_END_COMMENT, *(syntax.UNWRAP_TUPLE if has_tuples else ())]
    lines = [Line(number, syntax.apply_rewrites(text, rewrites)) for number, text in lines]
    for _ in range(5):
        if len(lines) > 1 and syntax.is_footer(lines[-1].text):
            lines.pop()
    return Records(sample, lines, comments, quoted_line_break, has_hash_ids, has_tuples)


def truncate_line(text: str) -> str:
    """Cuts a long line at a delimiter, and closes the brackets and the quote that are then open."""
    if len(text) <= MAX_SAMPLED_LINE_LENGTH:
        return text
    end = max(text.rfind(delimiter, 0, MAX_SAMPLED_LINE_LENGTH) for delimiter in ",;|\t，、；")
    if end < MAX_SAMPLED_LINE_LENGTH // 2:
        end = text.rfind(" ", 0, MAX_SAMPLED_LINE_LENGTH)
    text = text[: end if end > 0 else MAX_SAMPLED_LINE_LENGTH]
    for opening, closing in ("[]", "{}", "()"):
        text += closing * min(text.count(opening) - text.count(closing), 2)
    return text + '"' * (text.count('"') % 2)


def has_quoted_line_break(chunk: str) -> bool:
    """`chunk` may start and end within a line. It is searched only if a whole line has an odd number of quotes."""
    unpaired = chunk.encode().translate(None, OTHER_THAN_QUOTE_OR_NEWLINE).replace(b'""', b"")
    return b'"' in unpaired.partition(b"\n")[2].rpartition(b"\n")[0] and any(
        "\n" in cell for cell in QUOTED_CELL.findall(chunk, chunk.find("\n"))
    )


def join_quoted_lines(lines: list[Line]) -> tuple[list[Line], str]:
    """The records, and what a quoted line break is read as: a list delimiter if it separates ids, else a space."""
    text = "\n".join(line.text for line in lines)
    multiline_cells = [cell for cell in QUOTED_CELL.findall(text) if "\n" in cell]
    if not multiline_cells:
        return lines, ""
    ids = set(syntax.split_tokens([QUOTED_CELL.sub(lambda cell: "" if "\n" in cell[0] else cell[0], text)]))
    pieces = syntax.split_tokens(multiline_cells)
    replacement = ";" if sum(piece in ids for piece in pieces) * 2 > len(pieces) else " "
    records, index = [], -1
    for record in QUOTED_CELL.sub(lambda cell: cell[0].replace("\n", "\r"), text).split("\n"):
        index += record.count("\r") + 1
        records.append(Line(lines[index].number, truncate_line(record.replace("\r", replacement))))
    return records, replacement
