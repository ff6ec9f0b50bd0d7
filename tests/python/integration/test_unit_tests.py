"""The dbt unit tests run in a build, and pass whatever its settings."""

import pytest
import yaml
from dbt_driver import ROOT
from random_graphs import generate_graph, write_inputs


@pytest.mark.parametrize("is_default", [pytest.param(True, marks=pytest.mark.slow), False])
def test_every_unit_test_passes(build, tmp_path, is_default):
    settings = {"friendship": "listed_by", "score": "cosine", "top_k": 1, "min_mutual_friends": 3, "cold_start": True}
    settings = {} if is_default else settings | write_inputs(generate_graph(40, parts=4, rules=True), tmp_path)
    build(command="build --resource-type all", **settings)
    written = yaml.safe_load((ROOT / "models/intermediate/_unit_tests.yml").read_text())["unit_tests"]
    compiled = {path.stem for path in tmp_path.glob("target/run/**/_unit_tests.yml/**/*.sql")}
    assert compiled == {test["name"] for test in written}
