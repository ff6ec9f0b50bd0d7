"""The data tests that guard every build each fail on a planted violation."""

import shutil

import duckdb
import pytest
from dbt_driver import Project
from oracle import Graph
from random_graphs import write_inputs

SELF_OR_FRIEND = "nobody_is_recommended_to_themselves_or_a_friend"
RANKS = "ranks_run_from_one_without_gaps"
EXCLUDED = "no_barred_pair_is_recommended"
NAMED = "no_hidden_or_inactive_user_is_named"

GRAPH = Graph(
    [("hub", leaf) for leaf in ["ann", "bob", "cat", "dan", "eve", "fay", "gus", "gone", "shy", "private"]],
    exclusions=[("ann", "bob", "block"), ("ann", "cat", "pending"), ("ann", "dan", "dismissed")],
    inactive={"gone"},
    undiscoverable={"shy"},
    hiding={"private"},
)


def insert_recommendation(user, change, rank=1):
    return f"update recommendations set {change} where user_id = '{user}' and rank = {rank}"


def insert_friendship(user, friend):
    return (
        "create table planted as from friendships; "
        f"create or replace view friendships as from planted union all select '{user}', '{friend}'"
    )


VIOLATIONS = [
    (SELF_OR_FRIEND, insert_recommendation("ann", "candidate_id = 'ann'")),
    (SELF_OR_FRIEND, insert_recommendation("ann", "candidate_id = 'hub'")),
    (SELF_OR_FRIEND, insert_recommendation("ann", "user_id = 'hub'")),
    (RANKS, "delete from recommendations where user_id = 'ann' and rank = 1"),
    (RANKS, "delete from recommendations where user_id = 'ann' and rank = 2"),
    (RANKS, insert_recommendation("ann", "rank = 3", rank=2)),
    (EXCLUDED, insert_recommendation("ann", "candidate_id = 'bob'")),
    (EXCLUDED, insert_recommendation("bob", "candidate_id = 'ann'")),
    (EXCLUDED, insert_recommendation("cat", "candidate_id = 'ann'")),
    (EXCLUDED, insert_recommendation("ann", "candidate_id = 'dan'")),
    (NAMED, "insert into users (user_id) values ('gone')"),
    (NAMED, insert_recommendation("ann", "user_id = 'gone'")),
    *((NAMED, insert_recommendation("ann", f"candidate_id = '{person}'")) for person in ["gone", "shy", "private"]),
    *(
        (NAMED, insert_recommendation("ann", f"mutual_friends_preview = ['hub', '{person}']"))
        for person in ["gone", "private"]
    ),
    (NAMED, insert_recommendation("private", "mutual_friends_preview = ['hub']")),
    (NAMED, insert_friendship("private", "hub")),
    (NAMED, insert_friendship("hub", "gone")),
    (NAMED, "update common_friends set user_a = 'private' where user_a = 'ann'"),
    (NAMED, "update common_friends set user_b = 'gone' where user_a = 'ann'"),
    (NAMED, "update common_friends set mutual_friends = ['private'] where user_a = 'ann'"),
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    directory = tmp_path_factory.mktemp("data_tests")
    return Project(directory, "scratch").build(**write_inputs(GRAPH, directory))


@pytest.mark.parametrize(("test", "violation"), VIOLATIONS)
def test_each_violation_is_found(built, test, violation):
    (compiled,) = built.db.parent.glob(f"target/compiled/mutuals/tests/{test}.sql")
    with duckdb.connect(built.db) as connection:
        connection.begin()
        assert not connection.execute(compiled.read_text()).fetchall()
        connection.execute(violation)
        assert connection.execute(compiled.read_text()).fetchall()
        connection.rollback()


@pytest.mark.slow
def test_dbt_fails_on_violations_even_without_the_settings_of_the_build(built, build, tmp_path):
    with duckdb.connect(shutil.copy(built.db, tmp_path)) as connection:
        connection.execute(insert_recommendation("eve", "candidate_id = 'eve', rank = 9"))
        connection.execute(insert_recommendation("ann", "candidate_id = 'bob', mutual_friends_preview = ['private']"))
    failed = build("--target", "scratch", "--select", "test_type:singular", command="test", fails=True).errors
    assert set(failed) == {SELF_OR_FRIEND, RANKS, EXCLUDED, NAMED}
    assert all("configured to fail" in message for message in failed.values())
