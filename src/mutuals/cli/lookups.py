"""mutuals recommend, common and explain"""

import csv
from dataclasses import asdict
from pathlib import Path

import click

from mutuals.cli.display import format_count, format_number, format_user, print_json, print_table
from mutuals.cli.options import db_option, json_option
from mutuals.errors import MutualsError, UnknownUserError
from mutuals.progress import escape_control_characters, print_message
from mutuals.results import Recommendation, Results, UserId


def _split_values(texts: tuple[str, ...]) -> list[str]:
    return [value.strip() for row in csv.reader(texts, skipinitialspace=True) for value in row if value.strip()]


@click.command()
@click.argument("user", required=False)
@click.option("--friends", multiple=True, metavar="ID,...", help="Rank for a new user who has these friends.")
@click.option("--exclude", multiple=True, metavar="ID,...", help="People whom the new user has blocked or dismissed.")
@click.option("--partition", multiple=True, metavar="VALUE,...", help="The new user's value of each partition column.")
@db_option
@json_option
def recommend(user: str | None, db: Path, as_json: bool, **new_user: tuple[str, ...]) -> None:
    """Show the people that USER, or a new user with --friends, may know, best first."""
    if (user is None) != bool(new_user["friends"]) or (user is not None and any(new_user.values())):
        raise click.UsageError("Give either USER, or --friends with any --exclude and --partition.")
    with Results(db) as results:
        if user is None:
            friends, excluded, partition = (
                _split_values(new_user[name]) for name in ("friends", "exclude", "partition")
            )
            user_id, rows = None, results.recommend_for_friends(friends, excluded=excluded, partition=partition)
            for friend in friends:
                try:
                    results.user_id(friend)
                except UnknownUserError:
                    print_message(f"the friend {friend!r} is not in the results, and leads to nobody.")
        else:
            user_id = results.user_id(user)
            rows = results.recommend(user_id)
        names = results.names(
            id_
            for id_ in [user_id, *(id_ for row in rows for id_ in (row.candidate_id, *row.mutual_friends_preview))]
            if id_ is not None
        )
    if as_json:
        print_json([{"user_id": user_id, **asdict(row), "candidate_name": names.get(row.candidate_id)} for row in rows])
    elif not rows and user_id is None:
        click.echo("Those friends lead to no candidate.")
    elif not rows and user_id is not None:
        click.echo(f"{format_user(user_id, names)} is in the graph, but has no candidates to recommend.")
    else:
        print_table(
            ["rank", "candidate", "score", "mutual", "through"],
            [
                [
                    row.rank,
                    format_user(row.candidate_id, names),
                    format_number(row.score),
                    row.mutual_friend_count,
                    _format_preview(row, names),
                ]
                for row in rows
            ],
            numeric_columns=["rank", "score", "mutual"],
        )


def _format_preview(row: Recommendation, names: dict[UserId, str]) -> str:
    if row.reason != "mutual_friends":
        return f"({row.reason})"
    if not row.mutual_friends_preview:  # the user hides their friends, or preview_size is 0
        return "(not shown)"
    preview = ", ".join(format_user(friend, names) for friend in row.mutual_friends_preview)
    omitted_count = row.mutual_friend_count - len(row.mutual_friends_preview)
    return f"{preview} and {omitted_count:,} more" if omitted_count else preview


@click.command()
@click.argument("a")
@click.argument("b")
@db_option
@json_option
def common(a: str, b: str, db: Path, as_json: bool) -> None:
    """Show the mutual friends of A and B."""
    with Results(db) as results:
        user_a, user_b = results.user_id(a), results.user_id(b)
        if user_a == user_b:
            raise MutualsError(f"A and B are the same user, {str(user_a)!r}. Name two different users.")
        friends = results.mutual_friends(user_a, user_b)
        names = results.names([user_a, user_b, *friends])
    if as_json:
        print_json(
            {
                "user_a": user_a,
                "user_b": user_b,
                "mutual_friend_count": len(friends),
                "mutual_friends": friends,
                "names": {str(user): name for user, name in names.items()},
            }
        )
        return
    count_text = f"{format_count(len(friends), 'mutual friend')}:" if friends else "no mutual friends."
    click.echo(f"{format_user(user_a, names)} and {format_user(user_b, names)} have {count_text}")
    for friend in friends:
        click.echo(f"  {format_user(friend, names)}")


@click.command(short_help="Say why B is or is not recommended to A.")
@click.argument("a")
@click.argument("b")
@db_option
@json_option
def explain(a: str, b: str, db: Path, as_json: bool) -> None:
    """Say why B is or is not recommended to A.

    This is for staff: it reveals blocks and privacy flags.
    """
    with Results(db) as results:
        explanation = results.explain(a, b)
        if explanation.outcome == "unknown_user":
            results.user_id(a)
            raise UnknownUserError(b)
        names = results.names(
            [explanation.user_id, explanation.candidate_id, *(row.friend_id for row in explanation.mutual_friends)]
        )
    if as_json:
        print_json({**asdict(explanation), "names": {str(user): name for user, name in names.items()}})
        return
    details = [explanation.outcome.replace("_", " ")]
    details += [f"rank {explanation.rank:,}"] if explanation.rank else []
    details += [f"score {format_number(explanation.score)}"] if explanation.score else []
    candidate, viewer = format_user(explanation.candidate_id, names), format_user(explanation.user_id, names)
    click.echo(f"{candidate} for {viewer}: {', '.join(details)}")
    click.echo(escape_control_characters(explanation.explanation))
    if explanation.would_be_rank and explanation.cutoff_score:
        cutoff = format_number(explanation.cutoff_score)
        click.echo(f"The rank would be {explanation.would_be_rank:,}; the list ends at a score of {cutoff}.")
    if explanation.mutual_friends:
        click.echo()
        rows = [
            [format_user(row.friend_id, names), *([] if row.adds is None else [format_number(row.adds)])]
            for row in explanation.mutual_friends
        ]
        print_table(["mutual friend", "adds"][: len(rows[0])], rows, numeric_columns=["adds"])
