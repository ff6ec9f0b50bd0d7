"""Titles, unknown headers, totals and notes are never read as people, and people are never taken for them."""

import pytest

FEW = [("Ann", "Bob"), ("Ann", "Cy"), ("Bob", "Cy"), ("Cy", "Di")]
GRAPHS = {
    "a few names": FEW,
    "a few numbers": [("1", "2"), ("1", "3"), ("2", "3"), ("3", "4")],
    "many names": sorted((f"p{user}", f"p{user + step}") for user in range(600) for step in (1, 2)),
    "many numbers": sorted((str(user), str(user + step)) for user in range(600) for step in (1, 2)),
}
for_each_graph = pytest.mark.parametrize("entries", GRAPHS.values(), ids=GRAPHS)


def format_pairs(entries):
    return "".join(f"{user},{friend}\n" for user, friend in entries)


def format_lists(entries, first=":", between=","):
    friends = {}
    for user, friend in entries:
        friends.setdefault(user, []).append(friend)
    return "".join(f"{user}{first}{between.join(named)}\n" for user, named in friends.items())


def get_people(entries):
    return {person for entry in entries for person in entry}


@for_each_graph
@pytest.mark.parametrize(("write", "footer"), [(format_pairs, "Total,4"), (format_lists, "Source: class survey")])
def test_a_closing_footer_is_left_out_and_listed(read, entries, write, footer):
    text = write(entries) + footer
    reading = read(text)
    assert (reading.entries, reading.users) == (entries, get_people(entries)), reading.error
    assert reading.issues == [
        ("friends.txt", text.count("\n") + 1, "it was taken for a total or a note about the data")
    ]


def test_a_database_shell_s_table_with_subtotals(read):
    reading = read(" source | target\n-----+-----\n Ann | Bob\n Ann Total | 1\n Bob | Cy\nSource: the app\n(2 rows)\n")
    assert reading.entries == [("Ann", "Bob"), ("Bob", "Cy")], reading.error
    assert [line for _, line, _ in reading.issues] == [4, 6, 7]


@for_each_graph
def test_a_person_called_total_keeps_their_friends(read, entries):
    more = [(entries[0][0], "Total"), ("Total", "4")]
    reading = read(format_pairs(entries + more))
    assert (reading.entries, reading.issues) == (sorted(entries + more), [])


@pytest.mark.parametrize(
    ("text", "entry"),
    [
        ("Date: Mori Oda\nMori: Oda\nOda: Mori\n", ("Date", "Oda")),
        ("Ann Li: Bo Wu\nBo Wu: Ann Li, Cy Ng\nKen Date: Ann Li, Bo Wu\n", ("Ken Date", "Bo Wu")),
        ("Data,Worf,Riker,Troi\nAnn,Bob,Cy\nBob,Ann\nCy,Ann\n", ("Data", "Riker")),
        ("Class rep: Ann,Bob\nAnn: Bob\nBob: Ann\n", ("Class rep", "Bob")),
        ("admin\t2,3\n2\t3\n", ("admin", "3")),
        ("#N/A\t2,3\n2\t3\n", ("#N/A", "3")),
        ("X,Y\nA,B\nB,C\nA,C\n", ("X", "Y")),
        ("Ann,Bob\nCy,Di\nEd,Flo\nCy,Gus\n", ("Ann", "Bob")),
        (format_pairs(FEW) + "Count Basie,Jan van Dyk\n", ("Count Basie", "Jan van Dyk")),
    ],
)
def test_an_entry_that_stands_apart_is_still_an_entry(read, text, entry):
    reading = read(text)
    assert entry in reading.entries and not reading.issues, reading.error


@pytest.mark.parametrize(
    ("title", "delimiters"),
    [
        ("Friends: March export", (":", ",")),
        ("Friend lists\nClass: 7b\n", (": ", ", ")),
        ("Friendships", ("\t", ",")),
        ("Friend lists of class 7b", (" ", " ")),
    ],
)
def test_a_title_that_is_shaped_like_a_list_is_skipped(read, title, delimiters):
    reading = read(f"{title}\n{format_lists(FEW, *delimiters)}")
    assert (reading.entries, reading.users, reading.issues) == (FEW, get_people(FEW), []), reading.error
    assert f"passing over '{title.splitlines()[0]}'" in reading.log


@pytest.mark.parametrize(
    ("top", "write", "entries"),
    [
        ("Giver,Taker", format_pairs, FEW),
        ("wer,wen", format_pairs, [("Ann", "Bob"), ("Cy", "Di")]),
        ("Reviewer,Author", format_pairs, [("Ann", "Bob"), ("Cy", "Di")]),
        ("Name,Pal", format_pairs, [("Ann", "Bob"), ("Cy", "Di")]),
        ("Friend export\nwer,wen", format_pairs, GRAPHS["many names"]),
        ("wer:wen", format_lists, GRAPHS["many names"]),
    ],
)
def test_an_unknown_header_above_names_stops_the_build(read, top, write, entries):
    header = top.splitlines()[-1]
    text, (user, friend) = f"{top}\n{write(entries)}", header.replace(":", ",").split(",")
    error = read(text).error
    assert f"'{header}'" in error and "Set user_column" in error
    assert read(text, user_column=user).entries == entries
    assert read(text, user_column=1).entries == sorted([*entries, (user, friend)])


def test_user_column_keeps_a_first_row_that_reads_like_a_title(read):
    assert ("The Data Team", "The Graph Lab") in read(
        format_pairs([("The Data Team", "The Graph Lab"), *FEW]), user_column=1
    ).entries


def test_an_unknown_header_in_a_later_file_stops_the_build(read):
    assert "'wer,wen'" in read({"a.csv": "user,friend\n" + format_pairs(FEW), "b.csv": "wer,wen\nDi,Ed\n"}).error


@pytest.mark.parametrize("entries", [FEW, GRAPHS["many numbers"]], ids=["few", "many"])
@pytest.mark.parametrize("line", [("Friend ID", "User ID"), ("Checked twice", "all correct"), ("Median", "2")])
def test_a_second_header_a_sentence_or_a_figure_stops_the_build(read, entries, line):
    text = "user,friend\n" + format_pairs([*entries, line, entries[0]])
    error = read(text).error
    assert ", ".join(line) in error and "set shape" in error
    assert line in read(text, shape="pairs").entries
