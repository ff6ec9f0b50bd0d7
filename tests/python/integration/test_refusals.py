"""A bad setting or input gives one clear message, and the earlier results stay."""

import pytest
from dbt_driver import Project
from oracle import COLUMNS


def read_snapshot(built):
    return {table: built.fetch_rows(f"from {table} order by all") for table in [*COLUMNS, "input_issues"]}


@pytest.fixture(scope="module")
def build_expecting_error(tmp_path_factory):
    """Runs a build that must fail over an earlier good one, and returns its message."""
    project = Project(tmp_path_factory.mktemp("refusals"))
    before = read_snapshot(project.build())

    def build_expecting_error(**settings):
        built = project.build(fails=True, **{"input": "names_friend_pairs", **settings})
        assert read_snapshot(built) == before
        assert "mutuals: " in built.error
        return built.error

    return build_expecting_error


def mark_slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"score": "pagerank"}, "mutual_count, adamic_adar, resource_allocation, jaccard, cosine"),
        mark_slow({"friendship": "mutual"}, "auto, either, both, listed, listed_by"),
        mark_slow({"top_k": 0}, "a whole number from 1 up, all"),
        mark_slow({"min_mutual_friends": 1.5}, "a whole number from 1 up"),
        mark_slow({"topk": 3}, "there is no setting mutuals_topk"),
    ],
)
def test_a_bad_setting(build_expecting_error, settings, words):
    assert words in build_expecting_error(**settings)
