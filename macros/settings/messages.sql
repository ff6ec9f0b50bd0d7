{# Every message starts with "mutuals: ", which is how the command line finds it in dbt's log. #}

{% macro log_info(message) %}
    {% do log('mutuals: ' ~ message, info=true) if execute %}
{% endmacro %}


{# Silent while dbt parses: the error then belongs to one model, and the rest of a host project still runs. #}
{% macro raise_compiler_error(message) %}
    {% do exceptions.raise_compiler_error('mutuals: ' ~ message) if execute %}
{% endmacro %}


{# A whole number with thousands separators. #}
{% macro format_count(count) %}
    {{ return((count | int | string | reverse) | batch(3) | map('join') | join(',') | reverse) }}
{% endmacro %}
