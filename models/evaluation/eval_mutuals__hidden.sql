{{ config(enabled=mutuals.is_evaluating(), tags=['mutuals_any_score']) }}
{% set id_type = mutuals.get_id_type() %}

with nodes as (
    select * from {{ ref('int_mutuals__nodes') }}
),

score_terms as (
    select * from {{ ref('int_mutuals__score_terms') }}
),

friends as (
    select
        user_key,
        other_key
    from {{ ref('int_mutuals__edges') }}
    where is_friend
),

candidate_edges as {{ mutuals.not_materialized() }} (
    {{ mutuals.select_candidate_edges() }}
),

entries as (
    select
        author.node_key as user_key,
        friend.node_key as other_key
    from {{ ref('eval_mutuals__split') }} as split
    inner join nodes as author on {{ mutuals.combine_id('split.user_number', 'split.user_label', id_type) }} = author.node_id
    inner join nodes as friend on {{ mutuals.combine_id('split.friend_number', 'split.friend_label', id_type) }} = friend.node_id
    where split.is_hidden
),

both_directions as (
    select
        user_key,
        other_key,
        true as is_named
    from entries
    union all
    select
        other_key as user_key,
        user_key as other_key,
        false as is_named
    from entries
),

friendships as (
    select
        user_key,
        other_key
    from both_directions
    group by user_key, other_key
    having {{ mutuals.passes_rule('bool_or(is_named)', 'bool_or(not is_named)') }}
),

-- Someone who hides their friends is not measured, since the bands would tell how many they have.
allowed as (
    select
        friendships.user_key,
        friendships.other_key as friend_key,
        viewer.friend_count,
        not {{ mutuals.is_follow_graph() }} and friend.friend_count < viewer.friend_count as is_reversed,
        if(is_reversed, friend.node_key, viewer.node_key) as start_key,
        if(is_reversed, viewer.node_key, friend.node_key) as end_key
    from friendships
    anti join {{ ref('int_mutuals__exclusions') }} as exclusions
        on friendships.user_key = exclusions.user_key and friendships.other_key = exclusions.other_key
    inner join nodes on friendships.user_key = nodes.node_key
    inner join score_terms as viewer on friendships.user_key = viewer.node_key
    inner join score_terms as friend on friendships.other_key = friend.node_key
    where nodes.is_active and not nodes.hides_friends and friend.is_candidate and viewer.partition_index = friend.partition_index
),

-- Walking the shorter of the two friend lists keeps a hub from multiplying the work.
walks as materialized (
    select distinct
        start_key,
        end_key
    from allowed
),

steps as (
    select
        walks.start_key,
        walks.end_key,
        {{ mutuals.pack_keys('walks.end_key', 'friends.other_key') }} as last_step
    from walks
    inner join friends on walks.start_key = friends.user_key
),

connected as (
    select distinct
        steps.start_key,
        steps.end_key
    from steps
    semi join candidate_edges as edges
        on steps.last_step = {{ mutuals.pack_keys('edges.user_key', 'edges.friend_key') }}
)

select
    allowed.user_key,
    allowed.friend_key,
    allowed.friend_count,
    connected.start_key is not null as is_within_two_hops
from allowed
left join connected on allowed.start_key = connected.start_key and allowed.end_key = connected.end_key
