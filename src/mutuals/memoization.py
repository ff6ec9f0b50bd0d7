"""Removes repeated work that would take half of a small build. No option of dbt avoids it.

This patches libraries for the whole process, so it is for our own worker, and never for a user's dbt or program.
"""

import dataclasses
import functools
import json
from dataclasses import dataclass, field
from types import CodeType
from typing import Any

import jinja2
import parsedatetime
from mashumaro.config import BaseConfig
from mashumaro.core.meta.code import builder


@dataclass
class CompiledCode:
    """Results of pure functions, in types that marshal can store."""

    templates: dict[tuple[str, str], CodeType] = field(default_factory=dict)  # by environment class and source
    methods: dict[str, CodeType] = field(default_factory=dict)  # by source
    schemas: dict[str, Any] = field(default_factory=dict)  # by class name


def memoize_libraries(code: CompiledCode) -> None:
    """Reuses and extends `code`, which may come from an earlier process. Call it before dbt is imported."""
    _memoize_templates(code.templates)
    _memoize_methods(code.methods)
    _memoize_schemas(code.schemas)
    _drop_debug_events()
    # For the result of each statement, agate builds these regular expressions several times.
    parsedatetime.Constants = functools.cache(parsedatetime.Constants)


def _memoize_templates(templates: dict[tuple[str, str], CodeType]) -> None:
    """dbt gives each class of environment one configuration."""
    compile_template = jinja2.Environment.compile

    def compile_once(environment: jinja2.Environment, source: Any, *arguments: Any, **options: Any) -> Any:
        if arguments or options or not isinstance(source, str):
            return compile_template(environment, source, *arguments, **options)
        if (key := (type(environment).__name__, source)) not in templates:
            templates[key] = compile_template(environment, source)
        return templates[key]

    jinja2.Environment.compile = compile_once  # type: ignore[assignment]


def _memoize_methods(methods: dict[str, CodeType]) -> None:
    """dataclasses and mashumaro generate and execute source code for each of dbt's hundreds of classes."""

    def execute_source(source: str, *namespaces: Any) -> None:
        if source not in methods:
            methods[source] = compile(source, "<string>", "exec")
        exec(methods[source], *namespaces)

    vars(dataclasses)["exec"] = vars(builder)["exec"] = execute_source
    BaseConfig.lazy_compilation = True


def _memoize_schemas(schemas: dict[str, Any]) -> None:
    """dbt derives a JSON schema from each class against which it validates the project and the profile."""
    from dbt_common.dataclass_schema import dbtClassMixin

    build_schema = vars(dbtClassMixin)["json_schema"].__func__

    def build_once(cls: type) -> Any:
        if (name := f"{cls.__module__}.{cls.__qualname__}") not in schemas:
            schemas[name] = json.loads(json.dumps(build_schema(cls)))
        return schemas[name]

    dbtClassMixin.json_schema = classmethod(build_once)  # type: ignore[assignment]


def _drop_debug_events() -> None:
    """dbt serializes a thousand debug events in each build, even if no log takes that level."""
    from dbt_common.events.base_types import DebugLevel
    from dbt_common.events.event_manager import EventManager

    fire_event = EventManager.fire_event

    def fire_unless_debug(manager: EventManager, event: Any, *arguments: Any, **options: Any) -> None:
        if not isinstance(event, DebugLevel):
            fire_event(manager, event, *arguments, **options)

    EventManager.fire_event = fire_unless_debug  # type: ignore[assignment]
    DebugLevel.__init__ = lambda *_, **__: None  # type: ignore[method-assign]
