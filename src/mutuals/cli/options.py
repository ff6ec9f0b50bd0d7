"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from mutuals.database import DEFAULT_NAME

type Command = Callable[..., Any]

db_option = click.option(
    "--db",
    type=click.Path(path_type=Path),
    default=DEFAULT_NAME,
    envvar="MUTUALS_DB",
    show_default=True,
    show_envvar=True,
    help="The results file.",
)
source_url_option = click.option(
    "--source-url",
    metavar="URL",
    help="Read the inputs as tables or queries of postgresql://... or sqlite:///PATH.  [env var: MUTUALS_SOURCE_URL]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
quiet_option = click.option("-q", "--quiet", is_flag=True, help="Print no progress or notes.")
verbose_option = click.option("-v", "--verbose", is_flag=True, help="Print dbt's own log too.")


def setting_options(*, without: tuple[str, ...] = (), evaluation: bool = False) -> Callable[[Command], Command]:
    """Adds an option for each setting of dbt_project.yml. The project checks the values and fills in defaults."""
    from mutuals.project import get_declared_settings

    def decorate(command: Command) -> Command:
        for name, setting in reversed(get_declared_settings(evaluation=evaluation).items()):
            if name in without:
                continue
            values = ["N"] * (setting.minimum is not None) + [str(choice).lower() for choice in setting.choices]
            default = "" if setting.default is None else f"  [default: {str(setting.default).lower()}]"
            attributes: dict[str, Any] = {
                "metavar": "|".join(values) or ("FILE" if setting.source else "TEXT"),
                "help": setting.help + default,
                "multiple": setting.multiple,
                "callback": lambda _context, _option, value: list(value) or None if type(value) is tuple else value,
            }
            if setting.flag:
                attributes = {"is_flag": True, "default": None, "help": setting.help}
            elif setting.default is False:  # the value is optional
                attributes |= {"is_flag": False, "flag_value": "true"}
            command = click.option(f"--{name.replace('_', '-')}", **attributes)(command)
        return command

    return decorate
