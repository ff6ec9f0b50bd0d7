{{ config(
    materialized='mutuals_entries' if mutuals.is_duckdb() else 'mutuals_table',
    post_hook="{{ mutuals.validate_entries(this) }}"
) }}
-- One row per entry, per user with no friends, and per input row that is left out.
{% set input = mutuals.get_input('input') %}
{% set layouts = input.layouts if input else [] %}

-- One row per line or record. Files with different layouts are combined as lists of text ids.
with input_rows as (
    {% for layout in layouts %}
        {% set rows = mutuals.select_text_rows(layout, input) if layout.format == 'text'
            else mutuals.select_json_rows(layout, input) if layout.format == 'json' else mutuals.select_table_rows(layout, input) %}
        select
            file,
            line,
            reason,
            status,
            allows_no_friend,
            {% if loop.length == 1 %}
                user_id,
                friends,
            {% else %}
                cast(user_id as string) as user_id,
                {{ mutuals.map_list('friends' if layout.has_friend_lists else mutuals.make_list(['friends']), 'id', 'cast(id as string)') }}
                    as friends,
            {% endif %}
            {% if layout.columns.weight is none %}
                cast(null as double) as entry_weight,
            {% else %}
                case
                    when lower(trim(entry_weight)) in ('', 'null', 'nan', 'na', 'n/a') or entry_weight is null or reason is not null then null
                    -- 1,5 has a decimal comma, and 1,500 is ambiguous. So is 1.500 where semicolons separate the cells.
                    {% set separators = ',.' if layout.text and layout.text.delimiter.name == 'semicolon' else ',' %}
                    when
                        try_cast(replace(entry_weight, ',', '.') as double) between 0 and 1e15
                        and not {{ mutuals.matches('entry_weight', '^[1-9][0-9]{0,2}[' ~ separators ~ '][0-9]{3}$') }}
                        then cast(replace(entry_weight, ',', '.') as double)
                    else {{ mutuals.raise_error(
                        "'cannot read the weight '", "concat(entry_weight, ' in ', file, coalesce(', line ' || line, ''))",
                        "'. weight_column must hold numbers from 0 to 1e15, without thousands separators.'"
                    ) }}
                end as entry_weight,
            {% endif %}
            {% if layout.time_format %}
                {% set location = "concat(entry_time, ' in ', file, coalesce(', line ' || line, ''))" %}
                case
                    when entry_time is null or reason is not null or {{ mutuals.is_unset_time('entry_time') }} then null
                    {% if layout.time_format == 'number' %}
                        when try_cast(entry_time as double) is not null then cast(entry_time as double)
                    {% else %}
                        -- 01/02/2026 is read in the one order, day or month first, that fits every date.
                        when day_first = month_first or (is_day_first and not is_month_first and day_first is not null)
                            then {{ mutuals.to_epoch_seconds('day_first') }}
                        when is_month_first and not is_day_first and month_first is not null
                            then {{ mutuals.to_epoch_seconds('month_first') }}
                        when coalesce(day_first, month_first) is not null then {{ mutuals.raise_error(
                            "'cannot tell whether the day or the month comes first in '", location, "'. Write dates as 2026-03-01.'"
                        ) }}
                    {% endif %}
                    else {{ mutuals.raise_error(
                        "'cannot read the time '", location,
                        "'. time_column must hold all numbers or all dates, such as 2026-03-01 or 2026-03-01 14:30:00.'"
                    ) }}
                end as
            {% endif %}
            entry_time
        {% if layout.time_format == 'date' %}
            from (
                select
                    *,
                    count(day_first) over () = count(coalesce(day_first, month_first)) over () as is_day_first,
                    count(month_first) over () = count(coalesce(day_first, month_first)) over () as is_month_first
                from ({{ mutuals.parse_times('(' ~ rows ~ ') as untimed', 'entry_time') }})
            )
        {% else %}
            from ({{ rows }})
        {% endif %}
        {{ 'union all' if not loop.last }}
    {% else %}
        select
            '' as file, 0 as line, '' as reason, '' as status, false as allows_no_friend, '' as user_id, '' as friends,
            0 as entry_weight, 0 as entry_time
        where false
    {% endfor %}
),

entries as (
    select
        file,
        line,
        reason,
        status,
        user_id,
        entry_time,
        entry_weight,
        allows_no_friend,
        {% if layouts | length > 1 or layouts and layouts[0].has_friend_lists %}
            {{ mutuals.unnest_outer(
                'case when user_id is null or reason is not null or friends is null then ' ~ mutuals.make_list([]) ~ ' else friends end'
            ) }} as friend_id
        {% else %}
            friends as friend_id
        {% endif %}
    from input_rows
    where status is distinct from 'ignore'
),

classified as (
    select
        user_id,
        friend_id,
        status,
        entry_time,
        entry_weight,
        file,
        line,
        case
            when reason is not null then reason
            when user_id is null then 'the user is missing'
            when friend_id is null and not allows_no_friend then 'the friend is missing'
        end as reason
    from entries
)

select
    case when reason is null then {{ mutuals.get_id_number('user_id') }} end as user_number,
    case when reason is null and {{ mutuals.get_id_number('user_id') }} is null then user_id end as user_label,
    case when reason is null then {{ mutuals.get_id_number('friend_id') }} end as friend_number,
    case when reason is null and {{ mutuals.get_id_number('friend_id') }} is null then friend_id end as friend_label,
    cast(entry_time as double) as entry_time,
    entry_weight,
    case when reason is not null then file end as file,
    case when reason is not null then cast(line as bigint) end as line,
    reason,
    case when reason is null then status end as status
from classified
