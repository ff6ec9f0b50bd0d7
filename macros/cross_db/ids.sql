{# The type of ids in the public tables: the input's own. #}
{% macro get_id_type() %}
    {% set entries = ref('stg_mutuals__entries') %}
    {% for column in (adapter.get_columns_in_relation(entries) if mutuals.is_built(entries) else []) if column.name == 'user_label' %}
        {{ return(column.dtype) }}
    {% endfor %}
    {{ return('string') }}
{% endmacro %}


{# False while dbt parses, before the relation is built, and in a unit test. #}
{% macro is_built(relation) %}
    {{ return(execute and relation is not string and not relation.is_cte and load_relation(relation) is not none) }}
{% endmacro %}


{#
    Numbers hash, join and compress several times faster than text, so staging holds each id in one of two columns.
    An id that survives a round trip through BIGINT (7, but not 007) is a number; any other is a label, in its own type.
#}
{% macro get_id_number(id) -%}
    case when cast(try_cast(cast({{ id }} as string) as bigint) as string) = cast({{ id }} as string)
        then try_cast(cast({{ id }} as string) as bigint) end
{%- endmacro %}


{% macro combine_id(number, label, id_type) -%}
    coalesce({{ label }}, cast(cast({{ number }} as string) as {{ id_type }}))
{%- endmacro %}


{# Any value as an id, or null if no id has that text. A cast alone would convert 007 and 7.2 to 7. #}
{% macro try_cast_id(value, id_type) -%}
    {%- set text = 'cast(' ~ value ~ ' as string)' -%}
    {%- set id = 'try_cast(' ~ text ~ ' as ' ~ id_type ~ ')' -%}
    case when lower(cast({{ id }} as string)) = lower({{ text }}) then {{ id }} end
{%- endmacro %}


{# A text id that compares equal to those which differ only in case, Unicode normalisation, digit width or leading zeros. #}
{% macro normalize_id(id) -%}
    {%- set text = "replace(lower(upper(trim(leading '0' from translate(" ~ id ~ ", '０１２３４５６７８９', '0123456789')))), 'ß', 'ss')" -%}
    {{ 'nfc_normalize(' ~ text ~ ')' if mutuals.is_duckdb() else 'collate(' ~ text ~ ", 'UNICODE_CI')" }}
{%- endmacro %}
