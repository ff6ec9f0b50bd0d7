"""The published file in analysts' hands: moved, read-only, in an older DuckDB, and queried as the docs say."""

import json
import re
import shutil
import subprocess
import sys

import bi_client
import duckdb
import jinja2
import pytest
from dbt_driver import ROOT

from mutuals.database import get_private_path

MACRO_CALLS = {
    "recommend": "('B')",
    "mutual_friends": "('A', 'B')",
    "common_friends_of": "('E')",
}
BI_DRIVERS = ["duckdb==1.5.6", "duckdb-engine==0.17.0", "sqlalchemy==1.4.54", "pytz"]


def get_documented_queries(page):
    """Each ```sql block, with any ref() resolved, and each query that is handed to the duckdb shell."""
    text = page.read_text()
    blocks = re.findall(r"^ *```sql\n(.*?)^ *```", text, re.DOTALL | re.MULTILINE)
    blocks += re.findall(r'\bduckdb (?:-\S+ )*\S+\.duckdb (?:-\S+ )*"([^"]+)"', text)
    rendered = (jinja2.Template(block).render(ref=lambda *names: names[-1]) for block in blocks)
    return [statement.query for block in rendered for statement in duckdb.extract_statements(block)]


def fetch_rows(db, query):
    with duckdb.connect(db, read_only=True) as connection:
        return connection.execute(query).fetchall()


@pytest.fixture(scope="module")
def comments(showcase):
    found = {}
    columns = (
        "select table_name, column_name, comment from duckdb_columns() where schema_name = 'main' and not internal"
    )
    for table, column, comment in fetch_rows(showcase, columns):
        found.setdefault(table, {})[column] = comment
    return found


@pytest.fixture(scope="module")
def expected(showcase, comments):
    """The rows of every public relation and macro, and of every query in docs/bi.md, where the file was built."""
    macros = [
        name for (name,) in fetch_rows(showcase, "select function_name from duckdb_functions() where not internal")
    ]
    assert sorted(macros) == sorted(MACRO_CALLS)
    queries = [f"select * from {name}{MACRO_CALLS.get(name, '')}" for name in [*comments, *macros]]
    answers = bi_client.read_with_duckdb(showcase, queries + get_documented_queries(ROOT / "docs/bi.md"))["answers"]
    assert not [query for query, answer in answers.items() if not answer]
    return answers


@pytest.fixture(scope="module")
def bi_python(tmp_path_factory):
    venv = tmp_path_factory.mktemp("bi")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python"]
    subprocess.run([*pip, "install", "--quiet", "--no-compile", *BI_DRIVERS], check=True)
    return venv / "bin/python"


@pytest.fixture
def read_elsewhere(showcase, expected, tmp_path):
    """Queries a read-only copy under another name, while nothing is left where the file and its inputs were."""

    def read(python, driver):
        copy = tmp_path / "朋友 results.v2.db"
        shutil.copy(showcase, copy)
        copy.chmod(0o444)
        line = [python, "-I", bi_client.__file__, driver, copy]
        return json.loads(subprocess.check_output(line, input=json.dumps(list(expected)), cwd=tmp_path, text=True))

    away = showcase.parent.rename(showcase.parent.with_name("away"))
    showcase, home = away / showcase.name, showcase.parent
    yield read
    away.rename(home)


@pytest.mark.slow
def test_every_public_relation_and_column_has_a_comment(showcase, comments):
    assert {"recommendations", "recommendations_flat", "common_friends_flat", "friendships"} < comments.keys()
    assert not [(table, column) for table in comments for column, comment in comments[table].items() if not comment]
    described = """
        select table_name, comment from duckdb_tables() where schema_name = 'main'
        union all select view_name, comment from duckdb_views() where schema_name = 'main' and not internal
    """
    assert {table for table, comment in fetch_rows(showcase, described) if comment} == comments.keys()


@pytest.mark.slow
def test_each_table_with_a_list_has_a_flat_companion(showcase, comments):
    listed = (
        "select table_name from duckdb_columns() where schema_name = 'main' and not internal and data_type like '%]'"
    )
    assert sorted(fetch_rows(showcase, listed)) == [("common_friends",), ("recommendations",)]
    assert {"common_friends_flat", "recommendations_flat"} < comments.keys()


@pytest.mark.slow
def test_common_friends_of_finds_a_user_on_either_side_of_an_on_demand_pair(showcase):
    lists = (line.split(":") for line in (ROOT / "examples/qq.txt").read_text().split())
    friends = {user: set(names.split(",")) for user, names in lists}
    for user in "AEO":
        shared = {other: sorted(friends[user] & friends[other]) for other in friends if other != user}
        found = fetch_rows(
            showcase, f"select other_id, mutual_friends from common_friends_of('{user}') order by other_id"
        )
        assert found == sorted((other, names) for other, names in shared.items() if names)
    assert fetch_rows(showcase, "from common_friends_of('nobody')") == []


@pytest.mark.slow
def test_every_query_in_the_docs_runs(showcase, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pages = [*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")]
    # Their SQL is for an app's database. test_serving.py and test_nightly_job.py run it.
    pages = [page for page in pages if page.name not in ("serving.md", "guide.md")]
    queries = [(page.name, query) for page in pages for query in get_documented_queries(page)]
    assert len(queries) > 10
    failures = []
    for page, query in queries:
        try:
            is_private = "explain_pair" in query or "recommend_for_friends" in query
            fetch_rows(get_private_path(showcase) if is_private else showcase, query)
        except duckdb.Error as error:
            failures.append((page, query, str(error)))
    assert not failures


@pytest.mark.slow
def test_the_file_works_when_moved_renamed_and_read_only(read_elsewhere, expected):
    assert read_elsewhere(sys.executable, "duckdb")["answers"] == expected


@pytest.mark.packaging
def test_duckdb_1_5_gives_the_same_answers(bi_python, read_elsewhere, expected):
    assert read_elsewhere(bi_python, "duckdb") == {"version": "1.5.6", "answers": expected}


@pytest.mark.packaging
def test_sqlalchemy_sees_every_relation_with_its_comments(bi_python, read_elsewhere, expected, comments):
    assert read_elsewhere(bi_python, "sqlalchemy") == {"version": "1.5.6", "answers": expected, "comments": comments}
