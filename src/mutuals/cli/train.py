"""mutuals train"""

from dataclasses import asdict

import click

from mutuals.cli.display import format_count, print_json
from mutuals.cli.options import json_option, quiet_option, setting_options, source_url_option, verbose_option
from mutuals.errors import MutualsError
from mutuals.progress import Progress, escape_control_characters
from mutuals.project import NON_TRAINING_SETTINGS


@click.command(short_help="Fine-tune the learned score on your graph.")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
@source_url_option
@setting_options(evaluation=True, without=NON_TRAINING_SETTINGS)
@setting_options(without=NON_TRAINING_SETTINGS)
@json_option
@quiet_option
@verbose_option
def train(files: tuple[str, ...], output: str, as_json: bool, quiet: bool, verbose: bool, **settings: object) -> None:
    """Fine-tune the learned score on the friend data, for `mutuals build --model MODEL`.

    It also learns from --time-column, --weight-column and the directions of a follow graph. The pairs that `mutuals
    evaluate` hides are held out. If the pretrained model recalls more of them, nothing is saved.
    """
    from mutuals.learning.training import train_and_save

    training = train_and_save(settings | {"input": list(files)}, output, Progress(quiet=quiet, verbose=verbose))
    if as_json:
        print_json(asdict(training))
    else:
        click.echo(
            f"Held-out recall@{training.k} of {format_count(training.user_count, 'user')}: "
            f"{training.recall:.4f} trained, {training.pretrained_recall:.4f} pretrained."
        )
    if training.path is None:
        raise MutualsError("the trained model is worse, and was not saved. Use --score learned without --model.")
    if not as_json:
        click.echo(f"Saved {escape_control_characters(output)}. Give it to `mutuals build` with --model.")
