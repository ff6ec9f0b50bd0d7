"""Detects what separates the cells of a line."""

import re

from .layout import Delimiter, Rewrite, Row
from .syntax import DELIMITER_PATTERNS, QUOTED, is_integer, split_tokens

# Quoted and bracketed cells, URLs, times and a final dash hold delimiter characters that separate nothing.
OPAQUE_TEXT = re.compile(
    rf"(?<![^\s,;|:>，：、；｜→])(?:{QUOTED}|[\[{{][^\]}}]*[\]}}])"
    r"|://|(?<=\d[ T])\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[-+]\d\d:\d\d)?(?!,\d)|(?<=[:,;|>]) [-–—]$"
)
PREFIXED_PAIR = re.compile(r"^[^\s,;|:]+:[^\s,;|]+ +[^\s,;|:]+:[^\s,;|]+")
ANY_DELIMITER = re.compile("|".join(DELIMITER_PATTERNS.values()))


def detect_delimiter(lines: list[str]) -> Delimiter:
    """The delimiter of highest precedence that most lines have, unless another follows the user once, as in A:B,C."""
    lines = [PREFIXED_PAIR.sub("_ _", OPAQUE_TEXT.sub("_", line.strip(" "))) for line in lines]
    divided = [line for line in lines if ANY_DELIMITER.search(line)]
    for name, pattern in DELIMITER_PATTERNS.items():  # noqa: B007
        halves = [split for line in divided if len(split := re.split(pattern, line, maxsplit=1)) == 2]
        if halves and len(halves) * 2 >= len(divided):
            break
    heads, tails = [head.strip() for head, _ in halves], [tail for _, tail in halves]

    if name in ("semicolon", "pipe", "tab") and not "".join(tails).strip():  # a line terminator, as in A:B,C;
        inner = detect_delimiter([re.sub(pattern, "", line) for line in lines])
        if inner.splits_once or name == "tab":
            return inner

    # In a table, whose lines are as wide as its header, any other delimiter is part of a cell.
    is_table = len({len(re.findall(pattern, line)) for line in lines} - {0}) == 1
    for other_name, other_pattern in DELIMITER_PATTERNS.items():
        if name not in (other_name, "space") and (not is_table or re.search(other_pattern, heads[0])):
            leading = match_leading_delimiter(Delimiter(other_name, other_pattern, True), pattern, lines, heads, tails)
            if leading:
                return leading

    has_spaced_name = any(re.match(r"\S*[^\d\s] \S+  ", line) for line in divided)
    if name == "space" and has_spaced_name and all("  " in line for line in divided):
        return Delimiter("runs of spaces", " {2,}|\t")
    is_aligned = name == "tab" and all(re.fullmatch("[^\t]+\t+[^\t]+\t*", line) for line in divided)
    if is_aligned and any("\t\t" in line for line in divided):
        return Delimiter("tab", "\t+")
    repeat_count = sum(bool(re.search(pattern, tail)) for tail in tails)
    return Delimiter(name, pattern, name in ("arrow", "dash", "colon") and repeat_count * 2 < len(tails))


def match_leading_delimiter(
    candidate: Delimiter, pattern: str, lines: list[str], heads: list[str], tails: list[str]
) -> Delimiter | None:
    """`candidate`, if it follows the user. `heads` and `tails` are the lines before and after the first `pattern`."""
    splits = [[half.strip() for half in re.split(candidate.pattern, head, maxsplit=1)] for head in heads]
    splits = [split for split in splits if len(split) == 2 and all(split)]
    if len(splits) * 10 <= len(heads) * 6:
        return None
    if candidate.name == "space" and sum(bool(re.match(r"\d+ +\d+ ", head)) for head in heads) * 2 > len(heads):
        return Delimiter("space", candidate.pattern)

    tail_cells = [[cell.strip(" ") for cell in re.split(pattern, tail)] for tail in tails]
    repeat = re.compile(rf"\S(?:{candidate.pattern}).*?\S")
    if sum(
        bool(repeat.search(",".join(cells) if candidate.name == "space" else tail))
        for cells, tail in zip(tail_cells, tails, strict=True)
    ) * 2 >= len(heads):
        return None

    users, friends = {user for user, _ in splits}, {cell for cells in tail_cells for cell in cells}
    # A head that is also a friend is one id, unless its line merely lacks the colon.
    if candidate.name == "colon" and users & friends:
        heads = [head for head in heads if re.search(candidate.pattern, head)]
    if friends.intersection(heads):
        return None
    friends |= {friend for _, friend in splits}
    friends |= {words[1] for line in lines if len(words := line.split()) == 2 and not re.search(pattern, line)}
    occurs_in_names = candidate.name == "space" or (candidate.name == "comma" and len(heads) == 1)
    return candidate if not occurs_in_names or users & friends or is_integer("".join(users)) else None


def are_spaces_tabs(rows: list[Row]) -> bool:
    """Whether the few spaces inside the cells of tab-separated rows all separate ids."""
    rows = [row for row in rows if len(row) > 1]
    tokens = split_tokens((cell for row in rows for cell in row), "\t,;|")
    spaced = [token for token in tokens if " " in token]
    return (
        any(len(row) > 2 or " " in row[0] for row in rows)
        and 0 < len(spaced) * 2 <= len(rows)
        and len(set(spaced)) == len(spaced)
        and (set(tokens).issuperset(" ".join(spaced).split()) or is_integer("".join(tokens).replace(" ", "")))
    )


def get_tab_rewrites(spaces_are_tabs: bool, ids_have_spaces: bool, splits_once: bool) -> list[Rewrite]:
    """Normalises the lines of a tab-separated file that were typed with spaces."""
    gap = " {2,}" if ids_have_spaces else " +"
    has_no_tab = '^(?:[^"\t]*|"[^"\t]*") [^\t]*$'
    return [
        *([Rewrite('^[^"]* [^"]*$', "([^,;| \t]) +\t?", "\\1\t")] if spaces_are_tabs else []),
        Rewrite(has_no_tab, f'^("[^"]*"|.*?[^,;| ]){gap}(.*)', "\\1\t\\2")
        if splits_once
        else Rewrite(has_no_tab, f'("[^"]*"|[^" ,;|]){gap}', "\\1\t"),
    ]
