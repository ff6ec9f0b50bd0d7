"""Small files in each form that the reader takes, and the ones at which it must stop."""

import gzip
import io
import json
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

# A names B and C, B names A, and C names nobody.
LISTS = {
    "colon": "A:B,C\nB:A\nC:\n",
    "spaces": "A B C\nB A\nC\n",
    "commas, padded by a spreadsheet": "A,B,C\nB,A,\nC,,\n",
    "dash": "A - B, C\nB - A,\nC - \n",
    "arrow": "A -> B C\nB -> A\nC ->\n",
    "tab and pipes": "A\tB|C\nB\tA\nC\t\n",
    "comma and semicolons": "A,B;C;\nB,A;\nC,\n",
    "full width": "A：B、C\nB：A；\nC：\n",
    "a semicolon after each line": "A: B, C;\nB: A;\nC:;\n",
    "a Chinese full stop": "A：B、C。\nB：A。\nC：\n",
    "a user on two lines, under a title": "Friend list\nA:B\nB:A\nA:C\nC:\n",
    "quoted list": 'id,name,friends\nA,Ann,"B,C"\nB,Bob,A\nC,Cy,\n',
    "bracketed list": "user,friends\nA,\"['B', 'C']\"\nB,['A']\nC,[]\n",
    "a column for each friend": "name,friend 1,friend 2\nA,B,C\nB,A,\nC,,\n",
    "spaces typed for a tab": "A B,C\nB\tA\nC\t\n",
    "a dash for no friends": "A: B, C\nB: A\nC: -\n",
    "Python tuples": "('A', ['B', 'C'])\n('B', ['A'])\n('C', [])\n",
    "Spark's groups": "(A,CompactBuffer(B, C))\n(B,CompactBuffer(A))\n(C,CompactBuffer())\n",
    "a friend on each line of a cell": 'name,friends\r\nA,"B\nC"\r\nB,A\r\nC,\r\n',
    "a form's answers": 'Timestamp,Who?,Likes whom?\n3/1/2026 9:00,A,"B, C"\n3/1/2026 9:05,B,A\n3/2/2026 9:10,C,\n',
    "JSON object": '{\n "A": ["B", "C"],\n "B": ["A"],\n "C": []\n}',
    "JSON Lines": '{"user": "A", "friends": ["B", "C"]}\n{"user": "B", "friends": ["A"]}\n{"user": "C"}\n',
}

# 1 names 2 and 3, and 2 names 3.
PAIRS = {
    "aligned, with weights": "  1    2  0.5\n  1    3  1 # close\n  2    3  2\n",
    "times": "1\t2\t2026-01-01 10:00:00\n1\t3\t2026-01-02 11:00:00\n2\t3\t2026-01-02 12:00:00\n",
    "columns out of order": "weight;TO;FROM\n0,5;2;1\n1,5;3;1\n1,5;3;2\n",
    "a tab after each line": "1,2\t\n1,3\t\n2,3\t\n",
    "unusual header": "left hand|right hand\n1|2\n1|3\n2|3\n",
    "header in a comment": "# Nodes: 3\n# ToNodeId\tFromNodeId\n2\t1\n3 1\n3\t2\n",
    "header in a comment below a title": "Friend export of March\n# weight,to,from\n5,2,1\n5,3,1\n5,3,2\n",
    "title, BOM and all line ends": '\ufeffExport, März\r\r"User ID","Friend ID"\r"1","2"\r\n,\n1,3\n# end\n2,3',
    "Matrix Market": "%%MatrixMarket matrix coordinate integer general\n3 3 3\n1 2 3\n1 3 2\n2 3 1\n",
    "NetworkX": "1 2 {}\n1 3 {'weight': 3, 'at': 1}\n2 3 {}\n",
    "Markdown": "| user | friend |\n|---|---|\n| 1 | 2 |\n| 1 | 3 |\n| 2 | 3 |\n",
    "single quotes": "'1','2'\n'1','3'\n'2','3'\n",
    "tuples": "(1,2)\n(1, 3),\n(2, 3)\n",
    "JSON array": '[{"source": 1, "target": 2}, {"source": 1, "target": 3}, {"source": 2, "target": 3}]',
}
TRIANGLE = [("1", "2"), ("1", "3"), ("2", "3")]

