"""The reader under dbt and the command. Its forms and errors are tested without dbt, in unit/."""

import json
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from command_line import copy_checkout, create_environment, run_mutuals
from dbt_driver import Project, fetch_rows

CHAIN = "".join(f"{user},{user + 1}\n" for user in range(3000))
FRIENDSHIPS = "select user_id, friend_id from friendships order by all"


def test_the_compiled_sql_returns_the_entries_and_holds_no_id(tmp_path):
    path = tmp_path / "friends.csv"
    path.write_text(
        "firstuser,firstfriend\n" + CHAIN.replace(",", ",p") + "p7,firstfriend\n firstuser , lastfriend\nlastuser,\n"
    )
    built = Project(tmp_path, "scratch").build("-s", "+stg_mutuals__input", command="run", input=path)
    (compiled,) = (tmp_path / "target/compiled").rglob("stg_mutuals__entries.sql")
    entries = built.fetch_rows("from main_mutuals_work.stg_mutuals__entries order by all")
    assert len(entries) == 3004 and built.fetch_rows(f"from ({compiled.read_text()}) order by all") == entries
    for file in [*(tmp_path / "target").rglob("*.sql"), *(tmp_path / "logs").rglob("*.log")]:
        assert "firstuser" not in file.read_text(), file


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["input", "users", "exclusions"])
def test_a_file_that_grows_during_the_build_is_not_published(build, tmp_path, monkeypatch, setting):
    contents = {"input": "1,2\n2,3\n1,", "users": "user_id\n", "exclusions": "user_id,other_id,kind\n1,3,bloc"}
    paths = {name: tmp_path / f"{name}.csv" for name in contents}
    for name, path in paths.items():
        path.write_text(contents[name] + ("" if name == setting else {"exclusions": "k"}.get(name, "3")))
    execute = duckdb.DuckDBPyConnection.execute

    def append_after_detection(connection, sql, *arguments, **keywords):
        if "select layout from" in str(sql) and paths[setting].read_text() == contents[setting]:
            paths[setting].write_text(contents[setting] + {"exclusions": "k"}.get(setting, "3"))
        return execute(connection, sql, *arguments, **keywords)

    monkeypatch.setattr(duckdb.DuckDBPyConnection, "execute", append_after_detection)
    built = build(fails=True, **paths)
    assert f"mutuals: the input changed while the build read it: {paths[setting]}" in built.error
    assert not built.db.exists()


@pytest.mark.slow
def test_a_rejected_input_leaves_the_earlier_results(build, tmp_path):
    path = tmp_path / "friends.csv"
    path.write_text("user,friend\nA,B\nB,C\nD,\n")
    tables = ["friendships", "recommendations", "common_friends", "input_issues", "users"]
    built = build(input=path)
    expected = [built.fetch_rows(f"from {table} order by all") for table in tables]
    for text in [CHAIN + "1,2,3\n", "user,friend\nA,A\n", "p,q,r\n1,2,3\n1,3,4\n"]:
        path.write_text(text)
        error = build(input=path, fails=True).error
        assert "mutuals: " in error and "friends.csv" in error and "Traceback" not in error
        assert [built.fetch_rows(f"from {table} order by all") for table in tables] == expected


@pytest.mark.slow
def test_the_command_reads_standard_input(tmp_path):
    (tmp_path / "piped").write_bytes("张三：李四，王五\r\n李四：张三\r\n".encode("gbk"))
    with (tmp_path / "piped").open("rb") as piped:
        run_mutuals(tmp_path, "build", "-", "--encoding", "gbk", stdin=piped)
    assert fetch_rows(tmp_path / "mutuals.duckdb", FRIENDSHIPS) == [
        ("张三", "李四"),
        ("张三", "王五"),
        ("李四", "张三"),
    ]


@pytest.mark.slow
def test_a_seed_that_dbts_loader_would_corrupt(tmp_path):
    copy_checkout(tmp_path)
    (tmp_path / "seeds/mine.csv").write_text("user;friend\nnull;007\n007;7\n")
    command = [Path(sys.executable).with_name("dbt"), "build", "--vars", json.dumps({"mutuals_input": "mine"})]
    process = subprocess.run(command, cwd=tmp_path, env=create_environment(), capture_output=True, text=True)
    assert process.returncode == 0, process.stdout
    assert fetch_rows(tmp_path / "mutuals.duckdb", FRIENDSHIPS) == [
        ("007", "7"),
        ("007", "null"),
        ("7", "007"),
        ("null", "007"),
    ]
