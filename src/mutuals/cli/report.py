"""mutuals report"""

from pathlib import Path

import click

from mutuals.cli.options import db_option, quiet_option
from mutuals.progress import Progress
from mutuals.results import Results


@click.command(short_help="Write a web page about the results.")
@click.argument("path", default="report.html")
@db_option
@click.option("--user", "users", multiple=True, metavar="ID|NAME", help="Include this person. May be repeated.")
@quiet_option
def report(path: str, db: Path, users: tuple[str, ...], quiet: bool) -> None:
    """Write a web page about the results to PATH (default: report.html). It is one file, and works offline.

    It shows the graph, who gets recommendations, the evaluation if there is one, and each person's recommendations.
    Of a graph too large to fit, it holds the hubs, a sample, and whoever is named with --user. It opens on the first
    --user. A name matches in any case, with or without accents.
    """
    with Results(db) as results:
        results.report(path, users=users)
    Progress(quiet=quiet).log(f"wrote {path}")
