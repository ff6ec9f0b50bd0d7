"""mutuals export"""

import sys
from pathlib import Path

import click

from mutuals.cli.display import format_count
from mutuals.cli.options import db_option, quiet_option
from mutuals.errors import MutualsError
from mutuals.export import FORMATS, ExportOptions, LargeExportError, export_to_stream
from mutuals.progress import Progress
from mutuals.results import Results


@click.command(short_help="Write a table as Parquet, CSV, JSON Lines, Excel or text.")
@click.argument("table")
@click.argument("path")
@db_option
@click.option("--format", "format_", type=click.Choice(FORMATS), help="[default: from the suffix of PATH]")
@click.option("--since", metavar="OLD.duckdb", help="Write only the lists that differ from those of earlier results.")
@click.option("--verbatim", is_flag=True, help="Put no ' before text that a spreadsheet would run as a formula.")
@click.option("-y", "--yes", is_flag=True, help="Export over a billion rows without asking.")
@quiet_option
def export(
    table: str, path: str, db: Path, format_: str | None, since: str | None, verbatim: bool, yes: bool, quiet: bool
) -> None:
    """Write TABLE to PATH, or to standard output if PATH is -.

    TABLE is recommendations, common_friends, friendships, users or another public table. PATH ends in .parquet,
    .xlsx, .csv, .jsonl or .txt; add .gz or .zst to compress the last three. Use .xlsx for a spreadsheet: ids such as
    007 stay text.

    \b
    The text layouts are those of the classic MapReduce jobs:
      common_friends   --format text         A-B<TAB>[C, E]
      recommendations  --format text         user<TAB>c1,c2,c3
      either           --format pair-counts  a:b<TAB>3
    """
    progress = Progress(quiet=quiet)

    def write_table(results: Results, is_confirmed: bool) -> None:
        if path == "-":
            results.table(table)  # raises if there is no such table
            options = ExportOptions(table, format_, verbatim, is_confirmed, progress.log, since)
            export_to_stream(results.connection, sys.stdout.buffer, options)
        else:
            row_count = results.export(
                table, path, format=format_, since=since, verbatim=verbatim, yes=is_confirmed, quiet=quiet
            )
            progress.log(f"wrote {format_count(row_count, 'row')} to {path}")

    with Results(db) as results:
        try:
            write_table(results, is_confirmed=yes)
        except LargeExportError as error:
            if not (sys.stdin.isatty() and sys.stderr.isatty()):
                raise
            # click.confirm would write part of its prompt to standard output, which may be the export.
            click.echo(f"mutuals: {error.estimate} Export them? [y/N] ", nl=False, err=True)
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise MutualsError("the export was cancelled.") from None
            write_table(results, is_confirmed=True)
