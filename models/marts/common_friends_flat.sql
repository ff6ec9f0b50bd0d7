{{ config(materialized='mutuals_view') }}

select
    user_a,
    user_b,
    {{ mutuals.unnest('mutual_friends') }} as mutual_friend_id
from {{ ref('mutuals', 'common_friends') }}
