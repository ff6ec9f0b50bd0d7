"""integration_tests/ installs this project from a git URL, as another team's dbt project would."""

import json
import re
import shutil
import subprocess
import sys

import duckdb
import pytest
import yaml
from command_line import create_checkout_repository, create_environment
from dbt_driver import ROOT

pytestmark = pytest.mark.packaging


def dbt(host, *arguments, succeeds=True, **settings):
    variables = json.dumps({f"mutuals_{name}": value for name, value in settings.items()})
    line = [
        sys.executable,
        "-c",
        "from dbt.cli.main import cli; cli()",
        "--warn-error",
        *arguments,
        "--vars",
        variables,
    ]
    url = (host.parent / "repository").as_uri()
    done = subprocess.run(line, cwd=host, env=create_environment(MUTUALS_GIT_URL=url), capture_output=True, text=True)
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout


def fetch_rows(host, sql):
    with duckdb.connect(host / "social_app.duckdb", read_only=True) as connection:
        return connection.execute(sql).fetchall()


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    directory = tmp_path_factory.mktemp("package")
    create_checkout_repository(directory / "repository")
    shutil.copytree(directory / "repository/integration_tests", directory / "host")
    dbt(directory / "host", "deps")
    return directory / "host"


@pytest.fixture
def host(installed, request):
    return shutil.copytree(installed, installed.with_name(request.node.name), symlinks=True)


def change_vars(host, **variables):
    project = yaml.safe_load((ROOT / "integration_tests/dbt_project.yml").read_text())
    (host / "dbt_project.yml").write_text(yaml.safe_dump({**project, "vars": variables}))


@pytest.mark.parametrize("engine", ["sql", "kernel"])
def test_the_host_builds_from_its_own_uuid_table(host, engine):
    dbt(host, "build", engine=engine)

    ran = [result["unique_id"] for result in json.loads((host / "target/run_results.json").read_text())["results"]]
    assert "test.social_app.suggestions_are_the_friends_of_friends" in ran
    assert not [node for node in ran if node.startswith(("seed.mutuals.", "unit_test."))]
    parents = json.loads((host / "target/manifest.json").read_text())["parent_map"]
    assert "model.social_app.connections" in parents["model.mutuals.stg_mutuals__entries"]

    assert fetch_rows(host, "select engine, top_k from main_mutuals.graph_summary") == [(engine, "3")]
    assert fetch_rows(host, "select distinct typeof(candidate_id) from main_mutuals.recommendations") == [("UUID",)]
    assert fetch_rows(host, "show tables") == [("connections",), ("members",), ("people_you_may_know",), ("requests",)]
    ((ash,),) = fetch_rows(host, "select member_uuid from members where handle = 'ash'")
    assert fetch_rows(host, f"select mutual_friend_count from main_mutuals.recommend('{ash}')") == [(2,)]


def test_a_source_with_a_list_of_integers_beside_host_models_named_like_ours(host):
    with duckdb.connect(host / "social_app.duckdb") as connection:
        connection.execute("create schema app")
        connection.execute("create table app.accounts as from (values (10, [9, 100]), (7, [])) as _ (id, buddies)")
    (host / "models/sources.yml").write_text("sources: [{name: app, tables: [{name: accounts}]}]")
    public = [path.stem for directory in ("marts", "lookups") for path in (ROOT / "models" / directory).glob("*.sql")]
    for name in public:
        (host / f"models/{name}.sql").write_text("select 'mine' as owner")
    change_vars(
        host, mutuals_input="source('app', 'accounts')", mutuals_user_column="id", mutuals_friend_column="buddies"
    )

    dbt(host, "build", "--select", "source:app+", *public, "--exclude", "people_you_may_know+")
    assert fetch_rows(host, "select user_a, user_b, mutual_friends from main_mutuals.common_friends") == [
        (9, 100, [10])
    ]
    assert fetch_rows(host, "select user_id from main_mutuals.users") == [(7,), (9,), (10,), (100,)]
    assert fetch_rows(host, "from main_mutuals.mutual_friends(9, 100)") == [(10,)]
    assert {name: fetch_rows(host, f"from main.{name}") for name in public} == {name: [("mine",)] for name in public}


def test_with_no_input_it_reports_what_to_set_and_the_host_still_builds(host):
    change_vars(host)
    assert "mutuals_input" in dbt(host, "build", succeeds=False)
    assert fetch_rows(host, "select count(*) from connections") == [(6,)]


def test_grants_reach_the_adapter_and_no_hook_is_added(host):
    (host / "macros").mkdir()
    (host / "macros/grants.sql").write_text("""
        {% macro duckdb__apply_grants(relation, grant_config, should_revoke) %}
            {% do log('grant ' ~ grant_config.select[0] ~ ' on ' ~ relation.identifier, info=true) if grant_config %}
        {% endmacro %}
    """)
    project = yaml.safe_load((host / "dbt_project.yml").read_text())
    project["models"]["mutuals"] = {"marts": {"+grants": {"select": ["analyst"]}}}
    (host / "dbt_project.yml").write_text(yaml.safe_dump(project))
    output = dbt(host, "build")
    assert set(re.findall(r"grant analyst on (\w+)", output)) == {path.stem for path in ROOT.glob("models/marts/*.sql")}
    assert "hook" not in output
