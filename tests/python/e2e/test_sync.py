"""mutuals sync and export --since, on results files that are written without a build."""

import json
from contextlib import closing
from decimal import Decimal
from uuid import UUID

import pytest
from app_database import PostgresApp
from command_line import create_environment, run_mutuals, run_mutuals_json, start_mutuals
from results_file import make_rows, write_results

from mutuals import MutualsError, Results

OLD_LISTS = {
    1: {2: [7, 8], 3: [7]},
    2: {1: [7, 8], 3: [8]},
    3: {1: [7], 2: [8]},
    4: {1: [7, 8], 2: []},
    5: {1: [7]},
    6: {1: [7], 2: [7]},
}
NEW_LISTS = {
    1: OLD_LISTS[1],
    2: {3: [8], 1: [7, 8]},  # reordered
    3: {1: [7]},  # shorter
    4: {1: [7, 9], 2: []},  # another mutual friend
    6: OLD_LISTS[6],
    9: {1: [7]},
}
OLD_ROWS, NEW_ROWS = make_rows(OLD_LISTS), make_rows(NEW_LISTS)


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return write_results(tmp_path_factory.mktemp("old") / "mutuals.duckdb", OLD_ROWS)


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    return write_results(tmp_path_factory.mktemp("new") / "mutuals.duckdb", NEW_ROWS)


def sync_results(path, app, **options):
    with Results(path) as results:
        summary = results.sync(app.url, **options)
    return summary.written_count, summary.removed_count, summary.unchanged_count


def test_only_changed_lists_are_rewritten(app, old, tmp_path):
    assert sync_results(old, app) == (6, 0, 0)
    assert app.read_recommendations() == OLD_ROWS

    rescored = write_results(tmp_path / "mutuals.duckdb", make_rows(NEW_LISTS, score=0.5))
    assert sync_results(rescored, app) == (4, 1, 2)
    assert app.read_recommendations() == [(*row[:3], 1.0 if row[0] in (1, 6) else 0.5, *row[4:]) for row in NEW_ROWS]
    assert sync_results(rescored, app) == (0, 0, 6)

    assert sync_results(write_results(rescored, []), app) == (0, 6, 0)
    assert app.read_recommendations() == []


def test_unrelated_results_do_not_replace_the_table(app, old, tmp_path):
    sync_results(old, app)
    unrelated = write_results(tmp_path / "mutuals.duckdb", make_rows({101: {102: [103]}}))
    with pytest.raises(MutualsError, match=r"none of the 6 users .* --allow-replace"):
        sync_results(unrelated, app)
    assert app.read_recommendations() == OLD_ROWS
    assert sync_results(unrelated, app, allow_replace=True) == (1, 6, 0)


def test_changes_by_the_application_are_repaired(app, old):
    sync_results(old, app)
    app.execute("""
        delete from recommendations where user_id = 1 and rank = 2;
        update recommendations set candidate_id = 99 where user_id = 2 and rank = 1;
        update recommendations set user_id = 77 where user_id = 5;
        insert into recommendations select 88, 1, 1, 1, 1, mutual_friends_preview, reason from recommendations limit 1
    """)
    assert sync_results(old, app) == (3, 2, 3)
    assert app.read_recommendations() == OLD_ROWS

    for statement in (
        "delete from recommendations" if app.dialect == "SQLite" else "truncate recommendations",
        "drop table recommendations",
        "drop table recommendations_mutuals_digests",
    ):
        app.execute(statement)
        assert sync_results(old, app) == (6, 0, 0), statement
        assert app.read_recommendations() == OLD_ROWS


def test_a_table_that_sync_did_not_create_is_rejected(app, old):
    sync_results(old, app)
    app.execute("""
        create table copied as select * from recommendations;
        drop table recommendations;
        create table recommendations as select * from copied;
        create view products as select 1 as product_id
    """)
    for table in ("recommendations", "copied", "products"):
        with pytest.raises(MutualsError, match=f"{table} in .* was not created by mutuals sync"):
            sync_results(old, app, table=table)
    assert app.read_recommendations() == app.read_recommendations("copied") == OLD_ROWS


