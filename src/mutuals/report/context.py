"""The report's template context. It is queried from the public relations alone, so the privacy rules hold."""

import base64
import gzip
import json
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from mutuals.database import fetch_records
from mutuals.evaluation.outcome import read_evaluation
from mutuals.report.descriptions import RULES, SCORES, describe_causes
from mutuals.report.search import REPLACEMENTS

QUERY_DIRECTORY = Path(__file__).with_name("queries")

# A graph up to these sizes is embedded whole if it fits in MAX_PAYLOAD_BYTES. Otherwise the first sample that fits is.
MAX_USERS = 100_000
MAX_FRIENDSHIPS = 3_000_000
MAX_PAYLOAD_BYTES = 8_000_000
SAMPLE_SIZES = (2_000, 500, 100, 20, 1)
MAX_RANK = 20
MAX_PREVIEW_SIZE = 5
MAX_USERS_PER_CAUSE = 1_000

# A user with fewer candidates than this, or than top_k, counts as having few.
COVERAGE_THRESHOLD = 5

type Row = dict[str, Any]


def query_context(connection: DuckDBPyConnection, requested_ids: list[str], command: str) -> Row:
    """`command` is the shell command that writes this page again."""
    (summary,) = fetch_records(connection, "from graph_summary")
    is_follow_graph = summary["friendship_rule"] == "follows"
    threshold = COVERAGE_THRESHOLD if summary["top_k"] == "all" else min(int(summary["top_k"]), COVERAGE_THRESHOLD)
    hubs = _run_query(connection, "hubs", is_follow_graph=is_follow_graph)
    most_recommended = _run_query(connection, "most_recommended")
    payload, embedded_count = _encode_users(
        connection, summary, requested_ids, [row["id"] for row in hubs + most_recommended]
    )
    is_sample = embedded_count < summary["user_count"]
    return {
        "summary": summary,
        "score_descriptions": SCORES,
        "rule_description": RULES.get(summary["friendship_rule"], ""),
        "coverage_threshold": threshold,
        "bands": _run_query(connection, "bands", coverage_threshold=threshold),
        "uncovered": _run_query(connection, "uncovered", max_users=MAX_USERS_PER_CAUSE),
        "hubs": hubs,
        "most_recommended": most_recommended,
        "concentration": _run_query(connection, "concentration")[0],
        "issues": _run_query(connection, "issues"),
        "evaluation": read_evaluation(connection),
        "payload": payload,
        "embedded_count": embedded_count,
        "config": {  # the scripts read this too
            "isFollowGraph": is_follow_graph,
            "isSample": is_sample,
            "initialId": requested_ids[0] if requested_ids else None,
            "previewSize": min(summary["preview_size"], MAX_PREVIEW_SIZE),
            "causes": describe_causes(summary),
            "replacements": REPLACEMENTS,
            "command": command if is_sample else None,  # it has local paths
        },
    }


def _encode_users(
    connection: DuckDBPyConnection, summary: Row, requested_ids: list[str], top_ids: list[str]
) -> tuple[str, int]:
    """The columns of queries/users.sql as gzipped JSON in Base64, and the number of embedded users."""
    is_small = summary["user_count"] <= MAX_USERS and summary["friendship_count"] <= MAX_FRIENDSHIPS
    for sample_size in (MAX_USERS, *SAMPLE_SIZES) if is_small else SAMPLE_SIZES:
        rows = _run_query(
            connection,
            "users",
            priority_ids=requested_ids + top_ids,
            max_users=len(requested_ids) + sample_size,
            max_rank=MAX_RANK,
            is_follow_graph=summary["friendship_rule"] == "follows",
            has_previews=summary["preview_size"] > 0,
        )
        # Values of one column compress better together than rows do.
        columns = {name: [row[name] for row in rows] for name in (rows[0] if rows else ["id"])}
        text = json.dumps(columns, ensure_ascii=False, separators=(",", ":"))
        payload = base64.b64encode(gzip.compress(text.encode(), compresslevel=6)).decode()
        if len(payload) <= MAX_PAYLOAD_BYTES:
            break
    return payload, sum(row["isEmbedded"] for row in rows)


def _run_query(connection: DuckDBPyConnection, name: str, **parameters: object) -> list[Row]:
    """Runs queries/NAME.sql, in which {coverage} stands for queries/coverage.sql."""
    query, coverage = ((QUERY_DIRECTORY / f"{stem}.sql").read_text(encoding="utf-8") for stem in (name, "coverage"))
    return fetch_records(connection, query.replace("{coverage}", coverage), **parameters)
