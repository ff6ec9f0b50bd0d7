{{ config(meta={'parameters': ['a', 'b']}) }}
{% set id_type = mutuals.get_id_type() %}

select {{ mutuals.unnest('mutual_friends') }} as mutual_friend_id
from (
    select mutual_friends from {{ ref('mutuals', 'common_friends') }}
    where user_a = {{ mutuals.try_cast_id('a', id_type) }} and user_b = {{ mutuals.try_cast_id('b', id_type) }}
    union all
    select mutual_friends from {{ ref('mutuals', 'common_friends') }}
    where user_a = {{ mutuals.try_cast_id('b', id_type) }} and user_b = {{ mutuals.try_cast_id('a', id_type) }}
) as pair
