{# Users' text, made safe to put in SQL. #}

{# Spark reads backslashes as escapes, and replaces ${...} even between quotes. #}
{% macro quote_literal(value) %}
    {% set text = value | string %}
    {{ return("'" ~ (text.replace("'", "''") if mutuals.is_duckdb() else text.replace('\\', '\\\\').replace("'", "\\'").replace('${', '$\\{')) ~ "'") }}
{% endmacro %}


{% macro quote_identifier(name) %}
    {% set quote = adapter.quote('')[0] %}
    {{ return(quote ~ name.replace(quote, quote * 2) ~ quote) }}
{% endmacro %}


{% macro quote_paths(paths) -%}
    [{% for path in paths %}{{ mutuals.quote_literal(modules.re.sub('([*?\\[])', '[\\1]', path)) }}{{ ', ' if not loop.last }}{% endfor %}]
{%- endmacro %}
