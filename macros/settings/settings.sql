{# The validated value of a setting: the var mutuals_NAME, else its default in dbt_project.yml. #}
{% macro get_setting(name) %}
    {% set spec = var('mutuals_settings')[name] %}
    {# var() renders its value as Jinja, which would mangle a path or column name that holds braces. #}
    {% set cli_vars = invocation_args_dict.get('vars') or {} %}
    {% set key = 'mutuals_' ~ name %}
    {% set value = cli_vars[key] if key in cli_vars else var(key, none) %}
    {% if value is none %}
        {{ return('learned' if name == 'score' and mutuals.get_setting('model') is not none else spec.get('default')) }}
    {% elif 'choices' not in spec and 'minimum' not in spec %}
        {{ return(value) }}
    {% endif %}

    {% set text = value | string | trim | lower %}
    {% for choice in spec.get('choices', []) if text == choice | string | lower %}
        {{ return(choice) }}
    {% endfor %}
    {% if 'minimum' in spec and modules.re.fullmatch('[0-9]{1,18}', text) and text | int >= spec.minimum %}
        {{ return(text | int) }}
    {% endif %}

    {% set valid = ['a whole number from ' ~ spec.minimum ~ ' up'] if 'minimum' in spec else [] %}
    {% do mutuals.raise_compiler_error(name ~ " cannot be '" ~ value ~ "'. Valid values: "
        ~ (valid + spec.get('choices', [])) | join(', ') | lower ~ '.') %}
    {{ return(spec.get('default')) }}
{% endmacro %}


{# The items of a setting that is a list, or text with commas. #}
{% macro get_list_setting(name) %}
    {% set value = mutuals.get_setting(name) %}
    {{ return((value if value is sequence and value is not string else (value | string).split(',') if value is not none else []) | map('trim') | select | list) }}
{% endmacro %}


{# A setting that is a mapping, or text such as a=1,b=2. `keys` or `values` lists the valid ones. #}
{% macro get_mapping_setting(name, keys=none, values=none) %}
    {% set setting, result = mutuals.get_setting(name), {} %}
    {% for item in (setting.items() | map('join', '=') if setting is mapping else mutuals.get_list_setting(name)) %}
        {% set key, separator, value = item.rpartition('=') | map('trim') %}
        {% if not separator or keys and key not in keys or values and value not in values %}
            {% do mutuals.raise_compiler_error(name ~ " cannot have '" ~ item ~ "'. Write KEY=VALUE" ~ (', where KEY is one of ' ~ keys | join(', ') if keys
                else ', where VALUE is one of ' ~ values | join(', ') if values) ~ '.') %}
        {% endif %}
        {% do result.update({key: value}) %}
    {% endfor %}
    {{ return(result) }}
{% endmacro %}


{# Stops the build on a bad value or a misspelt name. The first model calls it, before any work. #}
{% macro validate_settings() %}
    {% set names = var('mutuals_settings') | list %}
    {% for key in invocation_args_dict.get('vars') or {} if key.startswith('mutuals_') and key[8:] not in names + ['source_names'] %}
        {% do mutuals.raise_compiler_error('there is no setting ' ~ key ~ '. The settings are: mutuals_' ~ names | join(', mutuals_') ~ '.') %}
    {% endfor %}
    {% for name in names %}
        {% do mutuals.get_setting(name) %}
    {% endfor %}
    {% if mutuals.get_setting('cold_start') and mutuals.get_setting('top_k') == 'all' %}
        {% do mutuals.raise_compiler_error('cold_start fills each list up to top_k, so top_k must be a number.') %}
    {% endif %}
    {% for name in ('users_columns', 'users_status_map', 'require_user_row', 'partition_column') if mutuals.get_setting(name) and not mutuals.get_setting('users') %}
        {% do mutuals.raise_compiler_error(name ~ ' needs the users input, which is not set.') %}
    {% endfor %}
    {% do mutuals.validate_score_settings() %}
    {% do mutuals.validate_duckdb_version() %}
    {% do mutuals.validate_memory_estimate({'edge_count': 0}) if mutuals.get_memory_limit() %}
{% endmacro %}
