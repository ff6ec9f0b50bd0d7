{% set flags = mutuals.get_edge_flags() %}

with entries as (
    select
        count(friend_number) + count(friend_label) as entry_count,
        count(case when user_number = friend_number or user_label = friend_label then 1 end) as self_entries
    from {{ mutuals.get_training_entries() }}
    where status is null
),

edges as (
    select
        (flags & {{ flags.low_names_high }}) != 0 and (flags & {{ flags.high_names_low }}) != 0 as is_reciprocated,
        (flags & {{ flags.low_hides + flags.high_hides }}) = 0 as is_visible
    from {{ ref('int_mutuals__undirected_edges') }}
),

-- Hidden friendships have no say in the rule, since it changes everyone's results.
counts as (
    select
        count_if(is_reciprocated) * 2 as reciprocated_entries,
        count_if(not is_reciprocated) as one_sided_entries,
        count_if(is_visible and is_reciprocated) * 2 as visible_reciprocated_entries,
        count_if(is_visible and not is_reciprocated) as visible_one_sided_entries
    from edges
)

select
    entries.entry_count,
    entries.self_entries,
    cast(coalesce(counts.reciprocated_entries, 0) as bigint) as reciprocated_entries,
    cast(coalesce(counts.one_sided_entries, 0) as bigint) as one_sided_entries,
    case
        when source.is_follow_graph then 'follows'
        when '{{ mutuals.get_setting("friendship") }}' != 'auto' then '{{ mutuals.get_setting("friendship") }}'
        when
            source.shape = 'lists'
            and 100 * counts.visible_reciprocated_entries >= 5 * (counts.visible_reciprocated_entries + counts.visible_one_sided_entries)
            then 'listed'
        else 'either'
    end as friendship_rule
from entries
cross join counts
cross join {{ ref('stg_mutuals__input') }} as source
