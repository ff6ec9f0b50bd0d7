"""The command line, on the two examples and on a graph of awkward text."""

import json
import sys

import pytest
from command_line import DBT, EXAMPLES, create_environment, run_mutuals, run_mutuals_json, write_tables

from mutuals import Results, __version__
from mutuals.project import get_declared_settings

SPECIAL_CHARACTERS = 'it\'s "{{ 1 + 1 }}" 100% 朋友 #[1]'
SPECIAL_IDS = ["=1+1", "@home", "O'Neil", "{{ x }}", "50%", "李 雷", '[bold]"q"', "-5", "007"]


@pytest.fixture(scope="module")
def qq(tmp_path_factory):
    """Built from a shell, and under a .env file, that are set up for another dbt project."""
    directory = tmp_path_factory.mktemp("qq")
    directory = directory / "results"
    directory.mkdir()
    (directory.parent / ".env").write_text("DBT_TARGET=prod\nDBT_EXCLUDE=users\nDBT_WARN_ERROR=maybe\n")
    done = run_mutuals(
        directory, "build", EXAMPLES / "qq.txt", "--top_k", "all", env=create_environment(DBT_WARN_ERROR="maybe")
    )
    (directory.parent / "qq.log").write_text(done.stderr + done.stdout)
    return directory


@pytest.fixture(scope="module")
def special_ids(tmp_path_factory):
    """A star: the strangers have one mutual friend, the hub. The island's two people have no candidates."""
    directory = tmp_path_factory.mktemp("awkward") / SPECIAL_CHARACTERS
    directory.mkdir()
    files = {
        f"{SPECIAL_CHARACTERS}.csv": [
            ["{{ to }} 友", "who's %s"],
            *([user, "hub"] for user in SPECIAL_IDS),
            ["isle1", "isle2"],
        ],
        "users {{ 1 }}.csv": [["user_id", "name"], ["hub", "Hub \x1b[31m"], ["50%", "韩梅梅"], ["007", "Agent"]],
        "blocks.csv": [["user_id", "other_id", "kind"], ["007", "@home", "block"]],
    }
    write_tables(directory, files)
    options = ["--user-column", "who's %s", "--friend-column", "{{ to }} 友", "--db", f"{SPECIAL_CHARACTERS}?.db"]
    run_mutuals(
        directory,
        "build",
        f"{SPECIAL_CHARACTERS}.csv",
        *options,
        "--users",
        "users {{ 1 }}.csv",
        "--exclusions",
        "blocks.csv",
    )
    (directory / "mutuals.duckdb").symlink_to(f"{SPECIAL_CHARACTERS}?.db")
    return directory


def test_help_lists_every_setting_with_its_default(tmp_path):
    text = " ".join(run_mutuals(tmp_path, "build", "--help").stdout.split())
    for name in get_declared_settings().keys() - {"input"}:
        assert f"--{name.replace('_', '-')} " in text
    assert "Recommendations kept for each user. [default: 10]" in text
    assert __version__ in run_mutuals(tmp_path, "--version").stdout


def test_build_hides_dbt_output_and_leaves_only_its_results(qq):
    *notes, summary = (qq.parent / "qq.log").read_text().splitlines()
    assert notes
    assert all(note.startswith("mutuals: ") for note in notes)
    assert summary.startswith("Built mutuals.duckdb in ")
    assert "14 users" in summary
    assert sorted(path.name for path in qq.iterdir()) == ["mutuals.duckdb", "mutuals.private.duckdb"]


def test_lookups_match_plain_sets(qq):
    lines = (EXAMPLES / "qq.txt").read_text().split()
    friends = {line[0]: set(line[2:].split(",")) for line in lines}
    strangers = [user for user in friends if user != "B" and user not in friends["B"] and "B" not in friends[user]]
    expected = sorted((-len(shared), user) for user in strangers if (shared := friends["B"] & friends[user]))

    assert [
        (-row["mutual_friend_count"], row["candidate_id"]) for row in run_mutuals_json(qq, "recommend", "B")
    ] == expected
    assert run_mutuals_json(qq, "common", "F", "A")["mutual_friends"] == sorted(friends["A"] & friends["F"])
    assert run_mutuals(qq, "recommend", "B").stdout.splitlines()[:2] == [
        "rank  candidate  score  mutual  through",
        "   1  G              3       3  A, C, E",
    ]
    assert run_mutuals(qq, "common", "A", "B").stdout == "A and B have 2 mutual friends:\n  C\n  E\n"


