{% macro is_duckdb() %}
    {{ return(target.type == 'duckdb') }}
{% endmacro %}


{# DuckDB 1.4 lacks parse_formatted_bytes. #}
{% macro validate_duckdb_version() %}
    {% set version = run_query('select version()')[0][0] if execute and mutuals.is_duckdb() %}
    {% if version and modules.re.findall('[0-9]+', version)[:2] | map('int') | list < [1, 5] %}
        {% do mutuals.raise_compiler_error('DuckDB ' ~ version ~ ' is too old. Install 1.5 or later: pip install --upgrade duckdb') %}
    {% endif %}
{% endmacro %}


{# An expression that stops the build. It is evaluated only where its value is needed, as in a filter. Arguments are SQL. #}
{% macro raise_error() -%}
    {{ 'error' if mutuals.is_duckdb() else 'raise_error' }}(concat('mutuals: ', {{ varargs | join(', ') }}))
{%- endmacro %}


{# A condition that is true, or stops the build with the message. #}
{% macro raise_unless_null(message) -%}
    case when {{ message }} is null then true else {{ mutuals.raise_error(message) }} end
{%- endmacro %}


{# A whole number with thousands separators. #}
{% macro group_digits(number) -%}
    {{ "format('{:,}', " ~ number ~ ')' if mutuals.is_duckdb() else 'format_number(' ~ number ~ ', 0)' }}
{%- endmacro %}


{# A struct of a pattern's groups, under the given names. A group that did not match is empty. #}
{% macro extract_groups(text, pattern, names) -%}
    {%- if mutuals.is_duckdb() -%}
        regexp_extract({{ text }}, '{{ pattern }}', {{ names }})
    {%- else -%}
        named_struct({% for name in names %}'{{ name }}', regexp_extract({{ text }}, '{{ pattern }}', {{ loop.index }}){{ ', ' if not loop.last }}{% endfor %})
    {%- endif -%}
{%- endmacro %}
