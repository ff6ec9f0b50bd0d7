{# Regular expressions and lists, for the reader. A `pattern` is plain text; every other argument is SQL. #}

{# Java's "." stops at more characters than RE2's unless (?d) is set. #}
{% macro quote_pattern(pattern) %}
    {{ return(mutuals.quote_literal(('(?d)' if target.type == 'spark' else '') ~ pattern)) }}
{% endmacro %}

{% macro call_function(duckdb_name, spark_name) -%}
    {{ spark_name if target.type == 'spark' else duckdb_name }}({{ varargs | join(', ') }})
{%- endmacro %}

{% macro matches(text, pattern) -%}
    {{ mutuals.call_function('regexp_matches', 'regexp_like', text, mutuals.quote_pattern(pattern)) }}
{%- endmacro %}

{# In `replacement`, \1 stands for the first group. #}
{% macro replace_all(text, pattern, replacement) -%}
    regexp_replace({{ text }}, {{ mutuals.quote_pattern(pattern) }}, {{
        mutuals.quote_literal(replacement.replace('\\', '$')) if target.type == 'spark' else mutuals.quote_literal(replacement) ~ ", 'g'" }})
{%- endmacro %}

{# The item at an index from 0, or null. #}
{% macro get_item(list, index) -%}
    {{ mutuals.call_function('list_extract', 'try_element_at', list, index + 1) }}
{%- endmacro %}

{# The items from one index to another, inclusive, or to the end. #}
{% macro slice_list(list, first, last=none) -%}
    {{ 'slice(' ~ list ~ ', ' ~ (first + 1) ~ ', ' ~ ('size(' ~ list ~ ')' if last is none else last - first + 1) ~ ')' if target.type == 'spark'
        else list ~ '[' ~ (first + 1) ~ ':' ~ ('' if last is none else last + 1) ~ ']' }}
{%- endmacro %}

{# The items joined by carriage returns, which no cell contains. #}
{% macro join_list(list) -%}
    {{ mutuals.call_function('array_to_string', 'array_join', list, 'chr(13)') }}
{%- endmacro %}

{# `expression` for each item, which it calls `name`. #}
{% macro map_list(list, name, expression) -%}
    {{ mutuals.call_function('list_transform', 'transform', list, (name ~ ' -> ' if target.type == 'spark' else 'lambda ' ~ name ~ ': ') ~ expression) }}
{%- endmacro %}

{% macro to_epoch_seconds(time) -%}
    {{ 'cast(cast(' ~ time ~ ' as timestamp) as double)' if target.type == 'spark' else 'epoch(' ~ time ~ ')' }}
{%- endmacro %}
