"""The SQL of docs/serving.md, as written, honours what has changed since the build."""

import pytest
from doc_examples import read_blocks
from results_file import make_rows, write_results

from mutuals import Results

POSTGRES_VIEWS, SQLITE_VIEWS, CANDIDATES_QUERY, FRIENDS_QUERY = read_blocks("serving.md", "sql")
VIEWER, CANDIDATES, FRIENDS = 100, list(range(1, 12)), [21, 22, 23, 24, 25]

SCHEMA = """
    create table accounts (user_id bigint, is_active boolean, is_discoverable boolean, hides_friends boolean);
    create table friends (user_id bigint, friend_id bigint);
    create table exclusions (user_id bigint, other_id bigint, kind text, expires_at timestamp);
"""
CHANGES_SINCE_BUILD = """
    insert into exclusions values
        (100, 1, 'dismissed', null), (2, 100, 'block', null), (3, 100, 'dismissed', null),
        (100, 4, 'pending', '2999-01-01'), (100, 5, 'block', '2001-01-01'),
        (21, 100, 'block', null), (3, 22, 'unfriended', null);
    insert into friends values (100, 6), (7, 100);
    update accounts set is_active = false where user_id in (8, 23);
    update accounts set is_discoverable = false where user_id in (9, 25);
    update accounts set hides_friends = true where user_id in (10, 24);
    delete from accounts where user_id = 11;
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    rows = make_rows({VIEWER: dict.fromkeys(CANDIDATES, FRIENDS), 1: {3: [26]}})
    with Results(write_results(tmp_path_factory.mktemp("serving") / "mutuals.duckdb", rows)) as results:
        yield results


def set_up_app(app, results):
    app.execute(SCHEMA)
    flags = {"is_active": True, "is_discoverable": True, "hides_friends": False}
    app.insert_rows("accounts", [{"user_id": user, **flags} for user in [VIEWER, *CANDIDATES, *FRIENDS, 26]])
    results.sync(app.url)
    app.execute(SQLITE_VIEWS if app.dialect == "SQLite" else POSTGRES_VIEWS)


def test_changes_since_the_build_are_honoured(app, results):
    def query_suggestions():
        friends = app.fetch_integers(FRIENDS_QUERY, viewer=VIEWER, candidate=3)
        return app.fetch_integers(CANDIDATES_QUERY, viewer=VIEWER), sorted(friends)

    set_up_app(app, results)
    assert query_suggestions() == (CANDIDATES[:10], FRIENDS)
    app.execute(CHANGES_SINCE_BUILD)
    assert query_suggestions() == ([3, 5], [25])


def test_a_block_on_sqlite_lasts_until_a_readable_expiry_has_passed(sqlite, results):
    in_force = [32503680000, "32503680000", 32503680000000, "2999-01-01T00:00:00Z", "never", 0, 29990101, None]
    expired = [1000000000, "2001-09-09 01:46:40", "2001-09-09T03:46:40+02:00"]
    set_up_app(sqlite, results)
    blocks = [
        {"user_id": VIEWER, "other_id": candidate, "kind": "block", "expires_at": expiry}
        for candidate, expiry in zip(CANDIDATES, in_force + expired, strict=True)
    ]
    sqlite.insert_rows("exclusions", blocks)
    assert sqlite.fetch_integers(CANDIDATES_QUERY, viewer=VIEWER) == CANDIDATES[len(in_force) :]
