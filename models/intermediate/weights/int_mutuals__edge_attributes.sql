{{ config(enabled=mutuals.has_extended_scores()) }}
{% set id_type, half_life = mutuals.get_id_type(), mutuals.get_half_life() %}
{% set has_times, has_weights = mutuals.get_setting('time_column') is not none, mutuals.get_setting('weight_column') is not none %}

with nodes as {{ mutuals.not_materialized() }} (
    select * from {{ ref('int_mutuals__nodes') }}
),

-- Decimals add up alike in any order.
directed as (
    select
        author.node_key as user_key,
        friend.node_key as other_key,
        min(entries.entry_time) as start_time,
        sum(cast(entries.entry_weight as decimal(24, 6))) as weight_sum
    from {{ mutuals.get_training_entries() }} as entries
    inner join nodes as author on {{ mutuals.combine_id('entries.user_number', 'entries.user_label', id_type) }} = author.node_id
    inner join nodes as friend on {{ mutuals.combine_id('entries.friend_number', 'entries.friend_label', id_type) }} = friend.node_id
    where entries.status is null and {{ has_times or has_weights }}
    group by author.node_key, friend.node_key
),

both_directions as (
    select user_key, other_key, start_time, weight_sum from directed
    union all
    select other_key as user_key, user_key as other_key, start_time, weight_sum from directed
    where not {{ mutuals.is_follow_graph() }}
),

-- Taking the larger direction gives the same result whether a friendship is listed once or both ways.
merged as (
    select
        edges.user_key,
        edges.other_key,
        edges.is_public,
        coalesce(min(both_directions.start_time), cast('-inf' as double)) as start_time,
        coalesce(cast(max(both_directions.weight_sum) as double), 0) as weight_sum
    from {{ ref('int_mutuals__edges') }} as edges
    inner join both_directions on edges.user_key = both_directions.user_key and edges.other_key = both_directions.other_key
    where edges.is_friend
    group by edges.user_key, edges.other_key, edges.is_public
),

-- A numeric time is a Unix time in any unit, a date such as 20240309, or a spreadsheet's day number.
timed as (
    select
        *,
        case
            when start_time >= 1e8 then start_time / power(1000, greatest(floor(log10(start_time / 3e8) / 3), 0))
            when start_time between 19700101 and 21001231
                then {{ mutuals.to_epoch_seconds(
                    "make_date(cast(floor(start_time / 10000) as int), cast(floor(start_time / 100) % 100 as int), 1)"
                ) }} + (start_time % 100 - 1) * 86400
            when start_time between 25569 and 73415 then (start_time - 25569) * 86400
            else 0
        end as start_seconds
    from merged
),

latest as (
    select
        max(start_seconds) as seconds,
        -- Such numbers count in sequence, and only happen to pass through the range of day numbers.
        max(start_time) < 1e8 and bool_or(start_time > 0 and start_seconds = 0) as is_sequence
    from timed
    where is_public and start_seconds <= {{ mutuals.to_epoch_seconds(mutuals.get_as_of()) }}
)

select
    {% if has_times %}
        timed.start_time,
    {% endif %}
    {% if has_weights %}
        cast(1 + ln(1 + timed.weight_sum) as float) as strength,
    {% endif %}
    {% if half_life %}
        case
            when latest.seconds >= 1e8 and not latest.is_sequence
                then power(2, -least(greatest(latest.seconds - timed.start_seconds, 0) / {{ half_life }}, 60))
            else {{ mutuals.raise_error(
                "'half_life needs dates or Unix times in time_column, up to as_of, but it has values such as '", 'timed.start_time'
            ) }}
        end as decay,
    {% endif %}
    timed.user_key,
    timed.other_key,
    timed.is_public
from timed
{{ 'cross join latest' if half_life }}
