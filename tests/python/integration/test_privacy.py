"""The public file holds nothing that the flags and exclusions protect."""

import random
import shutil
from dataclasses import replace

import duckdb
import pytest
from dbt_driver import Project
from oracle import Graph
from random_graphs import generate_graph, write_csv, write_inputs

from mutuals import MutualsError, Results
from mutuals.database import get_private_path

DEACTIVATED = "gone-7f3a"
PAIRS = "ann-bob bob-cat ann-dan dan-cat hider-secret1 hider-secret2 secret1-eve secret2-eve 007-bob José-bob"
GRAPH = Graph(
    [*(tuple(pair.split("-")) for pair in PAIRS.split()), (DEACTIVATED, "ann"), (DEACTIVATED, "cat")],
    exclusions=[("cat", "ann", "block"), ("ann", "eve", "block"), ("bob", "dan", "dismissed")],
    inactive={DEACTIVATED},
    hiding={"hider"},
    names={DEACTIVATED: "Departed Person"},
)
slow = pytest.mark.slow


def read_tables(built):
    tables = built.fetch_rows("select schema_name || '.' || table_name from duckdb_tables()")
    return {name: built.fetch_rows(f"from {name} order by all") for (name,) in tables}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    directory = tmp_path_factory.mktemp("privacy")
    return Project(directory).build(**write_inputs(GRAPH, directory), max_stored_paths=0)


def test_the_public_file_has_no_private_data(built):
    content = built.db.read_bytes()
    assert b"secret1" in content
    for text in (DEACTIVATED, "Departed Person", "dismissed", "hides_friends", "is_active", "is_discoverable"):
        assert text.encode() not in content, text

    edges = built.fetch_rows("select user_id, friend_id, is_friendship from main_mutuals_graph.graph_mutuals__edges")
    assert [edge for edge in edges if "hider" in edge or not edge[2]] == [("ann", "cat", False)]
    assert built.fetch_rows(
        "select candidate_id, mutual_friend_count, mutual_friends_preview from recommend('hider')"
    ) == [("eve", 2, [])]
    assert built.fetch_rows("select max(node_key) + 1 - count(*) from main_mutuals_graph.graph_mutuals__nodes") == [
        (0,)
    ]


def test_recommend_tells_an_unknown_id_from_a_user_with_no_candidate(built):
    assert built.fetch_rows("from recommend('eve')") == []
    for user in ("nobody", DEACTIVATED):
        with pytest.raises(duckdb.Error, match=f"there is no user {user} in"):
            built.fetch_rows("select count(*) from recommend(?) where rank <= 5", user)


def test_explain_reads_the_private_file_of_the_same_build(built, tmp_path):
    assert get_private_path(built.db).stat().st_mode & 0o777 == 0o600
    with Results(built.db) as results:
        assert results.explain("ann", "cat").outcome == "blocked"

    copy = tmp_path / shutil.copy(built.db, tmp_path)
    with Results(copy) as results, pytest.raises(MutualsError, match=r"explain needs .*mutuals\.private\.duckdb"):
        assert results.mutual_friends("bob", "dan") == ["ann", "cat"]
        results.explain("ann", "cat")
    shutil.copy(built.db, get_private_path(copy))
    with Results(copy) as results, pytest.raises(MutualsError, match="not from the same build"):
        results.explain("ann", "cat")


@slow
@pytest.mark.parametrize(
    ("seed", "settings"),
    [
        (0, {"score": "adamic_adar", "cold_start": True}),
        (1, {"score": "jaccard", "engine": "kernel"}),
        (2, {"score": "triangle_weighted"}),
    ],
)
def test_a_hidden_list_affects_only_its_owners_rows(build, tmp_path, seed, settings):
    rng, graph = random.Random(seed), generate_graph(seed, rules=True)
    visible = [entry for entry in graph.entries if graph.hiding.isdisjoint(entry)]
    hidden = [(user, rng.choice(sorted(graph.people))) for user in sorted(graph.hiding) for _ in range(6)]
    other_graph = replace(graph, entries=visible + hidden + [entry[::-1] for entry in hidden[::2]])
    assert other_graph.people == graph.people

    first, second = (read_tables(build(**write_inputs(each, tmp_path), **settings)) for each in (graph, other_graph))
    assert first["main.recommendations"] != second["main.recommendations"]
    for tables in (first, second):
        del tables["main.graph_summary"]
        for name in ("main.users", "main.recommendations"):
            tables[name] = [row for row in tables[name] if row[0] not in graph.hiding]
    assert first == second


@pytest.mark.parametrize(
    ("name", "typed_id", "real_id"),
    [
        ("users", "Hider", "hider"),
        pytest.param("users", "7", "007", marks=slow),
        pytest.param("exclusions", "JOSE\u0301", "José", marks=slow),
    ],
)
def test_an_id_that_nearly_matches_stops_the_build(build, tmp_path, name, typed_id, real_id):
    header, rows = {
        "users": ("user_id,hides_friends", [("ann", False), (typed_id, True)]),
        "exclusions": ("user_id,other_id,kind", [("ann", typed_id, "block")]),
    }[name]
    settings = write_inputs(Graph(GRAPH.entries), tmp_path) | {name: write_csv(tmp_path / "rule.csv", header, rows)}
    assert f'{name} has the id "{typed_id}", which differs from "{real_id}"' in build(**settings, fails=True).error


@slow
def test_similar_ids_that_both_have_a_row_are_two_people(build, tmp_path):
    graph = Graph(GRAPH.entries, names={"ann": "One", "Ann": "Another"})
    built = build(**write_inputs(graph, tmp_path))
    assert built.fetch_rows("select name, friend_count from users where name is not null") == [
        ("Another", 0),
        ("One", 3),
    ]
