{# What the settings input, users and exclusions name, and the layouts that src/mutuals/reader/ detected for them. #}

{# What each source names, by a key: input, users, baseline, and exclusions 1, exclusions 2 and so on. #}
{% macro get_source_values() %}
    {% set exclusions = mutuals.get_setting('exclusions') %}
    {% set values = {'input': 'qq_friend_lists' if mutuals.get_setting('input') is none and project_name == 'mutuals' else mutuals.get_setting('input'),
        'users': mutuals.get_setting('users'), 'baseline': mutuals.get_setting('baseline')} %}
    {% for item in (exclusions.items() | map('join', '=') if exclusions is mapping else [exclusions] if exclusions is string or exclusions is number else exclusions or []) %}
        {% do values.update({'exclusions ' ~ loop.index: item | string}) %}
    {% endfor %}
    {{ return(values) }}
{% endmacro %}


{# `name`, for messages, any fixed `kind` of exclusion, and either a `relation` or `paths`. None if the source is not given. #}
{% macro get_source(setting_name) %}
    {% set value = mutuals.get_source_values().get(setting_name) %}
    {% do return(none) if value is none %}
    {% set kind, value = modules.re.fullmatch('(?s)(?:(block|pending|unfriended|dismissed)=)?(.*)', value).groups()
        if setting_name.startswith('exclusions') else (none, value) %}
    {% set paths = (value if value is sequence and value is not string else [value]) | map('string') | list %}
    {% set name = paths | join(', ') %}
    {% set call = modules.re.fullmatch('\\s*(ref|source)\\s*\\((.*)\\)\\s*', name) %}
    {% set arguments = modules.re.findall('[\'"]([^\'"]+)[\'"]', call[2]) if call else [name] %}
    {% if call and arguments | length not in ([1, 2] if call[1] == 'ref' else [2]) %}
        {% do mutuals.raise_compiler_error(setting_name ~ ' cannot be ' ~ name ~ ". Write ref('project', 'model') or source('name', 'table').") %}
        {{ return(none) }}
    {% endif %}
    {# A name in quotes is a ref or source that was written in braces, which dbt has already rendered. #}
    {% set relation = (ref(*arguments) if call[1] == 'ref' else source(*arguments)) if call
        else name if modules.re.fullmatch('(["`])[^"`]+\\1(\\.\\1[^"`]+\\1){1,2}', name) else none %}
    {% if call and relation.is_cte %}
        {% do mutuals.raise_compiler_error(name ~ ' is ephemeral, so its columns cannot be looked up. Make it a view or a table.') %}
    {% endif %}
    {% do ref(name) if project_name == 'mutuals' and name in ('qq_friend_lists', 'names_friend_pairs') %}

    {# A seed is read from its file, since dbt's loader turns 007 into 7 and a user called null into NULL. #}
    {% set seed = graph.nodes.get('seed.' ~ (arguments[0] if arguments | length == 2 else project_name) ~ '.' ~ arguments[-1])
        if execute and not (call and call[1] == 'source') %}
    {% if seed and (not call or setting_name != 'input') %}
        {{ return({'name': name, 'kind': kind, 'relation': none, 'paths': [seed.root_path ~ '/' ~ seed.original_file_path], 'is_seed': true}) }}
    {% endif %}
    {{ return({'name': name, 'kind': kind, 'relation': relation, 'paths': paths, 'is_seed': true if seed else false}) }}
{% endmacro %}


{# SQL for the name of what a setting names, or for null. #}
{% macro get_source_name(setting_name) -%}
    {%- set names = [] -%}
    {%- for key in mutuals.get_source_values() if key.startswith(setting_name) and mutuals.get_source(key) -%}
        {%- do names.append(mutuals.get_source(key).name) -%}
    {%- endfor -%}
    cast({{ mutuals.quote_literal(names | join(', ')) if names else 'null' }} as string)
{%- endmacro %}


{# A post-hook. The reader returns its errors as rows, since an exception in a Python model is shown with a traceback. #}
{% macro raise_layout_errors() %}
    {% for (layout,) in (run_query('select layout from ' ~ this ~ " order by setting != 'input'") if execute else []) %}
        {% do mutuals.raise_compiler_error(fromjson(layout).error) if 'error' in fromjson(layout) %}
    {% endfor %}
{% endmacro %}


{# What serialize_input() in reader/results.py returned for a setting. None if dbt only compiles and has built no layout. #}
{% macro get_input(setting_name) %}
    {% set origin = mutuals.get_source(setting_name) %}
    {% set layouts = ref('stg_mutuals__layouts' if mutuals.is_duckdb() else 'stg_mutuals__spark_layouts') %}
    {% set is_building = flags.WHICH in ('build', 'run', 'retry') %}
    {% if not execute or not origin or origin.relation and setting_name != 'input' or not (is_building or load_relation(layouts)) %}
        {{ return(none) }}
    {% endif %}
    {% set row_query = 'from ' ~ layouts ~ " where setting = '" ~ setting_name ~ "'" %}
    {% for (layout,) in run_query('select layout ' ~ row_query) %}
        {% set input = fromjson(layout) %}
        {% do mutuals.describe_unused_columns(input) if setting_name == 'input' and input.name == origin.name %}
        {% do return(dict(input, relation=origin.relation, row_query=row_query)) if input.name == origin.name %}
    {% endfor %}
    {% do mutuals.raise_compiler_error(layouts.identifier ~ ' was built for another ' ~ setting_name ~ '. Select it too.') if is_building %}
    {{ return(none) }}
{% endmacro %}


{# Adds each layout's status columns, and names them and the ignored columns in the description. #}
{% macro describe_unused_columns(input) %}
    {% for layout in input.layouts %}
        {% set indices, names = mutuals.find_status_columns(layout), [] %}
        {% for index in indices %}
            {% do names.append(layout.names[index] or 'column ' ~ (index + 1)) %}
        {% endfor %}
        {% do layout.update(status_indices=indices, status_names=names, ignored_columns=layout.ignored_columns | reject('in', names) | list) %}
    {% endfor %}
    {% for verb, key in [('status', 'status_names'), ('ignoring', 'ignored_columns')] %}
        {% set names = input.layouts | sum(attribute=key, start=[]) | unique | list %}
        {% set text = modules.re.sub("'(column [0-9]+)'", '\\1', "'" ~ names | join("', '") ~ "'") %}
        {% do input.update(description=input.description ~ ', ' ~ verb ~ ' ' ~ text) if names %}
    {% endfor %}
{% endmacro %}


{#
    The input users or exclusions: `sql`, a query whose columns have the input's own names, and those `columns`.
    Cells of text files are trimmed text, and null where empty. None if the setting is not given; no columns while dbt parses.
#}
{% macro get_auxiliary_input(setting_name) %}
    {% set origin = mutuals.get_source(setting_name) %}
    {% if origin and origin.relation and execute %}
        {{ return({'sql': 'select * from ' ~ origin.relation, 'columns': mutuals.describe_relation(origin.relation) | map('first') | list}) }}
    {% endif %}
    {% set input = mutuals.get_input(setting_name) %}
    {% if not input %}
        {{ return({'sql': 'select 1', 'columns': []} if origin and not execute else none) }}
    {% endif %}
    {% set columns = input.layouts | sum(attribute='names', start=[]) | select | unique | list %}
    {% set sql %}
        {% for layout in input.layouts %}
            {% set names = layout.names | map('lower') | list %}
            select
                {% for column in columns %}
                    {% set index = names.index(column | lower) if column | lower in names else none %}
                    {{ 'null' if index is none
                        else mutuals.clean_cell(mutuals.get_item('cells', index), input) if layout.format == 'text'
                        else "nullif(trim(text ->> " ~ mutuals.get_json_pointer(layout, index) ~ "), '')" if layout.format == 'json'
                        else mutuals.quote_identifier(column) }} as {{ mutuals.quote_identifier(column) }}{{ ',' if not loop.last }}
                {% endfor %}
            from {{ '(' ~ mutuals.select_checked_lines(layout, input) ~ ') where reason is null' if layout.format == 'text'
                else '(' ~ mutuals.select_json_records(layout, input) ~ ')' if layout.format == 'json' else mutuals.get_table(layout, input) }}
            {{ 'union all' if not loop.last }}
        {% endfor %}
    {% endset %}
    {{ return({'sql': mutuals.prevent_pushdown(sql), 'columns': columns}) }}
{% endmacro %}
