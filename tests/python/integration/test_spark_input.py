"""Spark stages the same entries as DuckDB from the same input, or says why it cannot."""

import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from dbt_driver import Project
from spark_driver import get_session

pytestmark = pytest.mark.spark
STAGING = ["--select", "+stg_mutuals__entries", "--indirect-selection", "empty"]
ENTRIES = "select * replace (regexp_replace(file, '^file:', '') as file) from stg_mutuals__entries order by all"


@pytest.fixture
def stage(spark, tmp_path_factory):
    build = Project(tmp_path_factory.mktemp("duckdb"), "scratch").build

    def stage(command="run", **settings):
        on_spark, on_duckdb = (run(*STAGING, command=command, **settings) for run in (spark.build, build))
        rows = on_spark.fetch_rows(ENTRIES)
        assert rows == on_duckdb.fetch_rows(ENTRIES.replace("from stg", "from main_mutuals_work.stg"))
        assert on_spark.messages == on_duckdb.messages
        return rows

    return stage


def test_text_forms(stage, tmp_path):
    """Files with different extensions get separate layouts, so one directory holds many forms."""
    directory = tmp_path / "o'neil's {{ 100% }} [好友] ${user.home} a+b"
    (directory / "more").mkdir(parents=True)
    friends = ", ".join(f"f{number}" for number in range(5000))
    forms = {
        "colon.a": "A:B,C,D\nB:A,C,\nC:\n",
        "spaces.b": "# a comment\na b c d\nb a\n\nc a b\n",
        "tabs.c": "\ufeff1\t2,3,4\r\n2\t1,3\r\n3 1,2\r\n4\t\r\n",
        "arrow.d": "A -> B C D\nB -> A C\n",
        "wide.e": "张三：李四，王五\n李四：张三、王五\n",
        "title.f": "Friend export, March\n\nSince;Friend ID;User ID\n2020;x;y\r2021;z;x\r2021;;z\r",
        "quoted.g": f'user_id,friends\nA,"B, C"\nB,"A, {friends}"\n',
        "more/pairs.h": 'user_id,friend_id\n"Lee, Min", O\'Neil \n007,7\nnull,a\\b\nx\u2028y,"say ""hi"""\n\\N,7\n',
        "total.j": "Friends: March export\nAnn:Bob,Total\nTotal:4\nSum: 3\n(3 rows)\n",
        "tuples.k": "('A', 'B')\n('B', -)\n",
        "long.l": "".join(f"p{number},p{number // 2}\n" for number in range(1, 1200)) + "Total,1199\n",
        "sized.m": "%%MatrixMarket matrix coordinate pattern general\n\n3 3 1\n21 22\n",
        "README.md": "Not friend data.",
    }
    for name, text in forms.items():
        (directory / name).write_bytes(text.encode())
    (directory / "edges.i.gz").write_bytes(gzip.compress(b"10 11\n11   12\n10\t12\n"))
    assert len(stage(input=directory, friendship="either")) > 5000


def test_lines_are_counted_across_the_blocks_of_a_file(stage, spark, tmp_path):
    lines = [f"{number},{'' if number % 700 == 0 else number + 1}\n" for number in range(2, 3000)]
    (tmp_path / "pairs.csv").write_text("user_id,friend_id\n" + "".join(lines))
    stage()  # the example, which also makes sure that there is a session to configure
    get_session().conf.set("spark.sql.files.maxPartitionBytes", 5000)
    try:
        rows = stage(input=tmp_path / "pair?.csv")
    finally:
        get_session().conf.unset("spark.sql.files.maxPartitionBytes")
    assert [line for *_, line, reason, _status in rows if reason] == [700, 1400, 2100, 2800]


def test_a_ref(stage):
    assert len(stage("build", input="ref('qq_friend_lists')")) == 57


def test_partitioned_parquet_with_a_list_column(stage, tmp_path):
    for day, users, friends in [(1, [1, 2], [[2, 3], []]), (2, [3, None], [[1], [2]])]:
        (tmp_path / f"lists/day={day}").mkdir(parents=True)
        pq.write_table(pa.table({"user_id": users, "friends": friends}), tmp_path / f"lists/day={day}/part.parquet")
    assert len(stage(input=tmp_path / "lists")) == 5


@pytest.mark.parametrize(
    ("name", "content", "settings", "words"),
    [
        ("a.csv", b"1,2\n" * 1500 + b"Jos\xe9,1\n", {}, "line 1501 of"),
        ("a.csv", b"1,2\n" * 1500 + b"1,2,3\n", {}, "cannot read line 1501"),
        ("a.csv.gz", gzip.compress(b"1,2\n" * 1500)[:-12], {}, "truncated"),
        ("_a.csv", b"1,2\n", {}, "Spark passes over names that start with . or _"),
        ("a.csv", b"1,2\n", {"engine": "kernel"}, "only DuckDB runs the kernel"),
        ("a.csv", b"1,2\n", {"memory_limit": "4GB"}, "only DuckDB obeys memory_limit"),
    ],
    ids=[
        "late bad byte",
        "late wide line",
        "truncated archive",
        "hidden name",
        "kernel",
        "memory",
    ],
)
def test_what_spark_cannot_read_is_rejected(spark, tmp_path, name, content, settings, words):
    (tmp_path / name).write_bytes(content)
    error = spark.build(*STAGING, command="run", fails=True, input=tmp_path / name, **settings).error
    assert "mutuals: " in error
    assert words in error


def test_an_outlier_and_a_changed_file_stop_the_build(spark, tmp_path):
    paths = {"input": tmp_path / "friends.csv", "users": tmp_path / "users.csv"}
    paths["input"].write_text("Giver,Taker\nAnn,Bob\nAnn,Cy\nBob,Cy\nCy,Di\n")
    paths["users"].write_text("user_id\nAnn\n")
    assert "'Giver,Taker'" in spark.build("-s", "+stg_mutuals__input", command="run", fails=True, **paths).error
    paths["users"].write_text("user_id\nAnn\nBo")
    assert "the input changed" in spark.build("-s", "stg_mutuals__input", command="run", fails=True, **paths).error
