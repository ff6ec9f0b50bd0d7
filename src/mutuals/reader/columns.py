"""Chooses the user, friend, time and weight among named columns."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from .layout import Columns, InputError, Options, Row, get_column
from .names import (
    Endpoints,
    get_roles,
    is_attribute_name,
    is_key_name,
    is_plural_name,
    match_endpoint_names,
    normalize_name,
)
from .syntax import is_integer, split_tokens

# Words such as "active" are left out, since they often describe a person or a plan instead.
STATUS = re.compile("(?i)accepted|pending|requested|declined|rejected|unfriended|block(?:ed)?")
MAX_STATUS_COUNT = 12


def find_given_columns(options: Options, names: Sequence[str], width: int, source: str) -> list[int | None]:
    """The indices that user_column, friend_column, time_column and weight_column give, by name or by number from 1."""
    indices: list[int | None] = []
    lowered = [name.strip().lower() for name in names]
    for setting in ("user_column", "friend_column", "time_column", "weight_column"):
        value = getattr(options, setting)
        text = str(value)
        if value is None:
            indices.append(None)
        elif text.strip().lower() in lowered:
            indices.append(names.index(text) if text in names else lowered.index(text.strip().lower()))
        elif is_integer(text) and 1 <= int(text) <= width:
            indices.append(int(text) - 1)
        else:
            advice = (
                f"Its columns are: {', '.join(names)}."
                if names
                else f"No header names it, so give a number from 1 to {width}."
            )
            raise InputError(f"{setting} is '{text}', but {source} has no such column. {advice}")
    if indices[0] is not None and indices[0] == indices[1]:
        raise InputError("user_column and friend_column are the same column.")
    return indices


def is_row_id(rows: list[Row], index: int) -> bool:
    """Whether a column holds a distinct integer in every row, mostly in ascending order."""
    cells = get_column(rows, index)
    if not 2 < len(rows) == len(set(cells)) or not all(map(is_integer, cells)):
        return False
    return sum(int(one) < int(other) for one, other in pairwise(cells)) * 10 >= (len(cells) - 1) * 9


def count_shared_values(rows: list[Row], user: int, friend: int) -> int:
    return len(
        set(split_tokens(get_column(rows, user)))
        & set(split_tokens(get_column(rows, friend), ",;| \\[\\]'\"") + split_tokens(get_column(rows, friend)))
    )


def select_named_columns(names: Sequence[str], rows: list[Row], options: Options, source: str) -> Columns:
    """The columns that the settings give, else those with known names, else the only two that can hold ids."""
    user, friend, time, weight = find_given_columns(options, names, len(names), source)
    error = InputError(
        f"cannot tell which columns of {source} hold the user and the friend. Set user_column and friend_column to "
        f"two of: {', '.join(names)}."
    )
    known = match_endpoint_names(names) or Endpoints([], [])
    others = [index for index in range(len(names)) if index not in (time, weight)]
    if len(others) > 2:
        others = [index for index in others if index in (user, friend) or not is_attribute_name(names[index])]
    if len(others) > 2:
        others = [index for index in others if index in (user, friend) or not is_row_id(rows, index)]
        if len(others) > 2 or (len(others) == 2 and not count_shared_values(rows, *others)):
            others = [index for index in others if index in (user, friend) or is_key_name(names[index])]
            others = others if len(others) == 2 and count_shared_values(rows, *others) else []
    others = others if len(others) == 2 else []

    users = (
        [user]
        if user is not None
        else [i for i in known.users if i != friend] or [i for i in others if i != friend][:1]
    )
    friends = (
        [friend]
        if friend is not None
        else [i for i in known.friends if i not in users] or [i for i in others if i not in users]
    )
    if not users or not friends:
        raise error
    candidates = [(one, other) for one in users for other in (friends[:1] if known.are_numbered else friends)]
    user, friend = min(candidates, key=lambda pair: rank_endpoints(names, rows, *pair))
    last_friend = known.friends[-1] if known.are_numbered and friend in known.friends else friend

    # A column called `id` may number the rows. In a table of pairs, another column then holds the user.
    are_pairs = all(
        len(split_tokens(row[friend : last_friend + 1], ",;| ")) == last_friend - friend + 1 for row in rows
    )
    if options.user_column is None and get_roles(names[user]) <= {"bare"} and are_pairs and is_row_id(rows, user):
        rivals = [
            index
            for index in range(len(names))
            if index not in (user, friend, time, weight) and is_id_column(names[index], rows, index, friend)
        ]
        is_shared = count_shared_values(rows, user, friend) > 0
        if len(rivals) == 1 and not is_shared:
            user, friend = (friend, last_friend) if rivals[0] == last_friend else (rivals[0], friend)
            last_friend = friend
        elif rivals and last_friend - friend < 2 and not are_reciprocated(rows, user, friend, last_friend):
            raise error
    # In (user_id, follower_id), it is the follower who names the user.
    is_follower = re.fullmatch("follower(?:user|account)?(?:id)?", normalize_name(names[friend]))
    if is_follower and options.user_column is None and options.friend_column is None and last_friend == friend:
        return Columns(friend, user, user, time, weight)
    return Columns(user, friend, last_friend, time, weight, is_plural_name(names[friend]))


def are_reciprocated(rows: list[Row], user: int, friend: int, last_friend: int) -> bool:
    """Whether most of the entries are also there in reverse."""
    entries = {(row[user], cell) for row in rows for cell in row[friend : last_friend + 1]}
    return sum((other, one) in entries for one, other in entries) * 4 > len(entries) * 3


def rank_endpoints(names: Sequence[str], rows: list[Row], user: int, friend: int) -> tuple[bool, ...]:
    """A sort key: columns that share values, then those that are no row id, ids before names, and `id` last."""
    return (
        not count_shared_values(rows, user, friend),
        is_row_id(rows, friend),
        not (is_key_name(names[user]) and is_key_name(names[friend])),
        get_roles(names[user]) == {"bare"},
    )


def is_id_column(name: str, rows: list[Row], index: int, friend: int) -> bool:
    """Whether a column could hold the same people as the friend column."""
    cells = get_column(rows, index)
    if is_attribute_name(name) or len(cells) < len(rows):
        return False
    if "numbered" in get_roles(name):
        return True
    is_same_type = is_integer("".join(cells)) == is_integer("".join(get_column(rows, friend)))
    return (is_key_name(name) and is_same_type) or (
        len(set(cells)) > 2 and count_shared_values(rows, index, friend) > 0
    )


def describe_columns(columns: Columns, names: Sequence[str], width: int) -> tuple[str, tuple[str, ...]]:
    """A description of the columns that are read, and the names of those that are not."""
    labels = [
        names[index] if index < len(names) and names[index] else f"column {index + 1}" for index in range(max(width, 2))
    ]

    def locate(index: int) -> str:
        return f"'{labels[index]}'" if names else f"in column {index + 1}"

    if columns.last_friend is None and not names:
        friends = f"friends from column {columns.friend + 1}"
    else:
        last = columns.last_friend or columns.friend
        friends = f"friend {locate(columns.friend)}" + (f" to {locate(last)}" if last != columns.friend else "")
    description = f"user {locate(columns.user)}, {friends}"
    for role, index in (("time", columns.time), ("weight", columns.weight)):
        description += "" if index is None else f", {role} {locate(index)}"
    end = len(labels) if columns.last_friend is None else columns.last_friend + 1
    used = {columns.user, columns.time, columns.weight, *range(columns.friend, end)}
    ignored = [index for index in range(len(labels)) if index not in used]
    return description, tuple(labels[index] for index in ignored)


def find_status_like_columns(names: Sequence[str], ignored_names: Sequence[str], rows: list[Row]) -> tuple[str, ...]:
    """The ignored columns that hold a few distinct values, of which one is a status."""
    values = {name: set(get_column(rows, index)) for index, name in enumerate(names) if name in ignored_names}
    return tuple(
        name for name, cells in values.items() if len(cells) <= MAX_STATUS_COUNT and any(map(STATUS.fullmatch, cells))
    )


def detect_time_format(rows: list[Row], columns: Columns) -> Literal["number", "date"] | None:
    if columns.time is None:
        return None
    cells = get_column(rows, columns.time)
    return (
        "number"
        if cells and all(re.fullmatch(r"-?\d+(?:\.\d*)?(?:[eE]\+?\d+)?|\\N", cell) for cell in cells)
        else "date"
    )