AMBIGUOUS = {
    "a third number": ("0,5,6\n1,6,7\n2,5,7\n", "'0,5,6'", {"shape": "lists"}, ("0", "6")),
    "a name or two": ("user\tfriends\nA\tDi Lee\nB\tEd Wu\n", "'Di Lee'", {"shape": "pairs"}, ("A", "Di Lee")),
    "a header or ids": ("user1,user2\nuser3,user4\n", "'user1,user2'", {"user_column": 1}, ("user1", "user2")),
    "a kind of tie": ("A,knows,B\nB,knows,C\nA,knows,C\n", "'A,knows,B'", {"friend_column": 3}, ("A", "B")),
    "the list first": ("B,C\tA\nA,C\tB\nA\tC\n", "'B,C'", {"user_column": 2}, ("A", "C")),
    "sizes or a pair": ("5 4\n1 2\n1 3\n2 3\n4 5\n", "'5 4'", {"user_column": 1}, ("5", "4")),
    "a person or a gap": ("1,2\n1,3\n2,3\n4,NULL\n", "'NULL'", {"shape": "pairs"}, ("4", "NULL")),
    "pandas' header or a pair": ("0,1\n7,8\n7,9\n8,9\n", "'0,1'", {"user_column": 1}, ("0", "1")),
    "a count or a friend": (
        "5 2 6 7\n6 1 5\n7 2 5 8\n8 1 7\n",
        "'5 2 6 7'",
        {"shape": "lists", "friend_column": 3},
        ("5", "6"),
    ),
    "a person or nobody": ("A:B\nB:A\nC:(none)\n", "'(none)'", {"shape": "lists"}, ("C", "(none)")),
    "a row id or a user": (
        "1,11,12,2026-01-01\n2,11,13,2026-01-02\n3,12,13,2026-01-02\n4,13,14,2026-01-03\n",
        "'1,11,12,2026-01-01'",
        {"user_column": 2, "friend_column": 3},
        ("11", "12"),
    ),
    "a row id that is also a user's id": (
        "id,owner_ref_id,friend_id\n1,2,1\n2,3,1\n3,3,2\n",
        "id, owner_ref_id, friend_id",
        {"user_column": "owner_ref_id"},
        ("3", "2"),
    ),
    "a name or a friend": (
        "0 Ann 1 2\n1 Bo 0\n2 Cy 0 3\n3 Di 2\n",
        "'Ann'",
        {"shape": "lists", "friend_column": 3},
        ("0", "2"),
    ),
    "a marker or a friend": ("A B C -1 -1\nB A -1 -1\nC A -1 p -1\n", "'-1'", {"shape": "lists"}, ("A", "-1")),
    "a null word among names": ("A,B\nB,C\nC,None\nA,None\n", "'None'", {"shape": "pairs"}, ("A", "None")),
    "sizes or a weighted loop": ("4 4 3\n1 2 .5\n1 3 .5\n3 4 .5\n", "'4 4 3'", {"user_column": 1}, ("4", "4")),
    "integers saved as floats": ("user,friend\n1.0,2.0\n2.0,3.0\n", "2.0", {"shape": "pairs"}, ("1.0", "2.0")),
    "a float among integers": ("1,2\n2,3\n3,4\n4,1.0\n", "1.0", {"shape": "pairs"}, ("4", "1.0")),
    "a date or a friend": ("A,2026-01-02\nB,2026-01-03\n", "'2026-01-02'", {"shape": "pairs"}, ("A", "2026-01-02")),
    "unknown columns": ("p,q,r\n1,2,3\n1,3,4\n", "p, q, r", {"user_column": "r", "friend_column": "P"}, ("3", "1")),
}

CHAIN = "".join(f"{user},{user + 1}\n" for user in range(3000))


def compress_zstd(text):
    return pa.compress(text.encode(), "zstd", asbytes=True)


def write_parquet(**columns):
    pq.write_table(pa.table(columns), buffer := io.BytesIO())
    return buffer.getvalue()


