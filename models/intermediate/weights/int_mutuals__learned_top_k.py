"""The learned plan of top_k: a model orders each user's shortlist."""

from typing import Any


def model(dbt: Any, session: Any) -> Any:
    job, no_rows = dbt.ref("int_mutuals__job"), dbt.ref("int_mutuals__sql_top_k").limit(0)
    if not job.filter("score = 'learned'").fetchall():
        return no_rows

    from mutuals.graph import load_graph
    from mutuals.learning.ranker import rank_by_model

    terms, edges = dbt.ref("int_mutuals__score_terms"), dbt.ref("int_mutuals__edges").filter("is_friend")
    excluded_pairs, attributes = dbt.ref("int_mutuals__excluded_pairs"), dbt.ref("int_mutuals__edge_attributes")
    graph = load_graph(session, job, terms, edges, excluded_pairs, attributes)
    return session.from_arrow(rank_by_model(graph, [*no_rows.columns, "effects"]))
