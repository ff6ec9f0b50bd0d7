{{ config(materialized='mutuals_view') }}

select user_key, other_key, is_friend from {{ ref('int_mutuals__edges') }}
union all
select user_key, other_key, false as is_friend from {{ ref('int_mutuals__exclusions') }}
union all
select node_key as user_key, node_key as other_key, false as is_friend from {{ ref('int_mutuals__nodes') }}
