"""Every export equals its relation: on generated relations, on built results and on released files."""

import csv
import gzip
import io
import json
import os
import pty
import random
import shutil
import subprocess
from collections import defaultdict
from uuid import UUID

import duckdb
import openpyxl
import pyarrow.parquet as pq
import pytest
from command_line import COMMAND, EXAMPLES, create_environment, run_mutuals, write_tables
from openpyxl.utils.escape import unescape
from results_file import make_rows, write_results

from mutuals import MutualsError, Results
from mutuals.export import SORT_KEYS, USER_TABLES, ExportOptions, LargeExportError, export_to_file, export_to_stream

SPECIAL_IDS = ["=1+1", "@home", "O'Neil", "{{ x }}", "50%", "李 雷", '[bold]"q"', "-5", "007"]
USERS_FILE = "users {{ 1 }}.csv"
ID_GENERATORS = {
    "varchar": lambda rng: rng.sample([*SPECIAL_IDS, "a,b", "null", *map(str, range(20))], 12),
    "bigint": lambda rng: [rng.randrange(-(2**63), 2**63) for _ in range(12)],
    "hugeint": lambda rng: [rng.getrandbits(127) for _ in range(12)],
    "uuid": lambda rng: [UUID(int=rng.getrandbits(128)) for _ in range(12)],
}


def generate_database(seed, id_type):
    """Random rows in the shape of the public relations, with an added table whose user_id is not always a user."""
    rng = random.Random(seed)
    user_ids = ID_GENERATORS[id_type](rng)
    preview_size = seed % 3
    users, friendships, recommendations = [], [], []
    for user_id in user_ids:
        others = [str(other) for other in user_ids if other != user_id]
        friends, candidates = rng.sample(others, rng.randrange(6)), rng.sample(others, rng.randrange(8))
        is_hidden = rng.random() < 0.2
        users.append(
            [user_id, rng.choice([None, "", 'a "b"\nc']), None if is_hidden else len(friends), len(candidates)]
        )
        friendships += [] if is_hidden else [[user_id, friend] for friend in friends]
        for rank, candidate in enumerate(candidates, 1):
            shared = rng.sample(friends, rng.randint(0, len(friends)))
            preview = [] if is_hidden else shared[:preview_size]
            recommendations.append([user_id, candidate, rank, rng.random(), len(shared), preview])
    connection = duckdb.connect(config={"threads": 1})
    connection.execute(f"""
        create table users (user_id {id_type}, name text, friend_count int, recommendation_count int);
        create table friendships (user_id {id_type}, friend_id {id_type});
        create table recommendations (
            user_id {id_type}, candidate_id {id_type}, rank int, score double, mutual_friend_count int,
            mutual_friends_preview {id_type}[]
        );
    """)
    for table, rows in {"users": users, "friendships": friendships, "recommendations": recommendations}.items():
        connection.executemany(f"insert into {table} values ({', '.join('?' * len(rows[0]))})", rows)
    connection.execute(f"""
        create view recommendations_flat as
            select * exclude (mutual_friends_preview) from recommendations
            left join lateral unnest(mutual_friends_preview) as preview (mutual_friend_id) on true;
        create {"view" if seed % 2 else "table"} common_friends as
            select a.user_id as user_a, b.user_id as user_b, list(friend_id order by friend_id) as mutual_friends,
                count(*) as mutual_friend_count
            from friendships as a join friendships as b using (friend_id) where a.user_id < b.user_id group by all;
        create view common_friends_flat as
            select user_a, user_b, unnest(mutual_friends) as mutual_friend_id from common_friends;
        create table added_model as from (values (null, 1), ('not a user', 2)) as added (user_id, rank);
    """)
    return connection


def normalize(value):
    """The value as JSON would give it back."""
    return json.loads(json.dumps(value, default=str))


def parse_csv_cell(cell, expected):
    if cell is None or isinstance(expected, str):
        return cell
    return json.loads(cell)


def read_sheet(content):
    """The rows, header included. Fails on a formula, date or error cell."""
    (sheet,) = openpyxl.load_workbook(io.BytesIO(content))
    assert {cell.data_type for row in sheet for cell in row if cell.value is not None} <= {"s", "n", "b"}
    return [[unescape(value) if isinstance(value, str) else value for value in row] for row in sheet.values]


