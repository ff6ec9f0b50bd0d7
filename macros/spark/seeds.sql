{#
    dbt-spark's own loader fails on O'Neil, rounds long numbers, and turns an empty cell into the text None.
    dbt takes this one instead only where mutuals is the root project.
#}
{% macro spark__load_csv_rows(model, agate_table) %}
    {% set types = model.config.get('column_types', {}) %}
    {% for rows in agate_table.rows | batch(get_batch_size()) %}
        {% set insert %}
            insert into {{ this }} values
            {% for row in rows %}
                ({% for name, cell in row.items() -%}
                    cast({{ 'null' if cell is none else mutuals.quote_literal(cell) }}
                    as {{ types.get(name) or adapter.convert_type(agate_table, loop.index0) }}){{ ', ' if not loop.last }}
                {%- endfor %}){{ ',' if not loop.last }}
            {% endfor %}
        {% endset %}
        {% do adapter.add_query(insert, abridge_sql_log=true) %}
    {% endfor %}
{% endmacro %}
