-- One row per cause of having no candidate, with its first max_users users in id order.
with coverage as (
    {coverage}
)

select
    cause,
    count(*) as user_count,
    min_by({'id': cast(user_id as varchar), 'name': name}, position, $max_users) as users
from coverage
where cause is not null
group by cause
order by user_count desc, cause asc
