{#
    dbt's own materializations cannot choose between a table and a view at run time, insert in batches, take a
    contract's id type from the input, or store a view that still works when the file is renamed.
#}

{# In the model's meta, `batches` names a get_batch_ranges() plan, and `is_view` the macro that says when to make a view. #}
{% materialization mutuals_table, default %}
    {% set is_view = model.config.meta.get('is_view') and mutuals[model.config.meta.is_view]() %}
    {{ return(mutuals.materialize('view' if is_view else 'table', compiled_code)) }}
{% endmaterialization %}


{% materialization mutuals_view, default %}
    {{ return(mutuals.materialize('view', compiled_code)) }}
{% endmaterialization %}


{# A table macro, whose parameters are in the model's meta. #}
{% materialization mutuals_macro, adapter='duckdb' %}
    {% do mutuals.validate_evaluation_target() %}
    {% call statement('main') %}
        use {{ adapter.quote(this.database) }};
        create or replace macro {{ this }}({{ model.config.meta.parameters | join(', ') }}) as table
        {{ mutuals.remove_database_qualifier(compiled_code) }}
        ;
        comment on macro table {{ this }} is {{ duckdb_escape_comment(model.description) }};
    {% endcall %}
    {% do adapter.commit() %}
    {{ return({'relations': []}) }}
{% endmaterialization %}


{% macro materialize(relation_type, query) %}
    {% do mutuals.validate_evaluation_target() %}
    {% do mutuals.validate_planned_settings() if 'model.mutuals.int_mutuals__job' not in selected_resources %}
    {% set relation = this.incorporate(type=relation_type) %}
    {{ run_hooks(pre_hooks) }}
    {% do mutuals.validate_contract(query) if config.get('contract').enforced %}
    {% do adapter.dispatch('replace_relation', 'mutuals')(relation, load_cached_relation(this), query) %}
    {% do apply_grants(relation, config.get('grants'), should_revoke=false) %}
    {{ run_hooks(post_hooks) }}
    {% do adapter.commit() %}
    {{ return({'relations': [relation]}) }}
{% endmacro %}


{# Contracts declare ids as varchar, their type when read from text. Ids from a table keep its type, that of the first column. #}
{% macro validate_contract(query) %}
    {% set id_columns = model.columns.values() | selectattr('config.meta.holds_ids') | list %}
    {% set id_type = get_column_schema_from_query(query)[0].dtype.removesuffix('_TYPE') if id_columns else 'string' %}  {# Thrift says STRING_TYPE #}
    {% for column in model.columns.values() %}
        {% set type = column.data_type | replace('varchar', id_type) %}
        {% do column.update(data_type='array<' ~ type[:-2] ~ '>' if type.endswith('[]') and not mutuals.is_duckdb() else type) %}
    {% endfor %}
    {% do get_assert_columns_equivalent(query) %}
{% endmacro %}
