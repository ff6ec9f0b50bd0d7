{#
    `rows` with its text `column` read as a UTC timestamp in two ways, `day_first` and `month_first`. They differ only
    for a date such as 01/02/2027, and are null where the text cannot be read so. A bare cast will not do: it drops
    "PM" and offsets, and takes 27-01-05 for the year 27.
#}
{% macro parse_times(rows, column) -%}
    {%- set iso_format = '^[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T][0-9]{2}:[0-9]{2}:[0-9]{2}(?:[.][0-9]+)?(?:Z|[+]00|[+]00:00)?)?$' -%}
    {%- set months = 'jan feb mar apr may jun jul aug sep oct nov dec'.split() -%}
    {%- set month = '(?:' ~ months | join('|') ~ ')[a-z]*' -%}
    {%- set formatted = '^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?'
        ~ '([0-9]{1,4}|' ~ month ~ ')(?:st|nd|rd|th)?([-/. 年]) ?([0-9]{1,2}|' ~ month ~ ')(?:st|nd|rd|th)?[-/., 月]+([0-9]{1,4})日?'
        ~ '(?:(?:t|,? +)([01]?[0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9](?:[.][0-9]+)?))? ?([ap]m)?'
        ~ ' ?(?:z|utc|gmt)?(?:([-+])([01][0-9]):?([0-5][0-9])?)?)?$' -%}
    {%- set names = ['one', 'separator', 'two', 'three', 'hours', 'minutes', 'seconds', 'meridiem', 'sign', 'zone_hours', 'zone_minutes'] -%}
    with iso_times as (
        select
            *,
            case when regexp_extract({{ column }}, '{{ iso_format }}', 0) != '' then try_cast({{ column }} as timestamp) end as iso_time
        from {{ rows }}
    ),

    other_times as (
        select *, case when iso_time is null then lower(trim({{ column }})) end as time_text from iso_times
    ),

    time_parts as (
        select
            *,
            {{ mutuals.extract_groups(
                "case when length(time_text) = 8 and try_cast(time_text as integer) >= 19000000"
                ~ " then concat(substr(time_text, 1, 4), '-', substr(time_text, 5, 2), '-', substr(time_text, 7)) else time_text end",
                formatted, names
            ) }} as part,
            -- A spreadsheet's day number, or Unix seconds or milliseconds.
            try_cast(replace(time_text, ',', '.') as double) as time_number
        from other_times
    ),

    time_fields as (
        select
            *,
            {%- for field in ['one', 'two'] %}
            case substr(part.{{ field }}, 1, 3)
                {% for name in months %}when '{{ name }}' then '{{ loop.index }}' {% endfor %}else part.{{ field }}
            end as field_{{ field }},
            {%- endfor %}
            case
                when length(part.three) = 4 then part.three
                when length(part.three) = 2 and (part.separator != '-' or part.one >= 'a' or part.two >= 'a') then concat('20', part.three)
            end as last_year,
            case
                when part.meridiem = '' then coalesce(try_cast(part.hours as integer), 0)
                else try_cast(part.hours as integer) % 12 + case when part.meridiem = 'pm' then 12 else 0 end
            end * 3600
            + coalesce(try_cast(part.minutes as integer), 0) * 60 + coalesce(try_cast(part.seconds as double), 0)
            - coalesce(try_cast(concat(part.sign, part.zone_hours) as integer), 0) * 3600
            - coalesce(try_cast(concat(part.sign, part.zone_minutes) as integer), 0) * 60 as clock_seconds,
            case
                when time_number between 20000 and 2958465 then round((time_number - 25569) * 86400)
                when time_number between 1e8 and 1e10 then time_number
                when time_number between 1e12 and 1e13 then time_number / 1000
            end as unix_seconds
        from time_parts
    )

    select
        *
        {%- for name, is_month_first in [('day_first', 'false'), ('month_first', "part.two < 'a' and part.separator != '.'")] %},
        coalesce(
            iso_time,
            timestamp '1970-01-01 00:00:00' + interval '1' second * unix_seconds,
            try_cast(case
                when length(part.one) = 4 and part.one < 'a' then part.one || '-' || field_two || '-' || part.three
                when part.one >= 'a' or ({{ is_month_first }}) then last_year || '-' || field_one || '-' || field_two
                else last_year || '-' || field_two || '-' || field_one
            end as timestamp) + interval '1' second * clock_seconds
        ) as {{ name }}
        {%- endfor %}
    from time_fields
{%- endmacro %}


{# SQL: the Unix seconds of an ISO time, which is in UTC unless it has an offset. DuckDB's timestamp drops an offset. #}
{% macro parse_iso_seconds(text) -%}
    {%- set seconds = mutuals.to_epoch_seconds('cast(' ~ text ~ ' as timestamp)') -%}
    {{ 'if(' ~ mutuals.matches(text, ':.*[-+]') ~ ', epoch(cast(' ~ text ~ ' as timestamptz)), ' ~ seconds ~ ')' if mutuals.is_duckdb() else seconds }}
{%- endmacro %}


{# The as_of setting as a timestamp literal. #}
{% macro get_as_of() %}
    {% set setting = mutuals.get_setting('as_of') %}
    {% set time = run_started_at.strftime('%Y-%m-%d %H:%M:%S.%f') %}
    {% if setting is not none and execute and setting | string | lower != 'now' %}
        {% set row = '(select ' ~ mutuals.quote_literal(setting) ~ ' as as_of) as settings' %}
        {% set time = run_query(
            'select cast(coalesce(day_first, month_first) as string) from (' ~ mutuals.parse_times(row, 'as_of') ~ ') as times'
            ~ ' where coalesce(day_first = month_first, true)'
        ) | map('first') | first %}
        {% if not time %}
            {% do mutuals.raise_compiler_error("as_of cannot be '" ~ setting ~ "', which is not one clear time. Write it as 2027-01-31 or 2027-01-31 14:30:00.") %}
        {% endif %}
    {% endif %}
    {{ return("timestamp '" ~ time ~ "'") }}
{% endmacro %}
