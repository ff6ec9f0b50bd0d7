"""Turns GraphML, GEXF, GML and Pajek into records, through NetworkX."""

import io
import re
from typing import Any

from .json_records import Record
from .layout import InputError

GRAPH_FORMATS = ("GraphML", "GEXF", "GML", "Pajek")


def parse_graph(text: str, format_name: str, file: str) -> list[Record]:
    """A record for each edge, with its attributes, and then one for each node."""
    try:
        graph = load_graph(text, format_name)
    except Exception as error:  # NetworkX passes on whatever its parsers raise
        raise InputError(f"cannot read {file} as {format_name}: {error or type(error).__name__}.") from error
    records = [
        {key: str(value) for key, value in attributes.items()} | {"source": str(source), "target": str(target)}
        for source, target, attributes in graph.edges(data=True)
    ]
    return records + [{"source": str(node)} for node in graph]


def load_graph(text: str, format_name: str) -> Any:
    import networkx

    if format_name == "GraphML":
        return networkx.parse_graphml(text, force_multigraph=True)
    if format_name == "GEXF":
        return networkx.read_gexf(io.StringIO(text))
    if format_name == "GML":  # NetworkX rejects a repeated edge unless the graph is declared a multigraph
        graph = networkx.parse_gml(re.sub(r"(?m)^[ \t]*graph\s*\[", "graph [ multigraph 1 ", text, count=1), label=None)
    else:
        graph = parse_pajek(text, networkx.MultiDiGraph())
    # These formats number their nodes. The labels are the ids if each node has its own.
    labels = {node: label for node, label in graph.nodes(data="label") if label}
    return networkx.relabel_nodes(graph, labels) if len(set(map(str, labels.values()))) == len(graph) else graph


def parse_pajek(text: str, graph: Any) -> Any:
    """networkx.parse_pajek merges vertices with equal labels, and keeps only the first friend of an *Edgeslist line."""
    section = ""
    for line in map(str.strip, text.splitlines()):
        if line.startswith("*"):
            section = line.split()[0].lower()
            if section not in ("*network", "*vertices", "*edges", "*arcs", "*edgeslist", "*arcslist"):
                raise ValueError(f"the section {section} is not supported")
        elif line and not line.startswith("%"):
            first, *rest = line.split()
            if section == "*vertices":
                graph.add_node(first, label=rest and (line.split('"')[1] if rest[0][0] == '"' else rest[0]))
            elif section.endswith("list"):
                graph.add_edges_from((first, other) for other in rest)
            else:
                graph.add_edge(first, rest[0], **dict(zip(["weight"], rest[1:], strict=False)))
    return graph
