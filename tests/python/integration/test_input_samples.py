"""Public files, read with no more options than a user would give. The expected figures come with the data."""

import csv
import re

import pytest
from command_line import run_mutuals
from dbt_driver import Project, fetch_rows

from mutuals.inspection import inspect_input

pytestmark = pytest.mark.slow

TABLES = ("friendships", "common_friends", "recommendations")
OUTCOME = f"select friendship_rule, {', '.join(f'(select count(*) from {name})' for name in TABLES)} from graph_summary"
SIZES = """
    with pairs as (select user_number as one, friend_number as other from stg_mutuals__entries)
    select
        (select count(distinct id) from (select unnest([one, other]) as id from pairs)),
        (select count(distinct (least(one, other), greatest(one, other))) from pairs where one != other)
"""


def test_every_form_gives_its_expected_tables(data_dir, tmp_path_factory):
    with (data_dir / "forms" / "expected.tsv").open() as table:
        forms = list(csv.DictReader(table, delimiter="\t"))
    assert forms
    for form in forms:
        path, directory = data_dir / "forms" / form["file"], tmp_path_factory.mktemp("form")
        if form["options"]:
            run_mutuals(directory, "build", path, *form["options"].split())
            actual = fetch_rows(directory / "mutuals.duckdb", OUTCOME)
        else:
            actual = Project(directory, "scratch").build(command="run", input=path).fetch_rows(OUTCOME)
        assert actual == [(form["rule"], *(int(form[name]) for name in TABLES))], form["file"]


def test_every_graph_has_its_published_size(read, data_dir):
    rows = re.findall(r"(?m)^\| `(.+?)`[^|]*\| ([\d,]+) \| ([\d,]+) \|", (data_dir / "README.md").read_text())
    assert rows
    for name, *sizes in rows:
        inspect_input(read.connection, {"input": str(data_dir / "graphs" / name)})
        assert read.connection.execute(SIZES).fetchone() == tuple(int(size.replace(",", "")) for size in sizes), name
