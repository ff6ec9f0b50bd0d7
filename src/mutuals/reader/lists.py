"""Detects lists of friends inside one cell."""

import re

from .layout import InputError, ListSyntax, quote_excerpt
from .syntax import LIST_DELIMITERS, QUOTED, is_integer, split_tokens

BRACKETED_CELL = re.compile(r"\[.*\]|\(.*\)|\{.*\}")


def make_list_syntax(delimiter_names: tuple[str, ...], has_brackets: bool) -> ListSyntax:
    delimiters = "".join(LIST_DELIMITERS[name] for name in delimiter_names)
    quoted = QUOTED + ("|'[^']*'" if has_brackets else "")
    return ListSyntax(delimiter_names, delimiters, has_brackets, f" *(?:{quoted})|[^\r{delimiters}]+")


def detect_list_syntax(
    users: list[str], cells: list[str], shape: str, expects_lists: bool, source: str
) -> ListSyntax | None:
    """None if each cell is one friend.

    A delimiter may also be part of a name ("Lee, Min", "Mary Ann"), so it counts where its pieces are ids. With
    `expects_lists`, from the column's name or the line's syntax, less evidence suffices.
    """
    if shape == "pairs" or not cells:
        return None
    has_brackets = sum(bool(BRACKETED_CELL.fullmatch(cell)) for cell in cells) * 2 > len(cells)
    expects_lists = expects_lists or has_brackets or shape == "lists"
    user_set, user_text = set(users), "\n".join(users)
    ids = {*users, *cells, '"'}
    # A quoted piece is one id, for which a lone quote stands.
    items = [re.sub(QUOTED + ("|'[^']*'" if has_brackets else ""), '"', cell) for cell in cells]
    if has_brackets:
        items = [re.sub(r"[\[\](){}]", "", item) for item in items]

    names: list[str] = []
    for name, characters in LIST_DELIMITERS.items():
        delimiter = re.compile(f"[{characters}]")
        matching = [item for item in items if delimiter.search(item) and item not in user_set][:200]
        if not matching:
            continue
        is_in_users = delimiter.search(user_text) is not None
        pieces = split_tokens(matching, characters + ("" if is_in_users else "\t;|,"))
        are_ids = sum(piece in ids for piece in pieces) * 2 + (expects_lists and not is_in_users) > len(pieces) > 0
        are_ids = are_ids or (is_integer("".join(pieces)) and is_integer("".join(users)))
        has_three = any(len(split_tokens([item], characters)) > 2 for item in matching)
        share = len(matching) / min(len(cells), 400)
        is_usual = share >= 0.5 and len(user_set) == len(users)
        is_outlier = not expects_lists and not names and share < 0.25 and len(user_set) * 4 <= len(users) * 3

        if are_ids or names:
            separates = are_ids
        elif name == "space":
            separates = expects_lists and not is_in_users and (has_three or shape == "lists")
        elif is_in_users:
            separates = expects_lists and (has_three or not re.search("[;|,]", delimiter.sub("", "".join(items))))
        else:
            separates = expects_lists or (
                is_usual and (has_three or not re.search(f"[{characters}] ", "\n".join(items)))
            )
        if separates and not is_outlier:
            names.append(name)
            items = split_tokens(items, characters)
        elif separates or (
            is_usual and not is_in_users and not names and (name != "space" or expects_lists or has_three)
        ):
            raise InputError(
                f"cannot tell whether {quote_excerpt(matching[0])} in {source} is one friend or several. Set shape to "
                "pairs for one, or to lists for several."
            )
    return make_list_syntax(tuple(names or ["comma"]), has_brackets) if names or has_brackets else None
