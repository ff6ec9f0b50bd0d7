"""mutuals evaluate"""

from dataclasses import asdict
from pathlib import Path

import click

from mutuals.cli.display import print_json, print_table
from mutuals.cli.options import db_option, json_option, quiet_option, setting_options, source_url_option, verbose_option
from mutuals.evaluation.outcome import Evaluation, Measures
from mutuals.evaluation.running import evaluate_and_publish
from mutuals.progress import Progress

METRICS = ("precision", "recall", "ndcg", "hit_rate")


@click.command(short_help="Measure how well each score finds hidden friendships.")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@db_option
@source_url_option
@click.option("--score", "scores", multiple=True, metavar="NAME", help="Measure only this score. May be repeated.")
@setting_options(evaluation=True, without=("evaluate",))
@setting_options(without=("input", "score", "preview_size", "max_stored_paths", "allow_shrink", "allow_privacy_shrink"))
@json_option
@quiet_option
@verbose_option
def evaluate(
    files: tuple[str, ...],
    db: Path,
    scores: tuple[str, ...],
    as_json: bool,
    quiet: bool,
    verbose: bool,
    **settings: object,
) -> None:
    """Hide some friendships, recommend from the rest by each score, and count how many come back.

    With --time-column the latest friendships are hidden, and otherwise a seeded random share. The table `evaluation`
    of the --db file is replaced, and everything else in it stays as it was.
    """
    settings["input"] = list(files)
    evaluation = evaluate_and_publish(settings, scores, db, Progress(quiet=quiet, verbose=verbose))
    if as_json:
        conclusion = {name: getattr(evaluation, name) for name in ("winner", "is_beyond_noise", "verdict")}
        print_json({"db": db, **conclusion, **asdict(evaluation)})
        return
    click.echo(f"{evaluation.method}\n")
    header = ["score", *(f"{metric}@{evaluation.k}" for metric in METRICS)]
    print_table(
        header, ([row.score, *(_format_estimate(row, metric) for metric in METRICS)] for row in evaluation.overall)
    )
    click.echo(f"\nRecall@{evaluation.k} by the number of friends that a user had left:\n")
    _print_bands(evaluation)
    click.echo(f"\n{evaluation.verdict}")


def _format_estimate(row: Measures, metric: str) -> str:
    mean, low, high = (getattr(row, metric + suffix) for suffix in ("", "_low", "_high"))
    return f"{mean:.3f}" if low is None else f"{mean:.3f} ({low:.3f}-{high:.3f})"


def _print_bands(evaluation: Evaluation) -> None:
    scores = [row.score for row in evaluation.overall]
    recall = {(row.band, row.score): row.recall for row in evaluation.rows}
    header = ["friends", "users", "ceiling", *scores]
    lines = [
        [
            row.band,
            f"{row.user_count:,}",
            f"{row.recall_ceiling:.3f}",
            *(f"{recall[row.band, score]:.3f}" for score in scores),
        ]
        for row in evaluation.rows
        if row.place == 1 and row.band != "all"
    ]
    print_table(header, lines, numeric_columns=header[1:])
