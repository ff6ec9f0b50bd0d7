"""Prints results, as aligned text or JSON."""

import json
from collections.abc import Iterable, Mapping, Sequence

import click

from mutuals.progress import escape_control_characters
from mutuals.results import UserId


def print_json(value: object) -> None:
    click.echo(json.dumps(value, ensure_ascii=False, indent=2, default=str))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], numeric_columns: Sequence[str] = ()) -> None:
    """Aligned columns. No cell is truncated or wrapped, so that an id can be copied and a line can be searched for."""
    from rich.cells import cell_len

    lines = [list(header), *([escape_control_characters(cell) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = []
        for name, width, cell in zip(header, widths, line, strict=True):
            padding = " " * (width - cell_len(cell))
            cells.append(padding + cell if name in numeric_columns else cell + padding)
        click.secho("  ".join(cells).rstrip(), bold=line is lines[0] or None)


def format_user(user: UserId, names: Mapping[UserId, str]) -> str:
    return escape_control_characters(f"{user} ({names[user]})" if user in names else user)


def format_number(value: float) -> str:
    return f"{value:,.0f}" if value == int(value) else f"{value:.4f}" if value >= 0.01 else f"{value:.3g}"


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
