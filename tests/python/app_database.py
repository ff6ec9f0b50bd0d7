"""An application's own connection to its database, in autocommit mode."""

import json
import sqlite3
import subprocess
import time

import psycopg
from postgres_server import find_binary_directory

COLUMNS = "user_id, candidate_id, rank, score, mutual_friend_count, mutual_friends_preview, reason"


class App:
    def close(self):
        self.connection.close()

    def fetch_rows(self, query):
        return self.connection.execute(query).fetchall()

    def insert_rows(self, table, rows):
        """Each row is a dict, with the same keys."""
        for row in rows[:1]:
            statement = f"insert into {table} ({', '.join(row)}) values ({', '.join([self.placeholder] * len(row))})"
            self.connection.cursor().executemany(statement, [list(row.values()) for row in rows])

    def read_recommendations(self, table="recommendations"):
        rows = self.fetch_rows(f"select {COLUMNS} from {table}")
        return sorted((*row[:5], json.loads(row[5]) if isinstance(row[5], str) else row[5], row[6]) for row in rows)


class SqliteApp(App):
    dialect, placeholder = "SQLite", "?"

    def __init__(self, url):
        self.url = url
        self.connection = sqlite3.connect(url.removeprefix("sqlite:///"), autocommit=True)
        self.connection.execute("pragma synchronous = off")

    def execute(self, script):
        self.connection.executescript(script)

    def fetch_integers(self, query, **parameters):
        """The first column of a query with :name parameters."""
        return [row[0] for row in self.connection.execute(query, parameters)]


class PostgresApp(App):
    dialect, placeholder = "PostgreSQL", "%s"

    def __init__(self, url):
        self.url = url
        self.connection = psycopg.connect(url, autocommit=True)

    def execute(self, script):
        self.connection.execute(script)

    def wait_for_lock_waiters(self, count):
        deadline = time.monotonic() + 30
        while self.fetch_rows("select count(*) from pg_stat_activity where wait_event_type = 'Lock'") != [(count,)]:
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def fetch_integers(self, query, **parameters):
        command = [find_binary_directory() / "psql", self.url, "--no-psqlrc", "--tuples-only", "--no-align"]
        command += [f"--set={name}={value}" for name, value in {"ON_ERROR_STOP": 1, **parameters}.items()]
        output = subprocess.check_output(command, input=query, text=True)
        return [int(line.partition("|")[0]) for line in output.splitlines()]
