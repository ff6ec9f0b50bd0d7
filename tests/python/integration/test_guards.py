"""A rebuild of the same graph stops when its inputs look damaged, wherever they are stored."""

import shutil

import pytest
from dbt_driver import ROOT, Project, fetch_rows
from random_graphs import write_csv

RING = [(f"u{index}", f"u{(index + 1) % 20}") for index in range(20)]
BLOCKS = [(f"u{index}", f"u{index + 2}", "block") for index in range(4)]
USERS = [(f"u{index}", index != 9) for index in range(10)]
slow = pytest.mark.slow


def write_inputs(directory, pairs=RING, users=USERS, exclusions=BLOCKS):
    tables = {
        "input": ("user_id,friend_id", pairs),
        "users": ("user_id,is_active", users),
        "exclusions": ("user_id,other_id,kind", exclusions),
    }
    return {
        name: write_csv(directory / f"{name}.csv", header, rows)
        for name, (header, rows) in tables.items()
        if rows is not None
    }


@pytest.fixture(scope="module")
def previous_results(tmp_path_factory):
    directory = tmp_path_factory.mktemp("guards")
    return Project(directory).build(**write_inputs(directory)).db


@pytest.fixture
def db(previous_results, tmp_path):
    return tmp_path / shutil.copy(previous_results, tmp_path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"exclusions": None}, "exclusions is not set, and was"),
        pytest.param({"pairs": RING[:7]}, "from 36 to 14 rows of friendships.", marks=slow),
        pytest.param({"users": None}, "users is not set", marks=slow),
        pytest.param({"users": USERS[:4]}, "users has shrunk by more than half, from 10 to 4 rows", marks=slow),
        pytest.param({"exclusions": []}, "exclusions has shrunk by more than half, from 4 to 0 rows", marks=slow),
        pytest.param({"exclusions": [(*row[:2], "dismissed") for row in BLOCKS]}, "from 4 to 0 blocks", marks=slow),
    ],
)
def test_a_damaged_input_stops_a_rebuild(build, db, changes, message):
    before = db.read_bytes()
    unrelated_override = "allow_privacy_shrink" if "pairs" in changes else "allow_shrink"
    error = build(**write_inputs(db.parent, **changes), **{unrelated_override: True}, fails=True).error
    assert message in error
    assert ("mutuals_allow_shrink" if "pairs" in changes else "mutuals_allow_privacy_shrink") in error
    assert db.read_bytes() == before


@slow
def test_one_error_names_every_problem(build, db):
    error = build(**write_inputs(db.parent, RING[:7], USERS[:4], None), fails=True).error
    assert [line.strip() for line in error.splitlines() if line.strip().startswith(("- ", "If "))] == [
        f"- exclusions is not set, and was {fetch_rows(db, 'select exclusions_input from graph_summary')[0][0]}.",
        "- users has shrunk by more than half, from 10 to 4 rows.",
        "- the build no longer reads exclusions source 1.",
        "If that is right, build with --allow-privacy-shrink (in dbt, mutuals_allow_privacy_shrink: true).",
        "- the graph has shrunk by more than half, from 36 to 14 rows of friendships.",
        "If that is right, build with --allow-shrink (in dbt, mutuals_allow_shrink: true).",
    ]


@slow
def test_rules_whose_ids_stop_matching_stop_a_rebuild(build, tmp_path):
    blocks = [(f"u{index}", f"u{index + 2}", "block") for index in range(10)]
    build(**write_inputs(tmp_path, exclusions=blocks))
    users = [USERS[0], *((f"other-{user}", is_active) for user, is_active in USERS[1:])]
    settings = write_inputs(tmp_path, users=users, exclusions=[(a, f"gone-{b}", kind) for a, b, kind in blocks])
    error = build(**settings, fails=True).error
    assert "only 1 of the 10 rows in users match the friend data, and 10 of 10 did." in error
    assert "only 0 of the 10 blocks in exclusions match the friend data, and 10 of 10 did." in error
    built = build(**settings, allow_privacy_shrink=True)
    assert built.fetch_rows("select matched_user_count, matched_block_count from graph_summary") == [(1, 0)]