def test_lookups_import_nothing_heavy(qq):
    done = run_mutuals(qq, "recommend", "B", command=[sys.executable, "-X", "importtime", "-m", "mutuals"])
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "duckdb" in imported
    assert not imported & {"dbt", "numba", "numpy", "pandas", "pyarrow", "yaml"}


def test_help_and_lookups_work_without_fcntl(qq):
    command = [sys.executable, "-c", "import sys; sys.modules['fcntl'] = None; from mutuals.cli import main; main()"]
    assert "recommend" in run_mutuals(qq, "--help", command=command).stdout
    assert run_mutuals_json(qq, "explain", "A", "L", command=command)["rank"] == 1


def test_a_new_user_is_ranked_from_their_friends(qq):
    done = run_mutuals(qq, "recommend", "--friends", "A, nobody", "--friends", "E", "--exclude", "B", "--json")
    rows = [(row["candidate_id"], row["mutual_friends_preview"]) for row in json.loads(done.stdout)]
    assert rows[:2] == [("D", ["A", "E"]), ("F", ["A", "E"])]
    assert "'nobody' is not in the results" in done.stderr
    run_mutuals(qq, "recommend", "A", "--friends", "B", code=2)


def test_explain_pair_prints_no_warning_in_the_shell(qq):
    shell = [DBT.with_name("duckdb"), "-readonly", "-csv", "-noheader", "mutuals.private.duckdb"]
    done = run_mutuals(qq, "select outcome, len(mutual_friends) from explain_pair('A', 'L')", command=shell)
    assert (done.stdout, done.stderr) == ("recommended,3\n", "")


def test_an_unknown_user_differs_from_one_without_candidates(special_ids):
    assert "no candidates" in run_mutuals(special_ids, "recommend", "isle1").stdout
    assert run_mutuals_json(special_ids, "recommend", "isle1") == []
    for arguments in (["recommend", "7"], ["common", "hub", "7"], ["explain", "7", "hub"]):
        done = run_mutuals(special_ids, *arguments, code=3)
        assert (done.stdout, done.stderr.count("\n")) == ("", 1)
        assert "no user '7'" in done.stderr


def test_awkward_ids_are_text_and_names_stand_beside_them(special_ids):
    with Results(special_ids / "mutuals.duckdb") as results:
        for user in SPECIAL_IDS:
            assert results.mutual_friends(user, "hub") == []
            assert "50%" in {user, *(row.candidate_id for row in results.recommend(user))}
    shown = run_mutuals(special_ids, "recommend", "O'Neil").stdout
    assert all(user in shown for user in SPECIAL_IDS if user != "O'Neil")
    assert "50% (韩梅梅)" in shown
    assert r"hub (Hub \x1b[31m)" in shown


def test_explain_gives_the_mutual_friends_or_the_reason(special_ids):
    found = run_mutuals_json(special_ids, "explain", "O'Neil", "007")
    assert (found["outcome"], found["rank"]) == ("recommended", 1)
    assert found["mutual_friends"] == [{"friend_id": "hub", "adds": 1}]
    assert run_mutuals(special_ids, "explain", "@home", "007").stdout.startswith("007 (Agent) for @home: block")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["recommend", "A", "--db", "absent.duckdb"], "mutuals build"),
        (["recommend", "A", "--db", EXAMPLES / "qq.txt"], "as a DuckDB database"),
        pytest.param(["build", "absent.txt"], "absent.txt", marks=pytest.mark.slow),
        pytest.param(["build", EXAMPLES / "qq.txt", "--score", "best"], "Valid values: mutual", marks=pytest.mark.slow),
    ],
)
def test_an_error_is_one_message(qq, arguments, words):
    before = {path: path.read_bytes() for path in qq.iterdir()}
    (message,) = run_mutuals(qq, *arguments, code=1).stderr.splitlines()
    assert message.startswith("mutuals: ")
    assert words in message
    assert {path: path.read_bytes() for path in qq.iterdir()} == before


@pytest.mark.slow
def test_files_share_one_parse_and_a_seed_has_its_own(tmp_path):
    env = create_environment(XDG_CACHE_HOME=tmp_path / "cache")
    for source, users, parses in [(EXAMPLES / "qq.txt", 14, 1), ("pairs.csv", 3, 1), ("qq_friend_lists", 14, 2)]:
        write_tables(tmp_path, {"pairs.csv": [["user_id", "friend_id"], [1, 2], [2, 3]]})
        assert run_mutuals_json(tmp_path, "build", source, env=env)["user_count"] == users
        assert len(list(tmp_path.glob("cache/mutuals/*.manifest"))) == parses
