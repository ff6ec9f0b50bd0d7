"""Reads a results file as a BI tool does, with whichever DuckDB is installed beside this Python.

python bi_client.py duckdb|sqlalchemy FILE < queries.json > answers.json
"""

import json
import sys

import duckdb


def run_queries(fetch, queries):
    return {query: sorted(repr(tuple(row)) for row in fetch(query)) for query in queries}


def read_with_duckdb(path, queries):
    with duckdb.connect(path, read_only=True) as connection:
        return {"answers": run_queries(lambda query: connection.execute(query).fetchall(), queries)}


def read_with_sqlalchemy(path, queries):
    import sqlalchemy

    engine = sqlalchemy.create_engine(f"duckdb:///{path}?access_mode=read_only")
    inspector = sqlalchemy.inspect(engine)
    comments = {
        name: {column["name"]: column["comment"] for column in inspector.get_columns(name, schema="main")}
        for name in inspector.get_table_names(schema="main") + inspector.get_view_names(schema="main")
    }
    with engine.connect() as connection:
        return {"comments": comments, "answers": run_queries(connection.exec_driver_sql, queries)}


if __name__ == "__main__":
    driver, path = sys.argv[1:]
    read = {"duckdb": read_with_duckdb, "sqlalchemy": read_with_sqlalchemy}[driver]
    json.dump({"version": duckdb.__version__, **read(path, json.load(sys.stdin))}, sys.stdout)
