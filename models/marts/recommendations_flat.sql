{{ config(materialized='mutuals_view') }}

select
    user_id,
    candidate_id,
    rank,
    score,
    mutual_friend_count,
    reason,
    {{ mutuals.unnest_outer('mutual_friends_preview') }} as mutual_friend_id
from {{ ref('mutuals', 'recommendations') }}
