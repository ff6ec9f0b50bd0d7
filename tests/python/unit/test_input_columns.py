"""The choice of columns in application tables, in text and in Parquet, and the report of the ignored ones."""

from pathlib import Path

import duckdb
import pytest

from mutuals.reader.names import match_endpoint_names

FIXTURES = Path(__file__).parents[1] / "fixtures" / "input"
# People, unordered pairs of any status, and a part of the log.
TABLES = {
    "row_id_as_user_column.csv": (5, 6, "status 'is_confirmed', ignoring 'id', 'is_limited', 'date_created'."),
    "status_column.csv": (5, 8, "status 'status', 'accepted_at', ignoring 'friendship_id', 'requested_at'."),
    "plural_friend_column.csv": (5, 5, "user 'User_id', friend 'Friends_User_id', ignoring 'Friend_id', 'Start_date'."),
    "plural_friend_column_two_columns.csv": (5, 5, " as pairs: "),
    "long_quoted_list.csv": (5003, 5002, " as lists: "),
    "uid_from_to.csv": (5, 5, "ignoring 'BDate', 'BType'."),
    "neo4j_admin_header.csv": (5, 5, "user ':START_ID(Person)', friend ':END_ID(Person)'"),
}
FILES = TABLES | {"size_line_no_banner.mtx": (5, 5, " as pairs: "), "node_link.json": (5, 5, "node-link JSON")}
REJECTED = {
    "friends_string_none.json": "'None'",
    "equal_length_lists.csv": "Set shape",
    "adjacency_list_ids_with_spaces.txt": "cannot tell which words",
    "javascript_archive.js": "not supported",
}


def write_parquet(directory, query):
    duckdb.sql(query).write_parquet(str(directory / "friends.parquet"))
    return directory / "friends.parquet"


@pytest.mark.parametrize("name", FILES)
def test_fixture(read, name):
    reading = read.read_path(FIXTURES / name)
    assert reading.size == FILES[name][:2], reading.error
    assert FILES[name][2] in reading.log


@pytest.mark.parametrize("name", TABLES)
def test_a_table_is_read_like_its_text(read, tmp_path, name):
    reading = read.read_path(write_parquet(tmp_path, f"from '{FIXTURES / name}'"))
    assert reading.entries == read.read_path(FIXTURES / name).entries, reading.error
    assert TABLES[name][2] in reading.log


@pytest.mark.parametrize("name", REJECTED)
def test_rejected_fixture(read, name):
    assert REJECTED[name] in read.read_path(FIXTURES / name).error


@pytest.mark.parametrize(
    "header",
    [
        "userid friendid",
        "FromNodeId ToNodeId",
        "id_1 id_2",
        "personA personB",
        "用户编号 好友编号",
        "sender_uuid receiver_uuid",
    ],
)
def test_names_are_matched_by_their_tokens(header):
    user, friend = header.split()
    assert match_endpoint_names(["friend_count", friend, "start_date", user])[:2] == ([3], [1])


@pytest.mark.parametrize("header", ["id,requestee_ref_id,friend_id", "id,friend1,friend2", "n,giver,taker"])
def test_a_row_id_is_not_the_user(read, header):
    reading = read(f"{header}\n1,11,12\n2,11,13\n3,12,13\n")
    assert reading.entries == [("11", "12"), ("11", "13"), ("12", "13")], reading.error


def test_an_ascending_id_is_the_user_if_friends_refer_to_it(read):
    assert read("id,name,friend_id\n1,Ann,2\n2,Bo,3\n3,Cy,1\n").entries == [("1", "2"), ("2", "3"), ("3", "1")]
    assert read("id,friend1,friend2\n1,2,3\n2,1,3\n3,1,2\n").size == (3, 3)


def test_ignored_columns_with_no_header_are_named_by_number(read):
    assert read("1 2 0.5 1700000000\n1 3 0.2 1700000001\n").log.endswith("ignoring column 3, column 4.")


@pytest.mark.parametrize("extension", ["csv", "parquet", "jsonl"])
def test_a_list_below_the_sample_of_a_plural_column_stops_the_build(read, tmp_path, extension):
    path = tmp_path / f"friends.{extension}"
    rows = "select 'p' || range as user_id, if(range < 1500, 'p' || range + 1, 'p1;p2') as friends from range(1501)"
    duckdb.execute(f"copy ({rows}) to '{path}'")
    assert "p1;p2" in read.read_path(path).error
    assert {("p1500", "p1"), ("p1500", "p2")} < set(read.read_path(path, shape="lists").entries)


@pytest.mark.parametrize("friends", ["nullif(range + 1, 8)", "if(range = 7, [], [range + 1])"])
def test_the_fast_path_of_a_table_keeps_its_irregular_rows(read, tmp_path, friends):
    reading = read.read_path(
        write_parquet(tmp_path, f"select nullif(range, 5) as user, {friends} as friend from range(1500)")
    )
    assert reading.entries == sorted((str(user), str(user + 1)) for user in range(1500) if user not in (5, 7))
    assert [line for _, line, _ in reading.issues] == ([6] if "[" in friends else [6, 8])


@pytest.mark.parametrize(
    "content",
    [
        'user_id,name\n1,"Li, Ann"\n2,\n',
        "Our users: March\n\nuser_id;name\n1;Li, Ann\n# checked\n2;\n",
        " user_id |  name\n---------+---------\n       1 | Li, Ann\n       2 | \n(2 rows)\n\n",
        "# user_id\tname\n1\tLi, Ann\n2\n",
        '{"user_id": 1, "name": "Li, Ann"}\n{"user_id": 2}\n',
        '[{"user_id": 1, "name": "Li, Ann"}, {"user_id": 2, "name": ""}]',
    ],
)
def test_an_auxiliary_input_has_the_columns_of_its_header(read, content):
    assert read.read_auxiliary(content) == (["user_id", "name"], [("1", "Li, Ann"), ("2", None)])


def test_an_auxiliary_line_that_is_wider_than_the_header_stops_the_build(read):
    with pytest.raises(duckdb.Error, match=r"line 3 of .* more than the 2 columns"):
        read.read_auxiliary("user_id,name\n1,Ann\n2,Li, Bo\n")


@pytest.mark.parametrize(
    ("weight", "expected"), [("2", 2), ('"1,5"', 1.5), ("", None), ("-1", "error"), ('"1,500"', "error")]
)
def test_a_weight_is_a_number_that_is_not_negative(read, weight, expected):
    reading = read(f"user_id,friend_id,messages\na,b,{weight}\nb,c,1\n", weight_column="messages")
    if expected == "error":
        assert "cannot read the weight" in reading.error
    else:
        assert read.connection.sql("select entry_weight from stg_mutuals__entries").fetchall() == [(expected,), (1,)]


def test_a_point_before_three_digits_is_ambiguous_in_a_semicolon_file(read):
    assert "weight 1.200" in read("user_id;friend_id;messages\na;b;1.200\nb;c;3,5\n", weight_column="messages").error
