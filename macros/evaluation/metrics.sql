{# What a hit at this rank adds to the discounted cumulative gain. Decimals add up alike in any order. #}
{% macro discount_gain(rank) -%}
    cast(1 / log2({{ rank }} + 1) as decimal(18, 15))
{%- endmacro %}


{# Aggregate. Rounding drops the last digits, which depend on the order of the rows and would break ties at random. #}
{% macro mean_agg(measure) -%}
    round(favg({{ measure }}), 10)
{%- endmacro %}
