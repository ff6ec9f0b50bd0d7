"""What the report holds. test_report_in_browser.py checks what it shows."""

import gzip
from collections import Counter

import pytest
from command_line import run_mutuals
from report_files import ADD_100_000_USERS, copy_and_modify, read_embedded_users, read_payload
from showcase import DEACTIVATED, PEOPLE

from mutuals import MutualsError, Results, UnknownUserError
from mutuals.report.context import query_context

pytestmark = pytest.mark.slow


def test_statistics_equal_independent_counts(showcase):
    with Results(showcase) as results:
        context = query_context(results.connection, [], "")
        friends = Counter(user for user, _ in results.table("friendships").fetchall())
        pairs = results.sql("select user_id, candidate_id from recommendations").fetchall()
    received_counts, list_counts = (Counter(side) for side in zip(*pairs, strict=True))

    *bands, hidden = context["bands"]
    assert [(band["low"], band["high"]) for band in bands] == [(0, 0), (1, 1), (2, 3), (4, 7), (8, 15)]
    assert (hidden["low"], hidden["user_count"]) == (None, 1)
    for band in bands:
        sizes = [
            received_counts[user] for user in PEOPLE if band["low"] <= friends[user] <= band["high"] and user != "shy"
        ]
        expected = (len(sizes), sizes.count(0), sum(0 < size < 5 for size in sizes))
        assert (band["user_count"], band["no_candidate_count"], band["few_candidates_count"]) == expected
    for rows, counts in ((context["hubs"], friends), (context["most_recommended"], list_counts)):
        assert [row["metric"] for row in rows] == [count for _, count in counts.most_common(10)]
        assert all(counts[row["id"]] == row["metric"] for row in rows)

    sorted_counts = sorted(list_counts.values(), reverse=True)
    concentration = context["concentration"]
    assert concentration["recommended_user_count"] == len(sorted_counts) == 22
    assert concentration["top_decile_share"] == pytest.approx(
        (sorted_counts[0] + sorted_counts[1] + sorted_counts[2] * 0.2) / len(pairs)
    )
    assert concentration["gini"] == pytest.approx(
        sum(abs(a - b) for a in sorted_counts for b in sorted_counts) / (2 * 22 * len(pairs))
    )
    assert [(issue["row_count"], issue["line"]) for issue in context["issues"]] == [(1, 2)]


def test_report_reads_only_public_tables_and_omits_inactive_users(showcase, tmp_path):
    copy_and_modify(showcase, tmp_path, "drop schema if exists main_mutuals_work cascade")
    run_mutuals(tmp_path, "report")
    assert read_embedded_users(tmp_path / "report.html").keys() == set(PEOPLE)
    assert DEACTIVATED not in (tmp_path / "report.html").read_text() + read_payload(tmp_path / "report.html")
    assert str(tmp_path) not in (tmp_path / "report.html").read_text()
    run_mutuals(tmp_path, "report", "other.html", "--user", DEACTIVATED, code=3)
    assert "ends in .html" in run_mutuals(tmp_path, "report", "friends.csv", code=1).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mutuals.duckdb", "report.html"]


def test_a_user_who_hides_their_friends_has_no_embedded_list(showcase, tmp_path):
    with Results(showcase) as results:
        assert results.recommend("shy")
        users = read_embedded_users(results.report(tmp_path / "report.html", users="shy"))
    assert (users["shy"]["friendCount"], users["shy"]["candidateIndexes"], users["shy"]["friendDeltas"]) == (
        None,
        [],
        [],
    )
    assert users["李雷"]["friendDeltas"]


def test_a_build_with_no_previews_embeds_no_friendship(showcase, tmp_path):
    with Results(copy_and_modify(showcase, tmp_path, "update graph_summary set preview_size = 0")) as results:
        users = read_embedded_users(results.report(tmp_path / "report.html"))
    assert users["B"]["mutualFriendCounts"][0] == 3
    assert not any(user["friendDeltas"] for user in users.values())


def test_an_excluded_candidate_has_the_same_cause_as_no_candidate(showcase, tmp_path):
    """B loses every candidate, as if by blocks. The hub's friends lead to nobody."""
    statements = """
        delete from recommendations where user_id = 'B';
        update users set recommendation_count = 0 where user_id = 'B';
    """
    with Results(copy_and_modify(showcase, tmp_path, statements)) as results:
        groups = query_context(results.connection, [], "")["uncovered"]
    actual = {group["cause"]: [user["id"] for user in group["users"]] for group in groups}
    assert actual == {"no_eligible_candidate": ["<b>hub", "B"], "no_friends": ["loner"]}