REFUSED = {
    "header.csv": ("user,friend\n", "holds no friendship"),
    "selves.csv": ("A,A\nB,B\n", "holds no friendship"),
    "wide.csv": ("user,friend\nA,B\nLee, Min,B\n", "line 3 of"),
    "quote.csv": ('user,friend\r\nA,B\r\nA,"C\r\n', "line 3 of"),
    "tuples.txt": ("(A, B)\n(B, C)\n(C, D", "line 3 of"),
    "late.csv": (CHAIN + "7;8\n", "line 3001 of"),
    "typo.txt": ("A: B, C\nB, A, C\nC: A, B\nD: A, B\n", "line 2 of"),
    "typo.tsv": ("A\tB\nA\tC\nB, C\nC\tD\n", "line 3 of"),
    "wrapped.txt": ("A: B, C,\n   D\nB: A, C\nC: A, B\n", "line 2 of"),
    "box.txt": ("┌───┬───┐\n│ A │ B │\n└───┴───┘\n", "drawn table"),
    "no_edges.json": ('{"directed": false, "nodes": [{"id": 1}], "edges": []}', "holds no friendship"),
    "nested.json": ('{"nodes": [{"id": 1}], "edges": [{"data": {"source": 1, "target": 1}}]}', "one record a row"),
    "columns.json": ('{"source": [1, 2], "target": [2, 3]}', "one record a row"),
    "cut.json": ('[{"source": 1, "target": 2},\n{"source"', "truncated"),
    "picture.png": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "is not utf-8 text"),
    "gbk.csv": (CHAIN.encode() + "张三,李四\n".encode("gbk"), "set encoding"),
    "cut.csv.gz": (gzip.compress(CHAIN.encode())[:-900], "truncated"),
    "cut.csv.zst": (compress_zstd(CHAIN)[:-900], "truncated"),
    "cut.parquet": (write_parquet(user=[1], friend=[2])[:-20], "truncated"),
    "cut.jsonl": ('{"user": "A", "friend": "B"}\n{"user": "A",\n', "line 2 of"),
    "cut.mtx": (
        "%%MatrixMarket matrix coordinate pattern general\n9 9 4000\n" + CHAIN.replace(",", " "),
        "announces 4000",
    ),
    "rounded.csv": ("user,friend\n1.23457E+17,5\n", "may have rounded"),
    "matrix.csv": (",A,B,C\nA,0,1,1\nB,1,0,0\nC,1,0,0\n", "adjacency matrix"),
    "weights.csv": (
        ",A,B,C,D,E\nA,0,2,0,0,0\nB,2,0,3,0,0\nC,0,3,0,0,0\nD,0,0,0,0,7\nE,0,0,0,7,0\n",
        "adjacency matrix",
    ),
    "matrices.txt": ("2\n3\n0 1 0\n0 0 1\n0 0 0\n3\n0 1 1\n1 0 0\n1 0 0\n", "adjacency matrix"),
    "cut.gexf": ('<?xml version="1.0"?>\n<gexf a="b">\n', "as GEXF"),
    "page.html": ("<!doctype html>\n<table>\n", "XML or HTML, a format that is not supported"),
    "graph.dot": ("graph friends {\n  a -- b;\n}\n", "DOT, a format that is not supported"),
    "dump.sql": ("INSERT INTO friends VALUES (1,2),(2,3);\n", "SQL, a format that is not supported"),
    "app.db": (b"SQLite format 3\0" + bytes(100), "--source-url sqlite:///app.db"),
    "metis.graph": ("5 6\n2 3\n1 3 4\n1 2 4 5\n2 3\n3\n", "METIS graph, a format that is not supported"),
    "corrupt.csv.gz": (b"1,2\n2,3\n", "corrupt"),
}


@pytest.mark.parametrize("form", LISTS)
def test_lists(read, form):
    reading = read(LISTS[form])
    assert reading.entries == [("A", "B"), ("A", "C"), ("B", "A")], reading.error
    assert " as lists: " in reading.log and not reading.issues


@pytest.mark.parametrize("form", PAIRS)
def test_pairs(read, form):
    reading = read(PAIRS[form])
    assert reading.entries == TRIANGLE, reading.error
    assert " as pairs: " in reading.log and not reading.issues


