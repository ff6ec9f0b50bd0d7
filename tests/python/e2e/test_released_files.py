"""Results of format 1 open in every command, and can be rebuilt over."""

import gzip
import subprocess
import sys

import pytest
from command_line import EXAMPLES, run_mutuals, run_mutuals_json
from dbt_driver import fetch_rows

from mutuals import Results

pytestmark = pytest.mark.slow


def unpack(data_dir, directory, name):
    db = directory / "mutuals.duckdb"
    db.write_bytes(gzip.decompress((data_dir / f"released/4c8b550-{name}.duckdb.gz").read_bytes()))
    return db


def test_the_example_with_an_evaluation(data_dir, tmp_path):
    db = unpack(data_dir, tmp_path, "qq")
    assert run_mutuals_json(tmp_path, "recommend", "A")[0]["candidate_id"] == "L"
    assert run_mutuals_json(tmp_path, "common", "A", "B")["mutual_friends"] == ["C", "E"]
    assert run_mutuals_json(tmp_path, "explain", "A", "L")["rank"] == 1
    assert run_mutuals(tmp_path, "export", "common_friends", "-", "--format", "text").stdout.count("\n") == 74
    run_mutuals(tmp_path, "report")
    assert "Evaluation" in (tmp_path / "report.html").read_text()

    run_mutuals(tmp_path, "evaluate", EXAMPLES / "qq.txt", "--score", "cosine", "--hidden-percent", 30)
    assert run_mutuals_json(tmp_path, "explain", "A", "L")["rank"] == 1
    run_mutuals(tmp_path, "build", EXAMPLES / "qq.txt")
    assert fetch_rows(db, "select format_version, (select count(*) > 0 from evaluation) from graph_summary") == [
        (2, True)
    ]


def test_the_graph_with_flags_and_a_block(data_dir, tmp_path):
    db, cases = unpack(data_dir, tmp_path, "privacy"), data_dir / "cases/privacy"
    assert run_mutuals_json(tmp_path, "explain", "ann", "cat")["outcome"] == "blocked"
    assert run_mutuals_json(tmp_path, "common", "bob", "dan")["mutual_friends"] == ["ann", "cat"]
    assert fetch_rows(db, "select mutual_friends_preview from recommend('hider')") == [(["secret1", "secret2"],)]
    assert [row["mutual_friends_preview"] for row in run_mutuals_json(tmp_path, "recommend", "hider")] == [[]]
    with Results(db) as results:
        for table in ("recommendations", "recommendations_flat"):
            results.export(table, tmp_path / "out.csv")
            (row,) = (line for line in (tmp_path / "out.csv").read_text().splitlines() if line.startswith("hider"))
            assert "secret" not in row
    run_mutuals(tmp_path, "report")

    arguments = ["build", cases / "friends.csv", "--users", cases / "users.csv"]
    assert "exclusions is not set" in run_mutuals(tmp_path, *arguments, code=1).stderr
    assert b"Gone Person" in db.read_bytes()
    run_mutuals(tmp_path, *arguments, "--exclusions", cases / "exclusions.csv")
    assert b"Gone Person" not in db.read_bytes()
    assert run_mutuals_json(tmp_path, "explain", "ann", "cat")["outcome"] == "blocked"


def test_a_writer_whose_log_would_not_be_checked_stops_the_build(data_dir, tmp_path):
    unpack(data_dir, tmp_path, "qq")
    script = "import duckdb; connection = duckdb.connect('mutuals.duckdb'); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, **pipes) as writer:
        writer.stdout.readline()
        assert "open for writing" in run_mutuals(tmp_path, "build", code=1).stderr
