-- One row. `curve` has the vertices of the cumulative share of recommendations by share of users, most recommended first.
-- Only users who are in some list count. The others include those whom a private flag excludes.
with candidate_counts as (
    select count(*) as list_count from recommendations
    group by candidate_id
),

cumulative as (
    select
        list_count,
        count(*) as user_count,
        sum(count(*)) over (order by list_count desc) as cumulative_users,
        sum(list_count * count(*)) over (order by list_count desc) as cumulative_recommendations,
        sum(count(*)) over () as total_users,
        nullif(sum(list_count * count(*)) over (), 0) as total_recommendations
    from candidate_counts
    group by list_count
)

select
    list(
        [cumulative_users / total_users, cumulative_recommendations / total_recommendations] order by list_count desc
    ) as curve,
    sum(
        list_count * least(user_count, greatest(0, total_users / 10 - (cumulative_users - user_count)))
        / total_recommendations
    ) as top_decile_share,
    sum(
        user_count / total_users * (2 * cumulative_recommendations - list_count * user_count) / total_recommendations
    ) - 1 as gini,
    sum(user_count) as recommended_user_count
from cumulative
