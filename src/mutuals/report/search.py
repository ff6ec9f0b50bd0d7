"""Resolves `--user` to ids. page/search.js applies the same matching rule in the browser."""

import re
import unicodedata

from duckdb import DuckDBPyConnection

from mutuals.errors import MutualsError, UnknownUserError

MAX_MATCHES = 100
# Apostrophes, word separators, and the letters that Unicode does not decompose.
REPLACEMENTS = (
    dict.fromkeys("'‘’ʼ`", "")
    | dict.fromkeys("-‐–,.", " ")
    | {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i"}
)
TRANSLATION_TABLE = str.maketrans(REPLACEMENTS)
COMBINING_ACCENT = re.compile("[\u0300-\u036f]")


def find_user_ids(connection: DuckDBPyConnection, query: str) -> list[str]:
    """The users whose name has every word of `query`, or whose id has exactly those words, in id order.

    A query with no letter matches nobody: it is an id, and 7 must not find the name "Agent 7".
    """
    words = _split_words(query)
    has_letter = any(map(str.isalpha, query))
    rows = connection.execute(
        "select user_id::varchar, name from users where ? order by rowid", [has_letter]
    ).fetchall()
    user_ids = [
        user_id
        for user_id, name in rows
        if words and (_split_words(user_id) == words or set(words) <= set(_split_words(name or "")))
    ]
    if not user_ids:
        raise UnknownUserError(query)
    if len(user_ids) > MAX_MATCHES:
        raise MutualsError(
            f"{query!r} matches {len(user_ids):,} users, and the limit is {MAX_MATCHES}. Give a full name or an id."
        )
    return user_ids


def _split_words(text: str) -> list[str]:
    return COMBINING_ACCENT.sub("", unicodedata.normalize("NFKD", text).lower()).translate(TRANSLATION_TABLE).split()
