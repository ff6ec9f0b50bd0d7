"""Runs the reader without dbt: the detector, and then the project's own macros under plain Jinja, in memory."""

import json
import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import cache, partial
from types import SimpleNamespace
from typing import Any, NoReturn

import duckdb
import jinja2

from mutuals.errors import MutualsError
from mutuals.project import PROJECT_DIR, get_declared_settings
from mutuals.reader.duckdb_inputs import select_layouts

PREVIEW_CHUNK_COUNT = 2
PREVIEW_LINE_COUNT = 2000
MACRO = re.compile(r"(?s)\{%-? macro (\w+)\(.*?endmacro -?%\}")
ENVIRONMENT = jinja2.Environment(extensions=["jinja2.ext.do"])


class MacroReturn(Exception):
    """Carries the value of dbt's return() out of a macro."""


class Relation(str):
    def include(self, database: bool) -> str:
        return self


class QueryResult(list[tuple[Any, ...]]):
    @property
    def rows(self) -> list[tuple[Any, ...]]:
        return self


@cache
def find_macro_sources() -> dict[str, str]:
    paths = (PROJECT_DIR / "macros").rglob("*.sql")
    return {match[1]: match[0] for path in paths for match in MACRO.finditer(path.read_text("utf-8"))}


@cache
def compile_template(source: str) -> jinja2.Template:
    return ENVIRONMENT.from_string(source)


class MacroRunner:
    """The `mutuals` namespace of macros, with as much of dbt's context as the reader's macros use."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, settings: Mapping[str, object]) -> None:
        self.messages: list[str] = []
        self.macros: dict[str, Callable[..., Any]] = {}

        def return_value(value: object) -> NoReturn:
            raise MacroReturn(value)

        def raise_error(message: str) -> NoReturn:
            raise MutualsError(message.removeprefix("mutuals: "))

        self.context = {
            "mutuals": self,
            "execute": True,
            "project_name": "",
            "run_started_at": datetime.now(UTC),
            "graph": {"nodes": {}},
            "flags": {"WHICH": "run"},
            "target": {"type": "duckdb"},
            "modules": {"re": re},
            "adapter": SimpleNamespace(
                config={"dependencies": {"mutuals": {"project_root": ""}}},
                dispatch=lambda name, _: getattr(self, f"default__{name}"),
                quote='"{}"'.format,
            ),
            "exceptions": {"raise_compiler_error": raise_error},
            "return": return_value,
            "ref": Relation,
            "config": lambda **_: "",
            "zip": zip,
            "tojson": json.dumps,
            "fromjson": json.loads,
            "log": lambda message, info: self.messages.append(message.removeprefix("mutuals: ")),
            "run_query": lambda query: QueryResult(connection.execute(query).fetchall()),
            "statement": lambda _, caller: connection.execute(caller()) and "",
        }
        defaults = {name: setting.default for name, setting in get_declared_settings().items()}
        self.macros["get_setting"] = {**defaults, **settings}.get
        # These concern a whole build.
        for name in ("validate_settings", "apply_memory_limit", "restore_memory_limit"):
            self.macros[name] = str

    def compile_model(self, name: str) -> str:
        return compile_template((PROJECT_DIR / "models" / "staging" / f"{name}.sql").read_text("utf-8")).render(
            self.context
        )

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in self.macros:
            if name not in find_macro_sources():
                raise AttributeError(name)
            module = compile_template(find_macro_sources()[name]).make_module(self.context)
            self.macros[name] = partial(call_macro, getattr(module, name))
        return self.macros[name]


def call_macro(macro: Callable[..., str], *arguments: object, **keywords: object) -> Any:
    try:
        return macro(*arguments, **keywords)
    except MacroReturn as returned:
        return returned.args[0]


def load_layouts(
    connection: duckdb.DuckDBPyConnection, settings: Mapping[str, object], max_chunk_count: int | None = None
) -> MacroRunner:
    """Does the work of the model stg_mutuals__layouts."""
    if settings.get("shape", "auto") not in (shapes := get_declared_settings()["shape"].choices):
        raise MutualsError(f"shape cannot be '{settings['shape']}'. Valid values: {', '.join(map(str, shapes))}.")
    macros = MacroRunner(connection, settings)
    requests = [row[0] for row in connection.execute(macros.compile_model("stg_mutuals__layout_requests")).fetchall()]
    layouts = select_layouts(requests, connection, max_chunk_count)  # noqa: F841
    connection.execute("create or replace table stg_mutuals__layouts as from layouts")
    macros.context["this"] = "stg_mutuals__layouts"
    macros.raise_layout_errors()
    return macros


def inspect_input(
    connection: duckdb.DuckDBPyConnection, settings: Mapping[str, object], *, is_preview: bool = False
) -> dict[str, Any]:
    """Builds and checks the table stg_mutuals__entries, and returns the input's layouts and `messages`.

    With `is_preview`, only the start of a large input is read.
    """
    macros = load_layouts(connection, settings, PREVIEW_CHUNK_COUNT if is_preview else None)
    detected = macros.get_input("input")
    is_complete = not is_preview or sum(file["size"] for file in detected["files"]) < 2**18
    if not is_complete:
        read_csv = macros.read_csv
        macros.macros["default__select_numbered_lines"] = lambda part, _: (
            f"select file, text, ordinality as line from {read_csv(part | {'files': part['files'][:1]})} "
            f"with ordinality limit {part['preamble_line_count'] + PREVIEW_LINE_COUNT}"
        )
    query = macros.compile_model("stg_mutuals__entries")
    try:
        if is_complete:
            tables = Relation("fast_rows"), Relation("other_rows")
            view = None if is_preview else macros.load_fast_path(detected, query, *tables)
            connection.execute(f"create or replace table stg_mutuals__entries as {view or query}")
            macros.validate_entries("stg_mutuals__entries")
            connection.execute(macros.compile_model("stg_mutuals__input")).fetchall()
        else:
            connection.execute(
                f"create or replace table stg_mutuals__entries as from ({query}) limit {PREVIEW_LINE_COUNT}"
            )
    except duckdb.Error as error:
        raise MutualsError(
            str(error).partition("mutuals: ")[2] or f"cannot read {detected['name']}: {error}"
        ) from error
    return {**detected, "messages": macros.messages}
