{% macro get_split_method() %}
    {{ return('hash' if mutuals.get_setting('time_column') is none else 'time') }}
{% endmacro %}


{% macro get_hidden_percent() %}
    {% set percent = mutuals.get_setting('hidden_percent') %}
    {% if percent > 99 %}
        {% do mutuals.raise_compiler_error("hidden_percent cannot be '" ~ percent ~ "'. Valid values: a whole number from 1 to 99.") %}
    {% endif %}
    {{ return(percent) }}
{% endmacro %}
