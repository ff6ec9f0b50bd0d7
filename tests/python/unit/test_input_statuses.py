"""A status-like column of the friend data decides whether each row is a friendship."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

FIXTURES = Path(__file__).parents[1] / "fixtures/input"


def format_rows(columns, rows):
    """Row n is from user n to user n + 1, and the first is always a friendship."""
    return f"user_id,friend_id,{columns}\n" + "".join(f"{n},{n + 1},{row}\n" for n, row in enumerate(rows))


def get_statuses(reading):
    assert not reading.error
    return [reading.statuses.get(entry) for entry in sorted(reading.entries, key=lambda entry: int(entry[0]))]


@pytest.mark.parametrize(
    ("name", "statuses"),
    [
        ("status_column.csv", {("11", "15"): "pending", ("13", "14"): "unfriended", ("13", "15"): "block"}),
        ("status_and_deleted_at.csv", {("ann", "eve"): "block", ("bob", "cy"): "pending", ("bob", "di"): "unfriended"}),
        ("row_id_as_user_column.csv", {("11", "15"): "pending"}),
    ],
)
def test_application_tables(read, name, statuses):
    assert read((FIXTURES / name).read_text()).statuses == statuses


@pytest.mark.parametrize(
    ("columns", "rows", "expected"),
    [
        ("State", ["ACCEPTED", " Pending ", '"Declined"', "blocked"], [None, "pending", "unfriended", "block"]),
        ("is_confirmed", ["1", "0", "t", "FALSE", ""], [None, "pending", None, "pending", "pending"]),
        ("accepted_at", ["2026-01-01 10:00:00", "", "\\N", "0000-00-00 00:00:00"], [None, *["pending"] * 3]),
        ("deleted_at", ["", "NULL", "1/2/26", "1767225600", "0"], [None, None, "unfriended", "unfriended", None]),
        ("valid_to", ["", "2020-01-01 10:00:00+00", "9999-12-31", "infinity"], [None, "unfriended", None, None]),
        ("status,accepted_at", ["accepted,", "pending,"], [None, "pending"]),
        ("type", ["friend", "Blocked", "family", "", "pending"], [None, "block", None, None, "pending"]),
        ("date_deleted,archived_at", [",", "2026-01-01,", ",2026-01-01"], [None, "unfriended", "unfriended"]),
        ("relationship", ["friend", "blocked", "mutual", "pending"], [None, "block", None, "pending"]),
        ("delete_flag,revoked_at,deleted_by", ["0,,", "1,,7", "0,2026-01-01,"], [None, "unfriended", "unfriended"]),
        (
            "deleted_at",
            ["0001-01-01T00:00:00Z", "1970-01-01 08:00:00", "1/1/1900", "1970-01-10"],
            [None] * 3 + ["unfriended"],
        ),
        ("valid_to", ["0001-01-01 00:00:00", "1970-01-01", "1971-01-01"], [None, None, "unfriended"]),
        ("accepted,blocked", ["1,0", "1,1", "0,0"], [None, "block", "pending"]),
    ],
)
def test_unambiguous_values_map_themselves(read, columns, rows, expected):
    assert get_statuses(read(format_rows(columns, rows), user_column="user_id")) == expected


def test_an_expiry_is_compared_in_utc(read):
    times = ["", "2026-03-01 13:00:00+02", "2026-03-01T11:00:00-02:00", "2026-03-01 11:00:00", "2026-03-01T13:00:00Z"]
    reading = read(format_rows("end_date", times), as_of="2026-03-01 12:00:00")
    assert get_statuses(reading) == [None, "unfriended", None, "unfriended", None]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("row_count", [8, 3000], ids=["sampled", "fast path"])
def test_codes_need_a_status_map(read, tmp_path, suffix, row_count):
    codes = [[2, 1, 4, 9][n % 4] for n in range(row_count)]
    records = [{"user_id": n, "friend_id": n + 1, "status": code} for n, code in enumerate(codes)]
    path = tmp_path / f"friends.{suffix}"
    if suffix == "parquet":
        pq.write_table(pa.Table.from_pylist(records), path)
    else:
        path.write_text(format_rows("status", codes) if suffix == "csv" else "\n".join(map(json.dumps, records)))

    assert "(status: 1; status: 2; status: 4; status: 9). Set status_map" in read.read_path(path).error
    assert "(status: 9)" in read.read_path(path, status_map={2: "friend", 1: "pending", 4: "block"}).error
    reading = read.read_path(path, status_map="2=friend,1=pending,4=block,9=ignore")
    assert get_statuses(reading) == [None, "pending", "block"] * (row_count // 4)


@pytest.mark.parametrize("separator", ["\n", "\r\n", ","], ids=["JSON Lines", "with CRLF", "an array"])
def test_a_json_key_that_first_occurs_far_below_the_sample(read, separator):
    records = [{"user_id": n, "friend_id": n + 1} for n in range(3000)]
    records[2500]["blocked_at"] = records[2999]["deleted_at"] = "2026-03-01"
    text = separator.join(map(json.dumps, records))
    reading = read(f"[{text}]" if separator == "," else text, "friends.json")
    assert reading.statuses == {("2500", "2501"): "block", ("2999", "3000"): "unfriended"}, reading.error
    assert read.read_auxiliary(text if separator != "," else f'{{"users": [{text}]}}')[0] == [
        "user_id",
        "friend_id",
        "blocked_at",
        "deleted_at",
    ]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_quoted_line_break_far_below_the_sample_keeps_the_cells_after_it(read, line_end):
    rows = ['"a, b",'] * 3000
    rows[2500] = '"two\n7,8,\nlines",2026-03-01'
    text = format_rows("note,deleted_at", rows).replace("\n", line_end)
    reading = read(text)
    assert get_statuses(reading) == [None] * 2500 + ["unfriended"] + [None] * 499
    _, user_rows = read.read_auxiliary(text)
    assert len(user_rows) == 3000 and ("2500", "2501", "two 7,8, lines", "2026-03-01") in user_rows


def test_stray_quotes_far_below_the_sample_join_no_lines(read):
    assert len(read(format_rows("note", ["x"] * 2000 + ['5 ft 2"', "x"] * 2)).entries) == 2004


def test_a_code_that_was_saved_as_a_float_matches_its_integer(read):
    reading = read(format_rows("status", ["1.0", "0.0", "-1.0", "1"]), status_map="1=friend,0=pending,-1=block")
    assert get_statuses(reading) == [None, "pending", "block", None]


@pytest.mark.parametrize("settings", [{"ignore_columns": "stage,blocked_by"}, {"status_column": "none"}])
def test_columns_that_look_like_statuses_can_be_ignored(read, settings):
    assert get_statuses(read(format_rows("stage,blocked_by", ["done,", "pending,1"]), **settings)) == [None, None]


def test_status_column_picks_the_column_or_none(read):
    text = format_rows("state,kind,deleted_at", ["NY,friend,", "CA,pending,", "TX,friend,2026-01-01"])
    assert "state: ca" in read(text).error
    assert get_statuses(read(text, status_column="kind")) == [None, "pending", "unfriended"]
    assert get_statuses(read(text, ignore_columns="state,kind")) == [None, None, "unfriended"]
    reading = read(text, status_column="none")
    assert get_statuses(reading) == [None] * 3
    assert "ignoring 'state', 'kind', 'deleted_at'" in reading.log
    headerless = read("1,2,accepted\n2,3,blocked\n", shape="pairs", status_column=3)
    assert get_statuses(headerless) == [None, "block"]


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (format_rows("status", ["accepted", ""]), {}, "(status: null)"),
        (format_rows("status", ["pending"]), {}, "Check the statuses"),
        (format_rows("type", ["1", "2"]), {}, "(type: 1; type: 2)"),
        (
            format_rows("type", ["family", "blocked_by", "friend_request"]),
            {},
            "(type: blocked_by; type: friend_request)",
        ),
        (format_rows("stage", ["done", "Pending"]), {}, "has statuses in 'stage'"),
        (format_rows("blocked_by", ["", "1"]), {}, "would be ignored: blocked_by."),
        (format_rows("company_id", ["7"]), {}, "'company_id', which looks like a boundary"),
        (format_rows("status", ["1"]), {"status_map": "1=yes"}, "one of friend, pending, unfriended, block, ignore"),
        (format_rows("note", ["1"]), {"status_map": "1=friend"}, "has no status column"),
        (format_rows("tenant_id", ["7"]), {}, "'tenant_id', which looks like a boundary"),
    ],
)
def test_an_unclear_status_or_boundary_stops_the_build(read, text, settings, message):
    assert message in read(text, **settings).error


def test_a_follower_column_names_the_other_user(read):
    assert read("user_id,follower_id\nstar,fan\nstar,me\n").entries == [("fan", "star"), ("me", "star")]


def test_named_endpoints_win_over_a_row_id_with_the_same_values(read):
    assert read("id,account_id,target_account_id\n1,1,2\n2,2,3\n3,2,4\n").entries == [
        ("1", "2"),
        ("2", "3"),
        ("2", "4"),
    ]


def test_a_directory_key_that_would_be_lost_stops_the_build(read):
    def split_by(key):
        return {f"{key}=a/0.csv": "user_id,friend_id\n1,2\n", f"{key}=b/0.csv": "user_id,friend_id\n2,3\n"}

    assert "the key status in the path" in read(split_by("status")).error
    assert read(split_by("region"), ignore_columns="region").entries == [("1", "2"), ("2", "3")]
    assert read(split_by("export_date")).entries == [("1", "2"), ("2", "3")]


def test_parquet_files_need_the_same_directory_keys_and_id_columns(read, tmp_path):
    def add_file(name, **columns):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        pq.write_table(pa.table(columns), tmp_path / name)
        return read.read_path(tmp_path)

    add_file("status=accepted/0.parquet", user_id=[1], friend_id=[2])
    assert add_file("status=blocked/0.parquet", user_id=[2], friend_id=[3]).statuses == {("2", "3"): "block"}
    assert "the key status in the path" in add_file("old.parquet", user_id=[3], friend_id=[4]).error
    assert "z.parquet has no column friend_id" in add_file("z.parquet", user_id=[4], friendId=[5]).error
