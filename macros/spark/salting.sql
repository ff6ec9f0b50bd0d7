{#
    A friend whom n people share yields n × n paths, and a join on the friend's key alone gives them all to one task.
    So the join key is salted: each friend's neighbours are hashed into buckets of about 128 rows.
#}
{% macro assign_bucket(edges) -%}
    select *, pmod(hash(user_key), cast(friend_fan_out div 128 + 1 as integer)) as bucket from {{ edges }}
{%- endmacro %}


{% macro replicate_buckets(edges) -%}
    select *, explode(sequence(0, cast(friend_fan_out div 128 as integer))) as bucket from {{ edges }}
{%- endmacro %}


{% macro split_hub_edges(edges) %}
    {{ return(['(' ~ mutuals.replicate_buckets(edges) ~ ')', '(' ~ mutuals.assign_bucket(edges) ~ ')']) }}
{% endmacro %}
