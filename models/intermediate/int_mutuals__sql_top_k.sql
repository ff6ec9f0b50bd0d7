{{ config(meta={'batches': 'sql_top_k'}) }}
{{ mutuals.depend_on_weights() }}
-- depends_on: {{ ref('int_mutuals__job') }}

with top_k as (
    select * from {{ ref('int_mutuals__best_pairs' if mutuals.is_duckdb() else 'int_mutuals__spark_best_pairs') }}
),

viewer_edges as (
    select edges.* from ({{ mutuals.select_viewer_edges() }}) as edges
    where {{ mutuals.in_batch('edges.user_key') }}
),

candidate_edges as (
    {{ mutuals.select_candidate_edges() }}
)

-- Starting from the candidate's friends would repeat a hub's for each of its viewers. The semi join rules that order out.
select
    top_k.user_key,
    top_k.candidate_key,
    cast(row_number() over (partition by top_k.user_key order by top_k.sort_score desc, top_k.candidate_key asc) as integer) as rank,
    top_k.sort_score,
    top_k.mutual_friend_count,
    {{ mutuals.min_n_agg('viewer.friend_key', mutuals.get_preview_size()) }} as preview_keys
from top_k
inner join viewer_edges as viewer on top_k.user_key = viewer.user_key
semi join candidate_edges as candidate on top_k.candidate_key = candidate.user_key and viewer.friend_key = candidate.friend_key
group by top_k.user_key, top_k.candidate_key, top_k.sort_score, top_k.mutual_friend_count
