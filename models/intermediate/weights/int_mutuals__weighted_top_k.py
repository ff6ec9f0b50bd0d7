"""The kernel plan of top_k, with a weight on each edge."""

from typing import Any


def model(dbt: Any, session: Any) -> Any:
    job, no_rows = dbt.ref("int_mutuals__job"), dbt.ref("int_mutuals__sql_top_k").limit(0)
    if not job.filter("engine = 'kernel' and is_weighted").fetchall():
        return no_rows

    from mutuals.graph import load_graph

    terms = dbt.ref("int_mutuals__score_terms").join(dbt.ref("int_mutuals__candidate_factors"), "node_key")
    edges, excluded_pairs = dbt.ref("int_mutuals__weighted_edges"), dbt.ref("int_mutuals__excluded_pairs")
    return session.from_arrow(load_graph(session, job, terms, edges, excluded_pairs).rank_candidates(no_rows.columns))
