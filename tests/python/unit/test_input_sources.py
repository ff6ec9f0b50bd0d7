"""Standard input, pipes, workbooks, encodings, database files and graph formats."""

import gzip
import io
import json
import os
import sys
import zipfile

import duckdb
import networkx
import openpyxl
import pytest
from click.testing import CliRunner

from mutuals.cli.inspect import inspect
from mutuals.conversion import convert_inputs
from mutuals.errors import MutualsError
from mutuals.inspection import load_layouts

CHINESE = "张三：李四，王五\r\n李四：张三\r\n"
ENTRIES = [("张三", "李四"), ("张三", "王五"), ("李四", "张三")]
GRAPH_WRITERS = {
    "GraphML": networkx.write_graphml,
    "GEXF": networkx.write_gexf,
    "GML": networkx.write_gml,
    "Pajek": networkx.write_pajek,
    "node-link JSON": lambda graph, path: path.write_text(json.dumps(networkx.node_link_data(graph))),
}


def write_workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_other_encodings_are_read_when_named(read, encoding):
    assert (
        read(gzip.compress(CHINESE.encode(encoding)), "friends.txt.gz", converts=True, encoding=encoding).entries
        == ENTRIES
    )


def test_latin_1_is_read_without_conversion(read):
    assert read("José,Zoë\n".encode("latin-1"), encoding="latin-1").entries == [("José", "Zoë")]
    assert "cp1252" in read("Ann,Šimon\n".encode("cp1252"), encoding="latin-1").error


def test_undecodable_standard_input_names_the_option(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CHINESE.encode("gbk"))))
    with pytest.raises(MutualsError, match=r"standard input is not utf-8 text\. If it is text, set encoding"):
        convert_inputs(["-"], "utf-8", tmp_path)


def test_a_pipe_is_copied_by_the_command_and_rejected_by_dbt(read):
    read_end, write_end = os.pipe()
    os.write(write_end, CHINESE.encode())
    os.close(write_end)
    assert "is a pipe" in read.read_path(f"/dev/fd/{read_end}").error
    assert read.read_path(f"/dev/fd/{read_end}", converts=True).entries == ENTRIES
    os.close(read_end)


def test_a_workbook_is_read_as_its_sheet_shows_it(read, tmp_path):
    path = tmp_path / "friends.xlsx"
    rows = [["March export"], [], ["Friend", "User", "Weight"], [7, 8.0, 0.5], ["Lee, Min", 7, 1], [None, 8, 1]]
    book = write_workbook(path, Notes=[["Exported by hand"]], Friends=rows)
    book["Friends"]["A4"].number_format = "000"
    book.save(path)
    assert "has the sheets Notes, Friends. Name one" in read.read_path(path, converts=True).error
    reading = read.read_path(f"{path}#Friends", converts=True)
    assert reading.entries == [("7", "Lee, Min"), ("8", "007")]
    assert reading.issues == [("friends.xlsx#Friends", 6, "the friend is missing")]

    path.write_bytes(path.read_bytes()[:-100])
    assert "may be truncated" in read.read_path(path, converts=True).error


@pytest.mark.parametrize(
    ("value", "message"), [(1234567890123456789, "may have been rounded"), ("=A2", "no cached value")]
)
def test_a_workbook_cell_that_has_lost_its_value_is_an_error(read, tmp_path, value, message):
    write_workbook(tmp_path / "friends.xlsx", Friends=[["user", "friend"], [10**15 - 1, "1" * 19], [2, value]])
    error = read.read_path(tmp_path / "friends.xlsx", converts=True).error
    assert "cell B3" in error and message in error


def test_a_formula_is_read_as_its_cached_value(read, tmp_path):
    write_workbook(tmp_path / "plain.xlsx", Friends=[["user", "friend"], [1, "=1+1"], [3, "=T(1)"]])
    with zipfile.ZipFile(tmp_path / "plain.xlsx") as source, zipfile.ZipFile(tmp_path / "cached.xlsx", "w") as target:
        for name in source.namelist():
            content = source.read(name).replace(b"1+1</f>", b"1+1</f><v>2</v>").replace(b'r="B3"', b'r="B3" t="str"')
            target.writestr(name, content)
    reading = read.read_path(tmp_path / "cached.xlsx", converts=True)
    assert (reading.entries, len(reading.issues)) == ([("1", "2")], 1), reading.error


def test_a_table_of_a_duckdb_file(read, tmp_path):
    path = tmp_path / "app's.duckdb"
    with duckdb.connect(path) as connection:
        connection.execute("create table friendships as select 1 as user_id, 2 as friend_id")
        connection.execute("create schema old; create table old.friendships as select 3 as user_id, [4] as friends")
    assert read.read_path(f"{path}#friendships", converts=True).entries == [("1", "2")]
    assert read.read_path(f"{path}#old.friendships").entries == [("3", "4")]
    assert "Name a table" in read.read_path(path).error
    assert f"cannot read {path}#missing" in read.read_path(f"{path}#missing").error


@pytest.mark.parametrize("format_name", GRAPH_WRITERS)
def test_a_graph_format(read, tmp_path, format_name):
    graph = networkx.DiGraph([("Ann Li", "007", {"weight": 0.5}), ("007", "Zoë", {"weight": 2.0})])
    graph.add_node("alone")
    GRAPH_WRITERS[format_name](graph, tmp_path / "graph")
    reading = read.read_path(tmp_path / "graph")
    assert (reading.entries, reading.users, reading.issues) == (sorted(graph.edges), set(graph), []), reading.error
    assert f" as pairs: {format_name}, " in reading.log and "'weight'" in reading.log.partition("ignoring")[2]


@pytest.mark.parametrize(
    "text",
    [
        '*Vertices 3\n1 "Ann"\n2 "Ann"\n3 "Bo"\n*Edgeslist\n1 2 3\n',
        "*Vertices 3\n*Arcs\n1 2 0.5\n*Edges\n1 3\n",
        '{"nodes": [{"name": "1"}, {"name": "2"}, {"name": "3"}], '
        '"links": [{"source": 0, "target": 1}, {"source": 0, "target": 2}]}',
    ],
)
def test_nodes_with_equal_or_no_labels_stay_distinct(read, text):
    assert read(text).entries == [("1", "2"), ("1", "3")]


@pytest.mark.parametrize("setting", ["input", "users"])
def test_a_file_that_changes_after_detection_is_an_error(read, setting):
    paths = {"input": read.write("A,B\n"), "users": read.write("user_id\nA\n")}
    macros = load_layouts(read.connection, {name: str(path) for name, path in paths.items()})
    macros.validate_files_are_unchanged(macros.get_input(setting))
    with paths[setting].open("a") as file:
        file.write("B")
    with pytest.raises(MutualsError, match="the input changed while the build read it"):
        macros.validate_files_are_unchanged(macros.get_input(setting))


def test_inspect_shows_the_layout_the_ignored_columns_and_the_first_rows(read):
    path = read.write("id;to;from\n1;;Ann\n" + "".join(f"{row};p{row};Bo\n" for row in range(2, 40000)) + "1;2;3;4\n")
    assert CliRunner().invoke(inspect, [str(path), "--rows", "2"]).output.splitlines() == [
        "Layout: pairs: semicolon-separated, header, user 'from', friend 'to', ignoring 'id'",
        "Ignored columns: id",
        "",
        "user  friend  left out",
        "              line 2: the friend is missing",
        "Bo    p2",
    ]
    report = json.loads(CliRunner().invoke(inspect, [str(path), "--json", "--user-column", "id"]).output)
    assert (report["ignored_columns"], report["rows"][1]["user_id"]) == (["from"], "2")
