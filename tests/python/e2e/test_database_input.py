"""The Parquet files that source_url produces, and builds from them."""

import signal
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pyarrow.parquet as pq
import pytest
from command_line import create_environment, run_mutuals_json, start_mutuals

import mutuals
from mutuals import MutualsError, runner
from mutuals.connectors.extract import extract_sources
from mutuals.progress import Progress
from mutuals.workers import Worker


@pytest.fixture
def extract(tmp_path_factory):
    """extract(url, input=...) gives the new settings and the sources' names."""

    def extract_tables(url, log_info=lambda _: None, **settings):
        return extract_sources({"source_url": url, **settings}, tmp_path_factory.mktemp("run"), log_info)

    return extract_tables


def read_columns(path):
    return pq.read_table(path).to_pydict()


def test_tables_queries_and_files_can_be_mixed(app, extract):
    app.execute("""
        create table "Friend's ""list"".v2" (user_id integer, friend_id integer);
        insert into "Friend's ""list"".v2" values (1, 2), (2, 3);
        create table blocks (blocker_id integer, blocked_id integer)
    """)
    schema = "main" if app.dialect == "SQLite" else "public"
    exclusions = [f"{schema}.blocks", "pending=select 6 / 2 as a, '100%' as b -- note\n;", "dismissed=./more.csv"]
    settings, names = extract(app.url, input='"Friend\'s ""list"".v2"', users=Path("users.csv"), exclusions=exclusions)

    assert read_columns(settings["input"]) == {"user_id": [1, 2], "friend_id": [2, 3]}
    blocks, pending, dismissed = settings["exclusions"]
    assert Path(blocks).name == "blocks.parquet"
    assert read_columns(blocks) == {"blocker_id": [], "blocked_id": []}
    assert pending.startswith("pending=/")
    assert read_columns(pending.removeprefix("pending=")) == {"a": [3], "b": ["100%"]}
    assert (dismissed, settings["users"]) == ("dismissed=./more.csv", Path("users.csv"))
    assert "source_url" not in settings
    url = app.url if app.dialect == "SQLite" else "postgresql://" + app.url.partition("@")[2]
    assert names["exclusions"] == f"table {schema}.blocks in {url}, pending=a query in {url}, ./more.csv"

    settings, _ = extract(app.url, input="blocks", exclusions={"pending": "blocks", "block": Path("more.csv")})
    assert list(read_columns(settings["exclusions"]["pending"])) == ["blocker_id", "blocked_id"]
    assert settings["exclusions"]["block"] == Path("more.csv")


def test_all_sources_are_read_from_one_snapshot(app, extract):
    app.execute("pragma journal_mode = wal" if app.dialect == "SQLite" else "select 1")
    app.execute("create table pairs (a integer, b integer); insert into pairs values (1, 2)")
    # A message is logged after each source.
    settings, _ = extract(app.url, lambda _: app.execute("update pairs set b = b + 1"), input="pairs", users="pairs")
    assert read_columns(settings["input"]) == read_columns(settings["users"]) == {"a": [1], "b": [2]}
    assert app.fetch_rows("select b from pairs") == [(4,)]


def test_credentials_are_not_copied_unless_a_setting_names_them(app, extract):
    names = ["id", "encrypted_password", "user_pass", "private_key", "reset_token", "email", "created_at", "status"]
    app.execute(f"create table accounts ({', '.join(f'{name} text' for name in names)})")
    messages = []
    settings, _ = extract(app.url, messages.append, input="accounts", users="accounts", time_column="created_at")
    assert list(read_columns(settings["input"])) == ["id", "email", "created_at", "status"]
    assert "email" not in read_columns(settings["users"])
    assert messages[0].endswith("did not copy encrypted_password, user_pass, private_key, reset_token.")

    settings, _ = extract(
        app.url, input="accounts", users="accounts", friend_column=3, users_columns={"user_id": "email"}
    )
    assert list(read_columns(settings["input"])) == [*names[:3], "email", "status"]
    assert list(read_columns(settings["users"])) == ["id", "email", "status"]


def test_a_missing_table_is_one_line(app, extract):
    with pytest.raises(
        MutualsError, match=r'^cannot read from \S+: (no such table: nope|relation "nope" does not exist)$'
    ):
        extract(app.url, input="nope")


def test_a_read_does_not_create_a_sqlite_file(extract, tmp_path):
    with pytest.raises(MutualsError, match="unable to open database file"):
        extract(f"sqlite:///{tmp_path}/app.db?mode=rwc", input="friendships")
    assert not list(tmp_path.iterdir())


def test_sqlite_types_follow_from_every_row(sqlite, extract):
    sqlite.execute("""
        create table loose (id integer, mixed, deleted_at datetime, weight real, avatar blob);
        with recursive numbers (n) as (select 1 union all select n + 1 from numbers where n < 60000)
        insert into loose select n, n, null, null, null from numbers;
        insert into loose values (9007199254740993, '007', '2030-01-01', 0.5, x'ff'), (0, 7.0, 1893456000, 1, null)
    """)
    columns = read_columns(extract(sqlite.url, input="loose")[0]["input"])
    assert {name: values[-3:] for name, values in columns.items()} == {
        "id": [60000, 9007199254740993, 0],
        "mixed": ["60000", "007", "7"],
        "deleted_at": [None, "2030-01-01", "1893456000"],
        "weight": [None, 0.5, 1.0],
    }


