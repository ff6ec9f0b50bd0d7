{# Whether the models of intermediate/weights are enabled. An evaluation parses once for all scores. #}
{% macro has_extended_scores() %}
    {{ return(mutuals.is_evaluating() or mutuals.get_setting('score') in ('triangle_weighted', 'learned')
        or [mutuals.get_setting('model'), mutuals.get_setting('half_life'), mutuals.get_setting('weight_column')] != [none] * 3) }}
{% endmacro %}


{# half_life in seconds, or none. #}
{% macro get_half_life() %}
    {% set setting = mutuals.get_setting('half_life') %}
    {% set match = modules.re.fullmatch('([0-9]{1,9}(?:[.][0-9]+)?) ?(h|d|w|y|hours?|days?|weeks?|years?)', setting | string | trim | lower) %}
    {% if match and match[1] | float > 0 %}
        {{ return(match[1] | float * {'h': 3600, 'd': 86400, 'w': 604800, 'y': 31557600}[match[2][0]]) }}
    {% endif %}
    {% do mutuals.raise_compiler_error("half_life cannot be '" ~ setting ~ "'. Give a duration with its unit, such as 12h, 90d, 2w or 1y.") if setting is not none %}
    {{ return(none) }}
{% endmacro %}


{# A setting that the score would ignore stops the build. An evaluation passes the same settings to every score. #}
{% macro validate_score_settings() %}
    {% set score, is_evaluating = mutuals.get_setting('score'), mutuals.is_evaluating() %}
    {% for name in ('half_life', 'baseline') if mutuals.get_setting(name) is not none and mutuals.get_setting('time_column') is none %}
        {% do mutuals.raise_compiler_error(name ~ ' needs time_column, the column that says when a friendship began.') %}
    {% endfor %}
    {% for name in ('half_life', 'weight_column') if mutuals.get_setting(name) is not none and mutuals.get_score().is_ratio %}
        {% do mutuals.raise_compiler_error(name ~ ' weights the terms of a sum, and ' ~ score ~ ' is a ratio. Choose another score, such as adamic_adar.') %}
    {% endfor %}
    {% if mutuals.get_half_life() and score == 'learned' and not is_evaluating %}
        {% do mutuals.raise_compiler_error('half_life does not apply to the score learned, so leave it out. A model uses times if `mutuals train` was given time_column.') %}
    {% elif mutuals.get_setting('model') is not none and score != 'learned' and not is_evaluating %}
        {% do mutuals.raise_compiler_error('model is for the score learned, but score is ' ~ score ~ '. Leave one of them out.') %}
    {% elif score == 'learned' and (not mutuals.is_duckdb() or mutuals.get_setting('engine') == 'sql') %}
        {% do mutuals.raise_compiler_error('the score learned runs only on the kernel, in DuckDB. The best score for the sql engine and Spark is triangle_weighted.') %}
    {% endif %}
{% endmacro %}


{# For a model that reads the weights under some scores only, since one parse serves all of them. #}
{% macro depend_on_weights() %}
    {% do [ref('int_mutuals__edges'), ref('int_mutuals__weighted_edges'), ref('int_mutuals__candidate_factors')] if mutuals.has_extended_scores() %}
{% endmacro %}


{# SQL columns for the settings that change what a score's name means. #}
{% macro select_score_settings() -%}
    {%- for name in ('half_life', 'weight_column', 'model') -%}
        cast({{ 'null' if mutuals.get_setting(name) is none else mutuals.quote_literal(mutuals.get_setting(name)) }} as string) as {{ name }}{{ ', ' if not loop.last }}
    {%- endfor -%}
{%- endmacro %}
