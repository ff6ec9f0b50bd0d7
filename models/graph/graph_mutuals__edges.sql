select
    pairs.user_key,
    pairs.friend_key,
    owner.node_id as user_id,
    friend.node_id as friend_id,
    friend.in_degree as friend_fan_out,
    pairs.is_friendship
from {{ ref('graph_mutuals__key_pairs') }} as pairs
inner join {{ ref('graph_mutuals__nodes') }} as owner on pairs.user_key = owner.node_key
inner join {{ ref('graph_mutuals__nodes') }} as friend on pairs.friend_key = friend.node_key
