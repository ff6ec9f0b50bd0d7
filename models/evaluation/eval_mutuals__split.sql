{{ config(enabled=mutuals.is_evaluating()) }}
-- The side belongs to the unordered pair, so that neither a repeat nor
-- the opposite entry can give a hidden friendship away. In a follow graph it belongs to the ordered pair.
{% set is_follow_graph = mutuals.is_follow_graph() %}

with named as (
    select
        *,
        coalesce(cast(user_label as string), cast(user_number as string)) as user_text,
        coalesce(cast(friend_label as string), cast(friend_number as string)) as friend_text
    from {{ ref('stg_mutuals__entries') }}
    where status is null
),

paired as (
    select
        * exclude (user_text, friend_text),
        {{ 'user_text' if is_follow_graph else 'least(user_text, friend_text)' }} as first_text,
        {{ 'friend_text' if is_follow_graph else 'greatest(user_text, friend_text)' }} as second_text
    from named
),

{% if mutuals.get_split_method() == 'time' %}
    -- A pair dates from its first entry. One with no time at all counts as older than any other.
    dated as (
        select
            *,
            coalesce(min(entry_time) over (partition by first_text, second_text), cast('-inf' as double)) as start_time
        from paired
    ),

    times as (
        select
            start_time,
            count(distinct row(first_text, second_text)) as pair_count
        from dated
        where first_text != second_text
        group by start_time
    ),

    cumulative_counts as (
        select
            start_time,
            sum(pair_count) over (order by start_time desc) as later_pairs,
            sum(pair_count) over () as all_pairs
        from times
    ),

    -- Pairs of the same moment stay together, so the share that is hidden is the nearest that can be had.
    cutoff as (
        select start_time from cumulative_counts
        where later_pairs < all_pairs
        order by abs(100 * later_pairs - {{ mutuals.get_hidden_percent() }} * all_pairs) asc, start_time desc
        limit 1
    ),

    -- Later interactions of an earlier pair would show who is active in the hidden period.
    sampled as (
        select
            dated.* exclude (start_time, entry_weight),  -- noqa: RF02
            if(dated.entry_time >= cutoff.start_time, null, dated.entry_weight) as entry_weight,
            dated.start_time >= cutoff.start_time as is_sampled
        from dated
        left join cutoff on true
    )
{% else %}
    -- Unlike DuckDB's own hash, MD5 draws the same pairs in every release.
    sampled as (
        select
            *,
            md5_number_lower(concat_ws(' ', {{ mutuals.get_setting('seed') }}, first_text, second_text)) % 100
            < {{ mutuals.get_hidden_percent() }} as is_sampled
        from paired
    )
{% endif %}

select
    * exclude (first_text, second_text, is_sampled),  -- noqa: AM04
    coalesce(is_sampled and first_text != second_text, false) as is_hidden
from sampled
