"""Prepares results files for the report's tests, and decodes a report's data."""

import base64
import gzip
import json
import re
import shutil

import duckdb

# Makes the graph too large to embed whole, so that the page holds a sample.
ADD_100_000_USERS = """
    insert into users select 1000000 + n, null, 0, 0 from range(100000) as _ (n);
    update graph_summary set user_count = user_count + 100000;
"""


def copy_and_modify(database_path, directory, statements):
    with duckdb.connect(shutil.copy(database_path, directory)) as connection:
        connection.execute(statements)
    return directory / database_path.name


def read_payload(report_path):
    (payload,) = re.findall(r'id="payload">(.*?)</script>', report_path.read_text())
    return gzip.decompress(base64.b64decode(payload)).decode()


def read_embedded_users(report_path):
    columns = json.loads(read_payload(report_path))
    rows = (dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True))
    return {row["id"]: row for row in rows if row["isEmbedded"]}
