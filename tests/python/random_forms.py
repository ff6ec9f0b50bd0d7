"""Random graphs with awkward ids, written out in a random one of the forms that people save."""

import gzip
import io
import json
import random
import re
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.parquet as pq

FIRST = ["Ann", "Bob", "Cy", "Di", "Émile", "Fay", "Gus", "Hal", "Ida", "Jo", "Kim", "Lars"]
LAST = ["Lee", "O'Neil", "van Dyk", "Smith-Jones", "Wu", "Jr."]
SPECIAL_CHARACTERS = [
    *[
        "null",
        "NULL",
        "NA",
        "None",
        "true",
        "NaN",
        "007",
        "7",
        "1e3",
        "-5",
        "0",
        "ann",
        "Ann",
        "张三",
        "😀",
        "a.b@c.io",
    ],
    *["Lee, Min", 'Bo "Ace" Li', "O'Neil", "a;b", "a|b", "x:y", "#tag", "50%", "C:\\new", "{{ this }}", "'); drop --"],
    *["12345678901234567890123", "Mary Ann", "[x]", "=1+1", "A - B"],
]
ID_STYLES = {
    "numbers": lambda n: [str(i) for i in range(n)],
    "long numbers": lambda n: [str(10**9 + i * 7919) for i in range(n)],
    "padded": lambda n: [f"{i:05}" for i in range(n)],
    "handles": lambda n: [f"user{i}" for i in range(n)],
    "letters": lambda n: [chr(65 + i % 26) * (1 + i // 26) for i in range(n)],
    "chinese": lambda n: ["张李王赵"[i % 4] + chr(0x4E00 + i) for i in range(n)],
    "names": lambda n: [f"{FIRST[i % 12]} {LAST[i % 5]}{'x' * (i // 60)}" for i in range(n)],
    "awkward": lambda n: [
        *random.Random(n).sample(SPECIAL_CHARACTERS, min(n, len(SPECIAL_CHARACTERS))),
        *map("p{}".format, range(n)),
    ][:n],
}
HEADERS = [("user_id", "friend_id"), ("Source", "Target"), ("FROM", "TO"), ("User ID", "Friend ID"), ("id_1", "id_2")]
TITLES = ["Friends: March export", "Friend lists of class 7b", "Friendships", "Export date: 2026-03-01"]
FOOTERS = ["Total,{}", "Total: {} friendships", "({} rows)", "Exported on 2026-03-01, 10:15", "End of file"]
EXTRAS = {
    "weight": lambda rng: rng.choice(["1", "0.5", "2.25"]),
    "count": lambda rng: str(rng.randint(1, 3)),
    "timestamp": lambda rng: str(1_700_000_000 + rng.randrange(10**6)),
    "date": lambda rng: f"2026-0{rng.randint(1, 9)}-1{rng.randint(0, 9)}",
}


@dataclass
class Form:
    friends: dict[str, list[str]]
    shape: str
    name: str = "friends.txt"
    content: bytes = b""
    answers: dict[str, object] = field(default_factory=dict)  # what its author would set, if asked
    left_out: int = 0

    @property
    def entries(self):
        return sorted((user, friend) for user, friends in self.friends.items() for friend in friends)

    @property
    def users(self):
        return set(self.friends) if self.shape == "lists" else {person for entry in self.entries for person in entry}


def generate_form(seed, sizes=(6, 9, 14, 30, 60, 700)):
    rng = random.Random(seed)
    ids = rng.choice(list(ID_STYLES.values()))(rng.choice(sizes))
    rng.shuffle(ids)
    friends = {user: [] for user in ids}
    is_two_sided = rng.random() < 0.6
    for _ in range(len(ids) * rng.choice([2, 3])):
        user, friend = rng.sample(ids, 2)
        if friend not in friends[user] and user not in friends[friend]:
            friends[user].append(friend)
            if is_two_sided:
                friends[friend].append(user)
    form = Form(friends, rng.choice(["pairs", "lists"]))
    form.answers["shape"] = form.shape
    if rng.random() < 0.12:
        write_records(form, rng)
    else:
        save_lines(form, (format_pairs if form.shape == "pairs" else format_lists)(form, rng), rng)
    return form


def quote_cell(text):
    return '"' + text.replace('"', '""') + '"'


def format_cell(text, delimiters):
    """Quotes an id that holds one of the form's delimiters, or punctuation that some other form has."""
    return quote_cell(text) if re.search(r'["#%,;|:\[{]| - ', text) or (" " in text and " " in delimiters) else text


def format_pairs(form, rng):
    delimiter = rng.choice([",", ",", ", ", ";", "\t", "\t", "|", " ", "   ", "，"])
    write = quote_cell if rng.random() < 0.15 else lambda text: format_cell(text, [delimiter[0]])
    extras = rng.sample(sorted(EXTRAS), rng.choice([0, 0, 1, 2]))
    rows = [[write(user), write(friend), *(EXTRAS[name](rng) for name in extras)] for user, friend in form.entries]
    rng.shuffle(rows)
    top = []
    if rng.random() < 0.6:
        order = rng.sample(range(len(rows[0])), len(rows[0]))
        rows = [[row[index] for index in order] for row in [[*map(write, [*rng.choice(HEADERS), *extras])], *rows]]
        header = delimiter.join(rows.pop(0))
        top = rng.choice([[header], [header], ["Friend export, March", "", header], [f"# {header}"]])
    else:
        form.answers["user_column"] = 1
    return top + [delimiter.join(row) for row in rows]


def format_lists(form, rng):
    first = rng.choice([":", ": ", "\t", "\t", " ", ",", " - ", "->", " -> ", "："])
    inner = rng.choice([",", ",", ", ", " ", ";", "|", "\t", "，"] if first != "：" else ["，", "、", "；"])
    wrapping = rng.choice([None, None, quote_cell, json.dumps]) if first in ",\t" and inner != "\t" else None
    ending = inner.strip(" ") if rng.random() < 0.15 else ""
    lines = [f"user{first}friends"] if first in ",\t" and rng.random() < 0.4 else []
    for user, friends in form.friends.items():
        is_split = len(friends) > 3 and rng.random() < 0.1
        for part in [friends[:2], friends[2:]] if is_split else [friends]:
            listed = inner.join(format_cell(friend, [first, inner]) for friend in part) + (ending if part else "")
            if wrapping:
                listed = quote_cell(json.dumps(part, ensure_ascii=False) if wrapping is json.dumps else listed)
            lines.append(format_cell(user, [first, inner]) + first + listed)
    return lines


def save_lines(form, lines, rng):
    if rng.random() < 0.15:
        lines.insert(0, rng.choice(TITLES))
    if rng.random() < 0.15:
        lines.append(rng.choice(FOOTERS).format(len(form.entries)))
        form.left_out = 1
    for line in rng.sample(["", "  ", "# checked by hand"], rng.choice([0, 0, 1, 3])):
        lines.insert(rng.randint(4, len(lines)), line)
    end = rng.choice(["\n", "\n", "\r\n", "\r"])
    form.content = (rng.choice(["", "", "\ufeff"]) + end.join(lines) + rng.choice([end, ""])).encode()
    if rng.random() < 0.1:
        form.name, form.content = "friends.txt.gz", gzip.compress(form.content)


def write_records(form, rng):
    is_lists = form.shape == "lists"
    rows = form.friends.items() if is_lists else form.entries
    records = [{"user": user, "friends" if is_lists else "friend": friends} for user, friends in rows]
    kind = rng.choice(["jsonl", "json", "parquet"])
    form.name = f"friends.{kind}"
    if kind == "parquet":
        pq.write_table(pa.Table.from_pylist(records), buffer := io.BytesIO())
        form.content = buffer.getvalue()
    elif kind == "json":
        form.content = json.dumps(form.friends if is_lists else records, indent=rng.choice([None, 2])).encode()
    else:
        form.content = "\n".join(map(json.dumps, records)).encode()
