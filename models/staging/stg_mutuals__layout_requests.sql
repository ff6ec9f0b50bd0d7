-- One row per input whose layout must be detected, since a Python model can read neither vars nor a ref that a var names.
{{ mutuals.validate_settings() }}
{% if not mutuals.get_source('input') %}
    {% do mutuals.raise_compiler_error(
        "set the var mutuals_input to your friend data, such as \"ref('" ~ project_name ~ "', 'friendships')\" or "
        ~ "\"source('app', 'friendships')\". If its columns have unusual names, set mutuals_user_column and mutuals_friend_column too."
    ) %}
{% endif %}
{% set options, requests = {}, [] %}
{% for name in ('shape', 'user_column', 'friend_column', 'time_column', 'weight_column', 'encoding', 'friendship') %}
    {% do options.update({name: mutuals.get_setting(name) | string if mutuals.get_setting(name) is not none else none}) %}
{% endfor %}
{% for name in mutuals.get_source_values() %}
    {% set origin = mutuals.get_source(name) %}
    {% if origin and (name == 'input' or not origin.relation) %}
        {% do requests.append(dict(
            origin, setting=name, options=options, relation=origin.relation and origin.relation | string,
            ignore_columns=mutuals.get_list_setting('ignore_columns')
        )) %}
    {% endif %}
{% endfor %}
{% set project_root = adapter.config.dependencies['mutuals'].project_root if execute else '' %}

{% for request in requests %}
    select
        {{ mutuals.quote_literal(tojson(request)) }} as request,
        {{ mutuals.quote_literal(project_root ~ '/src/mutuals/reader') }} as reader_directory
    {{ 'union all' if not loop.last }}
{% endfor %}
