"""The QQ example beside a group of people with awkward ids, names and privacy flags, built and evaluated."""

from command_line import EXAMPLES, run_mutuals, write_tables

SCRIPT = "</script><script>alert(1)</script>"
IMAGE = "\"'><img src=x onerror=alert(1)>"
CHINESE_NAME = "韩梅梅"
LONG = "long" * 40
DEACTIVATED = "deactivated-7f3a"
CIRCLE = ["<script>", SCRIPT, IMAGE, "__proto__", "{{ 1 + 1 }}", "9007199254740993", "李雷", LONG, "shy", DEACTIVATED]
PEOPLE = [*"ABCDEFGHIJKLMO", *CIRCLE[:-1], "<b>hub", "loner"]


def publish(directory):
    lists = (line.split(":") for line in (EXAMPLES / "qq.txt").read_text().split())
    pairs = [[user, friend] for user, friends in lists for friend in friends.split(",")]
    pairs += [pair for user in CIRCLE for pair in ([user, "<b>hub"], ["<b>hub", user])]
    users = [["李雷", CHINESE_NAME, 1, 0], ["<b>hub", IMAGE, 1, 0], ["B", "Bo", 1, 0], ["loner", "", 1, 0]]
    users += [["shy", "", 1, 1], [DEACTIVATED, f"{DEACTIVATED}'s name", 0, 0]]
    tables = {
        "<i>friends.csv": [["user_id", "friend_id"], ["", "A"], *pairs],
        "users.csv": [["user_id", "name", "is_active", "hides_friends"], *users],
    }
    write_tables(directory, tables)
    options = ["<i>friends.csv", "--users", "users.csv", "--friendship", "listed"]
    run_mutuals(directory, "build", *options, "--max-stored-paths", 0)  # a view is harder to carry around than a table
    run_mutuals(directory, "evaluate", *options, "--score", "jaccard", "--hidden-percent", 30)
    return directory / "mutuals.duckdb"
