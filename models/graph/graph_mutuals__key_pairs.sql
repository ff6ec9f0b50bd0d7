-- depends_on: {{ ref('int_mutuals__job') }}

with friendships as {{ mutuals.not_materialized() }} (
    select
        user_key,
        other_key as friend_key
    from {{ ref('int_mutuals__edges') }}
    where is_public
),

-- Starting from the one with fewer friends keeps a much-blocked hub from multiplying the work.
blocked_pairs as (
    select
        exclusions.user_key as smaller_key,
        exclusions.other_key as larger_key
    from {{ ref('int_mutuals__exclusions') }} as exclusions
    inner join {{ ref('int_mutuals__score_terms') }} as smaller on exclusions.user_key = smaller.node_key
    inner join {{ ref('int_mutuals__score_terms') }} as larger on exclusions.other_key = larger.node_key
    where exclusions.kind = 'block' and (smaller.friend_count, smaller.node_key) < (larger.friend_count, larger.node_key)
),

paths as (
    select
        blocked_pairs.*,
        friendships.friend_key
    from blocked_pairs
    inner join friendships on blocked_pairs.smaller_key = friendships.user_key
)

select
    user_key,
    friend_key,
    true as is_friendship
from friendships
union all
select distinct
    least(paths.smaller_key, paths.larger_key) as user_key,
    greatest(paths.smaller_key, paths.larger_key) as friend_key,
    false as is_friendship
from paths
semi join friendships on paths.larger_key = friendships.user_key and paths.friend_key = friendships.friend_key
