"""Turns JSON into flat records, and detects their layout. Numbers stay text, so that no id is rounded."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from .layout import InputError, Layout, Options, Part
from .names import match_endpoint_names
from .sample import SAMPLE_LINE_COUNT
from .tables import detect_table_layout

Record = dict[str, Any]


def parse_json(text: str) -> Any:
    """Raises ValueError if the text is not JSON. A key that repeats with lists keeps all their items."""

    def merge_pairs(pairs: list[tuple[str, Any]]) -> Record:
        merged = dict(pairs)
        if len(merged) < len(pairs):
            merged = {}
            for key, value in pairs:
                are_lists = isinstance(value, list) and isinstance(merged.get(key), list)
                merged[key] = merged[key] + value if are_lists else value
        return merged

    try:
        return json.loads(
            text, parse_int=str, parse_float=str, parse_constant=lambda _: None, object_pairs_hook=merge_pairs
        )
    except RecursionError as error:
        raise ValueError("nested too deeply") from error


def is_adjacency_object(value: Any) -> bool:
    """Whether a value maps each user to their friends: to a list, or to an object whose keys are the friends."""
    return isinstance(value, dict) and all(item is None or isinstance(item, list | dict) for item in value.values())


def flatten_adjacency(objects: Iterable[Record], file: str) -> list[Record]:
    records = []
    for value in objects:
        if not is_adjacency_object(value):
            raise InputError(f"{file} mixes objects of friend lists with other JSON values.")
        keys = list(value) if len(value) < 8 else []
        if keys and len(keys[0]) > 1 and match_endpoint_names(keys):
            raise InputError(
                f"{file} keeps its {', '.join(keys)} apart. Save one record a row, or an object of friend lists."
            )
        for user, friends in value.items():
            if isinstance(friends, dict) and any(isinstance(item, list) for item in friends.values()):
                raise InputError(
                    f"{file} has an object for '{user}' that holds a list. "
                    "Save one record a row, or an object of friend lists."
                )
            records.append({"user": user, "friends": list(friends or [])})
    return records


def flatten_node_link(document: Any) -> list[Record] | None:
    """The edges and nodes of a node-link document, as NetworkX and D3 write it. None for any other JSON."""
    if not isinstance(document, dict):
        return None
    nodes, edges = document.get("nodes"), document.get("links", document.get("edges"))
    if not isinstance(nodes, list) or not isinstance(edges, list):
        return None
    if not all(isinstance(edge, dict) and {"source", "target"} <= edge.keys() for edge in edges):
        return None
    ids = [node.get("id", node.get("key", node.get("name"))) if isinstance(node, dict) else node for node in nodes]
    known, ends = set(map(str, ids)), {str(edge[end]) for edge in edges for end in ("source", "target")}
    if not ends <= known and ends <= set(map(str, range(len(nodes)))):  # D3 before version 4 links by index
        if len(known) < len(ids) or None in ids:
            ids = list(map(str, range(len(nodes))))
        edges = [edge | {end: ids[int(edge[end])] for end in ("source", "target")} for edge in edges]
    return [*edges, *({"source": node} for node in ids if node is not None)]


def list_keys(records: Iterable[Any]) -> tuple[str, ...]:
    return tuple({key: None for record in records if isinstance(record, dict) for key in record})


def sample_records(records: list[Any]) -> list[Any]:
    """The first records, and the first with each later key: writers omit null values, so deleted_at may be rare."""
    sample = records[:SAMPLE_LINE_COUNT]
    keys = set(list_keys(sample))
    for record in records[SAMPLE_LINE_COUNT:]:
        if isinstance(record, dict) and not keys.issuperset(record):
            keys.update(record)
            sample.append(record)
    return sample


def detect_json_layout(part: Part, records: list[Any], options: Options, format_name: str) -> Layout:
    """The records are objects, or arrays whose columns are then named by index."""
    file, records = part.files[0], sample_records(records)
    names = list_keys(records)
    are_arrays = all(isinstance(record, list) for record in records)
    if are_arrays:
        width = max(map(len, records))
        if width > 2 and options.shape != "pairs":
            raise InputError(
                f"{file} has arrays of more than two values. Set shape to pairs to read the first two of each, "
                'or write ["A", ["B", "C"]].'
            )
        names = tuple(str(number + 1) for number in range(max(width, 2)))
        records = [dict(zip(names, record, strict=False)) for record in records]
        options = replace(options, user_column=options.user_column or 1, friend_column=options.friend_column or 2)
    if not names:
        raise InputError(f"{file} is empty, or holds no JSON object or array: it holds no friendship.")

    def format_value(value: Any) -> str:
        return "" if value is None else ",".join(map(str, value[:200])) if isinstance(value, list) else str(value)

    records = [record for record in records if isinstance(record, dict)]
    types = tuple(
        "json[]" if any(isinstance(record.get(name), list) for record in records) else "json" for name in names
    )
    rows = [[format_value(record.get(name)) for name in names] for record in records]
    layout = detect_table_layout(
        Layout("json", (part,), names, types=types, has_array_records=are_arrays), rows, options, file
    )
    return replace(layout, description=f"{format_name}, {layout.description}")
