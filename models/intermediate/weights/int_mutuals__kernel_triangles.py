"""The kernel plan of int_mutuals__sql_triangles."""

from typing import Any


def model(dbt: Any, session: Any) -> Any:
    job, no_rows = dbt.ref("int_mutuals__job"), dbt.ref("int_mutuals__sql_triangles").limit(0)
    if not job.filter("engine = 'kernel' and score = 'triangle_weighted'").fetchall():
        return no_rows

    import pyarrow as pa

    from mutuals.arrow import wrap_numbers
    from mutuals.graph import load_graph

    edges = dbt.ref("int_mutuals__edges").filter("is_friend")
    graph = load_graph(session, job, dbt.ref("int_mutuals__score_terms"), edges)
    triangles = graph.count_triangles()
    keys = [triangles.get_entry_rows().view("int32"), triangles.indices.view("int32")]
    columns = [*keys, graph.get_public_mask().view("int8"), triangles.values.astype("int32")]
    table = pa.table(list(map(wrap_numbers, columns)), no_rows.columns)
    return session.from_arrow(table).select("* replace (cast(is_public as boolean) as is_public)")
