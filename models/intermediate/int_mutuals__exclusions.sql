with nodes as (
    select * from {{ ref('int_mutuals__nodes') }}
),

staged as (
    select user_id, other_id, kind from {{ ref('stg_mutuals__exclusions') }}
    where is_in_force
    union all
    {{ mutuals.select_status_exclusions() }}
),

exclusions as (
    select
        author.node_key as user_key,
        other.node_key as other_key,
        staged.kind
    from staged
    inner join nodes as author on staged.user_id = author.node_id
    inner join nodes as other on staged.other_id = other.node_id
)

select
    user_key,
    other_key,
    kind
from exclusions
union distinct
select
    other_key as user_key,
    user_key as other_key,
    kind
from exclusions
where kind != 'dismissed'
