"""mutuals inspect"""

import tempfile
from pathlib import Path

import click
import duckdb

from mutuals.cli.display import print_json, print_table
from mutuals.cli.options import json_option, setting_options
from mutuals.inspection import inspect_input
from mutuals.progress import escape_control_characters
from mutuals.project import get_declared_settings
from mutuals.sources import describe_source, stage_settings

READER_SETTINGS = (
    "shape",
    "user_column",
    "friend_column",
    "time_column",
    "weight_column",
    "status_column",
    "status_map",
    "encoding",
    "ignore_columns",
)
FIRST_ROWS = """
    select
        coalesce(user_number::varchar, user_label::varchar), coalesce(friend_number::varchar, friend_label::varchar),
        coalesce('line ' || coalesce(line::varchar, '?') || ': ' || reason, 'status ' || status)
    from stg_mutuals__entries limit ?
"""


@click.command(short_help="Show how friend data would be read, without building.")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@setting_options(without=tuple(name for name in get_declared_settings() if name not in READER_SETTINGS))
@click.option("--rows", "row_count", type=click.IntRange(0, 2000), default=10, show_default=True, help="Rows to show.")
@json_option
def inspect(files: tuple[str, ...], row_count: int, as_json: bool, **settings: object) -> None:
    """Show the detected layout of friend data, the columns that a build would ignore, and the first parsed rows.

    Only the start of a large input is read, so a build may still reject a later line.
    """
    with tempfile.TemporaryDirectory() as directory, duckdb.connect() as connection:
        # Any friendship rule lets files of both shapes be shown.
        staged = stage_settings({**settings, "input": list(files), "friendship": "either"}, Path(directory))
        detected = inspect_input(connection, staged, is_preview=True)
        rows = connection.execute(FIRST_ROWS, [row_count]).fetchall()
    ignored = list(dict.fromkeys(name for layout in detected["layouts"] for name in layout["ignored_columns"]))
    if as_json:
        entries = [dict(zip(("user_id", "friend_id", "issue"), row, strict=True)) for row in rows]
        summary = {
            "input": describe_source(list(files)),
            "shape": detected["shape"],
            "reading": detected["description"],
        }
        print_json({**summary, "ignored_columns": ignored, "rows": entries})
        return
    click.echo(f"Layout: {escape_control_characters(detected['description'])}")
    for title in detected["titles"]:
        click.echo(f"Skipped title: {escape_control_characters(title)}")
    click.echo(f"Ignored columns: {escape_control_characters(', '.join(ignored)) or 'none'}\n")
    print_table(("user", "friend", "left out"), ([cell or "" for cell in row] for row in rows))
