"""What the bulk parse does with a line that does not fit the layout that the sample gave."""

from .layout import LineRule
from .syntax import COMMENT_PREFIX, CONTROL_CHARACTER, SPREADSHEET_ERROR

CONTROL_CHARACTER_RULE = LineRule("line", CONTROL_CHARACTER, "fail", "it contains a control character.")
OPEN_QUOTE_RULE = LineRule("quoted_cells", '(?:^|\r) *"[^"\r]*(?:""[^"\r]*)*(?:\r|$)', "fail", "a quote is not closed.")
OPEN_TUPLE_RULE = LineRule("line", r"^ *\([^)]*$", "fail", "a bracket is not closed.")
INDENTATION_RULE = LineRule(
    "undivided_line", "^  ", "fail", "it is indented, and may continue the list above. Start each line with its user."
)
TRAILING_WEIGHT_RULE = LineRule(
    "line",
    r"(?:^|[ ,;|\t])-?\d+\.\d+[ ,;|\t]*$",
    "fail",
    "it ends in a weight, and the lines above list friends. Set shape to pairs or to lists.",
)
SEVERAL_NUMBERS_RULES = tuple(
    LineRule(
        subject,
        r"\d[ ,;|\t]+\d",
        "fail",
        "the lines above have one number in each column. Set shape to lists if a line names several friends.",
    )
    for subject in ("user", "friends")
)


def get_comment_rules(is_numeric: bool) -> list[LineRule]:
    """A line that starts with # or % is reported if it could be an entry, and otherwise skipped."""
    message = "it was taken for a comment; quote an id that starts with # or %"
    if is_numeric:
        return [LineRule("line", SPREADSHEET_ERROR, "report", message), LineRule("line", COMMENT_PREFIX, "skip")]
    return [LineRule("undivided_line", COMMENT_PREFIX, "skip"), LineRule("line", COMMENT_PREFIX, "report", message)]


def get_footer_rule(pattern: str) -> LineRule:
    return LineRule("footer", pattern, "report", "it was taken for a total or a note about the data")


def get_other_delimiter_rule(name: str, pattern: str) -> LineRule:
    message = f"the other lines are {name}-separated. Put # before a line that is not data."
    return LineRule("undivided_line", f'^[ \t]*(?:"[^"]*" *)?[^"]*?(?:{pattern})', "fail", message)


def get_width_rule(width: int, has_header: bool, advice: str) -> LineRule:
    message = f"it has more than the {width} columns of the {'header' if has_header else 'lines above'}. {advice}"
    message += ' Inside quotes, a quote is "", not \\".'
    return LineRule("surplus_cells", '[^ "\r]', "fail", message)


def get_unseen_delimiter_rules(in_users: str, in_friends: str) -> list[LineRule]:
    """The arguments are the delimiter characters that no sampled user id, and no sampled line, contains."""
    user_message = "its user id contains a delimiter that no sampled user id contains. Quote the id, or set shape."
    friend_message = (
        "it contains a delimiter that no sampled line contains. Set shape to lists if that separates friends, "
        "or else quote the id."
    )
    return [
        *([LineRule("user", f'^[^"]*[{in_users}][^"]*$', "fail", user_message)] if in_users else []),
        *([LineRule("friends", f'^[^"]*[{in_friends}][^"]*$', "fail", friend_message)] if in_friends else []),
    ]
