-- This is the largest aggregation, so five booleans share the column `flags`.
{% set flags, id_type = mutuals.get_edge_flags(), mutuals.get_id_type() %}
{% set low_mask, high_mask = flags.is_void + flags.low_hides, flags.is_void + flags.high_hides %}

-- An entry with a status, or of oneself, gets a null user. With a filter instead, DuckDB would not join through an array.
with entries as {{ mutuals.not_materialized() }} (
    select
        case when status is null and (user_number is distinct from friend_number) then user_number end as user_number,
        case when status is null and (user_label is distinct from friend_label) then user_label end as user_label,
        friend_number,
        friend_label
    from {{ mutuals.get_training_entries() }}
),

-- A node that hides its friends has both hiding bits. Its side of an edge keeps one of the two.
nodes as {{ mutuals.not_materialized() }} (
    select
        *,
        cast(
            if(is_active, 0, {{ flags.is_void }}) + if(hides_friends, {{ flags.low_hides + flags.high_hides }}, 0) as tinyint
        ) as node_flags
    from {{ ref('int_mutuals__nodes') }}
),

keyed as (
    select
        author.node_key as user_key,
        friend.node_key as friend_key,
        author.node_flags as user_flags,
        friend.node_flags as friend_flags
    from entries
    inner join nodes as author on entries.user_number = author.node_number
    inner join nodes as friend on entries.friend_number = friend.node_number
    union all
    select
        author.node_key as user_key,
        friend.node_key as friend_key,
        author.node_flags as user_flags,
        friend.node_flags as friend_flags
    from entries
    inner join nodes as author on {{ mutuals.combine_id('entries.user_number', 'entries.user_label', id_type) }} = author.node_id
    inner join nodes as friend on {{ mutuals.combine_id('entries.friend_number', 'entries.friend_label', id_type) }} = friend.node_id
    where entries.user_label is not null or entries.friend_label is not null
),

flagged as (
    select
        {{ mutuals.pack_keys('least(user_key, friend_key)', 'greatest(user_key, friend_key)') }} as pair,
        {% if not mutuals.has_user_flags() %}
            -- No node has a flag, so the joins need not carry them.
            if(user_key < friend_key, {{ flags.low_names_high }}, {{ flags.high_names_low }}) as flags
        {% else %}
            case
                when user_key < friend_key
                    then {{ flags.low_names_high }} | (user_flags & {{ low_mask }}) | (friend_flags & {{ high_mask }})
                else {{ flags.high_names_low }} | (user_flags & {{ high_mask }}) | (friend_flags & {{ low_mask }})
            end as flags
        {% endif %}
    from keyed
    union all
    select
        {{ mutuals.pack_keys('user_key', 'other_key') }} as pair,
        {{ flags.is_void }} as flags
    from {{ ref('int_mutuals__exclusions') }}
    where kind = 'block' and user_key < other_key
),

merged as (
    select
        pair,
        bit_or(cast(flags as tinyint)) as flags
    from flagged
    group by pair
)

select
    {{ mutuals.unpack_first_key('pair') }} as low_key,
    {{ mutuals.unpack_second_key('pair') }} as high_key,
    flags
from merged
where flags != {{ flags.is_void }}  -- a block between people of whom neither names the other
