"""An evaluation inside a host project, set up as docs/package.md says."""

import pytest
import yaml
from doc_examples import read_blocks
from test_dbt_package import dbt, fetch_rows, host, installed  # noqa: F401

pytestmark = pytest.mark.packaging


def test_a_host_evaluates_and_cannot_harm_its_results(host):  # noqa: F811
    dbt(host, "build")
    friendships = fetch_rows(host, "from main_mutuals.friendships order by all")
    selection = ["run", "--select", "+mutuals.evaluation"]
    assert "docs/package.md" in dbt(host, *selection, evaluate=True, succeeds=False)

    project = yaml.safe_load((host / "dbt_project.yml").read_text())
    _, documented = read_blocks("package.md", "yaml")
    project["models"] |= yaml.safe_load(documented)["models"]
    (host / "dbt_project.yml").write_text(yaml.safe_dump(project))
    dbt(host, *selection, evaluate=True, hidden_percent=50)
    scores = fetch_rows(host, "select distinct score, k from main_mutuals.evaluation order by all")
    assert scores == [("most_popular", 3), ("mutual_count", 3)]

    assert "evaluation is older than this build" in dbt(host, "run")

    project["vars"]["mutuals_evaluate"] = True
    (host / "dbt_project.yml").write_text(yaml.safe_dump(project))
    assert "works only in --vars" in dbt(host, "run", succeeds=False)
    assert fetch_rows(host, "from main_mutuals.friendships order by all") == friendships
