{{ config(enabled=mutuals.has_extended_scores()) }}
-- Each pair walks the shorter of its two lists, which keeps a hub from multiplying the work.
{% set job = ref('int_mutuals__job') %}

with friends as {{ mutuals.not_materialized() }} (
    select * from {{ ref('int_mutuals__edges') }}
    where is_friend and {{ mutuals.is_built(job) and mutuals.get_job().engine == 'sql' and mutuals.get_job().score == 'triangle_weighted' }}
),

candidate_edges as {{ mutuals.not_materialized() }} (
    {{ mutuals.select_candidate_edges() }}
),

pairs as (
    select
        friends.user_key,
        friends.other_key,
        friends.is_public,
        other.candidate_degree < viewer.friend_count as is_reversed
    from friends
    inner join {{ ref('int_mutuals__score_terms') }} as viewer on friends.user_key = viewer.node_key
    inner join {{ ref('int_mutuals__score_terms') }} as other on friends.other_key = other.node_key
),

-- One row per pair and mutual friend, and one more per pair.
triangles as (
    select pairs.user_key, pairs.other_key, pairs.is_public
    from pairs
    inner join friends on pairs.user_key = friends.user_key
    semi join candidate_edges on pairs.other_key = candidate_edges.user_key and friends.other_key = candidate_edges.friend_key
    where not pairs.is_reversed
    union all
    select pairs.user_key, pairs.other_key, pairs.is_public
    from pairs
    inner join candidate_edges on pairs.other_key = candidate_edges.user_key
    semi join friends on pairs.user_key = friends.user_key and candidate_edges.friend_key = friends.other_key
    where pairs.is_reversed
    union all
    select user_key, other_key, is_public from pairs
)

select
    user_key,
    other_key,
    is_public,
    cast(count(*) - 1 as integer) as triangle_count
from triangles
group by user_key, other_key, is_public
