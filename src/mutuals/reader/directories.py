"""Checks the keys in Hive-style directory names, such as status=blocked. Only Parquet reads them as columns."""

import re
from collections.abc import Sequence

from .layout import InputError, Layout
from .names import normalize_name

DIRECTORY_KEY = re.compile(r"(?<![^/])(\w+)=([^/]*)/")
# These only divide an export into files.
BATCH_KEY = re.compile(
    "(?:created|updated|event|export|load|snapshot|run)?(?:year|month|week|day|hour|date|dt|ds)"
    "|(?:part|shard|bucket|batch|chunk|run)(?:id)?"
)


def validate_directory_keys(paths: Sequence[str], layouts: Sequence[Layout], ignored_names: Sequence[str]) -> None:
    """Rejects a key whose value differs among `paths` and would be lost, since it may be a status or a flag."""
    values_by_path = [dict(DIRECTORY_KEY.findall(path)) for path in paths]
    for key in sorted({key for values in values_by_path for key in values}):
        name = normalize_name(key)
        is_column = all(name in map(normalize_name, layout.names) for layout in layouts)
        is_ignored = BATCH_KEY.fullmatch(name) or name in map(normalize_name, ignored_names)
        if not is_column and not is_ignored and len({values.get(key) for values in values_by_path}) > 1:
            path = next(path for path, values in zip(paths, values_by_path, strict=True) if key in values)
            raise InputError(
                f"the key {key} in the path {path} would be ignored: directory keys are read only from Parquet files "
                f"that all have the same keys. Save {key} as a column, or add it to ignore_columns."
            )
