"""Rejects samples whose cells fit a layout but are probably not ids."""

import re
from collections import Counter
from itertools import chain, pairwise, takewhile

from .layout import InputError, Row, get_column, quote_excerpt
from .syntax import QUOTED, is_integer, split_tokens

AFFIX = re.compile(r"^(?:\d+[.)]|[-*•]) |[.。]$|[=>~/+(){}:：（）]|——| (?:and|&) |^is (?:a )?friends? (?:with|of) ")
DATE = re.compile(r"(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4})(?:[ T].*)?")
FOREIGN_DELIMITER = re.compile("[\t,;|，、；｜]| - |->")
WHOLE_DECIMAL = re.compile(r"\d+\.0+")
EMPTY_LIST_PLACEHOLDER = re.compile(r"(?i)\((?:none|empty|无)\)|\(?no friends\)?|暂?无|没有(?:好友)?")


def validate_numbers(users: list[str], friends: list[str], shape: str, file: str) -> None:
    """Rejects ids that were saved as floating-point numbers, and a friend column of dates."""
    if shape == "auto" and friends and all(map(DATE.fullmatch, friends)) and not any(map(DATE.fullmatch, users)):
        raise InputError(
            f"cannot tell whether {quote_excerpt(friends[0])} in {file} is a friend or a date. Set friend_column to a "
            "column of ids, or set shape to read it as it is."
        )
    for cell in users + friends:
        if shape == "auto" and re.fullmatch(r"\d[.,]\d+[Ee]\+\d\d", cell):
            raise InputError(
                f"{file} has the id {cell}, which a spreadsheet may have rounded. Export ids as text, or set shape to "
                "read it as it is."
            )
    if shape == "auto" and friends and all(map(WHOLE_DECIMAL.fullmatch, users + friends)):
        raise InputError(
            f"cannot tell whether {friends[0]} in {file} is an id, or an integer that was saved as a floating-point "
            "number. Save ids as whole numbers, or set shape to read them as they are."
        )
    for integers, decimals in ((users, friends), (friends, users)):
        if is_integer("".join(integers).replace(",", "")) and decimals and all(map(WHOLE_DECIMAL.fullmatch, decimals)):
            raise InputError(
                f"{file} has whole numbers in one column and decimals, such as {decimals[0]}, in the other. Ids are "
                "text, so 7.0 is not 7. Save both columns as whole numbers."
            )


def find_compound_id(users: list[str], friends: list[str], lines: list[str]) -> str | None:
    """An id that is other ids with text added: A=B, 1. Ann, Bob/Cy, Bob and Cy, or half of Row(user='Ann', ...)."""
    ids = {*users, *friends}
    candidates = ids - (set(users) & set(friends)) - {cell[1:-1] for line in lines for cell in re.findall(QUOTED, line)}
    compounds = {user for user in candidates.intersection(users) if " " in user and ids.issuperset(user.split())}
    for text in sorted(candidates - set(lines)):
        for pattern in (FOREIGN_DELIMITER, re.compile(" (?:and|&) ")):
            pieces = {piece.strip() for piece in pattern.split(text)} - {""}
            if pattern.search(text) and pieces and pieces <= ids:
                return text
    for text in filter(AFFIX.search, candidates):
        if not ids.isdisjoint(filter(None, map(str.strip, AFFIX.split(text)))) or re.fullmatch(
            r"\w+\([^)]+|（[^）]+", text
        ):
            compounds.add(text)
    if "and" in candidates and "and" not in users and any(re.search(r" and \S+$", line) for line in lines):
        return "and"
    mentions = [text for text in users + friends if text in compounds]
    if len(compounds) > 1 and len(mentions) * 2 >= len(lines):
        return mentions[0]

    # The same words around every user, as in "Friends of Ann".
    if len(set(users)) > 2 and set(users).isdisjoint(friends):
        prefix, suffix = get_common_prefix(users), get_common_prefix([user[::-1] for user in users])[::-1]
        stems = {user.removeprefix(prefix).removesuffix(suffix) for user in users}
        if len(prefix + suffix) > 1 and len(stems.intersection(friends)) * 2 > len(stems):
            return users[0]
    return None


def get_common_prefix(texts: list[str]) -> str:
    """Up to the first digit."""
    pairs = takewhile(
        lambda pair: pair[0] == pair[1] and not pair[0].isdecimal(), zip(min(texts), max(texts), strict=False)
    )
    return "".join(character for character, _ in pairs)


def validate_ids(users: list[str], friends: list[str], cells: list[str], lines: list[str], file: str) -> None:
    """`cells` are the friend cells, and `friends` the ids in them."""
    if compound := find_compound_id(users, friends, lines):
        raise InputError(
            f"cannot tell whether {quote_excerpt(compound)} in {file} is one id, or holds other text. Write bare ids, "
            "as in A:B,C, or set shape to read them as they are."
        )
    for cell in cells:
        if EMPTY_LIST_PLACEHOLDER.fullmatch(cell) and cell not in users:
            raise InputError(
                f"cannot tell whether {quote_excerpt(cell)} in {file} is a person or means no friends. Leave the cell "
                "empty for no friends, or set shape to read it as a person."
            )


