"""Chooses the columns of text with no header, and whether cells after the second are friends or attributes."""

import re
from collections import Counter

from .columns import are_reciprocated, count_shared_values, find_given_columns, is_row_id
from .layout import Columns, InputError, Options, Row, get_column, quote_excerpt
from .syntax import MEASURE, is_integer


def select_unnamed_columns(lines: list[str], rows: list[Row], options: Options, file: str) -> Columns:
    width = max(map(len, rows))
    user, friend, time, weight = find_given_columns(options, [], width, file)
    full_rows = [row for row in rows if len(row) > 1]
    is_rectangular = len({len(row) for row in full_rows}) == 1
    types = infer_column_types(rows, min(width, 8))
    excerpt = (
        f"{quote_excerpt(next((text for text, row in zip(lines, rows, strict=True) if len(row) > 2), ''))} in {file}"
    )

    endpoints = None
    if width > 2 and options.shape != "lists" and user is None and friend is None:
        endpoints = find_endpoints(rows, types) if (is_rectangular or width == 3) and "mixed" not in types[:3] else None
        if endpoints == (0, 1) and is_rectangular and types == ["word"] * 3 and has_constant_middle(full_rows):
            raise InputError(
                f"cannot tell whether the middle of {excerpt} is a friend or a kind of tie. Set shape to lists for a "
                "friend, or else friend_column to 3."
            )
    is_counted = len(full_rows) > 3 and all(row[1] == str(len(row) - 2) for row in full_rows)
    if options.shape == "auto" and friend is None and not is_rectangular and is_counted:
        raise InputError(
            f"cannot tell whether the second cell of {excerpt} is a friend or counts the friends. Set shape to lists, "
            "and friend_column to 3 if it counts them."
        )

    has_attributes = time is not None or weight is not None
    is_positioned = friend is not None or has_attributes or endpoints not in (None, (0, 1))
    if user is None:
        user = endpoints[0] if endpoints else int(friend == 0)
    if friend is None:
        friend = endpoints[1] if endpoints else 0 if user == 1 else user + 1
    are_lists: bool | None = options.shape == "lists" and not has_attributes
    if options.shape == "auto" and width > 2 and not is_positioned:
        are_lists = are_extra_cells_friends(rows, types)
    if are_lists is None:
        raise InputError(
            f"cannot tell whether {excerpt} is a user with several friends, or one pair with extra columns. Set shape "
            "to lists or to pairs, with user_column and friend_column if the pair does not come first. Put # before a "
            "line that is neither."
        )
    may_be_numbered = (
        options.shape == "auto"
        and options.user_column is None
        and (user, friend) == (0, 1)
        and types[:3] == ["number"] * 3
    )
    if (
        may_be_numbered
        and not are_lists
        and 2 not in (time, weight)
        and is_row_id(rows, 0)
        and count_shared_values(rows, 1, 2) > 1
    ):
        raise InputError(
            f"cannot tell whether the first cell of {excerpt} is a user or a row id. Set user_column to 1 for a user, "
            "or else user_column to 2 and friend_column to 3."
        )
    return Columns(user, friend, None if are_lists else friend, time, weight)


def infer_column_types(rows: list[Row], width: int) -> list[str]:
    """For each column: number, word, mixed, or measure (a weight, date or attribute dictionary)."""
    types: list[str] = []
    for index in range(width):
        cells = [cell for cell in get_column(rows, index) if cell != "\\N"]
        text = "\n".join(cells)
        are_measures = all(re.fullmatch(MEASURE, cell) for cell in cells) and (
            index > 1 or not re.fullmatch(r"[\d,\n]*", text)
        )
        if index > 1 and "mixed" not in types and all(re.fullmatch(rf"-?\d+|{MEASURE}", cell) for cell in cells):
            # After a number and a name, 1,5 is more likely a list than a decimal.
            are_measures = are_measures or bool(re.search("[.,e]" if types[0] == types[1] else "[.e]|(?m:^0,)", text))
        if are_measures:
            types.append("measure")
        elif re.fullmatch(r"[-\d\n,;| \[\]]*", text):
            types.append("number")
        else:
            types.append("mixed" if any(map(is_integer, cells)) else "word")
    return types


def find_endpoints(rows: list[Row], types: list[str]) -> tuple[int, int] | None:
    """The first two columns of one type, which skips a date, a row number or a name."""
    for second, column_type in enumerate(types):
        first = types.index(column_type)
        if (
            column_type != "measure"
            and first < second
            and (second == 1 or set(get_column(rows, first)).isdisjoint(get_column(rows, int(first == 0))))
        ):
            return first, second
    return None


def has_constant_middle(rows: list[Row]) -> bool:
    """Whether rows are triples such as A,knows,B."""
    users, middles = set(get_column(rows, 0)), set(get_column(rows, 1))
    return len(rows) > 2 and len(middles) == 1 and not middles & users and not users.isdisjoint(get_column(rows, 2))


def are_extra_cells_friends(rows: list[Row], types: list[str]) -> bool | None:
    """Lists differ in length, with one per user. Pairs with attributes are alike, and users repeat. None if unclear."""
    full_rows = [row for row in rows if len(row) > 1]
    widths = Counter(map(len, full_rows))
    users, seconds, thirds = set(get_column(rows, 0)), set(get_column(rows, 1)), get_column(rows, 2)
    are_ids = sum(cell in users or cell in seconds for cell in thirds) * 2 > len(thirds)
    users_repeat = len(set(get_column(full_rows, 0))) * 4 <= len(full_rows) * 3
    is_rectangular = len(widths) == 1 and len(full_rows) > 1
    is_large = len(full_rows) >= 20
    is_timestamp = types[:3] == ["number"] * 3 and min(map(len, thirds), default=0) >= 9 > max(
        map(len, seconds), default=0
    )

    if (types[2] == "measure" and types[1] != "measure") or is_timestamp:
        return False
    if is_rectangular and "measure" in types[2:] and types[0] != "measure":
        return False
    if (is_rectangular or users_repeat) and types[0] == types[1] and set(types[1:3]) == {"number", "word"}:
        return False
    if not is_rectangular:
        mode_count = max(widths[2], widths[3], widths[4])
        if (
            not users_repeat
            or mode_count * 4 < len(full_rows) * 3
            or (widths[2] != mode_count and types[2] != "number" and are_ids)
        ):
            return True
        return False if widths[max(widths)] == mode_count and (types[2] == "number" or not are_ids) else None
    if types[2] != "number":
        is_category = len(set(thirds)) * 4 <= len(thirds)
        if are_ids or (not users_repeat and not is_category and (is_large or max(widths) > 4)):
            return True
        return (
            False
            if (is_large and is_category) or (users_repeat and (users & seconds or len(set(thirds)) == 1))
            else None
        )

    is_symmetric = are_reciprocated(full_rows, 0, 1, max(widths))
    has_flag_column = any(len(set(get_column(rows, index))) <= 2 < len(seconds) for index in range(2, len(types)))
    if not users_repeat and (is_symmetric or (max(widths) > 4 and not has_flag_column)):
        return True
    is_category = len(set(thirds)) == 1 or (is_large and len(set(thirds)) * 3 < len(seconds))
    return False if not is_symmetric and (users_repeat or is_category) else None
