{# Two keys in one BIGINT, which hashes faster than two columns. #}
{% macro pack_keys(first, second) -%}
    ((cast({{ first }} as bigint) << 32) | {{ second }})
{%- endmacro %}


{# After the word "array", Spark's parser takes >> for the end of a type. #}
{% macro unpack_first_key(pair) -%}
    cast({{ pair ~ ' >> 32' if mutuals.is_duckdb() else 'shiftright(' ~ pair ~ ', 32)' }} as integer)
{%- endmacro %}


{% macro unpack_second_key(pair) -%}
    cast({{ pair }} & 2147483647 as integer)
{%- endmacro %}
