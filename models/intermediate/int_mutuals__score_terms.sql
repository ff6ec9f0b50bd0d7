with edges as {{ mutuals.not_materialized() }} (
    select * from {{ ref('int_mutuals__edges') }}
),

nodes as {{ mutuals.not_materialized() }} (
    select * from {{ ref('int_mutuals__nodes') }}
),

outgoing as (
    select
        user_key,
        count(*) as friend_count
    from edges
    where is_friend
    group by user_key
),

incoming as (
    select
        other_key,
        count(*) as in_degree
    from edges
    where is_public
    group by other_key
),

partitions as (
    select
        partition_key,
        min(node_key) as partition_index
    from nodes
    group by partition_key
),

degrees as (
    select
        nodes.node_key,
        partitions.partition_index,
        nodes.hides_friends,
        nodes.is_active and nodes.is_discoverable and not nodes.hides_friends as is_candidate,
        coalesce(outgoing.friend_count, 0) as friend_count,
        coalesce(incoming.in_degree, 0) as in_degree
    from nodes
    left join partitions on nodes.partition_key = partitions.partition_key
    left join outgoing on nodes.node_key = outgoing.user_key
    left join incoming on nodes.node_key = incoming.other_key
),

-- A path leads from a mutual friend to those who have them as a friend or, in a follow graph, to those whom they follow.
directed as (
    select
        degrees.*,
        case when rule.friendship_rule != 'follows' then degrees.in_degree when degrees.hides_friends then 0 else degrees.friend_count end
            as fan_out,
        if(rule.friendship_rule = 'follows', degrees.in_degree, degrees.friend_count) as candidate_degree
    from degrees
    cross join {{ ref('int_mutuals__rule') }} as rule
)

select
    node_key,
    partition_index,
    is_candidate,
    hides_friends,
    friend_count,
    in_degree,
    fan_out,
    candidate_degree,
    cast({{ mutuals.get_score().weight }} as bigint) as weight,
    cast({{ mutuals.get_score().viewer_term }} as bigint) as viewer_term,
    cast({{ mutuals.get_score().candidate_term }} as bigint) as candidate_term,
    '{{ mutuals.get_setting("score") }}' as score
from directed
{{ mutuals.cluster_by('node_key') }}
