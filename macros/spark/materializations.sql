{#
    Parquet tables have no transactions. A new table is written beside the old one, so that a failed query leaves that
    intact. A batch is a task here, so one statement runs them all.
#}
{% macro spark__replace_relation(relation, existing, query) %}
    {% if mutuals.get_setting('engine') == 'kernel' %}
        {% do mutuals.raise_compiler_error('only DuckDB runs the kernel. Set engine to auto or sql.') %}
    {% elif mutuals.get_setting('memory_limit') is not none %}
        {% do mutuals.raise_compiler_error('only DuckDB obeys memory_limit. Leave it out, and set MUTUALS_SPARK_MEMORY or spark.executor.memory.') %}
    {% endif %}
    {% set created = relation if existing is none or relation.is_view else make_intermediate_relation(relation) %}

    {% if relation.is_view %}
        {% do adapter.drop_relation(existing) if existing is not none and not existing.is_view %}
    {% elif load_cached_relation(created) is not none %}
        {% do adapter.drop_relation(load_cached_relation(created)) %}
    {% else %}
        {% do mutuals.delete_orphaned_directory(created) %}
    {% endif %}
    {% call statement('main') %}
        create {{ 'or replace view ' ~ created if relation.is_view else 'table ' ~ created ~ ' using parquet' }}
        {{ 'comment ' ~ mutuals.quote_literal(model.description) if config.persist_relation_docs() }} as
        {{ query }}
    {% endcall %}
    {% if created != relation %}
        {% do adapter.drop_relation(existing) %}
        {% do adapter.rename_relation(created, relation) %}
    {% endif %}
{% endmacro %}


{#
    Spark refuses to create a table whose directory exists, as it does when the catalog was lost or a write was killed.
    SQL can delete a directory only by dropping a managed table that is located there. The truncate creates a missing
    directory, which the drop would log as an error.
#}
{% macro delete_orphaned_directory(relation) %}
    {% set placeholder = relation.incorporate(path={'identifier': relation.identifier ~ '__placeholder'}) %}
    {% for row in run_query('describe schema ' ~ relation.without_identifier()) if row[0] == 'Location' %}
        {% do run_query('create table if not exists ' ~ placeholder ~ ' (unused int) using parquet') %}
        {% do run_query('alter table ' ~ placeholder ~ ' set location ' ~ mutuals.quote_literal(row[1] ~ '/' ~ relation.identifier | lower)) %}
        {% do run_query('truncate table ' ~ placeholder) %}
        {% do run_query('drop table ' ~ placeholder) %}
    {% endfor %}
{% endmacro %}
