"""One self-contained HTML page about a build."""

import base64
import hashlib
import os
import shlex
from pathlib import Path

import duckdb
import jinja2

from mutuals.errors import MutualsError
from mutuals.files import open_replacement, resolve_output_path
from mutuals.report.context import query_context

TEMPLATE_DIRECTORY = Path(__file__).with_name("page")
# Concatenated, in this order, into one module.
SCRIPTS = ("users.js", "elements.js", "diagram.js", "search.js", "explorer.js")


def write_report(
    connection: duckdb.DuckDBPyConnection, path: str | os.PathLike[str], user_ids: list[str], *, database_path: Path
) -> Path:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise MutualsError(f"the report is a web page, so name a file that ends in .html, not {path}.")
    target = resolve_output_path(path, results_path=database_path)
    user_options = (f"--user={user_id}" for user_id in user_ids)
    command = shlex.join(["mutuals", "report", str(target), "--db", str(database_path), *user_options])
    page = _render_page(query_context(connection, user_ids, command))
    with open_replacement(target) as file:
        file.write_text(page, encoding="utf-8")
    return target


def _render_page(context: dict[str, object]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATE_DIRECTORY),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": "{:,}".format, "percent": _format_percent}
    script = "\n".join((TEMPLATE_DIRECTORY / name).read_text(encoding="utf-8") for name in SCRIPTS)
    # The page's content security policy lets only the script with this hash run.
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return environment.get_template("report.html").render(context, script=script, script_hash=script_hash)


def _format_percent(numerator: float, denominator: float = 1) -> str:
    """Never rounds a positive fraction to 0%, nor a fraction below 1 to 100%."""
    fraction = numerator / denominator if denominator else 0
    if 0 < fraction < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < fraction < 1 else f"{fraction:.1%}".replace(".0%", "%")
