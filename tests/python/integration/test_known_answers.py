"""The pipeline reproduces answers that others published, or that can be worked out by eye."""

import gzip
import re

import pytest
from dbt_driver import ROOT
from oracle import Graph
from random_graphs import write_inputs

EXAMPLES = ROOT / "examples"
both_engines = pytest.mark.parametrize("engine", ["sql", "kernel"])


def test_the_default_build_gives_the_published_qq_pairs(build):
    rows = build().fetch_rows("select user_a, user_b, mutual_friends from common_friends")
    published = (EXAMPLES / "qq.common_friends.txt").read_text().splitlines()
    assert len(published) == 74
    assert sorted(f"{a}-{b}\t[{', '.join(friends)}]" for a, b, friends in rows) == sorted(published)


@pytest.mark.slow
def test_the_names_example_gives_the_published_pairs_best_first(build):
    built = build(input="names_friend_pairs", friendship="listed_by")
    published = re.findall(r"(\w+):(\w+)\t(\d+)", (EXAMPLES / "names.recommendations.txt").read_text())
    assert len(published) == 9
    both_ways = [(*pair, int(count)) for a, b, count in published for pair in [(a, b), (b, a)]]
    rows = built.fetch_rows(
        "select user_id, candidate_id, mutual_friend_count from recommendations order by user_id, rank"
    )
    assert rows == sorted(both_ways, key=lambda row: (row[0], -row[2], row[1]))


@pytest.mark.slow
@both_engines
def test_a_count_beyond_sixteen_bits(build, tmp_path, engine):
    friends = [str(number) for number in range(70_000)]
    graph = Graph([(user, friend) for user in "ab" for friend in friends])
    built = build(**write_inputs(graph, tmp_path), friendship="listed", engine=engine)
    assert built.fetch_rows("select user_a, user_b, mutual_friend_count, mutual_friends from common_friends") == [
        ("a", "b", 70_000, friends)
    ]
    columns = "user_id, candidate_id, score, mutual_friend_count, mutual_friends_preview"
    assert built.fetch_rows(f"select {columns} from recommendations order by user_id") == [
        (*pair, 70_000, 70_000, friends[:5]) for pair in ("ab", "ba")
    ]


@pytest.mark.slow
@both_engines
def test_livejournal_matches_the_published_answers(build, data_dir, engine):
    built = build(input=data_dir / "graphs/soc-LiveJournal1Adj.txt", engine=engine)
    with gzip.open(data_dir / "published/livejournal_top10.tsv.gz", "rt") as file:
        published = {user: top for user, *top in (re.findall(r"\d+", line) for line in file)}
    assert len(published) == 49_023
    assert (
        dict(built.fetch_rows("select user_id, list(candidate_id order by rank) from recommendations group by 1"))
        == published
    )
    assert ("DICT_FSST",) in built.fetch_rows("select compression from pragma_storage_info('recommendations')")

    assert built.fetch_rows("select count(*) from common_friends") == [(6_255_945,)]
    pairs = (data_dir / "published/livejournal_common_friends_5pairs.txt").read_text().splitlines()
    assert len(pairs) == 5
    for a, b, *friends in (re.findall(r"\d+", line) for line in pairs):
        a, b = sorted([a, b], key=int)
        stored = built.fetch_rows(
            "select unnest(mutual_friends) from common_friends where user_a = ? and user_b = ?", a, b
        )
        assert stored == [(friend,) for friend in sorted(friends, key=int)]
        assert built.fetch_rows(f"select mutual_friend_id from mutual_friends({b}, {a})") == stored
