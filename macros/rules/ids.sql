{# Checks that the ids of `users` and `exclusions` reach the people whom they are meant to protect. #}

{# An id as text. A whole number that is stored as a float or a decimal is that whole number. #}
{% macro cast_id_to_text(column) -%}
    nullif(case
        when lower(typeof({{ column }})) in ('float', 'double') and abs(try_cast(cast({{ column }} as string) as double)) between if(lower(typeof({{ column }})) = 'float', {{ 2 ** 24 }}, {{ 2 ** 53 }}) and 1e308
            then {{ mutuals.raise_inexact_id_error(column) }}
        when lower(typeof({{ column }})) in ('float', 'double') or lower(typeof({{ column }})) like 'decimal%'
            then regexp_replace(cast({{ column }} as string), '[.]0+$', '')
        else trim(cast({{ column }} as string))
    end, '')
{%- endmacro %}


{% macro raise_inexact_id_error(id) -%}
    {{ mutuals.raise_error("'the id '", 'cast(' ~ id ~ ' as string)', "' is a floating-point number that may have lost digits. Store ids as integers or text.'") }}
{%- endmacro %}


{# A value as an error message shows it. #}
{% macro format_cell(value) -%}
    case when coalesce({{ value }}, '') = '' then 'empty' else concat('"', {{ value }}, '"') end
{%- endmacro %}


{# `when` clauses that reject an empty id, and one such as 007 or 7.2 that a cast would convert to another user's. #}
{% macro when_id_is_invalid(setting_name, column, id_type, other_column) -%}
    when {{ column }} is null then {{ mutuals.raise_error("'" ~ setting_name ~ " has a row with an empty " ~ column ~ ", whose " ~ other_column ~ " is '", mutuals.format_cell(other_column), "'.'") }}
    {%- if not mutuals.is_text_type(id_type | lower) %}
    {%- set round_trip = 'cast(try_cast(' ~ column ~ ' as ' ~ id_type ~ ') as string)' %}
    when {{ round_trip }} != {{ column }}
        and {{ round_trip }} not in (lower({{ column }}), concat({{ column }}, '.0'))
        and concat({{ round_trip }}, '.0') != {{ column }}
        then {{ mutuals.raise_error(
            "'" ~ setting_name ~ " has the " ~ column ~ " '", mutuals.format_cell(column),
            "', but the ids of the friend data are of type " ~ id_type ~ ". Write it exactly as the friend data does.'"
        ) }}
    {%- endif %}
{%- endmacro %}


{# Stops the build if the input is about other people than the friend data is. Its first rows nearly always decide that. #}
{% macro validate_ids_overlap(setting_name, id_query, id_type) %}
    {% set entries = ref('stg_mutuals__entries') %}
    {% set ids = 'select id from (' ~ id_query ~ ') as ids where id is not null' %}
    {% for limit in (['limit 1000', ''] if mutuals.is_built(entries) else []) %}
        {% set query %}
            with ids as (select try_cast(id as {{ id_type }}) as id from ({{ ids }} {{ limit }}) as ids),
            numbers as (select {{ mutuals.get_id_number('id') }} as id from ids)
            select 1 from {{ entries }}
            where
                user_number in (select id from numbers) or friend_number in (select id from numbers)
                or user_label in (select id from ids) or friend_label in (select id from ids)
            limit 1
        {% endset %}
        {% do return('') if run_query(query) | length %}
        {% set examples = run_query(ids ~ ' limit 3').columns[0].values() if loop.last %}
        {% do mutuals.log_info(setting_name ~ ' has a header but no rows.') if loop.last and not examples %}
        {% do mutuals.raise_compiler_error('no id in ' ~ setting_name ~ ' matches the friend data. It has ids such as '
            ~ examples | join(', ') ~ '. Ids must be written alike in every input.') if examples %}
    {% endfor %}
{% endmacro %}


{% macro has_rule_inputs() %}
    {{ return([mutuals.get_setting('users'), mutuals.get_setting('exclusions')] != [none] * 2) }}
{% endmacro %}


{% macro log_unmatched_ids() %}
    {% set ids = mutuals.fetch_row('select * from ' ~ this) if execute else {} %}
    {% do mutuals.log_info('ids in exclusions that match nobody: ' ~ mutuals.format_count(ids.unmatched_count)
        ~ ", such as '" ~ ids.first_unmatched_id ~ "'. Their rows have no effect.") if ids.unmatched_count %}
{% endmacro %}
