"""The reader as a Spark executor runs it: from the sources that the model sends, with only the standard library."""

import json
import re
import subprocess
import sys

import pytest

from mutuals.project import PACKAGE_DIR, PROJECT_DIR

MODEL = (PROJECT_DIR / "models/staging/stg_mutuals__spark_layouts.sql").read_text()


def run_job(text, **options):
    script = re.search("set script = '(.*)' %}", MODEL)[1]
    names = re.findall(r"\w+", re.search(r"(?s)\('(__init__.*?)'\)\.split", MODEL)[1])
    sources = {name: (PACKAGE_DIR / "reader" / f"{name}.py").read_text() for name in names}
    files = [{"path": "a.csv", "uri": "a.csv"}]
    request = {
        "setting": "input",
        "name": "a.csv",
        "options": options,
        "names": [],
        "files": files,
        "ignore_columns": [],
    }
    lines = [
        {"setting": "input", "file": "a.csv", "line": n, "text": line} for n, line in enumerate(text.split("\n"), 1)
    ]
    job = json.dumps({"sources": json.dumps(sources), "requests": json.dumps([request]), "lines": lines})
    output = subprocess.run([sys.executable, "-I", "-S", "-c", script], input=job, stdout=subprocess.PIPE, text=True)
    return json.loads(output.stdout.removeprefix("input\t"))


def test_the_model_sends_every_module_that_detection_imports():
    assert run_job("to;from\n1;2")["description"] == "pairs: semicolon-separated, header, user 'from', friend 'to'"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ('{"user": 1, "friends": [2]}', {}, "only DuckDB reads JSON"),
        ("a,b", {"encoding": "latin-1"}, "only DuckDB reads the encoding 'latin-1'"),
        ('user_id,friend_id\n"a\nb",c', {}, "only DuckDB reads a line break inside quotes"),
    ],
)
def test_what_only_duckdb_reads_is_rejected(text, options, message):
    assert message in run_job(text, **options)["error"]
