"""Converts the rows of a DB-API cursor to Arrow batches."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

BATCH_ROW_COUNT = 50_000


def read_cursor_batches(cursor: Any, schema: Any) -> Any:
    """A pyarrow.RecordBatchReader over the remaining rows."""

    def generate_batches() -> Iterator[Any]:
        while rows := cursor.fetchmany(BATCH_ROW_COUNT):
            yield pa.record_batch([[row[index] for row in rows] for index in range(len(schema))], schema=schema)

    return pa.RecordBatchReader.from_batches(schema, generate_batches())
