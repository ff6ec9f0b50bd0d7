{{ config(meta={'parameters': ['person']}) }}
-- Two filters, because `user_a = x or user_b = x` cannot reach the self-join when common_friends is a view.
{% set id_type = mutuals.get_id_type() %}

select
    user_b as other_id,
    mutual_friends,
    mutual_friend_count,
    are_friends
from {{ ref('mutuals', 'common_friends') }}
where user_a = {{ mutuals.try_cast_id('person', id_type) }}
union all
select
    user_a as other_id,
    mutual_friends,
    mutual_friend_count,
    are_friends
from {{ ref('mutuals', 'common_friends') }}
where user_b = {{ mutuals.try_cast_id('person', id_type) }}
