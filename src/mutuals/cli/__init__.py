"""The `mutuals` command."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from mutuals import __version__
from mutuals.errors import MutualsError, UnknownUserError
from mutuals.progress import print_message

# Each command is the function of its name in a module that is imported only when needed, so look-ups stay quick.
COMMANDS = {
    "build": "mutuals.cli.build",
    "inspect": "mutuals.cli.inspect",
    "recommend": "mutuals.cli.lookups",
    "common": "mutuals.cli.lookups",
    "explain": "mutuals.cli.lookups",
    "export": "mutuals.cli.export",
    "sync": "mutuals.cli.sync",
    "evaluate": "mutuals.cli.evaluate",
    "train": "mutuals.cli.train",
    "report": "mutuals.cli.report",
}
DBT_COMMANDS = {"build", "evaluate", "train"}

FAILED = 1
UNKNOWN_USER = 3
SIGNALLED = 128


@contextmanager
def stop_on_signals() -> Iterator[None]:
    """Ctrl-C and SIGTERM leave through the clean-up code. They are noted, as DuckDB raises its own error for them."""
    received = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    try:
        yield
    finally:
        if received:
            print_message("interrupted.")
            sys.exit(SIGNALLED + received[0])


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(COMMANDS[cmd_name]), cmd_name) if cmd_name in COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] in DBT_COMMANDS and not ctx.resilient_parsing:
            from mutuals.workers import start_idle_worker

            start_idle_worker()
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        """Turns whatever a user can put right into one message and an exit code."""
        import duckdb

        try:
            with stop_on_signals():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly, as befits `| head`
        except (MutualsError, OSError, duckdb.Error) as error:
            print_message(str(error))
            ctx.exit(UNKNOWN_USER if isinstance(error, UnknownUserError) else FAILED)


@click.group(
    cls=Commands,
    context_settings={
        "help_option_names": ["-h", "--help"],
        "max_content_width": 110,
        "token_normalize_func": lambda token: token.replace("_", "-"),  # --top_k is --top-k
    },
    epilog="Exit codes: 0 done, 1 failed, 2 wrong usage, 3 unknown user, 130 interrupted.",
)
@click.version_option(__version__, prog_name="mutuals")
def main() -> None:
    """Exact common friends and people-you-may-know.

    \b
      mutuals build friends.txt
      mutuals recommend ann
      mutuals export recommendations recommendations.parquet
    """
