-- depends_on: {{ ref('mutuals', 'recommendations') }}
-- Counting the recommendations by key is several times quicker than by id.
with recommended as (
    select
        user_key,
        count(*) as recommendation_count
    from ({{ mutuals.select_candidates() }}) as candidates
    group by user_key
)

select
    nodes.node_id as user_id,
    nodes.name,
    cast(case when not nodes.hides_friends then score_terms.friend_count end as integer) as friend_count,
    cast(coalesce(recommended.recommendation_count, 0) as integer) as recommendation_count
from {{ ref('int_mutuals__nodes') }} as nodes
inner join {{ ref('int_mutuals__score_terms') }} as score_terms on nodes.node_key = score_terms.node_key
left join recommended on nodes.node_key = recommended.user_key
where nodes.is_active
order by nodes.node_key
