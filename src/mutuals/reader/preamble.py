"""Finds the header, titles and size line above the data. Ids recur throughout a graph, and their words do not."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import chain, takewhile

from .layout import Delimiter, InputError, Options, Row, Suspect, get_column, quote_excerpt
from .names import get_roles, is_attribute_name, match_endpoint_names, normalize_name
from .sample import Line, Records
from .syntax import is_footer, is_integer, split_line, split_tokens

MAX_HEADER_INDEX = 20
MAX_TITLE_COUNT = 5
TYPED_VALUE = re.compile(r"[\[(]?-?\d[-+\d.,;|:/ TZ\])]*|[0-9a-fA-F-]{32,}|\\N|\[\]")
GENERIC_HEADER = re.compile(
    r"(?i)[^\n]+[_. ](id|name)\n[^\n]+[_. ]\1|(v|x|col(?:umn)?|field|var)[_. ]?[01]\n\2[_. ]?[12]"
)
TITLE_WORD = re.compile(
    r"(?i)(?<![^\s(])(?:friends?|friendships?|lists?|export(?:ed)?|generated|data(?:set)?|graph|network|report|survey"
    r"|class|edges|nodes|users|pairs|connections|contacts|date|title|version|好友(?:列表|关系)?)(?![^\s.,:)])"
)


@dataclass
class Body:
    """A sampled file without its preamble, which is the first `preamble_line_count` lines."""

    records: Records
    lines: list[Line]
    rows: list[Row]
    header: Row | None = None
    header_line: str | None = None
    title: str | None = None
    preamble_line_count: int = 0
    declared_entry_count: int | None = None
    suspect: Suspect | None = None

    def skip_lines(self, count: int) -> None:
        if count:
            self.preamble_line_count = self.lines[count - 1].number
            self.lines, self.rows = self.lines[count:], self.rows[count:]


def remove_preamble(records: Records, delimiter: Delimiter, options: Options, is_first_file: bool) -> Body:
    lines, file = records.lines, records.sample.file
    body = Body(records, lines, [split_line(line.text, delimiter) for line in lines])
    settings = [options.user_column, options.friend_column, options.time_column, options.weight_column]
    given_names = {str(name).strip().lower() for name in settings if name is not None and not str(name).isdecimal()}
    has_no_header = str(options.user_column).isdecimal()

    banner = records.comments[0].text.lstrip("% ").lower() if records.comments else ""
    if banner.startswith("matrixmarket") and "coordinate" not in banner:
        raise InputError(f"{file} is a dense Matrix Market array. Save it in coordinate format.")
    if is_integer(body.rows[0][-1]) and (
        banner.startswith("matrixmarket") or (not has_no_header and has_size_line(body.rows))
    ):
        body.declared_entry_count = int(body.rows[0][-1])
        body.skip_lines(1)
        return body

    index = find_header(body, delimiter, given_names, has_no_header)
    if index is not None:
        body.header, body.header_line = body.rows[index], lines[index].text
        users = set(get_column(body.rows[index + 1 :], 0))
        title_count = len(list(takewhile(lambda row: len(row) < 2 or row[0] not in users, body.rows[:index])))
        body.skip_lines(title_count + (title_count == index))
        kept = [index for index, line in enumerate(body.lines) if line.text != body.header_line]
        body.lines, body.rows = [body.lines[index] for index in kept], [body.rows[index] for index in kept]
    else:
        body.header = find_commented_header(body, delimiter, given_names)
        title_count = count_titles(body, delimiter, has_no_header or body.header is not None)
        body.skip_lines(title_count)
        body.header = body.header or find_commented_header(body, delimiter, given_names)
        if len(body.rows) > 1 and not body.header and not has_no_header:
            body.suspect = find_suspect_size_line(body) or find_suspect_header(body, is_first_file)
    body.title = lines[0].text if title_count else None
    return body


def describe_ambiguous_header(file: str, line: Line) -> str:
    return (
        f"cannot tell whether {quote_excerpt(line.text)}, at the top of {file}, is a header or a friendship. Set "
        "user_column to the name of the users' column if it is a header, or to 1 if it is a friendship. "
        "Put # before a title."
    )


def find_header(body: Body, delimiter: Delimiter, given_names: set[str], has_no_header: bool) -> int | None:
    """The index of the first row that has given or known column names, or words above typed values."""
    for index, row in enumerate(body.rows[:MAX_HEADER_INDEX]):
        if len(row) < 2:
            continue
        if given_names:
            if given_names.intersection(cell.lower() for cell in row):
                return index
            continue
        below = [other for other in body.rows[index + 1 : index + 201] if other != row]
        ids = set(split_tokens(chain(*below), ",;|"))
        recurring = row if is_integer("".join(row)) else [cell for cell in row if cell in ids]
        has_known_names = match_endpoint_names(row) is not None
        is_ambiguous = index == 0 and has_known_names and not has_no_header

        if matches_id_format(row, below) and (index or recurring or row[:2] not in (["u", "v"], ["U", "V"])):
            is_ambiguous, is_data = is_ambiguous and not recurring, True
        else:
            # One column name may also be somebody's id.
            may_recur = len(recurring) == 1 and (
                (len(row) == 2 and len(row[0]) > 1) or recurring[0].lower() in ("user", "friend", "id", "name")
            )
            is_pandas_default = row == ["", "0", "1"] or (row == ["0", "1"] and ids and not any(map(is_integer, ids)))
            if (has_known_names and (not recurring or may_recur)) or (index == 0 and is_pandas_default):
                return index
            if (
                not recurring
                and is_above_typed_columns(row, below)
                and not (delimiter.name == "space" and is_title(row, below, delimiter))
            ):
                return index
            is_ambiguous = is_ambiguous and len(row) == 2 and len(row[0]) > 1 and not row[0][-1].isdecimal()
            is_data = len(recurring) == len(row)
        if is_ambiguous:
            raise InputError(describe_ambiguous_header(body.records.sample.file, body.lines[0]))
        if is_data and index >= 3:
            break
    return None


def find_commented_header(body: Body, delimiter: Delimiter, given_names: set[str]) -> Row | None:
    width = max(map(len, body.rows))
    comments = [line.text for line in body.records.comments if line.number < body.lines[0].number]
    for comment in reversed(comments[-5:]):
        text = comment.lstrip("#%/ \t")
        for cells in (split_line(text, delimiter), text.split()):
            if len(cells) == width > 1 and (
                given_names & {cell.lower() for cell in cells} or match_endpoint_names(cells)
            ):
                return cells
    return None


def matches_id_format(row: Row, below: list[Row]) -> bool:
    """Whether a row starts with two ids of a format that the rows below have too, such as user7 or one letter."""

    def get_format(cell: str) -> str:
        if len(cell) == 1 and cell.isascii() and cell.isalpha():
            return "0A" if cell.isupper() else "0a"
        return re.sub(r"\d+", "0", cell)

    formats = set(map(get_format, row[:2]))
    return all("0" in text for text in formats) and formats <= set(map(get_format, chain(*below)))


def is_above_typed_columns(row: Row, below: list[Row]) -> bool:
    """Whether a row of words stands above columns of numbers, UUIDs or dates."""
    if not below or (len(below) < 2 and len(below[0]) < 2) or any(map(TYPED_VALUE.fullmatch, row)):
        return False
    evidence = 0
    for index, name in enumerate(row[:12]):
        are_typed = [TYPED_VALUE.fullmatch(cell) is not None for cell in get_column(below, index)]
        if are_typed and are_typed[0] and sum(are_typed) * 10 > len(are_typed) * 9:
            is_attribute = (index > 1 or (len(row) > 2 and normalize_name(name) != "")) and is_attribute_name(name)
            evidence += 1 + (is_attribute or (index > 1 and len(are_typed) >= 20 and all(are_typed)))
    return (evidence > 1 and len(row) <= max(map(len, below))) or bool(GENERIC_HEADER.fullmatch("\n".join(row[:2])))


def has_size_line(rows: list[Row]) -> bool:
    """Whether pairs of numbers follow a line of the form `nodes nodes edges`."""
    first, below = rows[0], rows[1:]
    if len(first) != 3 or first[0] != first[1] or {len(row) for row in below} != {2}:
        return False
    return all(map(is_integer, chain(*rows))) and int(first[0]) >= max(map(int, chain(*below)))


def count_titles(body: Body, delimiter: Delimiter, has_no_header: bool) -> int:
    """The number of leading lines that are titles, or a count of the people."""
    rows, first = body.rows, body.lines[0].text.strip(" ")
    if len(rows) < 2:
        return 0
    cells = list(chain(*rows[1:]))
    ids = set(split_tokens(cells, ",;|"))
    is_numeric = is_integer("".join(get_column(rows[5:] or rows[-1:], 0)))
    if is_integer(first):
        are_pairs = max(map(len, rows[1:])) == 2 and not re.search(r"[,;|，、；]|\d \d", "\n".join(cells))
        is_count = not body.records.sample.is_complete or int(first) in (len(ids), len(rows) - 1)
        return int(
            is_count and (are_pairs or (first not in ids and (not is_numeric or int(first) == len(rows) - 1 > 3)))
        )

    for index, (line, row) in enumerate(zip(body.lines, rows[:-1][:MAX_TITLE_COUNT], strict=False)):
        if is_integer("".join(row)):
            return index
        below = rows[index + 1 :]
        words, rest = (line.text if len(row) > 1 else row[0]).split(), split_tokens(row[1:], " ,;|")
        is_foreign = len(words) > 1 and all(other[0] != words[0] and other[-1] != row[0] for other in below)
        is_outlier = is_foreign and (
            (is_numeric and not re.match(r'\s*"?[-\d]', line.text))
            or (len(row) == 1 and ids.isdisjoint(words) and " " not in "".join(get_column(below[-3:], 0)))
        )
        if is_outlier and not is_integer("".join(rest)):
            continue
        if (len(row) == 1 or not has_no_header) and is_title(row, below, delimiter, index > 0):
            continue
        if is_outlier and len(rest) == 1 and rest[0] not in ids and not has_no_header:
            raise InputError(describe_ambiguous_header(body.records.sample.file, line))
        return index
    return min(len(rows) - 1, MAX_TITLE_COUNT)


def is_title(row: Row, below: list[Row], delimiter: Delimiter, follows_title: bool = False) -> bool:
    """Whether a row shares no id with those below, and has words that titles have and the ids do not."""
    text, later_text = "\n".join(row), "\n".join(chain(*(below[4:] or below[-1:])))
    words = TITLE_WORD.findall(text)
    if (
        not words
        or any(word in later_text for word in words)
        or set(split_tokens(row)) & set(split_tokens(chain(*below)))
    ):
        return False
    if len(row) > 1 and all(re.fullmatch("[A-Z][a-z]+ [A-Z][a-z]+", cell) for cell in row):
        return False
    phrases = " ".join(row) if delimiter.name == "space" and len(row) > 2 else text
    if " " not in phrases:
        return follows_title or len(row) == 1 or bool(re.search(r"\d{4}", text) and re.search(r"\d[-/.]\d", text))
    return follows_title or len(words) > 1 or re.search(r"\S \S+ \S|\d{4}", phrases) is not None


def find_suspect_size_line(body: Body) -> Suspect | None:
    """A first row such as `399 2975` or `399 399 2975`, which may count the nodes and edges."""
    first, below = body.rows[0], body.rows[1:]
    if (
        len(below) < 3
        or not all(map(is_integer, first))
        or not (len(first) == 2 or (len(first) == 3 and first[0] == first[1]))
    ):
        return None
    ids = set(split_tokens(cell for row in below for cell in row[:2]))
    question = f"cannot tell whether {quote_excerpt(body.lines[0].text)}, at the top of {body.records.sample.file},"
    advice = "or is a friendship. Set user_column to 1 if it is a friendship, or else put # before it."
    if first == ["0", "1"] and ids.isdisjoint("012"):
        raise InputError(f"{question} is pandas' header {advice}")
    node_count, entry_count = int(first[0]), int(first[-1])
    max_id = max((int(text) for text in ids if is_integer(text)), default=0)
    is_ragged = len({len(row) for row in below}) > 2
    all_ids = [int(cell) for cell in chain(*below) if is_integer(cell)]
    if is_ragged and len(first) == 2 and entry_count >= node_count >= max(all_ids, default=0) and first[1] not in ids:
        raise InputError(f"{question} starts a METIS graph, a format that is not supported, {advice}")
    if first[0] != below[0][0] and (
        node_count == len(ids) or (node_count >= max_id and (entry_count > node_count or len(first) == 3))
    ):
        return Suspect(f"{question} counts the people and friendships {advice}", entry_count=entry_count)
    return None


def find_suspect_header(body: Body, is_first_file: bool) -> Suspect | None:
    """A first row that shares no id with the sample, and is unlike the other rows or holds a known column name."""
    first, sample = body.rows[0], body.records.sample
    below = [row for row in body.rows[1:] if row != first]
    ids, counts = split_tokens(first), Counter(split_tokens(chain(*below)))
    if (
        len(ids) < 2
        or len(first) < 2
        or not below
        or not counts.keys().isdisjoint(ids)
        or len(first) > max(map(len, below))
    ):
        return None
    if any(re.search(r"^[\W\d]|@|\d[a-z]", cell) for cell in first[:2]):
        return None
    if matches_id_format(first, below[:200]) or is_footer(body.lines[0].text):
        return None

    def get_case(text: str) -> str:
        return re.sub("[A-Z]+", "A", re.sub("[a-z]+", "a", text))

    cases = set(map(get_case, counts))
    differs_in_case = len(cases) < 3 and cases.isdisjoint(map(get_case, first[:2]))
    has_known_name = any(len(cell) > 1 and get_roles(cell) for cell in first[:2])
    isolated_count = sum(len(row) > 1 and all(counts[token] == 1 for token in split_tokens(row)) for row in below)
    is_rare = is_first_file and len(below) > 2 and (not sample.is_complete or isolated_count * 20 < len(below))
    if not (is_rare or differs_in_case or has_known_name):
        return None
    advice = "" if is_first_file else " Leave out a file that holds no friendships."
    return Suspect(describe_ambiguous_header(sample.file, body.lines[0]) + advice, user=first[0])
