-- One row per user. Fills are not counted, because they would mask the users with no candidate.
-- `cause` says why there is none. It depends on the public friend count alone, so it reveals no block or flag.
select
    users.*,
    users.rowid as position,
    users.recommendation_count - coalesce(fills.fill_count, 0) as candidate_count,
    case
        when candidate_count > 0 then null
        when users.friend_count is null then 'hides_friends'
        when users.friend_count = 0 then 'no_friends'
        when users.friend_count < (select min_mutual_friends from graph_summary) then 'too_few_friends'
        else 'no_eligible_candidate'
    end as cause
from users
left join (
    select user_id, count(*) as fill_count from recommendations where reason != 'mutual_friends' group by user_id
) as fills on users.user_id = fills.user_id
