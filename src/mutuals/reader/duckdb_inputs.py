"""The entry point on DuckDB: samples a table or local files, and detects their layouts."""

import glob
import json
import os
import re
from dataclasses import replace
from itertools import islice
from typing import Any

from . import files, json_records
from .auxiliary import detect_auxiliary_layout
from .graph_formats import GRAPH_FORMATS, parse_graph
from .layout import InputError, Layout, Options, Part
from .results import serialize_error, serialize_input
from .sample import MAX_SAMPLED_LINE_LENGTH, SAMPLE_LINE_COUNT, detect_format, get_sample_size, make_unsupported_error
from .tables import detect_table_layout
from .text import detect_text_layouts, merge_parts

RECORDS_WITH_OTHER_KEYS = """
    select min(text)
    from (
        select text, unnest(case when json_valid(text) then json_keys(text) end) as key
        from (
            select trim(text, chr(65279) || chr(26)) as text
            from read_csv(
                $1, columns = {'text': 'varchar'}, delim = chr(10), new_line = $2, encoding = $3, auto_detect = false,
                header = false, quote = '', escape = '', strict_mode = false, max_line_size = $4, buffer_size = $4
            )
        )
    )
    where not list_contains(cast($5 as varchar[]), key)
    group by key
    order by key
"""


def select_layouts(requests: list[str], connection: Any, max_chunk_count: int | None = None) -> Any:
    """A relation of (setting, layout, documents) with a row for each request of stg_mutuals__layout_requests."""
    rows = []
    for request in map(json.loads, requests):
        reader = InputReader(request, connection, max_chunk_count)
        try:
            rows += [request["setting"], reader.read_input(), reader.documents]
        except InputError as error:
            rows += [request["setting"], serialize_error(error), []]
    values = ", ".join(["(?, ?, cast(? as varchar[]))"] * len(requests))
    return connection.sql(f"from (values {values}) as layouts (setting, layout, documents)", params=rows)


