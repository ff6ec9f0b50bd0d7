{{ config(meta={'parameters': ['person']}) }}
{% set id_type = mutuals.get_id_type() %}

-- An unknown id is an error, and a user with no candidate has no rows.
with matches as (
    select
        case
            when count(*) > 0 or person is null then min(user_id)
            else {{ mutuals.raise_error("'there is no user '", 'person', "' in the results.'") }}
        end as user_id
    from {{ ref('mutuals', 'users') }}
    where user_id = {{ mutuals.try_cast_id('person', id_type) }}
)

select
    user_id,
    candidate_id,
    rank,
    score,
    mutual_friend_count,
    mutual_friends_preview,
    reason
from {{ ref('mutuals', 'recommendations') }}
where user_id = (select matches.user_id from matches)
order by rank
