{# Whether the profile has the plugin of src/mutuals/publishing. Any other profile replaces tables in place. #}
{% macro is_publishing() %}
    {{ return('mutuals.publishing' in target.get('plugins') | string) }}
{% endmacro %}


{# The on-run-start and on-run-end hook. store_relation() is how dbt-duckdb lets a macro call a plugin. #}
{% macro run_publishing_step(step, results=[]) %}
    {{ config(enabled=project_name == 'mutuals' and mutuals.is_publishing()) if not execute }}
    {% if execute %}
        {% set request = {
            'step': step, 'nodes': graph.nodes, 'selected': selected_resources, 'is_evaluating': mutuals.is_evaluating(),
            'results': results, 'messages': [], 'error': none,
        } %}
        {% do adapter.store_relation('mutuals', none, [], '', '', request) %}
        {% for message in request.messages %}
            {% do mutuals.log_info(message) %}
        {% endfor %}
        {% do return('use memory; select ' ~ mutuals.raise_error(mutuals.quote_literal(request.error))) if request.error %}
    {% endif %}
    {{ return('') }}
{% endmacro %}


{# SQL for the name under which the results record a source. The command line passes the names of the files that it converted. #}
{% macro get_recorded_source_name(setting_name, default) -%}
    {%- set name = (invocation_args_dict.get('vars') or {}).get('mutuals_source_names', {}).get(setting_name) -%}
    {{ mutuals.quote_literal(name) if name else default }}
{%- endmacro %}


{# It takes 0.3 s for a million recommendations, and saves two thirds of their size. The next model's connection undoes it. #}
{% macro enable_text_compression() %}
    {{ return("set disabled_compression_methods = replace(lower(current_setting('disabled_compression_methods')), 'dict_fsst', 'fsst')"
        if execute and mutuals.is_publishing() and mutuals.get_job().max_recommendations <= 1000000 else '') }}
{% endmacro %}


{# A public relation of the results that this build would replace, or none. #}
{% macro get_previous_relation(name) %}
    {% set node = graph.nodes['model.mutuals.' ~ name] if execute and not mutuals.is_evaluating() %}
    {{ return(adapter.get_relation('mutuals_previous' if mutuals.is_publishing() else node.database, node.schema, node.alias) if node else none) }}
{% endmacro %}