@slow
def test_a_rebuild_needs_every_source_and_column_of_a_rule(build, tmp_path):
    statuses = write_csv(tmp_path / "statuses.csv", "user_id,friend_id,status", [(*pair, "accepted") for pair in RING])
    mutes = write_csv(tmp_path / "mutes.csv", "user_id,other_id", [("u0", "u5")])
    settings = write_inputs(tmp_path)
    build(input=statuses, users=settings["users"], exclusions=[settings["exclusions"], f"dismissed={mutes}"])
    write_csv(settings["users"], "user_id", [row[:1] for row in USERS])
    expected = "no longer reads exclusions source 2, input column status, users column is_active."
    assert expected in build(**settings, fails=True).error


@slow
def test_a_graph_whose_friendships_were_mostly_hidden_is_recognised(build, tmp_path):
    settings = write_inputs(tmp_path, users=[(f"u{index}", index < 4) for index in range(20)])
    assert build(**settings).fetch_rows("select friendship_count from graph_summary") == [(6,)]
    assert "users is not set" in build(**settings | {"users": None}, fails=True).error


@slow
def test_the_overrides_publish(build, db):
    built = build(**write_inputs(db.parent, RING[:3], None, None), allow_shrink=True, allow_privacy_shrink=True)
    assert built.fetch_rows("select user_count from graph_summary") == [(4,)]


@slow
def test_an_unrelated_graph_replaces_the_results(build, db):
    built = build(**write_inputs(db.parent, [RING[0], ("x", "y"), ("y", "z")], None, None))
    assert built.fetch_rows("select user_count from graph_summary") == [(5,)]


@slow
def test_auto_may_not_change_the_rule(build, db):
    settings = write_inputs(db.parent) | {"input": db.with_name("lists.txt")}
    settings["input"].write_text("".join(f"{a}:{b}\n{b}:{a}\n" for a, b in RING))
    assert "chose the rule listed instead of either" in build(**settings, fails=True).error
    assert build(**settings, friendship="listed").fetch_rows("select friendship_rule from graph_summary") == [
        ("listed",)
    ]


@slow
@pytest.mark.parametrize(("reciprocated_pairs", "rule"), [(2, "either"), (3, "listed")])
def test_lists_with_under_five_percent_reciprocated_are_undirected(tmp_path, reciprocated_pairs, rule):
    entries = [(index, index + 1) for index in range(100)] + [(index + 1, index) for index in range(reciprocated_pairs)]
    (tmp_path / "lists.txt").write_text("".join(f"u{a}:u{b}\n" for a, b in entries))
    built = Project(tmp_path, "scratch").build("-s", "+int_mutuals__rule", command="run", input=tmp_path / "lists.txt")
    assert built.fetch_rows("select friendship_rule from main_mutuals_work.int_mutuals__rule") == [(rule,)]


@slow
def test_the_example_does_not_replace_real_results(build, db):
    before = db.read_bytes()
    assert "the bundled example would replace the results of" in build(fails=True).error
    assert db.read_bytes() == before


@slow
def test_the_example_replaces_itself_under_another_path(build):
    build(input=ROOT / "examples/qq.txt", top_k=5)
    assert build().fetch_rows("select input, top_k from graph_summary") == [("qq_friend_lists", "10")]


@slow
def test_a_part_of_the_results_is_not_published(build, db):
    before = db.read_bytes()
    assert "published as a whole" in build("-s", "recommendations+", command="run", score="cosine", fails=True).error
    assert db.read_bytes() == before


@slow
def test_tables_that_are_replaced_in_place_stay_consistent(tmp_path):
    project, settings = Project(tmp_path, "scratch"), write_inputs(tmp_path)
    built = project.build(**settings, max_stored_paths=0)
    views = ("friendships", "common_friends", "common_friends_flat", "graph_summary")
    before = [built.fetch_rows(f"from {name} order by all") for name in views]

    error = project.build("-s", "recommendations+", command="run", score="cosine", fails=True, **settings).error
    assert "score is cosine, but the upstream models were built with mutual_count" in error
    assert "exclusions is not set" in project.build(**settings | {"exclusions": None}, fails=True).error
    # A build that is killed before the public tables: every key now belongs to another id.
    write_inputs(tmp_path, [("a", "u7"), *RING])
    project.build("-s", "+int_mutuals__top_k", command="run", **settings)
    assert [built.fetch_rows(f"from {name} order by all") for name in views] == before
