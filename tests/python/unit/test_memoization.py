"""What is memoized behaves as if it were new. dbt_driver installs the memoization."""

from dataclasses import make_dataclass

import dbt_driver  # noqa: F401
import jinja2
import pytest
from dbt.adapters.events.types import SQLQuery
from dbt.artifacts.resources import Docs
from dbt.artifacts.resources.v1.config import ContractConfig
from dbt.events.types import JinjaLogInfo
from dbt_common.clients.jinja import get_template, render_template
from dbt_common.dataclass_schema import ValidationError
from dbt_common.events.event_manager import EventManager


def test_a_template_is_compiled_once_and_rendered_with_each_context():
    environment = jinja2.Environment()
    assert environment.compile("{{ count }}") is environment.compile("{{ count }}")
    assert [environment.from_string("{{ count }}").render(count=count) for count in (1, 2)] == ["1", "2"]


def test_native_and_text_templates_of_one_source_stay_apart():
    source = "{{ '7' | as_number }}"
    rendered = [render_template(get_template(source, {}, native=native), {}) for native in (False, True, False)]
    assert rendered == ["7", 7, "7"]


def test_dataclasses_with_the_same_generated_source_keep_their_own_defaults():
    first, second = (make_dataclass("Point", [("x", int, default)]) for default in (1, 2))
    assert (first().x, second().x, first(3) == first(3), first(3) == second(3)) == (1, 2, True, False)


def test_each_class_is_validated_against_its_own_schema():
    Docs.validate({"show": False})
    with pytest.raises(ValidationError, match="'enforced' was unexpected"):
        Docs.validate({"enforced": True})
    ContractConfig.validate({"enforced": True})


def test_only_debug_events_are_dropped():
    manager, names = EventManager(), []
    manager.add_callback(lambda event: names.append(event.info.name))
    for event in (SQLQuery(sql="select 1"), JinjaLogInfo(msg="text")):
        manager.fire_event(event)
    assert names == ["JinjaLogInfo"]
