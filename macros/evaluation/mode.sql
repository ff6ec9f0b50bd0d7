{#
    An evaluation is the ordinary pipeline with two changes. dbt_project.yml moves the working tables to the schema
    mutuals_evaluation, and the graph is built from the training entries alone.
#}
{% macro is_evaluating() %}
    {{ return(var('mutuals_evaluate', false) | string | trim | lower == 'true') }}
{% endmacro %}


{# The entries from which the graph is built. #}
{% macro get_training_entries() %}
    {{ return(ref('eval_mutuals__training' if mutuals.is_evaluating() else 'stg_mutuals__entries')) }}
{% endmacro %}


{# Called before any relation is replaced. An evaluation writes only its own schema and the table `evaluation`. #}
{% macro validate_evaluation_target() %}
    {% if not mutuals.is_evaluating() %}
        {{ return('') }}
    {% elif not mutuals.is_duckdb() %}
        {% do mutuals.raise_compiler_error('an evaluation runs on DuckDB only. Export the friendships to Parquet and evaluate that.') %}
    {% elif 'mutuals_evaluate' not in (invocation_args_dict.get('vars') or {}) %}
        {% do mutuals.raise_compiler_error('mutuals_evaluate works only in --vars. Take it out of dbt_project.yml.') %}
    {% elif mutuals.get_setting('top_k') == 'all' %}
        {% do mutuals.raise_compiler_error('an evaluation measures the first k recommendations, so top_k must be a number.') %}
    {% elif model.name != 'evaluation' and 'mutuals_evaluation' not in this.schema | lower %}
        {% do mutuals.raise_compiler_error('an evaluation may not replace ' ~ this.schema ~ '.' ~ this.identifier ~ '. Run it with '
            ~ '--select +evaluation. In a host project, also give its working tables a schema of their own, '
            ~ 'as docs/package.md shows.') %}
    {% endif %}
{% endmacro %}


{# Replacing tables in place leaves an earlier evaluation beside the new results. #}
{% macro log_stale_evaluation() %}
    {% if execute and not mutuals.is_publishing() and adapter.get_relation(this.database, this.schema, 'evaluation') is not none %}
        {% do mutuals.log_info('the table evaluation is older than this build: see its columns input and evaluated_at. '
            ~ 'Evaluate again if the data or the settings have changed.') %}
    {% endif %}
{% endmacro %}
