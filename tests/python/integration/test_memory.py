"""A job that cannot fit is refused with the estimate and the way out."""

import sys

import pytest
from command_line import COMMAND, copy_checkout, run_mutuals
from dbt_driver import Project, fetch_rows


@pytest.fixture
def star(tmp_path):
    """5,000 people with one friend in common, and so 25 million candidates."""
    file = tmp_path / "star.txt"
    file.write_text("hub:" + ",".join(map(str, range(5000))))
    return file


@pytest.mark.slow
def test_too_many_results_are_rejected_and_fewer_are_built(build, star):
    earlier = build(input=star, memory_limit="1GB", top_k=2, max_stored_paths=0)
    assert earlier.fetch_rows("select count(*) from recommendations") == [(10_000,)]
    refused = build(input=star, memory_limit="1GB", top_k="all", max_stored_paths=0, fails=True)
    assert "GB of memory, for up to 25,005,000 recommendations, and the limit is 1.00 GB" in refused.error
    assert "Set a lower top_k" in refused.error
    assert refused.fetch_rows("select count(*) from recommendations") == [(10_000,)]


@pytest.mark.slow
@pytest.mark.parametrize(("limit", "message"), [("100MB", "Raise memory_limit"), ("lots", "such as 500MB or 4GB")])
def test_a_hopeless_limit_is_rejected(build, limit, message):
    assert message in build(memory_limit=limit, fails=True).error


@pytest.mark.slow
def test_a_stored_common_friends_of_one_hub_builds_within_the_limit(tmp_path):
    (tmp_path / "star.txt").write_text("hub:" + ",".join(map(str, range(7000))))
    # Linux counts a parent's peak in its child's, so a small process stands between pytest and the build.
    script = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)\n"
    script += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)"
    command = [sys.executable, "-c", script, *COMMAND]
    peak_bytes = int(run_mutuals(tmp_path, "build", "star.txt", "--memory-limit", "1GB", command=command).stdout)
    assert 0.2e9 < peak_bytes < 1.1e9  # the lower bound shows that the worker is counted
    assert fetch_rows(tmp_path / "mutuals.duckdb", "select count(*) from common_friends") == [(7000 * 6999 // 2,)]


@pytest.mark.slow
def test_the_limits_of_the_profile_are_restored(tmp_path):
    root = copy_checkout(tmp_path / "clone")
    profile = root / "profiles/profiles.yml"
    options = "config_options:\n        memory_limit: 3GB\n        threads: 16\n"
    profile.write_text(profile.read_text().replace("config_options:\n", options))
    (root / "models/limits.sql").write_text("""
        {{ config(materialized='table') }}
        select current_setting('memory_limit'), current_setting('threads') from {{ ref('graph_summary') }}
    """)
    built = Project(tmp_path, root=root).build(memory_limit="1GB", engine="kernel")
    assert built.fetch_rows("from limits") == [("2.7 GiB", 16)]


@pytest.mark.slow
def test_the_kernel_rejects_more_edges_than_it_can_index(tmp_path):
    root = copy_checkout(tmp_path / "clone")
    model = root / "models/intermediate/int_mutuals__plan.sql"
    model.write_text(model.read_text().replace("cast(sum(friend_count) as bigint)", str(2**32)))
    error = Project(tmp_path, root=root).build(engine="kernel", fails=True).error
    assert "4,294,967,296 edges, and the kernel takes fewer than 2^32" in error
