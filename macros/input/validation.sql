{% macro count_rows(relation) %}
    {{ return(run_query('select count(*) from ' ~ relation)[0][0] | int) }}
{% endmacro %}


{# A post-hook, which runs before the new entries are committed. #}
{% macro validate_entries(entries) %}
    {% set input = mutuals.get_input('input') %}
    {% do return('') if not input %}
    {% do mutuals.validate_files_are_unchanged(input) %}
    {% do mutuals.validate_partition_columns(input.name, input.layouts | sum(attribute='ignored_columns', start=[]) | reject('in', mutuals.get_list_setting('partition_column')) | list) %}
    {% for layout in input.layouts if not mutuals.ignores_statuses() %}
        {% do mutuals.validate_privacy_columns('input', layout.ignored_columns, layout.status_names, 'a status') %}
        {% for name in mutuals.match_columns(layout.status_like_columns, '.*') if not layout.status_indices %}
            {% do mutuals.raise_compiler_error(input.name ~ " has statuses in '" ~ name ~ "', which would be ignored. Name it in status_column, or add it to ignore_columns.") %}
        {% endfor %}
    {% endfor %}
    {% do mutuals.validate_statuses('input', entries) if input.layouts | selectattr('status_indices') | list %}
    {% if not run_query('select 1 from ' ~ entries ~ ' where status is null and (friend_label is not null or friend_number is not null)'
        ~ ' and (user_number is distinct from friend_number or user_label is distinct from friend_label) limit 1') %}
        {% do mutuals.raise_compiler_error(input.name ~ ' holds no friendship. It was read as ' ~ input.description ~ ('. Check the statuses, or set status_column to none.'
            if input.layouts | selectattr('status_indices') | list else '. Lines such as A,B or A:B,C are expected.')) %}
    {% endif %}
    {% set declared_count = input.layouts[0].declared_entry_count if input.layouts | length == 1 %}
    {% if declared_count and declared_count != mutuals.count_rows(entries) %}
        {% do mutuals.raise_compiler_error(input.name ~ ' announces ' ~ declared_count ~ ' entries but holds ' ~ mutuals.count_rows(entries) ~ '.') %}
    {% endif %}
    {% do mutuals.log_info('read ' ~ input.name ~ ' as ' ~ input.description ~ (', passing over ' ~ input.titles[0] if input.titles else '') ~ '.') %}
    {% set issue_count = mutuals.count_rows(entries ~ ' where reason is not null') %}
    {% do mutuals.log_info('left out ' ~ mutuals.format_count(issue_count) ~ ' input row' ~ 's' * (issue_count > 1) ~ '. The table input_issues says where and why.') if issue_count %}
{% endmacro %}


{# A file that grows while it is read may end in part of a line. #}
{% macro validate_files_are_unchanged(input) %}
    {% set recorded = input.files | selectattr('modified') | list if input else [] %}
    {% set current = {} %}
    {% for row in (adapter.dispatch('list_file_versions', 'mutuals')(recorded) if recorded else []) %}
        {% do current.update({row[0]: [row[1] | int, row[2] | int]}) %}
    {% endfor %}
    {% for file in recorded if current.get(file.path) != [file.size, file.modified] %}
        {% do mutuals.raise_compiler_error('the input changed while the build read it: ' ~ file.path ~ '. Build again once the file is complete.') %}
    {% endfor %}
{% endmacro %}


{% macro default__list_file_versions(files) %}
    {{ return(run_query('select filename, size, epoch_us(last_modified) from read_blob(' ~ mutuals.quote_paths(files | map(attribute='path') | list) ~ ')')) }}
{% endmacro %}


{# SQL: a field of one of the input's suspects, read from the layout table. #}
{% macro select_suspect(input, index, field) -%}
    (select max({{ mutuals.call_function('json_extract_string', 'get_json_object', 'layout', "'$.suspects[" ~ index ~ '].' ~ field ~ "'") }}) {{ input.row_query }})
{%- endmacro %}
