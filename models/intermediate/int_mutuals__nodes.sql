{# The number of entries alone can show that a job is too large. #}
{% if mutuals.is_duckdb() and mutuals.is_built(ref('stg_mutuals__entries')) %}
    {% do mutuals.validate_memory_estimate({'edge_count': mutuals.count_rows(ref('stg_mutuals__entries'))}) %}
{% endif %}
-- Keys run from 0 in id order, so everything downstream compares and sorts plain integers.
-- Inactive people come last, so that they leave no gap among the keys of the public file.
-- depends_on: {{ ref('stg_mutuals__input') }} {{ ref('stg_mutuals__exclusions') }}

with entries as {{ mutuals.not_materialized() }} (
    select * from {{ ref('stg_mutuals__entries') }}
),

numbers as (
    select node_number
    from (
        select user_number as node_number from entries
        union all
        select friend_number as node_number from entries
    ) as endpoints
    where node_number is not null
    group by node_number
),

ids as (
    select cast(cast(node_number as string) as {{ mutuals.get_id_type() }}) as node_id from numbers
    union distinct
    select user_label as node_id from entries
    where user_label is not null
    union distinct
    select friend_label as node_id from entries
    where friend_label is not null
),

partitioning as (
    select coalesce(bool_or(partition_key is distinct from ''), {{ mutuals.get_setting('partition_column') is not none }}) as is_partitioned
    from {{ ref('stg_mutuals__users') }}
),

described as (
    select
        coalesce(ids.node_id, users.user_id) as node_id,
        ids.node_id is not null as has_entry,
        users.user_id is not null as has_user_row,
        users.name,
        coalesce(users.is_active, not {{ mutuals.get_setting('require_user_row') }}) as is_active,
        coalesce(users.is_discoverable, true) as is_discoverable,
        coalesce(users.hides_friends, false) as hides_friends,
        -- Without partitions, everyone has the empty key.
        if(users.user_id is null and not (select partitioning.is_partitioned from partitioning), '', users.partition_key) as partition_key
    from ids
    full outer join {{ ref('stg_mutuals__users') }} as users on ids.node_id = users.user_id
),

-- Id order: all-digit ids by value, however long, then the rest by code point.
sortable_ids as (
    select
        *,
        case
            when trim(leading '0123456789' from cast(node_id as string)) = '' then trim(leading '0' from cast(node_id as string))
        end as digits
    from described
),

numbered as (
    {{ mutuals.add_row_number(
        'sortable_ids', "not is_active, coalesce(length(digits), 2147483647), coalesce(digits, ''), cast(node_id as string)"
    ) }}
)

select
    cast(row_index - 1 as integer) as node_key,
    node_id,
    {{ mutuals.get_id_number('node_id') }} as node_number,
    has_entry,
    has_user_row,
    name,
    is_active,
    is_discoverable,
    hides_friends,
    partition_key
from numbered
{{ mutuals.cluster_by('node_key') }}