def convert_to_sheet_value(column, value):
    if value in (None, ""):
        return None
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    if column.endswith("_id") or column in ("user_a", "user_b"):
        return str(value)
    return pytest.approx(value, rel=1e-15) if isinstance(value, float) else value


def assert_exports_equal_relations(connection, directory):
    """Compares each format's rows, and their order, with those of every relation. Returns the relations' rows."""
    positions = {normalize(row[0]): index for index, row in enumerate(connection.sql("from users").fetchall())}

    def export(table, name, format=None):
        row_count = export_to_file(connection, directory / name, ExportOptions(table, format, verbatim=True))
        return row_count, (directory / name).read_bytes()

    def get_sort_key(row):
        return [row[key] if key == "rank" else positions.get(row[key], -1) for key in SORT_KEYS if key in row]

    relations = {}
    for (table,) in connection.sql("show tables").fetchall():
        relation = connection.sql(f"from {table}")
        expected = [normalize(dict(zip(relation.columns, row, strict=True))) for row in relation.fetchall()]
        relations[table] = expected = sorted(expected, key=get_sort_key) if table in USER_TABLES else expected

        row_count, content = export(table, "out.parquet")
        assert (row_count, normalize(pq.read_table(io.BytesIO(content)).to_pylist())) == (len(expected), expected)

        row_count, content = export(table, "out.xlsx")
        rows = [[convert_to_sheet_value(*item) for item in row.items()] for row in expected]
        assert (row_count, read_sheet(content)) == (len(expected), [relation.columns, *rows])

        # DuckDB omits a timestamp's trailing zeros.
        timestamps = [name for name in relation.columns if name.endswith("_at")]
        expected = [row | {name: row[name].rstrip("0.") for name in timestamps} for row in expected]
        row_count, content = export(table, "out.jsonl.gz")
        actual = [json.loads(line) for line in gzip.decompress(content).splitlines()]
        actual = [row | {name: row[name].rstrip("0.") for name in timestamps} for row in actual]
        assert (row_count, actual) == (len(expected), expected)

        row_count, content = export(table, "out.csv")
        header, *rows = csv.reader(io.StringIO(content.decode(), newline=""), quoting=csv.QUOTE_NOTNULL)
        assert (row_count, header) == (len(expected), relation.columns)
        for cells, expected_row in zip(rows, expected, strict=True):
            row = dict(zip(header, map(parse_csv_cell, cells, expected_row.values(), strict=True), strict=True))
            assert row | {name: row[name].rstrip("0.") for name in timestamps} == expected_row

    candidates, pair_counts = defaultdict(list), defaultdict(int)
    for row in relations["recommendations"]:
        candidates[row["user_id"]].append(str(row["candidate_id"]))
        pair = tuple(sorted([row["user_id"], row["candidate_id"]], key=positions.get))
        pair_counts[pair] = max(pair_counts[pair], row["mutual_friend_count"])
    pairs = [
        (row["user_a"], row["user_b"], list(map(str, row["mutual_friends"]))) for row in relations["common_friends"]
    ]
    sorted_pairs = sorted(pair_counts, key=lambda pair: list(map(positions.get, pair)))
    for (table, format), lines in {
        ("common_friends", "text"): [f"{a}-{b}\t[{', '.join(friends)}]" for a, b, friends in pairs],
        ("common_friends", "pair-counts"): [f"{a}:{b}\t{len(friends)}" for a, b, friends in pairs],
        ("recommendations", "text"): [f"{user_id}\t{','.join(ids)}" for user_id, ids in candidates.items()],
        ("recommendations", "pair-counts"): [f"{a}:{b}\t{pair_counts[a, b]}" for a, b in sorted_pairs],
    }.items():
        row_count, content = export(table, "out.txt", format)
        assert (row_count, content.decode().splitlines()) == (len(lines), lines)
    return relations


@pytest.fixture(scope="module")
def text_ids(tmp_path_factory):
    """Text ids, cold start, hidden friend lists, null names and an on-demand common_friends."""
    directory, rng = tmp_path_factory.mktemp("text_ids"), random.Random(1)
    user_ids = [*SPECIAL_IDS, *map(str, range(10, 25))]
    pairs = [*([user_id, "hub"] for user_id in SPECIAL_IDS), *(rng.sample(user_ids, 2) for _ in range(30)), ["x", "y"]]
    users = [["user_id", "name", "hides_friends"], ["50%", "韩梅梅", True], ["007", "Agent", False]]
    write_tables(directory, {"friends.csv": [["user_id", "friend_id"], *pairs, ["", "x"]], USERS_FILE: users})
    run_mutuals(directory, "build", "friends.csv", "--users", USERS_FILE, "--cold-start", "--max-stored-paths", 0)
    return directory


