"""mutuals sync"""

from dataclasses import asdict
from pathlib import Path

import click

from mutuals.cli.display import format_count, print_json
from mutuals.cli.options import db_option, json_option, quiet_option
from mutuals.connectors import URL_VARIABLE
from mutuals.progress import escape_control_characters
from mutuals.results import Results


@click.command(short_help="Keep a table in PostgreSQL or SQLite equal to the recommendations.")
@click.argument("url", envvar=URL_VARIABLE)
@db_option
@click.option("--table", default="recommendations", show_default=True, metavar="[SCHEMA.]TABLE", help="The table.")
@click.option("--allow-replace", is_flag=True, help="Sync even if the results and the table share no user.")
@json_option
@quiet_option
def sync(url: str, db: Path, table: str, allow_replace: bool, as_json: bool, quiet: bool) -> None:
    """Keep a table in the database at URL equal to the recommendations.

    URL is postgresql://USER@HOST/DATABASE or sqlite:///PATH, and defaults to $MUTUALS_SOURCE_URL. The first sync
    creates the table. Later ones rewrite the lists that changed and delete those that are gone, in one transaction.
    """
    with Results(db) as results:
        summary = results.sync(url, table=table, allow_replace=allow_replace)
    if as_json:
        print_json(asdict(summary))
    elif not quiet:
        counts = f"{summary.removed_count:,} removed, {summary.unchanged_count:,} unchanged"
        destination = escape_control_characters(f"{summary.table} in {summary.database}")
        action = "Created" if summary.is_new else "Synced"
        click.echo(f"{action} {destination}: {format_count(summary.written_count, 'list')} written, {counts}.")