class InputReader:
    """Reads one input. `documents` collects the records of the files that Python parses whole, as JSON arrays."""

    def __init__(self, request: dict[str, Any], connection: Any, max_chunk_count: int | None) -> None:
        self.request, self.connection, self.max_chunk_count = request, connection, max_chunk_count
        self.options = Options(**request["options"])
        self.is_auxiliary = request["setting"] != "input"
        self.documents: list[str] = []

    def read_input(self) -> str:
        if self.request["relation"]:
            layout = self.read_table(Layout("relation", (), ()), self.request["relation"], [], self.request["name"])
            return serialize_input(self.request, [layout], [])
        paths = self.find_files()
        # Before any file is read, so that every later change is noticed.
        query = "select filename, size, epoch_us(last_modified) from read_blob(?)"
        patterns = [glob.escape(files.split_container_path(path)[0]) for path in paths]
        versions = [
            dict(zip(("path", "size", "modified"), row, strict=True))
            for row in self.execute(query, [patterns], paths[0]).fetchall()
        ]

        paths_by_type: dict[str, list[str]] = {}
        for path in paths:
            paths_by_type.setdefault(files.get_file_type(path), []).append(path)
        layouts = []
        for file_type, group in paths_by_type.items():
            if file_type == "parquet":
                layouts.append(self.read_parquet(group))
            else:
                layouts += map(self.read_database, group) if file_type == "duckdb" else self.read_text_files(group)
        return serialize_input(self.request, layouts, versions)

    def find_files(self) -> list[str]:
        found = []
        for path in self.request["paths"]:
            if not (matches := files.find_files(path)):
                advice = f" To read a model, write ref('{path}')." if path.isidentifier() else ""
                if self.request["setting"].startswith("exclusions") and (kind := re.match(r"(\w+)=", path)):
                    advice = f" {kind[1]} is no kind of exclusion. Valid kinds: block, pending, unfriended, dismissed."
                raise InputError(f"found no file or seed at '{path}'.{advice}")
            if os.path.exists(matches[0]) and not os.path.isfile(matches[0]):
                raise InputError(
                    f"{path} is a pipe or device, which dbt would read twice. Use `mutuals build`, "
                    "or save it to a file."
                )
            found += matches
        if not found:
            raise InputError("the list of input files is empty.")
        return list(dict.fromkeys(found))

    def execute(self, query: str, parameters: list[Any], source: str) -> Any:
        import duckdb

        try:
            return self.connection.execute(query, parameters)
        except duckdb.Error as error:
            reason = str(error).partition("\n")[0]
            if "magic bytes" in reason or "too small" in reason:
                reason = "the file is truncated, or is not Parquet."
            raise InputError(f"cannot read {source}: {reason}") from error

    def read_table(self, layout: Layout, table: str, parameters: list[Any], source: str) -> Layout:
        columns = self.execute(f"describe from {table}", parameters, source).fetchall()
        layout = replace(layout, names=tuple(row[0] for row in columns), types=tuple(row[1].lower() for row in columns))
        if self.is_auxiliary:
            return layout
        cells = f"coalesce(left(cast(columns(*) as varchar), {MAX_SAMPLED_LINE_LENGTH + 1}), '')"
        rows = self.execute(
            f"select {cells} from (from {table} limit {SAMPLE_LINE_COUNT})", parameters, source
        ).fetchall()
        layout = replace(layout, is_fully_sampled=len(rows) < SAMPLE_LINE_COUNT)
        return detect_table_layout(layout, list(map(list, rows)), self.options, source)

    def read_parquet(self, paths: list[str]) -> Layout:
        """A column that a file lacks is null in its rows, so every file must have the id columns."""
        table, patterns = "read_parquet(?, union_by_name = true)", [list(map(glob.escape, paths))]
        layout = self.read_table(Layout("parquet", (Part(tuple(paths)),), ()), table, patterns, paths[0])
        if layout.columns and len(paths) > 1:
            query = "select file_name, list(lower(name)) from parquet_schema(?) group by all order by all"
            names_by_file = dict(self.execute(query, patterns, paths[0]).fetchall())
            for name in (layout.names[layout.columns.user], layout.names[layout.columns.friend]):
                lacking = [file for file, names in names_by_file.items() if name.lower() not in names]
                if 0 < len(lacking) < len(names_by_file):  # a directory key is in no file
                    raise InputError(f"{lacking[0]} has no column {name}. Name the id columns alike in every file.")
        return layout

    def read_database(self, path: str) -> Layout:
        file, table_name = files.split_container_path(path)
        with open(file, "rb") as source:
            if source.read(12)[8:] != b"DUCK":
                files.read_head(file, "latin-1")
                raise InputError(f"{file} is not a DuckDB database.")
        if not table_name:
            raise InputError(f"{file} is a database. Name a table, as in '{file}#friendships'.")
        schema, _, table = table_name.rpartition(".")
        layout = Layout("duckdb", (Part((file,)),), (), table_name=f"{schema or 'main'}.{table}")
        return self.read_table(
            layout,
            "read_duckdb(?, schema_name = ?, table_name = ?)",
            [glob.escape(file), schema or "main", table],
            path,
        )

    def read_text_files(self, paths: list[str]) -> list[Layout]:
        codec = files.get_codec(str(self.options.encoding))
        if codec not in files.DUCKDB_ENCODINGS:
            raise InputError(
                f"dbt alone cannot read the encoding '{self.options.encoding}', only utf-8, utf-16 and latin-1. Use "
                f"`mutuals build --encoding {self.options.encoding}`, or save the file as UTF-8."
            )
        codec = "utf-16-le" if codec == "utf-16" else codec
        samples, json_parts = [], dict[Layout, list[Part]]()
        for path in paths:
            format_name = detect_format(files.read_head(path, codec))
            if format_name == "text":
                part = files.scan_file(path, codec, self.max_chunk_count)
                samples.append(files.read_sample(part, codec, get_sample_size(len(paths))))
            elif format_name == "JSON" or (format_name in GRAPH_FORMATS and not self.is_auxiliary):
                layout = (
                    self.read_json(path, codec)
                    if format_name == "JSON"
                    else self.read_document(path, codec, format_name)
                )
                if layout:
                    json_parts.setdefault(replace(layout, parts=()), []).extend(layout.parts)
            else:
                raise make_unsupported_error(path, format_name)
        layouts = [replace(layout, parts=merge_parts(parts)) for layout, parts in json_parts.items()]
        if self.is_auxiliary:
            return layouts + list(filter(None, map(detect_auxiliary_layout, samples)))
        return layouts + detect_text_layouts(samples, self.options)

    def read_json(self, path: str, codec: str) -> Layout | None:
        """JSON Lines are only sampled, unless each is an object of friend lists. Any other JSON is a document."""

        def parse_line(number: int, text: str) -> Any:
            try:
                return json_records.parse_json(text)
            except ValueError:
                raise InputError(f"cannot read line {number} of {path}: it is not valid JSON.") from None

        def read_lines() -> Any:
            lines = ((number, text.strip("\ufeff \t\x1a")) for number, text in files.read_lines(Part((path,)), codec))
            return (line for line in lines if line[1])

        head = list(islice(read_lines(), 2))
        if len(head) < 2 or head[0][1][-1] not in "]}" or head[1][1][0] not in "[{":
            return self.read_document(path, codec, "JSON")
        part, records = files.scan_file(path, codec, self.max_chunk_count), (parse_line(*line) for line in read_lines())
        sample = list(islice(records, SAMPLE_LINE_COUNT))
        if not self.is_auxiliary and all(map(json_records.is_adjacency_object, sample)):
            return self.store_records(
                path, json_records.flatten_adjacency([*sample, *records], path), "a JSON object of lists"
            )
        if len(sample) == SAMPLE_LINE_COUNT and not self.max_chunk_count:
            sample += self.find_records_with_other_keys(part, json_records.list_keys(sample))
        if self.is_auxiliary:
            return Layout("json", (part,), json_records.list_keys(sample))
        return json_records.detect_json_layout(part, sample, self.options, "JSON records")

    def find_records_with_other_keys(self, part: Part, keys: tuple[str, ...]) -> list[Any]:
        """A record of the JSON Lines file for each key that is not in `keys`. The bulk parse reports invalid lines."""
        line_end = r"\r\n" if part.line_end == "crlf" else r"\n"
        parameters = [glob.escape(part.files[0]), line_end, part.encoding, part.buffer_size, list(keys)]
        rows = self.execute(RECORDS_WITH_OTHER_KEYS, parameters, part.files[0]).fetchall()
        try:
            return [json_records.parse_json(text) for (text,) in rows]
        except ValueError as error:  # DuckDB allows a trailing comma
            raise InputError(f"{part.files[0]} has a line that is not valid JSON ({error}).") from None

    def read_document(self, path: str, codec: str, format_name: str) -> Layout | None:
        with files.open_text(path, codec) as source:
            text = source.read().strip("\ufeff\x1a \t\r\n")
        if format_name != "JSON":
            return self.store_graph(path, parse_graph(text, format_name, path), format_name)
        try:
            document = json_records.parse_json(text)
        except ValueError as error:
            raise InputError(
                f"{path} is not valid JSON ({error}). It may be truncated, or printed by Python without json.dump."
            ) from None
        if not self.is_auxiliary:
            if (graph := json_records.flatten_node_link(document)) is not None:
                return self.store_graph(path, graph, "node-link JSON")
            if isinstance(document, dict) and "nodes" in document and {"links", "edges"} & document.keys():
                raise InputError(
                    f"{path} has nodes and edges, but not every edge has a source and a target. Save one record a row."
                )
            objects = document if isinstance(document, list) else [document]
            if all(map(json_records.is_adjacency_object, objects)):
                return self.store_records(path, json_records.flatten_adjacency(objects, path), "a JSON object of lists")
        elif isinstance(document, dict) and [type(value) for value in document.values()] == [list]:
            (document,) = document.values()  # as in {"users": [...]}
        is_array = isinstance(document, list) and all(isinstance(item, list | dict) for item in document[:1])
        return self.store_records(path, document if is_array else [document], "JSON records")

    def store_graph(self, path: str, records: list[Any], format_name: str) -> Layout | None:
        options = replace(self.options, shape="pairs", user_column="source", friend_column="target")
        has_edges = bool(records) and "target" in records[0]
        layout = self.store_records(path, records if has_edges else [], format_name, options)
        return layout and replace(layout, allows_no_friend=True)

    def store_records(
        self, path: str, records: list[Any], format_name: str, options: Options | None = None
    ) -> Layout | None:
        if not records:
            return None
        part, document = Part((path,), document_index=len(self.documents)), json.dumps(records, ensure_ascii=False)
        try:
            document.encode()
        except UnicodeError:
            raise InputError(f"{path} holds an escape for half of a surrogate pair, which is not text.") from None
        self.documents.append(document)
        if self.is_auxiliary:
            return Layout("json", (part,), json_records.list_keys(records))
        return json_records.detect_json_layout(part, records, options or self.options, format_name)