def test_text_ids_and_table_names_stay_text(app, old, tmp_path):
    ids = ["007", "7", "NULL", 'a"b', "O'Neil", "back\\slash", "{x,y}", "two\n\\.\nlines", "李雷", " %s ? "]
    rows = make_rows({user: {ids[index - 1]: ids, "x": []} for index, user in enumerate(ids)})
    path, table = write_results(tmp_path / "mutuals.duckdb", rows, "varchar"), '"It\'s 100%s; ""a.b"" $$ ?"'
    assert sync_results(path, app, table=table) == (10, 0, 0)
    assert app.read_recommendations(table) == rows
    app.execute(f"delete from {table} where user_id = '007'")
    assert sync_results(path, app, table=table) == (1, 0, 9)

    with pytest.raises(MutualsError, match=r"the ids of .* are text, but those of the results are (bigint|integer)"):
        sync_results(old, app, table=table)
    with pytest.raises(MutualsError, match="longer than 46 bytes"):
        sync_results(old, app, table="é" * 24)
    assert app.read_recommendations(table) == rows


@pytest.mark.postgres
@pytest.mark.parametrize(
    ("id_type", "expected_type", "make_id"),
    [
        ("integer", "integer", int),
        ("bigint", "bigint", lambda number: 2**62 + number),
        ("uuid", "uuid", lambda number: UUID(int=number << 100)),
        ("decimal(38, 0)", "numeric", lambda number: Decimal(10**25 + number)),
    ],
)
def test_ids_keep_their_type(postgres, sqlite, tmp_path, id_type, expected_type, make_id):
    a, b, c, d = map(make_id, range(1, 5))
    rows = make_rows({a: {b: [c, d], c: []}})
    path = write_results(tmp_path / "mutuals.duckdb", rows, id_type)
    sync_results(path, postgres)
    assert postgres.read_recommendations() == rows
    assert postgres.fetch_rows("select distinct pg_typeof(user_id)::text from recommendations") == [(expected_type,)]

    sync_results(path, sqlite)
    a, b, c, d = (value if isinstance(value, int) else str(value) for value in (a, b, c, d))
    assert sqlite.read_recommendations() == make_rows({a: {b: [c, d], c: []}})


@pytest.mark.postgres
def test_grants_views_and_publications_survive(postgres, old, new):
    postgres.execute("create schema social; create publication everything for all tables")
    sync_results(old, postgres, table="social.suggestions")
    postgres.execute("""
        create role web;
        grant usage on schema social to web;
        grant select, delete on social.suggestions to web;
        create view best as select * from social.suggestions where rank = 1;
        grant select on best to web
    """)
    sync_results(new, postgres, table="social.suggestions")
    postgres.execute("set role web")
    assert postgres.read_recommendations("social.suggestions") == NEW_ROWS
    assert postgres.read_recommendations("best") == [row for row in NEW_ROWS if row[2] == 1]
    postgres.execute("delete from social.suggestions where user_id = 9")
    assert sync_results(new, postgres, table="social.suggestions") == (1, 0, 5)


@pytest.mark.postgres
def test_an_unfinished_sync_blocks_no_reader_and_a_killed_one_leaves_the_old_rows(postgres, old, new):
    sync_results(old, postgres)
    # The sync pauses in its last write, after it has deleted the old lists and inserted the new ones.
    postgres.execute("""
        create function pause() returns trigger language plpgsql as
            'begin perform pg_advisory_xact_lock(1); return null; end';
        create trigger pause after insert on recommendations_mutuals_digests execute function pause();
        select pg_advisory_lock(1);
        set lock_timeout = '1s'
    """)
    with start_mutuals(new.parent, "sync", postgres.url) as process:
        try:
            postgres.wait_for_lock_waiters(1)
            assert postgres.read_recommendations() == OLD_ROWS
        finally:
            process.kill()
    postgres.execute("select pg_advisory_unlock(1)")
    assert sync_results(old, postgres) == (0, 0, 6)
    assert postgres.read_recommendations() == OLD_ROWS


