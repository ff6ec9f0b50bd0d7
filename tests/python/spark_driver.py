"""Builds on Spark, and reads the results back so that a test's queries are the same for both engines."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import duckdb
from dbt_driver import Build, Project
from oracle import COLUMNS

PUBLIC_TABLES = [*COLUMNS, "input_issues"]
# On small graphs nearly all the time goes into compiling, so compile cheaply and keep what was compiled.
JAVA_OPTIONS = [
    "-XX:TieredStopAtLevel=1",
    "-XX:ReservedCodeCacheSize=256m",
    "-XX:+UseParallelGC",
    "-Dderby.system.durability=test",
    "-Dspark.sql.codegen.cache.maxEntries=5000",
    "-Dspark.sql.artifact.isolation.enabled=false",
]
ENVIRONMENT = {
    "SPARK_LOCAL_IP": "127.0.0.1",
    "MUTUALS_SPARK_PARTITIONS": "2",
    "MUTUALS_SPARK_MEMORY": "2g",
    "JAVA_TOOL_OPTIONS": " ".join(JAVA_OPTIONS),
}


def get_session():
    """The session that dbt started in this process."""
    from pyspark.sql import SparkSession

    return SparkSession.builder.getOrCreate()


class SparkBuild(Build):
    """`db` is the warehouse. Tables are read straight from their Parquet files; only views go through Spark."""

    def get_table_directory(self, table):
        return self.db / ("main.db" if table in PUBLIC_TABLES else "main_mutuals_work.db") / table

    def fetch_rows(self, sql, *parameters):
        with duckdb.connect() as connection:
            for table in re.findall(r"\bfrom (\w+)", sql):
                directory = self.get_table_directory(table)
                if directory.exists():
                    connection.read_parquet(str(directory / "*.parquet")).create_view(table)
                else:
                    connection.register(table, get_session().table(f"main.{table}").toArrow())
            return connection.execute(sql, parameters).fetchall()


@dataclass
class SparkProject:
    """A process has one Spark session, and so one of these."""

    directory: Path

    def build(self, *arguments, **settings):
        with mock.patch.dict(os.environ, ENVIRONMENT, MUTUALS_SPARK_DIR=str(self.directory)):
            built = Project(self.directory).build("--target", "spark", *arguments, **settings)
        return SparkBuild(self.directory / "warehouse", built.success, built.messages, built.errors)


def assert_same_rows(on_spark, on_duckdb, tables=PUBLIC_TABLES):
    """Names, types and values, to the last bit. Only the time of the build and Spark's file: before a path differ."""
    for table in tables:
        columns = {
            "graph_summary": "* exclude (built_at, build_id)",
            "input_issues": "* replace (regexp_replace(file, '^file:', '') as file)",
        }.get(table, "*")
        for query in (
            f"select column_name, column_type from (describe select {columns} from {table})",
            f"select {columns} from {table} order by all",
        ):
            assert on_spark.fetch_rows(query) == on_duckdb.fetch_rows(query), table