def test_users_are_requested_by_id_or_name(showcase, tmp_path):
    names = """
        update users set name = 'Léa O''Neil' where user_id in ('1000001', '1000002');
        update users set name = 'Søren 7' where user_id = '1000003';
        update users set name = 'B Smith' where user_id like '1001___';
    """
    with Results(copy_and_modify(showcase, tmp_path, ADD_100_000_USERS + names)) as results:
        path = results.report(tmp_path / "report.html", users=["o’neil lea", "SOREN", "B", 1000001])
        assert '--user=1000001 --user=1000002 --user=1000003 --user=B"' in path.read_text()
        assert {"1000001", "1000002", "1000003", "B"} < read_embedded_users(path).keys()
        for query in ("7", "Le", ""):
            with pytest.raises(UnknownUserError):
                results.report(path, users=query)
        with pytest.raises(MutualsError, match="matches 1,000 users"):
            results.report(path, users="smith")


def test_a_payload_over_the_limit_falls_back_to_a_sample(showcase, tmp_path, monkeypatch):
    monkeypatch.setattr("mutuals.report.context.MAX_PAYLOAD_BYTES", 0)
    with Results(showcase) as results:
        path = results.report(tmp_path / "report.html", users="B")
    assert read_embedded_users(path).keys() == {"B", "<b>hub"}
    assert f"holds 2 of {len(PEOPLE)} people" in path.read_text()


@pytest.mark.parametrize("name", ["qq", "privacy"])
def test_a_released_file_is_embedded_whole_without_hidden_lists(data_dir, tmp_path, name):
    (tmp_path / "old.duckdb").write_bytes(
        gzip.decompress((data_dir / f"released/4c8b550-{name}.duckdb.gz").read_bytes())
    )
    with Results(tmp_path / "old.duckdb") as results:
        users = read_embedded_users(results.report(tmp_path / "report.html"))
        expected = results.sql(
            "select user_id, if(friend_count is null, 0, recommendation_count) from users"
        ).fetchall()
    assert [(user_id, len(user["candidateIndexes"])) for user_id, user in users.items()] == expected


def test_recommend_marks_an_empty_preview(showcase, tmp_path):
    copy_and_modify(showcase, tmp_path, "update recommendations set mutual_friends_preview = []")
    assert (
        run_mutuals(tmp_path, "recommend", "B").stdout.splitlines()[1] == "   1  G              3       3  (not shown)"
    )


@pytest.mark.parametrize("emptied_tables", [["recommendations"], ["recommendations", "users", "evaluation"]])
def test_empty_tables_render(showcase, tmp_path, emptied_tables):
    with Results(
        copy_and_modify(showcase, tmp_path, "".join(f"delete from {table};" for table in emptied_tables))
    ) as results:
        page = results.report(tmp_path / "report.html").read_text()
    assert "Coverage" in page
    assert "Gini" not in page


def test_a_million_users_with_long_ids_and_names_stay_under_ten_megabytes(showcase, tmp_path):
    """Only the 2,000 who come first in the sample have lists, which is the worst case and quick to make."""
    statements = """
        create or replace table users as
            select md5(n::varchar)::uuid as user_id, repeat('名', 30) as name, n as friend_count,
                30 as recommendation_count
            from range(1000000) as _ (n);
        create or replace table recommendations as
            from (select user_id from users order by md5(user_id::varchar) limit 2000),
                (select user_id as candidate_id, friend_count + 1 as rank from users limit 30),
                (select list(user_id) as mutual_friends_preview from (from users limit 9)),
                (select 1.5::double as score, 9 as mutual_friend_count, 'mutual_friends' as reason);
        drop view friendships;
        create table friendships as
            from (select user_id from recommendations union select candidate_id from recommendations),
                (select user_id as friend_id from users limit 9);
        update graph_summary set user_count = 1000000;
    """
    with Results(copy_and_modify(showcase, tmp_path, statements)) as results:
        last_user_query = "select user_id from users order by md5(user_id::varchar) desc limit 1"
        ((requested_id,),) = results.sql(last_user_query).fetchall()
        ((hub,),) = results.sql("select arg_max(user_id, friend_count) from users").fetchall()
        page = results.report(tmp_path / "report.html", users=requested_id)
    users = read_embedded_users(page)
    assert page.stat().st_size < 10_000_000
    assert {str(requested_id), str(hub)} < users.keys()
    assert f"holds {len(users):,} of 1,000,000 people" in page.read_text()
