"""mutuals build"""

from dataclasses import asdict
from pathlib import Path

import click

from mutuals.cli.display import format_count, print_json
from mutuals.cli.options import db_option, json_option, quiet_option, setting_options, source_url_option, verbose_option
from mutuals.pipeline import build_and_publish
from mutuals.progress import Progress, escape_control_characters


@click.command(short_help="Find common friends and recommendations in friend data.")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--input", "more_files", multiple=True, hidden=True)
@db_option
@source_url_option
@setting_options(without=("input",))
@json_option
@quiet_option
@verbose_option
def build(
    files: tuple[str, ...],
    more_files: tuple[str, ...],
    db: Path,
    as_json: bool,
    quiet: bool,
    verbose: bool,
    **settings: object,
) -> None:
    """Find common friends and recommendations in friend data.

    Each FILE is a file, directory or glob of friend lists or pairs, or - for standard input. With none, the bundled
    example is built. The results replace the --db file in one step, and only after every data test has passed.
    """
    progress = Progress(quiet=quiet, verbose=verbose)
    settings["input"] = [*files, *more_files] or None
    with build_and_publish(settings, db, progress) as results:
        summary = results.summary
    if as_json:
        print_json({"db": db, **asdict(summary)})
    elif not quiet:
        recommendations = format_count(summary.recommendation_count, "recommendation")
        sizes = f"{recommendations} for {format_count(summary.user_count, 'user')}"
        method = f"friendship {summary.friendship_rule}, score {summary.score}, top {summary.top_k}"
        method += f", engine {summary.engine}"
        click.echo(f"Built {escape_control_characters(db)} in {progress.seconds:.1f} s: {sizes} ({method}).")