@pytest.mark.parametrize("form", AMBIGUOUS)
def test_an_ambiguous_file_shows_the_line_and_the_setting_that_decides(read, form):
    text, shown, settings, entry = AMBIGUOUS[form]
    error = read(text).error
    assert "cannot tell" in error and shown in error and all(name in error for name in settings)
    assert entry in read(text, **settings).entries


@pytest.mark.parametrize("name", REFUSED)
def test_an_unreadable_file_stops_the_build_and_is_named(read, name):
    content, why = REFUSED[name]
    error = read(content, name).error
    assert name in error and why in error


def test_a_space_follows_a_user_who_is_only_ever_named_first(read):
    assert read("E B|D\nB A|D\n").entries == [("B", "A"), ("B", "D"), ("E", "B"), ("E", "D")]


def test_ids_are_kept_as_typed(read):
    reading = read('007,7\nnull,NA\n"Lee, Min","Bo ""Ace"" Li"\n Mary Ann ,urn:u:1\n"#1",{{ 1 }}\n')
    expected = [("007", "7"), ("null", "NA"), ("Lee, Min", 'Bo "Ace" Li'), ("Mary Ann", "urn:u:1"), ("#1", "{{ 1 }}")]
    assert reading.entries == sorted(expected)


def test_the_build_reports_how_it_read_the_file_and_what_it_left_out(read):
    reading = read("Target;Source\r\nA;\r\n\r\n;B\r\n\\N;B\r\nA;B\r\n", "gaps.csv")
    assert reading.entries == [("B", "A")]
    assert reading.issues == [
        ("gaps.csv", 2, "the user is missing"),
        ("gaps.csv", 4, "the friend is missing"),
        ("gaps.csv", 5, "the friend is missing"),
    ]
    how, left_out = reading.log.splitlines()
    assert how.endswith("gaps.csv as pairs: semicolon-separated, header, user 'Source', friend 'Target'.")
    assert "left out 3 input rows" in left_out


def test_a_bare_dash_is_nobody_and_a_quoted_one_is_an_id(read):
    reading = read("user,friend\n" + CHAIN.replace(",", ",p") + 'A,-\nB,—\nC,"-"\n')
    assert [line for _, line, _ in reading.issues] == [3002, 3003] and ("C", "-") in reading.entries


def test_a_directory_may_mix_headers_archives_and_parquet(read):
    reading = read(
        {
            "a.csv.gz": gzip.compress(b"user,friend\n1,2\n"),
            "day 2/b[1].csv.zst": compress_zstd("friend,user\n3,1\n4,\n"),
            "c.parquet": write_parquet(user=[2], friend=[3]),
            "README.md": "Our export",
            "_SUCCESS": "",
        }
    )
    assert (reading.entries, reading.issues) == (TRIANGLE, [("b[1].csv.zst", 3, "the user is missing")])


def test_utf_16_is_read_when_named(read):
    content = "user\tfriend\r\n张三\tÉmile\r\n".encode("utf-16")
    assert "set encoding" in read(content).error
    assert read(content, encoding="utf-16").entries == [("张三", "Émile")]


def test_irregular_lines_far_below_the_sample_of_pairs(read):
    reading = read("user,friend\r\n" + CHAIN + '007, 7\r\n"Lee, Min",5\r\n\r\n# note\r\n8,\r\nuser,friend\r\n9,ann')
    chain = [tuple(line.split(",")) for line in CHAIN.split()]
    assert reading.entries == sorted([*chain, ("007", "7"), ("Lee, Min", "5"), ("9", "ann")])
    assert reading.issues == [("friends.txt", 3006, "the friend is missing")]


@pytest.mark.parametrize("row", ['"{}", "{}"', "u{}\tu{}\t0.5"])
def test_no_row_is_lost_or_doubled_between_the_fast_and_the_slow_path(read, row):
    lines = [row.format(user, user + 1) for user in range(3000)]
    odd = ["\ufeff" + lines[0], lines[1] + "\x1a", " " + lines[2], lines[3].replace('"', "").removesuffix("\t0.5")]
    reading = read({"a.csv": "\n".join(lines), "b.csv": "\ufeff" + "\n".join(lines + odd)})
    assert reading.entries == sorted(tuple(re.findall(r"u?\d+", line)[:2]) for line in lines * 2 + odd), reading.error


