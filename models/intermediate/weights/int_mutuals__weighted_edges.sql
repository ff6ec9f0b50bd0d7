{{ config(enabled=mutuals.has_extended_scores(), materialized='mutuals_view') }}
-- Rounding a factor to a float removes the last bits, in which the engines' logarithms and powers differ.
-- depends_on: {{ ref('int_mutuals__edge_attributes') }}
{% set has_triangles, has_weights = mutuals.get_setting('score') == 'triangle_weighted', mutuals.get_setting('weight_column') is not none %}

with triangles as (
    select * from {{ ref('int_mutuals__sql_triangles') }}
    {% if mutuals.is_duckdb() %}
        union all
        select * from {{ ref('int_mutuals__kernel_triangles') }}
    {% endif %}
)

select
    edges.user_key,
    edges.other_key,
    edges.is_public,
    {{ 'edges.triangle_count + 1' if has_triangles else 1 }} as tie,
    cast({{ 'sqrt(edges.triangle_count + 1)' if has_triangles else 1 }} * {{ 'strength' if has_weights else 1 }} as float) as weight
from {{ 'triangles' if has_triangles else ref('int_mutuals__edge_attributes') }} as edges
{% if has_triangles and has_weights %}
    inner join {{ ref('int_mutuals__edge_attributes') }} as attributes
        on edges.user_key = attributes.user_key and edges.other_key = attributes.other_key
{% endif %}