@pytest.mark.postgres
def test_concurrent_syncs_run_one_after_the_other(postgres, old, new):
    sync_results(old, postgres)
    with closing(PostgresApp(postgres.url)) as blocker:
        blocker.execute("begin; select * from recommendations for update")
        first = start_mutuals(new.parent, "sync", postgres.url)
        postgres.wait_for_lock_waiters(1)
        second = start_mutuals(old.parent, "sync", postgres.url)
        postgres.wait_for_lock_waiters(2)
    for process in (first, second):
        assert "4 lists written, 1 removed, 2 unchanged" in process.communicate()[0]
    assert postgres.read_recommendations() == OLD_ROWS


def test_a_failed_sqlite_sync_leaves_the_old_rows_and_the_triggers(sqlite, old, new):
    sqlite.execute("pragma journal_mode = wal")
    sync_results(old, sqlite)
    sqlite.execute("""
        create trigger failure after insert on recommendations when new.user_id = 9
        begin select raise(fail, 'user 9 is refused'); end
    """)
    with pytest.raises(MutualsError, match=r"cannot sync to sqlite:///.*: user 9 is refused"):
        sync_results(new, sqlite)
    assert sqlite.read_recommendations() == OLD_ROWS

    sqlite.execute("drop trigger failure; delete from recommendations where user_id = 1; begin")
    assert sqlite.read_recommendations() == OLD_ROWS[2:]
    assert sync_results(new, sqlite) == (5, 1, 1)
    assert sqlite.read_recommendations() == OLD_ROWS[2:]  # the open transaction's snapshot


@pytest.mark.postgres
def test_the_command_prints_no_password(postgres, old):
    name = "postgresql://" + postgres.url.partition("@")[2]
    summary = run_mutuals_json(old.parent, "sync", env=create_environment(MUTUALS_SOURCE_URL=postgres.url))
    counts = {"written_count": 6, "removed_count": 0, "unchanged_count": 0}
    assert summary == {"database": name, "table": "recommendations", "is_new": True, **counts}
    stderr = run_mutuals(old.parent, "sync", postgres.url.replace("@", "hunter2@"), code=1).stderr
    assert f"cannot sync to {name}: " in stderr and "password authentication failed" in stderr
    assert "hunter2" not in stderr


def test_export_since_turns_the_old_rows_into_the_new_ones(old, tmp_path):
    path = tmp_path / "changes.jsonl"
    with Results(write_results(tmp_path / "mutuals.duckdb", make_rows(NEW_LISTS, score=0.5))) as results:
        assert results.export("recommendations", path, since=old) == 7
        changes = [tuple(json.loads(line).values()) for line in path.read_text().splitlines()]
        rewritten = make_rows({user: NEW_LISTS[user] for user in (2, 3, 4, 9)}, score=0.5)
        assert changes == [*sorted(rewritten, key=lambda row: (row[0], row[2])), (5, *[None] * 6)]
        assert results.export("recommendations", path, since=results.path) == 0


def test_export_since_rejects_what_it_cannot_compare(old, new, tmp_path):
    text_ids = write_results(tmp_path / "text.duckdb", OLD_ROWS, "varchar")
    with Results(new) as results:
        for table, path, since, message in [
            ("users", tmp_path / "out.csv", old, "--since works with recommendations and recommendations_flat"),
            ("recommendations", tmp_path / "out.txt", old, "as one of parquet, csv, jsonl"),
            ("recommendations", tmp_path / "out.csv", tmp_path / "missing.duckdb", "which is not a file"),
            ("recommendations", tmp_path / "out.csv", text_ids, "are VARCHAR, but those of the results are BIGINT"),
            ("recommendations", old, old, "is the results file itself"),
        ]:
            with pytest.raises(MutualsError, match=message):
                results.export(table, path, since=since)
    assert list(tmp_path.iterdir()) == [text_ids]


@pytest.mark.slow
def test_export_since_writes_flat_rows_to_standard_output(old, new):
    lines = run_mutuals(new.parent, "export", "recommendations_flat", "-", "--since", old).stdout.splitlines()
    assert [line.partition(",")[0] for line in lines] == ["user_id", *"22234495"]
    assert lines[-1] == "5,,,,,,"
