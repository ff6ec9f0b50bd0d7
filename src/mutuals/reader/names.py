"""Recognises column names by their tokens, so that `initiator_user_id`, `UID_FROM` and `:START_ID(Person)` match."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

TOKENS_BY_CLASS = {
    "person": "user person people member node vertex account profile customer student pupil employee player character "
    "actor author usuario utilisateur benutzer nutzer 用户 用戶 学生",
    "friend": "friend buddy contact connection neighbor neighbour followee followed following follows knows peer "
    "classmate colleague other alter choice amigo ami freund 好友 朋友",
    "friends": "friends buddies contacts connections neighbors neighbours followees peers classmates colleagues others "
    "alters adjacency amigos amis freunde",
    "source": "source src from start requester requested requestor sender inviter initiator follower ego "
    "owner head left",
    "target": "target targets tgt dst dest destination to end addressee accepter accepted acceptor requestee receiver "
    "recipient invitee tail right",
    "key": "id uid uuid guid key no number 编号",
    "label": "name 姓名 handle login email",
    "list": "ids uids uuids names list 列表",
    "first": "1 a one",
    "second": "2 b two",
}
TOKEN_CLASSES = {token: name for name, tokens in TOKENS_BY_CLASS.items() for token in tokens.split()}
# (user roles, friend roles), the most specific first.
ROLE_PAIRS = [
    ({"person"}, {"friend"}),
    ({"source"}, {"target", "friend"}),
    ({"person"}, {"numbered"}),
    ({"bare"}, {"numbered"}),
    ({"first"}, {"second"}),
    ({"person", "bare"}, {"friend", "target"}),
    ({"u"}, {"v"}),
]
ATTRIBUTE_NAME = re.compile(
    r"|unnamed\d+|index|indexlevel\d+|row|id|edgeid|key|weight|w|type|kind|label|status|score|rating|value|count"
    r"|strength|sign|notes?|comments?|since|ts|year|.*(?:time|timestamp|date|edat|edon)"
)
_NOUNS = "|".join(token for token, name in TOKEN_CLASSES.items() if name not in ("first", "second"))
HEADER_CELL_PATTERN = f"(?i:(?:{_NOUNS})(?:[ _.]?(?:{_NOUNS})){{0,2}})"


class Endpoints(NamedTuple):
    """The candidates for each end. With `are_numbered`, `friends` are adjacent columns that each hold a friend."""

    users: list[int]
    friends: list[int]
    are_numbered: bool = False


def normalize_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


@lru_cache(maxsize=4096)
def classify_tokens(text: str) -> tuple[str, ...] | None:
    """The classes of the tokens that a normalised name consists of, or None if it has any other text."""
    if not text or (text.isdecimal() and text not in TOKEN_CLASSES):
        return ("number",) if text else ()
    for end in range(len(text) if len(text) <= 40 else 0, 0, -1):
        if text[:end] in TOKEN_CLASSES and not text[end - 1 : end + 1].rjust(2).isdecimal():
            rest = classify_tokens(text[end:])
            if rest is not None:
                return (TOKEN_CLASSES[text[:end]], *rest)
    return None


def get_roles(name: str) -> set[str]:
    text = normalize_name(name)
    tokens = classify_tokens(text)
    if not tokens or tokens[0] in ("first", "second", "number"):
        return {text} & {"u", "v"}
    classes = {"friend" if token == "friends" else token for token in tokens}
    ordinals, ends = classes & {"first", "second", "number"}, classes & {"source", "target"}
    if ordinals:
        return set() if ends or len(ordinals) > 1 else ordinals | ({"numbered"} if "friend" in classes else set())
    if ends:
        return ends if len(ends) == 1 else set()
    if classes & {"friend", "person"}:
        return {"friend" if "friend" in classes else "person"}
    return {"bare"} if text in ("id", "uid", "uuid", "name", "姓名") else set()


def match_endpoint_names(names: Sequence[str]) -> Endpoints | None:
    roles = [get_roles(name) for name in names]
    for user_roles, friend_roles in ROLE_PAIRS:
        users = [index for index, role in enumerate(roles) if role & user_roles]
        friends = [index for index, role in enumerate(roles) if role & friend_roles]
        are_numbered = friend_roles == {"numbered"}
        if users and friends and (not are_numbered or friends[-1] - friends[0] + 1 == len(friends)):
            return Endpoints(users, friends, are_numbered)
    return None


def is_plural_name(name: str) -> bool:
    text = normalize_name(name)
    return (
        bool({"friends", "list"} & set(classify_tokens(text) or ()))
        or text.startswith(("friends", "targets"))
        or text.endswith(("ids", "names", "list"))
    )


def is_key_name(name: str) -> bool:
    return re.search(r"(?i:(?<![a-z])(?:u{0,2}id|key)s?(?![a-z]))|[a-z]I[dD]|(?i:(?:user|friend)id)", name) is not None


def is_attribute_name(name: str) -> bool:
    return ATTRIBUTE_NAME.fullmatch(normalize_name(name)) is not None
