"""What users add to their clone or to the results file is still there after a build."""

import duckdb
import pytest
from command_line import copy_checkout
from dbt_driver import Project
from random_graphs import write_csv

pytestmark = pytest.mark.slow

ERASED = "erased-person-7f3a"
MODELS = {
    "everyone": "select user_id from {{ ref('users') }}",
    "noted": "select notes.* from {{ source('own', 'notes') }} as notes join {{ ref('teams') }} using (id)",
    "history": "{{ config(materialized='incremental') }} select user_count from {{ ref('graph_summary') }}",
}
STATEMENTS = """
    create sequence note_ids;
    create type mood as enum ('glad', 'sad');
    create table notes (id integer primary key default nextval('note_ids'), mood mood);
    insert into notes (mood) values ('glad');
    create schema mine;
    create table mine.users as select 42 as answer;
    create view best as select count(*) from recommendations where rank = 1;
    create macro twice(x) as 2 * x;
"""


def test_models_seeds_and_tables_survive_builds(tmp_path):
    root = copy_checkout(tmp_path / "clone")
    for name, sql in MODELS.items():
        (root / f"models/{name}.sql").write_text(sql)
    (root / "models/own.yml").write_text("sources: [{name: own, schema: main, tables: [{name: notes}]}]")
    write_csv(root / "seeds/teams.csv", "id,team", [(1, "red")])
    project, pairs = Project(tmp_path, root=root), [("a", "b"), ("b", "c"), ("c", "d")]

    source = write_csv(tmp_path / "pairs.csv", "user_id,friend_id", [*pairs, (ERASED, "a")])
    db = project.build("--exclude", "noted", input=source).db
    assert ERASED.encode() in db.read_bytes()
    with duckdb.connect(db) as connection:
        connection.execute(STATEMENTS)

    write_csv(source, "user_id,friend_id", pairs)
    built = project.build(command="run", input=source)  # the seed is not loaded again
    assert built.fetch_rows("from everyone") == [("a",), ("b",), ("c",), ("d",)]
    assert built.fetch_rows("from history") == [(5,), (4,)]
    assert built.fetch_rows("select twice(answer), noted.*, best.* from mine.users, noted, best") == [
        (84, 1, "glad", 4)
    ]
    outputs = [path for path in tmp_path.rglob("*") if path.is_file() and root not in path.parents]
    assert not [path for path in outputs if ERASED.encode() in path.read_bytes()]

    summary = built.fetch_rows("from graph_summary")
    built = project.build("-s", "history", command="run", input=source)
    assert built.fetch_rows("from history") == [(5,), (4,), (4,)]
    assert built.fetch_rows("from graph_summary") == summary
    assert built.fetch_private_rows("select outcome from explain_pair('a', 'c')") == [("recommended",)]
    project.build(command="test", input=source)
