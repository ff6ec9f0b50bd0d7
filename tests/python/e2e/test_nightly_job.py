"""The commands and SQL of docs/guide.md, as written, keep an application's table equal to the oracle."""

import pytest
from app_schemas import SCHEMAS, Community
from command_line import create_environment, run_mutuals
from doc_examples import read_blocks, split_commands
from oracle import Oracle

from mutuals import Results

COMMANDS = dict(zip(SCHEMAS, map(split_commands, read_blocks("guide.md", "sh")), strict=True))
_, ROLE_SQL, GRANT_SQL, SUGGESTIONS_QUERY = read_blocks("guide.md", "sql")
ORACLE_SETTINGS = {"rails": {"top_k": 30}, "mastodon": {"friendship": "follows"}}


def run_night(name, app, url, community, directory):
    """Returns the rows of the synced table."""
    SCHEMAS[name].load_tables(app, community)
    outputs = [
        run_mutuals(directory, *command, env=create_environment(MUTUALS_SOURCE_URL=url)) for command in COMMANDS[name]
    ]
    with Results(directory / "mutuals.duckdb") as results:
        assert results.summary.input.startswith(f"table {COMMANDS[name][0][1]} in {app.dialect.lower()}://")
        if ["sync"] not in COMMANDS[name]:
            results.sync(url)

    oracle = Oracle(SCHEMAS[name].make_graph(community), **ORACLE_SETTINGS.get(name, {}))
    expected = sorted((*row[:5], row[6], row[5]) for row in oracle.get_tables()["recommendations"])
    assert len(expected) > 100
    assert app.read_recommendations() == expected
    if app.dialect == "PostgreSQL":
        password = url.partition("@")[0].rpartition(":")[2]
        assert not any(password in output.stdout + output.stderr for output in outputs)
        assert not any(password.encode() in path.read_bytes() for path in directory.iterdir())
    return expected


def check_suggestions_query(app, rows):
    viewer = max(rows, key=lambda row: row[2])[0]
    candidates = [row[1] for row in sorted(rows, key=lambda row: row[2]) if row[0] == viewer]
    assert app.fetch_integers(SUGGESTIONS_QUERY, viewer=viewer) == candidates[:10]
    app.execute(f"""
        insert into blocks (id, blocker_id, blocked_id) values (-1, {candidates[0]}, {viewer});
        insert into friendships (id, user_id, friend_id, status) values (-1, {viewer}, {candidates[1]}, 0);
        update users set deleted_at = '2020-01-01' where id = {candidates[2]}
    """)
    assert app.fetch_integers(SUGGESTIONS_QUERY, viewer=viewer) == candidates[3:13]


@pytest.mark.postgres
@pytest.mark.parametrize("name", SCHEMAS)
def test_three_nights(postgres, tmp_path, name):
    community, url = Community(SCHEMAS[name].first_id), postgres.url
    postgres.execute(SCHEMAS[name].ddl)
    if name == "rails":
        postgres.execute(f"{ROLE_SQL} alter role mutuals password 'hunter2'; create role app")
        url = f"postgresql://mutuals:hunter2@{url.partition('@')[2]}"
    rows = run_night(name, postgres, url, community, tmp_path)
    if name == "rails":
        postgres.execute(GRANT_SQL)

    # A request is accepted, a friendship ends, somebody joins, and a user blocks a candidate.
    viewer, candidate = rows[0][:2]
    community.accepted.append(community.pending.pop())
    del community.accepted[1]
    community.users.append(community.users[-1] + 1)
    community.accepted.append((community.users[-1], viewer))
    community.blocks.append((viewer, candidate))
    rows = run_night(name, postgres, url, community, tmp_path)
    assert not any({*row[:2]} == {viewer, candidate} for row in rows)

    erased = next(row[5][0] for row in rows if row[5])
    community.erased.add(erased)
    rows = run_night(name, postgres, url, community, tmp_path)
    assert not any(erased in (*row[:2], *row[5]) for row in rows)
    if name == "rails":
        assert postgres.fetch_rows("select has_table_privilege('app', 'recommendations', 'select')") == [(True,)]
        check_suggestions_query(postgres, rows)


@pytest.mark.slow
def test_the_guide_on_sqlite(sqlite, tmp_path):
    sqlite.execute(SCHEMAS["rails"].ddl)
    check_suggestions_query(sqlite, run_night("rails", sqlite, sqlite.url, Community(1), tmp_path))
