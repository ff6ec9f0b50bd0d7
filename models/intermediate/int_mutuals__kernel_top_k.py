"""The kernel plan of top_k: passes integer edges, weights and excluded pairs to the general top-k operator."""

from typing import Any


def model(dbt: Any, session: Any) -> Any:
    job, no_rows = dbt.ref("int_mutuals__job"), dbt.ref("int_mutuals__sql_top_k").limit(0)
    if not job.filter("engine = 'kernel' and not is_weighted and score != 'learned'").fetchall():
        return no_rows

    from mutuals.graph import load_graph

    edges = dbt.ref("int_mutuals__edges").filter("is_friend")
    graph = load_graph(session, job, dbt.ref("int_mutuals__score_terms"), edges, dbt.ref("int_mutuals__excluded_pairs"))
    return session.from_arrow(graph.rank_candidates(no_rows.columns))
