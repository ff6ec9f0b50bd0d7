-- Returns each user whose ranks are not 1..n. Comparing sums is far cheaper than counting distinct ranks.

with lists as (
    select
        user_id,
        count(*) as n,
        min(rank) as first_rank,
        max(rank) as last_rank,
        sum(rank) as rank_sum,
        sum(cast(rank as bigint) * rank) as square_sum
    from {{ ref('mutuals', 'recommendations') }}
    group by user_id
)

select user_id
from lists
where
    first_rank != 1
    or last_rank != n
    or last_rank > {{ mutuals.get_top_k() }}
    or rank_sum * 2 != n * (n + 1)
    or square_sum * 3 != rank_sum * (2 * n + 1)