def test_irregular_lines_far_below_the_sample_of_lists(read):
    friends = {str(user): [str(user + 1), str(user + 2)] for user in range(3000)}
    text = "".join(f"{user}\t{','.join(names)}\n" for user, names in friends.items())
    reading = read(text + "5000\t\n007 1, 2,\n\t3,4\n")
    friends["007"] = ["1", "2"]
    assert reading.entries == sorted((user, friend) for user, names in friends.items() for friend in names)
    assert "5000" in reading.users and reading.issues == [("friends.txt", 3003, "the user is missing")]


def test_a_list_far_below_single_friends_is_not_taken_for_one_name(read):
    text = "".join(f"p{user}\tp{user + 1}\n" for user in range(3000)) + "hub\tp1,p2\n"
    assert "line 3001 of" in read(text).error
    assert read(text, shape="lists").entries[:2] == [("hub", "p1"), ("hub", "p2")]


@pytest.mark.slow
@pytest.mark.parametrize("form", ["hub:{}\nA:hub\n", 'user,friends\nhub,"{}"\nA,hub\n', "A,hub\nhub,{}\n", "json"])
def test_a_line_with_a_million_friends(read, form):
    friends = [f"p{number}" for number in range(1_000_000)]
    text = json.dumps({"hub": friends, "A": ["hub"]}) if form == "json" else form.format(",".join(friends))
    reading = read(text)
    assert reading.entries == [("A", "hub"), *(("hub", friend) for friend in sorted(friends))], reading.error


@pytest.mark.slow
@pytest.mark.parametrize(("lines_above", "megabytes", "end"), [(1, 70, "\n"), (0, 140, ""), (3000, 140, "")])
def test_a_line_past_the_limit_is_rejected(read, lines_above, megabytes, end):
    assert "over 64 MiB" in read("1,2\r\n" * lines_above + "2," * (megabytes * 500_000) + end).error


@pytest.mark.slow
def test_millions_of_short_rows_do_not_hide_a_line_past_the_limit(read):
    assert "over 64 MiB" in read("1,2\n" * 15_000_000 + "2," * 70_000_000 + "\n1,2\n").error


@pytest.mark.slow
@pytest.mark.parametrize(("megabytes", "end"), [(70, ""), (100, "\n"), (200, "\n1,2\n")])
def test_a_compressed_line_past_the_limit_is_rejected(read, megabytes, end):
    text = "1,2\n" * 3000 + "2," * (megabytes * 500_000) + end
    assert "over 64 MiB" in read(gzip.compress(text.encode(), 1), "friends.csv.gz").error


@pytest.mark.parametrize("delimiter", [",", ":"])
@pytest.mark.parametrize("first_id", [0, 10**18])
def test_long_numbers_far_below_the_sample(read, delimiter, first_id):
    ids = [str(limit + offset) for limit in (10**9, 2**31, 10**18, 9 * 10**18, 2**63, 10**19) for offset in (-1, 0)]
    pairs = (
        [(str(user), str(user + 1)) for user in range(first_id, first_id + 1500)]
        + [(each, "1") for each in ids]
        + [("2", each) for each in ids]
    )
    assert read("".join(f"{user}{delimiter}{friend}\n" for user, friend in pairs)).entries == sorted(pairs)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("A=B,C\nB=A,C\nC=A,B\n", "'A=B'"),
        ("1. Ann: Bob, Cy\n2. Bob: Ann, Cy\n3. Cy: Ann\n", "'1. Ann'"),
        ("Ann:\nBob, Cy\nBob:\nAnn, Cy\nCy:\nAnn, Bob\n", "'Ann:'"),
        ("Friends of Ann: Bob, Cy\nFriends of Bob: Ann, Cy\nFriends of Cy: Ann\n", "'Friends of Ann'"),
        ("张三的好友：李四、王五\n李四的好友：张三、王五\n王五的好友：张三\n", "'张三的好友'"),
        ("Ann,Bob,Cy,Di\nBob,Ann;Cy\nCy,Ann\nDi,Ann,Bob\n", "'Ann;Cy'"),
        ("Ann Bob,Cy\nBob Ann,Cy\nCy,Ann,Bob\nDi Ann,Bob\n", "'Ann Bob'"),
        ("Ann: Bob/Cy\nBob: Ann/Cy\nCy: Ann\n", "'Bob/Cy'"),
        ("Ann: Bob and Cy\nBob: Ann\nCy: Ann\n", "'and'"),
        ("Ann Li: Bo Wu and Cy Ng\nBo Wu: Ann Li\nCy Ng: Ann Li\n", "'Bo Wu and Cy Ng'"),
        ("Row(user='A', friend='B')\nRow(user='B', friend='C')\n", "Row(user='A'"),
        ("Ann Li Bo Wu\nAnn Li Cy Ng\nBo Wu Cy Ng\n", "'Ann Li Bo Wu'"),
        ("Ann Bo {}\nAnn Cy Ng {}\n", "'Ann Cy Ng {}'"),
    ],
)
def test_cells_that_are_more_or_less_than_an_id_stop_the_build(read, text, shown):
    error = read(text).error
    assert "cannot tell" in error and shown in error and "set shape" in error


