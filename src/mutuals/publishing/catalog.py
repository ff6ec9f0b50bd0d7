"""Tells the objects that mutuals creates in a results file from those that its users add."""

from pathlib import Path
from typing import NamedTuple

import duckdb

from mutuals.database import quote_identifier, quote_literal
from mutuals.errors import MutualsError

GRAPH_SCHEMA = "main_mutuals_graph"
# Format 1 kept the working schemas in the public file.
OWN_SCHEMAS = {GRAPH_SCHEMA, "main_mutuals_work", "main_mutuals_evaluation"}
PUBLIC_MODELS = {
    "common_friends",
    "common_friends_flat",
    "common_friends_of",
    "explain_pair",
    "friendships",
    "graph_summary",
    "input_issues",
    "mutual_friends",
    "recommend",
    "recommend_for_friends",
    "recommendations",
    "recommendations_flat",
    "users",
}
OBJECTS_QUERY = """
    select distinct schema_name, name, kind from (
        select database_name, schema_name, table_name as name, 'table' as kind from duckdb_tables()
        union all select database_name, schema_name, view_name, 'view' from duckdb_views() where not internal
        union all select database_name, schema_name, sequence_name, 'sequence' from duckdb_sequences()
        union all select database_name, schema_name, type_name, 'type' from duckdb_types() where not internal
        union all
        select database_name, schema_name, function_name, if(function_type = 'macro', 'macro', 'macro table')
        from duckdb_functions() where not internal
    )
    where database_name = {database}
    order by all
"""


class CatalogObject(NamedTuple):
    schema: str
    name: str
    kind: str

    @property
    def is_build_output(self) -> bool:
        is_public_model = self.name.partition("__dbt_")[0] in PUBLIC_MODELS and self.kind != "macro"
        return self.schema in OWN_SCHEMAS or (self.schema == "main" and is_public_model)


def list_objects(connection: duckdb.DuckDBPyConnection, database: str) -> list[CatalogObject]:
    rows = connection.execute(OBJECTS_QUERY.format(database=quote_literal(database))).fetchall()
    return [CatalogObject(*row) for row in rows]


def validate_ownership(
    connection: duckdb.DuckDBPyConnection, database: str, objects: list[CatalogObject], path: Path
) -> None:
    """Rejects another application's database. Many have a table called users, but none has a schema of ours."""
    schemas = connection.execute(
        f"select schema_name from duckdb_schemas() where database_name = {quote_literal(database)}"
    )
    if objects and OWN_SCHEMAS.isdisjoint(schema for (schema,) in schemas.fetchall()):
        names = ", ".join(f"{entry.schema}.{entry.name}" for entry in objects[:5])
        remainder = f" and {len(objects) - 5} more" if len(objects) > 5 else ""
        raise MutualsError(
            f"{path} holds {names}{remainder}, which mutuals did not create, and no results of mutuals. "
            "It was not changed: choose another --db or MUTUALS_DB."
        )


def drop_build_outputs(connection: duckdb.DuckDBPyConnection, database: str, objects: list[CatalogObject]) -> None:
    for entry in objects:
        if entry.is_build_output and entry.schema == "main":
            connection.execute(f"drop {entry.kind} {quote_identifier(database)}.main.{quote_identifier(entry.name)}")
    for schema in OWN_SCHEMAS:
        connection.execute(f"drop schema if exists {quote_identifier(database)}.{schema} cascade")
