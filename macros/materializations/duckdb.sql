{# Replaces the relation, in the transaction of the materialization. #}
{% macro default__replace_relation(relation, existing, query) %}
    {% do mutuals.apply_memory_limit() if relation.is_table %}
    {% set batches = mutuals.get_batch_ranges(model.config.meta.batches) if relation.is_table and model.config.meta.get('batches') else none %}
    {% set is_batched = batches is not none and batches | length != 1 %}
    {% do adapter.cache_dropped(existing) if existing is not none %}

    {% call statement('main') %}
        {% if existing is not none and existing.type != relation.type %}
            drop {{ existing.type }} {{ existing }};
        {% endif %}
        create or replace {{ relation.type }} {{ relation }} as
        {{ mutuals.remove_database_qualifier(query) if relation.is_view else 'from (\n' ~ query ~ '\n) limit 0' if is_batched else query }}
        ;
        {% if config.persist_relation_docs() %}
            {{ alter_relation_comment(relation, model.description) }}
            {% for column in model.columns.values() %}
                comment on column {{ relation }}.{{ adapter.quote(column.name) }} is {{ duckdb_escape_comment(column.description) }};
            {% endfor %}
        {% endif %}
    {% endcall %}
    {% for first_key, last_key in (batches if is_batched else []) %}
        {% do adapter.execute('set variable mutuals_first_key = ' ~ first_key ~ '; set variable mutuals_last_key = ' ~ last_key
            ~ '; insert into ' ~ relation ~ '\n' ~ query ~ '\n; reset variable mutuals_first_key; reset variable mutuals_last_key') %}
        {% do mutuals.evict_block_cache() if model.config.meta.batches == 'common_friends' and mutuals.get_memory_limit() %}
    {% endfor %}
    {% do mutuals.restore_memory_limit() if relation.is_table %}
{% endmacro %}


{# A stored query must not name its own database, whose name changes with the file's. #}
{% macro remove_database_qualifier(query) %}
    {% set text = namespace(query=query) %}
    {% for parent in model.refs %}
        {% set relation = ref(parent.package or 'mutuals', parent.name) %}
        {% if relation.database == this.database %}
            {% set text.query = text.query | replace(relation.render(), relation.include(database=false).render()) %}
        {% endif %}
    {% endfor %}
    {{ return(text.query) }}
{% endmacro %}