@pytest.mark.parametrize("prefix", ["", "p"])
def test_a_wrong_delimiter_after_a_user_far_below_the_sample_stops_the_build(read, prefix):
    lines = [f"{prefix}{user}\t{prefix}{user + 1}, {prefix}{user + 2}\n" for user in range(3000)]
    lines[2500] = lines[2500].replace("\t", ", ")
    assert "line 2501 of" in read("".join(lines)).error


def test_punctuation_in_ids_that_hold_no_other_id_are_kept(read):
    entries = [("eu/ann", "us/bob"), ("f(x)", "R&D"), ("us/bob", "Bo Jr."), ("x'); --", "y'); --")]
    assert read("".join(f"{user}\t{friend}\n" for user, friend in entries)).entries == entries


@pytest.mark.parametrize("text", ["0,1\nAnn,Bob\nBob,Cy\n", '"V1" "V2"\n"1" "Ann" "Bob"\n"2" "Bob" "Cy"\n'])
def test_the_default_headers_of_pandas_and_r(read, text):
    assert read(text).entries == [("Ann", "Bob"), ("Bob", "Cy")]


def test_a_lone_quoted_friend_is_one_id_where_each_id_has_its_own_quotes(read):
    reading = read('user\tfriends\nA\tB,"Lee, Min"\nB\t"Lee, Min"\n"Lee, Min"\tA,B\n')
    assert reading.users == {"A", "B", "Lee, Min"}, reading.error


def test_a_line_break_in_a_name_is_a_space(read):
    assert read('user,friend\nAnn,"Bo\nWu"\nBo Wu,Cy\n').entries == [("Ann", "Bo Wu"), ("Bo Wu", "Cy")]


def test_a_quoted_list_longer_than_the_sampled_prefix_is_split(read):
    friends = [f"f{number}" for number in range(5000)]
    reading = read(f'user_id,friends\nA,"B, C"\nB,"A, {", ".join(friends)}"\n')
    assert reading.entries == sorted([("A", "B"), ("A", "C"), ("B", "A"), *(("B", friend) for friend in friends)])


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("row", "header"), [("{},{}", "a,b"), ("u{},u{}", "user,friend"), ("u{}:u{}", "user:friends")])
def test_the_preamble_of_a_large_file_is_skipped_by_line_number(read, line_end, row, header):
    rows = [row.format(user, user + 1) for user in range(1100)]
    reading = read(line_end.join(["", "Export,March", "", '# a "comment', header, *rows, header, ""]))
    assert reading.entries == sorted(tuple(re.split("[,:]", line)) for line in rows), reading.error


def test_an_entry_that_equals_the_size_line_is_kept(read):
    reading = read("%%MatrixMarket matrix coordinate integer general\n2 2 2\n1 2 1\n2 2 2\n")
    assert reading.entries == [("1", "2"), ("2", "2")], reading.error
