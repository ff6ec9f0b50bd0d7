{# Relations, Parquet files and tables of DuckDB files, whose ids keep their type. #}

{# (name, lower-case type) for each column, or nothing if dbt only compiles and has yet to build the relation. #}
{% macro describe_relation(relation) %}
    {% set columns = [] %}
    {% for row in (run_query('describe select * from ' ~ relation) if relation is string or flags.WHICH in ('build', 'run', 'retry') or load_relation(relation) else []) %}
        {% do columns.append((row[0], row[1] | lower)) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{% macro get_table(layout, input) -%}
    {%- if layout.format == 'relation' -%}
        {{ input.relation }}
    {%- elif not mutuals.is_duckdb() -%}
        {{ mutuals.read_spark_parquet(input.files) }}
    {%- elif layout.format == 'parquet' -%}
        read_parquet({{ mutuals.quote_paths(layout.parts[0].files) }}, union_by_name = true)
    {%- else -%}
        {%- set schema_name, table_name = layout.table_name.rsplit('.', 1) -%}
        read_duckdb({{ mutuals.quote_paths(layout.parts[0].files) }}, schema_name = {{ mutuals.quote_literal(schema_name) }}, table_name = {{ mutuals.quote_literal(table_name) }})
    {%- endif -%}
{%- endmacro %}


{% macro is_text_type(type) %}
    {{ return(type.startswith(('varchar', 'string', 'char', 'enum', 'json'))) }}
{% endmacro %}


{# The item type of an array type, or none. #}
{% macro get_item_type(type) %}
    {% set array = modules.re.fullmatch('(.*)\\[\\d*\\]|array<(.*)>', type) %}
    {{ return(array[1] or array[2] if array else none) }}
{% endmacro %}


{# The type that holds the ids of all the id columns. Floats are integers that pandas widened to make room for a null. #}
{% macro get_common_id_type(layout, input) %}
    {% set types = [layout.types[layout.columns.user]] %}
    {% for type in layout.types[layout.columns.friend:layout.columns.last_friend + 1] %}
        {% do types.append(mutuals.get_item_type(type) or type) %}
    {% endfor %}
    {% for type in types if modules.re.search('^(?:struct|map|array|blob|binary|bool)|\\]$', type) %}
        {% do mutuals.raise_compiler_error('ids must be numbers, text or UUIDs, but ' ~ input.name ~ ' has ' ~ type ~ '. Check user_column and friend_column.') %}
    {% endfor %}
    {% set is_uniform = types | unique | list | length == 1 and types[0] not in ('float', 'double') and not mutuals.is_text_type(types[0]) %}
    {% set are_integers = modules.re.fullmatch('(?:(?:(?:tiny|small|big)?int(?:eger)?|u(?:tiny|small)int|uinteger|float|double),)+', types | join(',') ~ ',') %}
    {{ return(types[0] if is_uniform else 'bigint' if are_integers else 'string') }}
{% endmacro %}


{% macro convert_id(column, type, id_type) -%}
    {%- if type in ('float', 'double') -%}
        cast(case
            when isnan({{ column }}) or {{ column }} is null then null
            when {{ column }} = floor({{ column }}) and abs({{ column }}) < {{ 2 ** (24 if type == 'float' else 53) }} then cast({{ column }} as bigint)
            else {{ mutuals.raise_inexact_id_error(column) }}
        end as {{ id_type }})
    {%- elif id_type == 'string' -%}
        case when trim(cast({{ column }} as string)) not in ('', {{ mutuals.quote_literal('\\N') }}) then cast({{ column }} as string) end
    {%- else -%}
        cast({{ column }} as {{ id_type }})
    {%- endif -%}
{%- endmacro %}


{# SQL: a friend cell that must not be a list, since none in the sample was. #}
{% macro check_single_id(cell, layout) -%}
    {%- set error = mutuals.raise_error("'cannot tell whether '", 'left(' ~ cell ~ ', 80)', "' is one friend or several. Set shape to pairs for one, or to lists for several.'") -%}
    {{ 'case when ' ~ mutuals.matches(cell, layout.unexpected_list_pattern) ~ ' then ' ~ error ~ ' else ' ~ cell ~ ' end' if layout.unexpected_list_pattern else cell }}
{%- endmacro %}


{% macro select_table_rows(layout, input) %}
    {% set columns, types, id_type = layout.columns, layout.types, mutuals.get_common_id_type(layout, input) %}
    {% set friend, item_type = mutuals.quote_identifier(layout.names[columns.friend]), mutuals.get_item_type(types[columns.friend]) %}
    {% set friends = [] %}
    {% for index in range(columns.friend, columns.last_friend + 1) %}
        {% do friends.append(mutuals.convert_id(mutuals.check_single_id(mutuals.quote_identifier(layout.names[index]), layout), types[index], id_type)) %}
    {% endfor %}
    {% set time = 'null' if columns.time is none else mutuals.quote_identifier(layout.names[columns.time]) %}
    {% set status_cells = [] %}
    {% for index in layout.status_indices %}
        {% do status_cells.append('cast(' ~ mutuals.quote_identifier(layout.names[index]) ~ ' as string)') %}
    {% endfor %}
    select
        {% if layout.format != 'parquet' %}
            {{ mutuals.quote_literal(input.name) }} as file, cast(null as bigint) as line,
        {% else %}
            {{ 'filename as file, file_row_number' if mutuals.is_duckdb() else "url_decode(replace(_metadata.file_path, '+', '%2B')) as file, _metadata.row_index" }} + 1 as line,
        {% endif %}
        cast(null as string) as reason,
        {{ mutuals.convert_id(mutuals.quote_identifier(layout.names[columns.user]), types[columns.user], id_type) }} as user_id,
        {{ mutuals.map_list(friend, 'id', mutuals.convert_id('id', item_type, id_type)) if item_type
            else mutuals.map_list(mutuals.split_list('cast(' ~ friend ~ ' as string)', layout.lists), 'id', mutuals.clean_cell('id', input, layout.lists.has_brackets)) if layout.lists
            else mutuals.make_list(friends) if layout.has_friend_lists else friends[0] }} as friends,
        {{ 'case when ' ~ time ~ " < date '9999-01-01' then " ~ mutuals.to_epoch_seconds(time) ~ ' end' if columns.time is not none and types[columns.time].startswith(('date', 'timestamp'))
            else 'cast(' ~ time ~ (' as string)' if layout.time_format else ' as double)') }} as entry_time,
        cast({{ 'null' if columns.weight is none else mutuals.quote_identifier(layout.names[columns.weight]) }} as string) as entry_weight,
        {{ mutuals.select_status(layout, status_cells) }} as status,
        {{ layout.allows_no_friend }} as allows_no_friend
    from {{ mutuals.get_table(layout, input) }}
{% endmacro %}
