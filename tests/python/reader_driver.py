"""Runs the detector and the real bulk SQL, without dbt."""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

from mutuals.errors import MutualsError
from mutuals.inspection import inspect_input, load_layouts
from mutuals.sources import stage_settings

ENTRIES = """
    select coalesce(user_number::varchar, user_label::varchar), coalesce(friend_number::varchar, friend_label::varchar),
        parse_filename(file), line, reason, entry_time, status, entry_weight
    from stg_mutuals__entries
"""


@dataclass
class Reading:
    error: str = ""
    log: str = ""
    entries: list[tuple[str, str]] = field(default_factory=list)
    statuses: dict[tuple[str, str], str] = field(default_factory=dict)
    users: set[str] = field(default_factory=set)
    issues: list[tuple[str, int, str]] = field(default_factory=list)
    times: dict[tuple[str, str], float] = field(default_factory=dict)
    weights: dict[tuple[str, str], float] = field(default_factory=dict)

    @property
    def size(self):
        """The numbers of people and of undirected friendships."""
        return len(self.users), len({frozenset(entry) for entry in self.entries if entry[0] != entry[1]})


class Reader:
    def __init__(self, directory):
        self.directory = directory
        self.connection = duckdb.connect(config={"threads": 1})

    def write(self, content, name="friends.txt"):
        """Saves text or bytes as `name`, or a dict of those by name as a directory."""
        directory = Path(tempfile.mkdtemp(dir=self.directory))
        for file, data in (content if isinstance(content, dict) else {name: content}).items():
            (directory / file).parent.mkdir(exist_ok=True)
            (directory / file).write_bytes(data.encode() if isinstance(data, str) else data)
        return directory if isinstance(content, dict) else directory / name

    def __call__(self, content, name="friends.txt", **settings):
        return self.read_path(self.write(content, name), **settings)

    def read_path(self, path, converts=False, **settings):
        """With `converts`, the input is first converted as `mutuals build` does."""
        settings["input"] = str(path)
        try:
            detected = inspect_input(
                self.connection, stage_settings(settings, self.directory) if converts else settings
            )
        except MutualsError as error:
            return Reading(str(error))
        rows = self.connection.execute(ENTRIES).fetchall()
        return Reading(
            log="\n".join(detected["messages"]),
            entries=sorted((user, friend) for user, friend, *_ in rows if friend is not None),
            users={person for row in rows for person in row[:2] if person is not None},
            issues=sorted(row[2:5] for row in rows if row[4]),
            statuses={row[:2]: row[6] for row in rows if row[6]},
            times={row[:2]: row[5] for row in rows if row[5] is not None},
            weights={row[:2]: row[7] for row in rows if row[7] is not None},
        )

    def read_auxiliary(self, content, name="users.csv"):
        """The columns and rows of a users input."""
        settings = {"input": str(self.write("A,B\n")), "users": str(self.write(content, name))}
        table = load_layouts(self.connection, settings).get_auxiliary_input("users")
        return table["columns"], self.connection.execute(table["sql"]).fetchall()
