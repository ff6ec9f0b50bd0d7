{{ config(materialized='mutuals_view' if mutuals.is_duckdb() else 'mutuals_table') }}

select
    user_id,
    friend_id
from {{ ref('graph_mutuals__edges') }}
where is_friendship