@pytest.fixture(scope="module")
def integer_ids(tmp_path_factory):
    """Integer ids, preview_size 0 and a stored common_friends."""
    directory = tmp_path_factory.mktemp("integer_ids")
    pairs = duckdb.sql(
        "select (i * 7 % 23)::bigint as user_id, (i * i % 31)::bigint as friend_id from range(60) as _ (i)"
    )
    pairs.write_parquet(str(directory / "friends.parquet"))
    run_mutuals(directory, "build", "friends.parquet", "--preview-size", 0)
    return directory


@pytest.mark.parametrize(
    ("seed", "id_type", "batch_size"),
    [
        (1, "varchar", 30),
        (2, "bigint", 10**6),
        *(
            pytest.param(seed, ["varchar", "bigint", "uuid"][seed // 3], 7**seed % 600, marks=pytest.mark.slow)
            for seed in range(9)
        ),
    ],
)
def test_exports_equal_generated_relations(tmp_path, monkeypatch, seed, id_type, batch_size):
    monkeypatch.setattr("mutuals.export.BATCH_SIZE", batch_size)
    relations = assert_exports_equal_relations(generate_database(seed, id_type), tmp_path)
    assert any(row["mutual_friend_id"] is None for row in relations["recommendations_flat"])


@pytest.mark.slow
@pytest.mark.parametrize("batch_size", [150, 10**6])
@pytest.mark.parametrize(("build_name", "id_type"), [("text_ids", str), ("integer_ids", int)])
def test_exports_equal_built_relations(request, tmp_path, monkeypatch, build_name, id_type, batch_size):
    monkeypatch.setattr("mutuals.export.BATCH_SIZE", batch_size)
    with Results(request.getfixturevalue(build_name) / "mutuals.duckdb") as results:
        relations = assert_exports_equal_relations(results.connection, tmp_path)
        assert relations.keys() == set(results.tables())
        assert results.summary.common_friends_stored == (id_type is int)
    assert any(row["mutual_friend_id"] is None for row in relations["recommendations_flat"])
    user_ids = [row["user_id"] for row in relations["users"]]
    assert {type(user_id) for user_id in user_ids} == {id_type}
    if id_type is str:
        assert user_ids == sorted(user_ids, key=lambda id_: (0, int(id_)) if id_.isdigit() else (1, id_))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["4c8b550-qq", "4c8b550-privacy"])
def test_exports_equal_released_relations(data_dir, tmp_path, name):
    (tmp_path / "old.duckdb").write_bytes(gzip.decompress((data_dir / f"released/{name}.duckdb.gz").read_bytes()))
    with Results(tmp_path / "old.duckdb") as results:
        assert assert_exports_equal_relations(results.connection, tmp_path)["common_friends"]


def test_parquet_does_not_round_128_bit_ids():
    connection, output = generate_database(2, "hugeint"), io.BytesIO()
    export_to_stream(connection, output, ExportOptions("recommendations", "parquet"))
    actual = pq.read_table(output, columns=["user_id", "mutual_friends_preview"]).to_pylist()
    expected = connection.sql("select user_id, mutual_friends_preview from recommendations").fetchall()
    assert [(int(row["user_id"]), list(map(int, row["mutual_friends_preview"]))) for row in actual] == expected


def test_xlsx_keeps_ids_and_names_as_text(tmp_path):
    user_ids = ["007", "1-2", "123456789012345678", "1e5", "=1+1", "#N/A", "TRUE", " Léa ", "a\x01\r\nb", "_x0041_"]
    write_results(tmp_path / "mutuals.duckdb", make_rows({id_: {"韩": ["é"]} for id_ in user_ids}), "varchar")
    run_mutuals(tmp_path, "export", "recommendations", "out.xlsx")
    _, *rows = read_sheet((tmp_path / "out.xlsx").read_bytes())
    assert rows == [[user_id, "韩", 1, 1, 1, '["é"]', "mutual_friends"] for user_id in sorted(user_ids)]


def test_xlsx_writes_inexact_numbers_as_text():
    connection, output = duckdb.connect(), io.BytesIO()
    connection.execute("create table added as select 999999999999999, 1000000000000001, 'inf'::double, 1.5, true")
    export_to_stream(connection, output, ExportOptions("added", "xlsx"))
    assert read_sheet(output.getvalue())[1] == [999999999999999, "1000000000000001", "inf", 1.5, True]


@pytest.mark.parametrize(
    ("query", "name", "expected"),
    [
        ("from range(1048576)", "out.xlsx", "more than the 1,048,575 rows"),
        ("select repeat('😀', 16384) as name", "out.xlsx", "name exceeds the 32,767 characters"),
        ("select 1", "out.xlsx.gz", "already compressed"),
    ],
)
def test_xlsx_rejects_what_a_workbook_cannot_hold(tmp_path, query, name, expected):
    connection = duckdb.connect().execute(f"create view added as {query}")
    with pytest.raises(MutualsError, match=expected):
        export_to_file(connection, tmp_path / name, ExportOptions("added"))
    assert list(tmp_path.iterdir()) == []


def test_the_xlsx_row_limit_applies_to_the_sum_of_all_batches(monkeypatch):
    connection, messages = generate_database(1, "bigint"), []
    options = ExportOptions("users", "xlsx", log_progress=messages.append)
    for name, value in {"export.BATCH_SIZE": 30, "export.XLSX_FETCH_SIZE": 1, "xlsx.MAX_ROWS": 12}.items():
        monkeypatch.setattr(f"mutuals.{name}", value)
    assert export_to_stream(connection, io.BytesIO(), options) == 12
    assert messages[-1] == "exported 12 of 12 rows"
    monkeypatch.setattr("mutuals.xlsx.MAX_ROWS", 11)
    with pytest.raises(MutualsError, match="more than the 11 rows"):
        export_to_stream(connection, io.BytesIO(), options)


def test_an_export_reads_a_temporary_view_that_shadows_its_table():
    connection, output = generate_database(1, "bigint"), io.BytesIO()
    connection.execute("""
        create temp view recommendations as
        select * replace ([]::bigint[] as mutual_friends_preview) from memory.main.recommendations
    """)
    export_to_stream(connection, output, ExportOptions("recommendations", "jsonl"))
    assert {len(json.loads(line)["mutual_friends_preview"]) for line in output.getvalue().splitlines()} == {0}


def test_a_long_export_logs_progress(monkeypatch):
    connection, messages = generate_database(1, "bigint"), []
    monkeypatch.setattr("mutuals.export.BATCH_SIZE", 30)
    options = ExportOptions("users", log_progress=messages.append)
    export_to_stream(connection, io.BytesIO(), options)
    assert messages == []
    monkeypatch.setattr("mutuals.export.PROGRESS_INTERVAL_SECONDS", 0)
    export_to_stream(connection, io.BytesIO(), options)
    assert len(messages) > 1
    assert messages[-1] == f"exported batch {len(messages)} of {len(messages)}: 12 rows so far"


@pytest.mark.parametrize("table", USER_TABLES)
def test_the_estimate_is_an_upper_bound(monkeypatch, table):
    connection, output = generate_database(1, "bigint"), io.BytesIO()
    row_count = len(connection.table(table))
    monkeypatch.setattr("mutuals.export.MAX_UNCONFIRMED_ROWS", row_count - 1)
    with pytest.raises(LargeExportError, match=rf"{table} has up to \d+ rows"):
        export_to_stream(connection, output, ExportOptions(table))
    assert output.getvalue() == b""
    assert export_to_stream(connection, output, ExportOptions(table, is_confirmed=True)) == row_count


@pytest.fixture(scope="module")
def large_star(integer_ids, tmp_path_factory):
    """friendships has a hub with 50,000 leaves. The stored common_friends stays small, so a confirmed export ends."""
    directory = tmp_path_factory.mktemp("large_star")
    with duckdb.connect(shutil.copy(integer_ids / "mutuals.duckdb", directory)) as connection:
        ((table_type,),) = connection.sql(
            "select table_type from information_schema.tables where table_name = 'friendships'"
        ).fetchall()
        connection.execute(f"""
            drop {table_type.split()[-1]} friendships;
            create table friendships as select i as user_id, -1 as friend_id from range(50000) as _ (i)
        """)
    return directory


@pytest.mark.slow
def test_an_export_of_over_a_billion_rows_needs_confirmation(large_star, tmp_path):
    arguments = ["export", "common_friends_flat", tmp_path / "out.csv"]
    message = run_mutuals(large_star, *arguments, code=1, input="y\n").stderr
    assert "up to 1,249,975,000 rows" in message
    assert "--yes" in message
    with Results(large_star / "mutuals.duckdb") as results:
        with pytest.raises(MutualsError, match="yes=True"):
            results.export(*arguments[1:])
        assert list(tmp_path.iterdir()) == []
        row_count = results.export(*arguments[1:], yes=True)
    assert f"wrote {row_count:,} rows" in run_mutuals(large_star, *arguments, "--yes").stderr


@pytest.mark.slow
@pytest.mark.parametrize(("reply", "exit_code", "first_cell"), [(b"y\n", 0, b"user_a"), (b"\n", 1, b"")])
def test_a_terminal_is_prompted_for_confirmation(large_star, reply, exit_code, first_cell):
    controller, terminal = pty.openpty()
    os.write(controller, reply)
    command = [*COMMAND, "export", "common_friends_flat", "-"]
    streams = {"stdin": terminal, "stderr": terminal, "stdout": subprocess.PIPE}
    process = subprocess.run(command, cwd=large_star, env=create_environment(), timeout=60, **streams)
    os.close(terminal)
    with open(controller, "rb", buffering=0) as screen:
        assert b"up to 1,249,975,000 rows. Export them? [y/N]" in screen.read(4096)
    assert (process.returncode, process.stdout.partition(b",")[0]) == (exit_code, first_cell)


@pytest.mark.slow
def test_text_exports_equal_the_examples_byte_for_byte(tmp_path):
    run_mutuals(tmp_path, "build", EXAMPLES / "qq.txt", "--db", "qq.duckdb")
    run_mutuals(tmp_path, "export", "common_friends", "common.txt", "--db", "qq.duckdb")
    assert (tmp_path / "common.txt").read_bytes() == (EXAMPLES / "qq.common_friends.txt").read_bytes()

    run_mutuals(tmp_path, "build", "-", "--friendship", "listed_by", input=(EXAMPLES / "names.txt").read_text())
    output = run_mutuals(tmp_path, "export", "recommendations", "-", "--format", "pair-counts").stdout
    assert output == (EXAMPLES / "names.recommendations.txt").read_text()


@pytest.mark.slow
def test_spreadsheet_formulas_are_escaped(text_ids):
    cells = [row[0] for row in csv.reader(run_mutuals(text_ids, "export", "users", "-").stdout.splitlines())]
    assert {"'=1+1", "'@home", "-5", "O'Neil"} <= set(cells)
    assert "\n'=1+1\t" in run_mutuals(text_ids, "export", "recommendations", "-", "--format", "text").stdout


def test_a_failed_export_keeps_the_old_file(tmp_path, monkeypatch):
    (tmp_path / "out.csv").write_text("old")
    monkeypatch.setattr("mutuals.export._plan_batches", lambda *_: ["from users as batch", "from no_such_table"])
    with pytest.raises(duckdb.CatalogException):
        export_to_file(generate_database(1, "bigint"), tmp_path / "out.csv", ExportOptions("users"))
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "old")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["nothing", "out.csv"], "The tables are: common_friends"),
        (["nothing", "-"], "The tables are: common_friends"),
        (["users", "out.xyz"], "--format"),
        (["users", "out.txt"], "text layout"),
        (["users", "missing/directory/out.csv"], "there is no "),
        (["users", "mutuals.duckdb", "--format", "csv"], "results file itself"),
        (["users", USERS_FILE], "is an input of these results"),
    ],
)
def test_an_error_is_one_message_and_changes_no_file(text_ids, arguments, expected):
    files_before = {path: path.read_bytes() for path in text_ids.iterdir()}
    (message,) = run_mutuals(text_ids, "export", *arguments, code=1).stderr.splitlines()
    assert message.startswith("mutuals: ")
    assert expected in message
    assert {path: path.read_bytes() for path in text_ids.iterdir()} == files_before
