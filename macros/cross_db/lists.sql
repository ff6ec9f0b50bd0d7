{% macro make_list(items) -%}
    {{ ('array({})' if not mutuals.is_duckdb() else '[{}]').format(items | join(', ')) }}
{%- endmacro %}


{# Aggregate: the values whose key is not null, ordered by it. #}
{% macro list_agg(value, key) -%}
    {%- if not mutuals.is_duckdb() -%}
        sort_array(collect_list(named_struct('key', {{ key }}, 'value', {{ value }})) filter (where {{ key }} is not null)).value
    {%- else -%}
        {#- Twice as quick as list(value order by key). Null keys sort last. -#}
        list_select(list({{ value }}), list_slice(list_grade_up(list({{ key }})), 1, count({{ key }})))
    {%- endif -%}
{%- endmacro %}


{# Aggregate: the n smallest values, in order. #}
{% macro min_n_agg(value, n) -%}
    {%- if not mutuals.is_duckdb() -%}
        slice(sort_array(collect_list({{ value }})), 1, {{ [n, 2147483647] | min }})
    {%- elif 0 < n <= 1000 -%}
        min({{ value }}, {{ n }})
    {%- else -%}
        list_sort(list({{ value }}))[:{{ n }}]
    {%- endif -%}
{%- endmacro %}


{# One row per item of a list. #}
{% macro unnest(list) -%}
    {{ mutuals.call_function('unnest', 'explode', list) }}
{%- endmacro %}


{% macro unnest_outer(list) -%}
    {%- if not mutuals.is_duckdb() -%}
        explode_outer({{ list }})
    {%- else -%}
        unnest(case when len({{ list }}) = 0 then [null] else {{ list }} end)
    {%- endif -%}
{%- endmacro %}
