"""The lexical syntax of delimited text. A pattern that goes into a layout is valid in Python, RE2 and Java."""

import re
from collections.abc import Iterable
from functools import cache

from .layout import Delimiter, Rewrite, Row

# In order of precedence.
DELIMITER_PATTERNS = {
    "tab": "\t",
    "arrow": "<?--?-?>|<?=>|[→↔]",
    "dash": " (?:--?|[–—=])(?:[ \r]|$)",
    "semicolon": "[;；]",
    "pipe": "[|｜]",
    "comma": "[,，、]",
    "colon": "::|[:：]",
    "space": "[ \t\u00a0\u3000]+",
}
LIST_DELIMITERS = {
    "tab": "\t",
    "semicolon": ";；",
    "pipe": "|｜",
    "comma": ",，、",
    "full stop": "。",
    "space": " \u00a0\u3000",
}
CANONICAL_DELIMITERS = {name: characters[0] for name, characters in LIST_DELIMITERS.items()}
CANONICAL_DELIMITERS |= {"arrow": " -> ", "dash": " - ", "colon": ":"}

PADDING = " \t\u00a0\u3000\ufeff"
QUOTED = '"[^"]*(?:""[^"]*)*"'
BRACKETED = r"\[[^\]]*\]|\([^)]*\)|\{[^}]*\}"
CONTROL_CHARACTER = r"[\x00-\x08\x0e-\x19]"
BLANK_LINE = f'[,;|"{PADDING}]*'
COMMENT_LINE = r"[ \t]*(?:[#%]+|//)(?:[ \t,;=*-].*)?|%%.*|```\w*|sep=.|[ |+:]*(?:---|===)[-=+|:, \t]*"
COMMENT_PREFIX = r"^[ \t]*[#%]"
SPREADSHEET_ERROR = "^#(?:N/A|[A-Z/0]{3,}[!?])"
MEASURE = (
    r"[-+]?\d*[.,]\d+(?:[eE][-+]?\d+)?|[-+]?\d+[eE][-+]\d+|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:[ T].*)?|\d\d?:\d\d.*|\{.*"
)

REMOVE_END_COMMENT = Rewrite(" # ", r'([^,;| \t]) +# [^0-9,;|\t"][^,;|\t"]*$', r"\1")
UNWRAP_TUPLE = (
    Rewrite(r"\)\)", r"[A-Z][A-Za-z]+(\([^()]*\)\))", r"\1"),
    Rewrite(r"^ *\(", r"^ *\((.*)\),? *$", r"\1"),
)

_GAP = '[ \t,;|:"=，：；]'
_AGGREGATE = "totals?|subtotal|sum|count|average|summe|gesamt(?:ergebnis)?"
_UNIT = "rows?|records?|entries|lines|pairs|edges|nodes|friendships|connections|users|people"
_ACTION = "generated|exported|created|printed|downloaded|updated|prepared"
_LABEL = "source|notes?|date|todo|time taken|completion time"
_CHINESE_TOTAL = "合计|总计|总数"
ROW_COUNT = rf"\(?\d[\d,]* (?:{_UNIT})(?: (?:affected|selected|returned|exported|in set|in total).*)?[).]?"
FOOTER_WORD = rf"(?i:\b(?:{_AGGREGATE}|{_UNIT}|{_ACTION}|{_LABEL}|end|eof|page)\b|{_CHINESE_TOTAL})"


def get_footer_pattern(spaces_separate_friends: bool = False) -> str:
    """Matches a line about the data, such as `Total,57` or `(57 rows)`."""
    prose = r".*\b(?:the|of|by|from|for|in|on) " if spaces_separate_friends else r"[^\s,;|]+ [^\s,;|]"
    total = rf"(?:[^,;|:\t]+ )?(?:{_AGGREGATE})(?: (?:number )?(?:of )?(?:{_UNIT}|friends))?"
    forms = [
        rf"(?:{total}|(?:number of )?(?:{_UNIT})|{_CHINESE_TOTAL}){_GAP}+\d[\d.{_GAP[1:]}*(?: (?:{_UNIT}|friends))?",
        ROW_COUNT,
        rf"(?:last |report )?(?:{_ACTION})"
        rf"(?: (?:on|by|at|from|with)\b|[:：]|{_GAP}+(?:\d+[-/.]\d|[a-z\d ]+ \d{{4}})).*",
        rf"(?:(?:export|report|data) )?(?:{_LABEL})[:：] ?(?:\d+[-/.]\d|{prose}).*",
        r"end(?: of (?:the )?(?:file|list|report|data|export))?|eof|page \d+(?: of \d+)?",
    ]
    return f"^(?i:{_GAP}*(?:{'|'.join(forms)}){_GAP}*)$"


def is_footer(text: str) -> bool:
    return len(text) <= 200 and re.match(get_footer_pattern(), text) is not None


def is_integer(text: str) -> bool:
    return text.isascii() and text.isdecimal()


def apply_rewrites(text: str, rewrites: Iterable[Rewrite]) -> str:
    for rewrite in rewrites:
        if re.search(rewrite.condition, text):
            text = re.sub(rewrite.pattern, rewrite.replacement, text)
    return text


@cache
def get_cell_pattern(delimiter: Delimiter) -> str:
    """Matches a cell and its terminator, in a line with a carriage return appended."""
    gap = "" if delimiter.pattern.startswith(("[ ", " ")) else " *"
    return f"({gap}(?:{QUOTED}|{BRACKETED}){gap}|[^\r]*?)(?:{delimiter.pattern}|\r)"


def split_line(text: str, delimiter: Delimiter) -> Row:
    """The unquoted cells of a line, without trailing empty cells."""
    text = text.strip(" \t" if delimiter.name == "space" else " ") + "\r"
    pattern = re.compile(get_cell_pattern(delimiter))
    first = pattern.match(text) if delimiter.splits_once else None
    cells = [unquote_cell(cell) for cell in ([first[1], text[first.end() : -1]] if first else pattern.findall(text))]
    while len(cells) > 1 and not cells[-1]:
        cells.pop()
    return cells


def unquote_cell(cell: str) -> str:
    cell = cell.strip(PADDING)
    return cell[1:-1].replace('""', '"').strip(PADDING) if cell[:1] == '"' and re.fullmatch(QUOTED, cell) else cell


def split_tokens(cells: Iterable[str], delimiters: str = ",;|\t，、；\\[\\]'\"") -> list[str]:
    """Every id that the cells might hold, whichever list syntax they turn out to have."""
    return [token for piece in re.split(f"[\n{delimiters}]", "\n".join(cells)) if (token := piece.strip(" "))]
