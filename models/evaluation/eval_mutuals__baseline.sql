{{ config(enabled=mutuals.is_evaluating(), tags=['mutuals_any_score']) }}
-- The lists are never written out: a rank is the popularity rank, less the more popular people who are excluded.

with hidden as (
    select * from {{ ref('eval_mutuals__hidden') }}
),

popularity as (
    select
        node_key,
        partition_index,
        row_number() over (partition by partition_index order by in_degree desc, node_key asc) as popularity_rank
    from {{ ref('int_mutuals__score_terms') }}
    where is_candidate and in_degree > 0
),

excluded_pairs as (
    select distinct user_key, other_key from {{ ref('int_mutuals__excluded_pairs') }}
),

marked as (
    select user_key, other_key, 1 as is_excluded from excluded_pairs
    union all
    select user_key, friend_key as other_key, 0 as is_excluded from hidden
),

ranked as (
    select
        marked.*,
        popularity.popularity_rank - sum(marked.is_excluded) over (partition by marked.user_key order by popularity.popularity_rank) as rank
    from marked
    inner join popularity on marked.other_key = popularity.node_key
    inner join {{ ref('int_mutuals__score_terms') }} as viewer
        on marked.user_key = viewer.node_key and popularity.partition_index = viewer.partition_index
)

select
    user_key,
    other_key as candidate_key,
    cast(rank as bigint) as rank
from ranked
where is_excluded = 0 and rank <= {{ mutuals.get_top_k() }}
