-- One row per user whom the page names, in id order. Rows refer to each other by their zero-based index.
-- The first max_users have their lists embedded: priority_ids in their order, then a sample by a hash of the id.
with coverage as (
    {coverage}
),

embedded_users as materialized (
    select * from coverage
    order by list_position($priority_ids, cast(user_id as varchar)) nulls last, md5(cast(user_id as varchar))
    limit $max_users
),

-- A user who hides their friends (a null friend_count) gets no list: their candidates would reveal those friends.
top_ranks as materialized (
    select user_id, candidate_id, rank, score, mutual_friend_count, reason from recommendations
    where rank <= $max_rank and user_id in (select user_id from embedded_users where friend_count is not null)
),

-- A candidate has the mutual friend as a friend or, in a follow graph, is followed by them.
candidate_edges as (
    select
        if($is_follow_graph, friend_id, user_id) as candidate_id,
        if($is_follow_graph, user_id, friend_id) as friend_id
    from friendships
    where candidate_id in (select top_ranks.candidate_id from top_ranks)
),

paths as materialized (
    select top_ranks.user_id, friendships.friend_id, top_ranks.candidate_id
    from top_ranks
    inner join friendships on top_ranks.user_id = friendships.user_id
    semi join candidate_edges
        on top_ranks.candidate_id = candidate_edges.candidate_id and friendships.friend_id = candidate_edges.friend_id
    where $has_previews
),

-- Only the friendships on those paths are embedded. The page intersects them to get every mutual friend.
edges as materialized (
    select user_id, friend_id from paths
    union
    select if($is_follow_graph, friend_id, candidate_id), if($is_follow_graph, candidate_id, friend_id) from paths
),

named_users as materialized (
    select
        user_id,
        name,
        row_number() over (order by rowid) - 1 as index
    from users
    where user_id in (
        select embedded_users.user_id from embedded_users
        union select top_ranks.candidate_id from top_ranks
        union select edges.friend_id from edges
    )
),

-- The differences between successive indexes compress better than the indexes.
friend_deltas as (
    select
        edges.user_id,
        friend.index,
        friend.index - lag(friend.index, 1, 0) over (partition by edges.user_id order by friend.index) as delta
    from edges
    inner join named_users as friend on edges.friend_id = friend.user_id
),

friend_lists as (
    select user_id, list(delta order by index) as deltas from friend_deltas
    group by user_id
),

candidate_lists as (
    select
        top_ranks.user_id,
        list(candidate.index order by top_ranks.rank) as indexes,
        list(if(top_ranks.score % 1 = 0, top_ranks.score::bigint::varchar, printf('%.4g', top_ranks.score)) order by top_ranks.rank) as scores,
        list(top_ranks.mutual_friend_count order by top_ranks.rank) as mutual_friend_counts,
        -- Fills come last in a list.
        list(top_ranks.reason order by top_ranks.rank) filter (top_ranks.reason != 'mutual_friends') as fill_reasons
    from top_ranks
    inner join named_users as candidate on top_ranks.candidate_id = candidate.user_id
    group by top_ranks.user_id
)

select
    cast(named_users.user_id as varchar) as id,
    named_users.name,
    embedded_users.user_id is not null as "isEmbedded",
    embedded_users.friend_count as "friendCount",
    embedded_users.recommendation_count as "recommendationCount",
    embedded_users.cause,
    coalesce(friend_lists.deltas, []) as "friendDeltas",
    coalesce(candidate_lists.indexes, []) as "candidateIndexes",
    candidate_lists.scores,
    candidate_lists.mutual_friend_counts as "mutualFriendCounts",
    coalesce(candidate_lists.fill_reasons, []) as "fillReasons"
from named_users
left join embedded_users on named_users.user_id = embedded_users.user_id
left join friend_lists on named_users.user_id = friend_lists.user_id
left join candidate_lists on named_users.user_id = candidate_lists.user_id
order by named_users.index