def validate_unsplit_names(rows: list[Row], lines: list[str], file: str) -> None:
    """Rejects space-separated rows whose ids contain spaces, such as Ann Lee Bob Ray."""
    wide_rows = [row for row in rows if len(row) > 3]
    first, second, third, fourth = (set(get_column(wide_rows, index)) for index in range(4))
    are_aligned = (
        len(wide_rows) > max(2, len(rows) * 0.8)
        and bool(first & third and second & fourth)
        and len((first | third) & (second | fourth)) * 10 < len(first | third)
        and not re.search(r"\d", "".join(first | third))
    )
    # Two words are one name if they recur, and one of them never occurs without the other.
    counts, pair_counts = Counter(chain(*rows)), Counter(chain(*map(pairwise, rows)))
    first_words = set(get_column(rows, 0))
    bound_pairs = {
        (row[0], row[1])
        for row in rows
        if len(row) > 1 and row[1] not in first_words and not re.search(r"[\d{]", row[0] + row[1]) and len(row[0]) > 1
        if 1 < pair_counts[row[0], row[1]] == min(counts[row[0]], counts[row[1]])
    }
    are_bound = len(bound_pairs) > 1 and sum(tuple(row[:2]) in bound_pairs for row in rows) * 2 >= len(rows)
    suspects = [line for line, row in zip(lines, rows, strict=True) if len(row) > 3 and (are_aligned or are_bound)]
    if not re.search(r"\{(?!\}|'[^']*':)", "".join(lines)):  # NetworkX's attributes follow exactly two words
        misplaced = re.compile(r' *(?:[^\s"]+|(?:[^\s"{]+ ){2,}[^\s"{\d]+) \{.*\}')
        suspects += filter(misplaced.fullmatch, lines)
    if suspects:
        raise InputError(
            f"cannot tell which words of {quote_excerpt(suspects[0])} in {file} are the user and the friend. Save one "
            "pair a line with a comma between them, or set shape if each word is an id."
        )


def validate_user_is_first(users: list[str], friends: list[str], file: str) -> None:
    """Rejects lines such as B,C<TAB>A, whose list comes first."""
    lists = [user for user in users if re.search(".[,;|].", user)]
    pieces, friend_set = split_tokens(lists, ",;|"), set(friends)
    if len(lists) * 4 > len(users) and sum(piece in friend_set for piece in pieces) * 2 > len(pieces):
        raise InputError(
            f"cannot tell whether {quote_excerpt(lists[0])} in {file} is one user or a list of friends. Set "
            "user_column to 2 if it is a list, or to 1 if it is a user."
        )


def validate_not_matrix(rows: list[Row], is_complete: bool, file: str) -> None:
    """An adjacency matrix would otherwise be read as the friendships of users called 0 and 1."""
    rows = [row for row in rows if len(row) > 2]
    cells = [cell for row in rows[1:] for cell in row[1:]]
    width = max(map(len, rows), default=0)
    is_square = width - 1 <= len(rows) <= width or (width > 100 and not is_complete)
    zero_counts = [sum(bool(re.fullmatch(r"0(?:\.0+(?:e\+00)?)?", cell)) for cell in row) for row in rows]
    is_binary = all(re.fullmatch(r"(?:[01](?:\.0+)?)?", cell) for cell in cells)
    # A list names user 0 at most once, and so does a pair outside its attributes.
    repeats_zero = sum(count > 1 for count in zero_counts) * 2 > len(rows)
    are_bits = is_binary and all(row[0] in ("0", "1") for row in rows[1:])
    if len(rows) > 2 and (
        (is_square and is_binary and any(zero_counts)) or (repeats_zero and ((is_square and width > 4) or are_bits))
    ):
        raise InputError(
            f"{file} looks like an adjacency matrix. Save it as pairs or lists, or set shape if it is one of those."
        )


def validate_list_items(users: list[str], lists: list[list[str]], file: str) -> None:
    """Rejects lists that hold more than friends: a name before integer ids, or a marker such as -1 or `online`."""
    advice = "Write one user and their friends a line, or set shape to lists, with friend_column for the first friend."
    lists = [items for items in lists if items]
    names = [items[0] for items in lists if len(items) > 1 and not is_integer(items[0])]
    if len(names) * 2 > len(lists) > 2 and is_integer("".join(chain(users, *(items[1:] for items in lists)))):
        raise InputError(f"cannot tell whether {quote_excerpt(names[0])} in {file} is a friend or a name. {advice}")
    repeats = Counter(item for items in lists for item, count in Counter(items).items() if count > 1)
    for item in sorted(repeats.keys() - set(users)):
        if repeats[item] > 1 and sum(item in items for items in lists) * 2 > len(lists):
            raise InputError(
                f"cannot tell whether {quote_excerpt(item)} in {file} is a friend or a marker, since it repeats within "
                f"lists. {advice}"
            )