@pytest.mark.parametrize(
    "settings",
    [
        {"source_url": "postgresql://app:hunter2@x@127.0.0.1/app"},
        {"source_url": "postgresql://app:hunter2/x@127.0.0.1/app"},
        {"source_url": "postgresql://app:hunter2%zz@127.0.0.1/app"},
        {"source_url": "postgresql://app:hunter2/app"},
        {"source_url": "postgresql://127.0.0.1/app?password=x&hunter2"},
        {"source_url": "mysql://app:hunter2@127.0.0.1/app"},
        {"input": "postgresql://app:hunter2@127.0.0.1/app"},
    ],
)
def test_an_invalid_url_is_rejected_without_quoting_it(tmp_path, settings):
    with pytest.raises(MutualsError, match="URL") as raised:
        extract_sources({"input": "friendships", **settings}, tmp_path, print)
    assert "hunter2" not in str(raised.value)
    assert raised.value.__context__ is None


@pytest.mark.postgres
def test_postgres_types_arrive_usable(postgres, extract):
    postgres.execute("""
        create extension citext;
        create type state as enum ('pending', 'accepted');
        create domain key as uuid;
        create table wide (
            small smallint, id key, huge numeric, fraction numeric, login citext, status state, is_active boolean,
            expires_at timestamptz, banned_on date, friends bigint[], fields jsonb, address inet, avatar bytea
        );
        insert into wide values
            (1, '00000000-0000-0000-0000-000000000001', 1e25 + 1, 1.5, 'Ann', 'accepted', true,
             '2030-01-01 02:00+02', '-infinity', '{2,3}', '{}', '127.0.0.1', 'x'),
            (null, null, 7.00, 2, null, null, null, 'infinity', null, null, null, null, null)
    """)
    settings, _ = extract(postgres.url, input="wide", users="wide")
    columns = read_columns(settings["input"])
    assert columns.pop("banned_on")[0].year == 1
    assert columns == {
        "small": [1, None],
        "id": [UUID(int=1), None],
        "huge": [Decimal(10**25 + 1), Decimal(7)],
        "fraction": ["1.5", "2"],
        "login": ["Ann", None],
        "status": ["accepted", None],
        "is_active": [True, None],
        "expires_at": [datetime(2030, 1, 1, tzinfo=UTC), None],
        "friends": [[2, 3], None],
    }
    assert "friends" not in read_columns(settings["users"])


@pytest.mark.postgres
def test_postgres_errors_are_one_line_without_the_password(postgres, extract):
    postgres.execute("""
        create sequence counter;
        create table blocks (user_id integer);
        alter table blocks enable row level security;
        create role reader;
        grant select on blocks to reader
    """)
    for url, query, message in [
        (f"{postgres.url}?options=-crole%3Dreader", "blocks", 'row-level security policy for table "blocks"'),
        (postgres.url, "select nextval('counter')", "cannot execute nextval() in a read-only transaction"),
        (postgres.url, "select 1 / (99999 - n) from generate_series(1, 99999) as n", "division by zero"),
        (postgres.url.replace("@", "hunter2@"), "pairs", 'password authentication failed for user "postgres"'),
    ]:
        with pytest.raises(MutualsError) as raised:
            extract(url, input=query)
        assert str(raised.value).startswith(f"cannot read from postgresql://{postgres.url.partition('@')[2]}: ")
        assert str(raised.value).endswith(message)
        assert "hunter2" not in str(raised.value)


@pytest.mark.postgres
@pytest.mark.parametrize(
    ("id_type", "make_id"), [("numeric", lambda number: Decimal(10**25 + number)), ("uuid", lambda n: UUID(int=n))]
)
def test_ids_keep_their_type_through_a_build_and_a_sync(postgres, id_type, make_id):
    a, b, c = map(make_id, (1, 2, 3))
    postgres.execute(f"create table pairs (user_id {id_type}, friend_id {id_type})")
    postgres.insert_rows("pairs", [{"user_id": a, "friend_id": b}, {"user_id": b, "friend_id": c}])
    with mutuals.build("pairs", source_url=postgres.url, quiet=True) as results:
        results.sync(postgres.url)
    assert postgres.read_recommendations() == [(*pair, 1, 1, 1, [b], "mutual_friends") for pair in ((a, c), (c, a))]


@pytest.mark.postgres
def test_dbt_receives_no_password(postgres, tmp_path, monkeypatch):
    password, calls = postgres.url.partition("@")[0].rpartition(":")[2], []
    monkeypatch.setenv("MUTUALS_SOURCE_URL", postgres.url)
    monkeypatch.setenv("PGPASSWORD", password)
    monkeypatch.setattr(Worker, "run_job", lambda _worker, job, _on_event: calls.append(job))
    runner.run_dbt(tmp_path, {"input": "select 1 as user_id, 2 as friend_id"}, Progress(quiet=True))
    assert "query.parquet" in repr(calls) and "MUTUALS_DB" in repr(calls)
    assert password not in repr(calls)


@pytest.mark.postgres
def test_ctrl_c_cancels_a_running_query(postgres, tmp_path):
    postgres.execute("select pg_advisory_lock(1)")
    process = start_mutuals(
        tmp_path, "build", "select pg_advisory_lock(1)::text as user_id", "--source-url", postgres.url
    )
    postgres.wait_for_lock_waiters(1)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=30) == ("", "mutuals: interrupted.\n")
    assert process.returncode == 130
    postgres.wait_for_lock_waiters(0)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_evaluate_takes_the_url_from_the_environment(sqlite, tmp_path):
    sqlite.execute("create table pairs (user_id integer, friend_id integer)")
    sqlite.insert_rows("pairs", [{"user_id": a, "friend_id": b} for a in range(30) for b in range(a)])
    variables = create_environment(MUTUALS_SOURCE_URL="sqlite:///app.db")
    evaluation = run_mutuals_json(tmp_path, "evaluate", "pairs", "--score", "jaccard", env=variables)
    assert evaluation["input"] == f"table pairs in {sqlite.url}"
