-- The users who are recommended most often.
with candidate_counts as (
    select
        candidate_id,
        count(*) as list_count
    from recommendations
    group by candidate_id
)

select
    cast(users.user_id as varchar) as id,
    users.name,
    candidate_counts.list_count as metric
from candidate_counts
inner join users on candidate_counts.candidate_id = users.user_id
order by candidate_counts.list_count desc, users.rowid asc
limit 10
