"""The entry point on Spark: the model stg_mutuals__spark_layouts samples the input and pipes it to this code."""

import json
import re
from typing import Any

from .auxiliary import detect_auxiliary_layout
from .files import get_codec, get_file_type
from .layout import InputError, Layout, Options, Part
from .results import serialize_error, serialize_input
from .sample import Line, Sample, detect_format, get_sample_size, make_unsupported_error
from .syntax import CONTROL_CHARACTER
from .tables import detect_table_layout
from .text import detect_text_layouts

LOAD_ADVICE = "Load it into a table, and name that with ref() or source()."


def print_layouts(job: dict[str, Any]) -> None:
    """Prints a tab-separated row for each request. `job["lines"]` are the sampled lines, or a table's rows as JSON."""
    for request in json.loads(job["requests"]):
        lines: dict[str, list[Line]] = {}
        for line in job["lines"]:
            if line["setting"] == request["setting"]:
                lines.setdefault(line["file"], []).append(Line(line["line"], line["text"]))
        try:
            result = serialize_input(request, detect_layouts(request, lines), request["files"])
        except InputError as error:
            result = serialize_error(error)
        print(request["setting"], result, sep="\t")


def detect_layouts(request: dict[str, Any], lines: dict[str, list[Line]]) -> list[Layout]:
    options = Options(**request["options"])
    if request["names"]:
        table = Layout(
            "parquet" if request["files"] else "relation", (), tuple(request["names"]), types=tuple(request["types"])
        )
        rows = [json.loads(line.text) for line in sorted(lines.get("", []))]
        return [
            detect_table_layout(
                table, rows, options, request["files"][0]["path"] if request["files"] else request["name"]
            )
        ]

    if not get_codec(str(options.encoding)).startswith("utf-8"):
        raise InputError(f"only DuckDB reads the encoding '{options.encoding}'. Save the file as UTF-8.")
    samples_by_type: dict[str, list[Sample]] = {}
    for file in request["files"]:
        path, head = file["path"], sorted(lines.get(file["uri"], []))
        text = "\n".join(line.text for line in head)
        if re.search(CONTROL_CHARACTER, text):
            raise InputError(
                f"{path} is not UTF-8 text. Spark reads that, compressed or not, and files that end in .parquet."
            )
        if (format_name := detect_format(text)) in ("JSON", "GraphML", "GEXF", "GML", "Pajek"):
            raise InputError(f"only DuckDB reads {format_name}, such as {path}. {LOAD_ADVICE}")
        if format_name != "text":
            raise make_unsupported_error(path, format_name)
        is_complete = len(head) < get_sample_size(len(request["files"]))
        samples_by_type.setdefault(get_file_type(path), []).append(
            Sample(Part((path,)), [line for line in head if line.text], is_complete)
        )

    layouts: list[Layout] = []
    for samples in samples_by_type.values():
        is_auxiliary = request["setting"] != "input"
        layouts += (
            filter(None, map(detect_auxiliary_layout, samples))
            if is_auxiliary
            else detect_text_layouts(samples, options)
        )
    for layout in layouts:
        if layout.text and layout.text.quoted_line_break:
            raise InputError(
                f"only DuckDB reads a line break inside quotes, as in {layout.parts[0].files[0]}. {LOAD_ADVICE}"
            )
    return layouts
