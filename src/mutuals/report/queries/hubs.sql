-- The users with most friends or, in a follow graph, most followers. users is stored in id order, so rowid breaks ties.
with follower_counts as (
    select
        friend_id,
        count(*) as follower_count
    from friendships
    where $is_follow_graph
    group by friend_id
)

select
    cast(users.user_id as varchar) as id,
    users.name,
    if($is_follow_graph, follower_counts.follower_count, users.friend_count) as metric
from users
left join follower_counts on users.user_id = follower_counts.friend_id
where metric > 0
order by metric desc, users.rowid asc
limit 10
