{# Where the two engines need different plans for the same rows. Spark's are in macros/spark/. #}

{# Keeps DuckDB from copying a CTE that is read twice. Spark never does. #}
{% macro not_materialized() -%}
    {{ 'not materialized' if mutuals.is_duckdb() }}
{%- endmacro %}


{# The same key. DuckDB joins through an array only on a key that has statistics, which a union with an empty branch drops. #}
{% macro reset_statistics(key) -%}
    {{ '[' ~ key ~ '][1]' if mutuals.is_duckdb() else key }}
{%- endmacro %}


{# Sorts a working table, so that DuckDB can skip its blocks by key. On Spark that would cost a shuffle and gain nothing. #}
{% macro cluster_by(key) -%}
    {{ 'order by ' ~ key if mutuals.is_duckdb() }}
{%- endmacro %}


{# `rows` with their `row_index` from 1, by sort keys that all ascend and leave no ties. #}
{% macro add_row_number(rows, order) -%}
    {{ adapter.dispatch('add_row_number', 'mutuals')(rows, order) }}
{%- endmacro %}

{% macro default__add_row_number(rows, order) -%}
    select *, row_number() over (order by {{ order }}) as row_index from {{ rows }}
{%- endmacro %}


{# The two sides of a self-join of the edges, for match_shared_friend(). Spark splits a hub's edges into buckets. #}
{% macro get_self_join_sides(edges) %}
    {{ return([edges, edges] if mutuals.is_duckdb() else mutuals.split_hub_edges(edges)) }}
{% endmacro %}


{% macro match_shared_friend(one, other) -%}
    {{ one }}.friend_key = {{ other }}.friend_key
    {%- if not mutuals.is_duckdb() %} and {{ one }}.bucket = {{ other }}.bucket{% endif %}
{%- endmacro %}


{#
    A query's rows, with its columns evaluated once. Spark pushes a filter down by inlining the expression behind
    each column that it names, which for parsed text multiplies at every step. It pushes nothing through a generator.
#}
{% macro prevent_pushdown(query) -%}
    {{ 'select inline(array(struct(*))) from (' ~ query ~ ')' if not mutuals.is_duckdb() else query }}
{%- endmacro %}
