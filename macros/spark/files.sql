{# Input files on Spark, so that any file system it is configured for will do. #}

{# All the files under a glob, as a table. Without recursion Spark would skip subdirectories without an error. #}
{% macro read_spark_files(format, glob, is_recursive=true) -%}
    {{ format }}.{{ mutuals.quote_identifier(glob) }} with (recursiveFileLookup = '{{ is_recursive | lower }}', mergeSchema = 'true')
{%- endmacro %}


{# Spark takes no list of files, and its globs with braces lose some names. So a file is picked by its `uri` out of its `glob`. #}
{% macro spark__list_file_versions(files) %}
    {% set query %}
        {% for glob in files | map(attribute='glob') | unique(case_sensitive=true) %}
            select path, length, unix_micros(modificationTime), _metadata.file_path from {{ mutuals.read_spark_files('binaryFile', glob) }}
            {{ 'order by path' if loop.last else 'union all' }}
        {% endfor %}
    {% endset %}
    {{ return(try_or_compiler_error("mutuals: found no file with data, and no seed, at '" ~ files[0].path ~ "'. Spark passes over names that start with . or _, "
        ~ 'cannot list one that holds a colon, and takes only * and ? as wildcards.', run_query, query)) }}
{% endmacro %}


{# Directories such as day=1 hold a column, which Spark reads only when it is not told to recurse. #}
{% macro read_spark_parquet(files) -%}
    {%- set is_recursive = not modules.re.search('=[^/]*/[^/]*$', files[0].path) -%}
    {%- if files | rejectattr('glob', 'eq', files[0].glob) | list or not modules.re.fullmatch('(?i)(?:.*\\.(?:parquet|pq)\n)+', files | join('\n', attribute='path') ~ '\n')
        or mutuals.count_rows(mutuals.read_spark_files('binaryFile', files[0].glob, is_recursive)) != files | length -%}
        {%- do mutuals.raise_compiler_error('Spark reads Parquet only from one file, directory or glob that holds nothing else, and whose subdirectories are '
            ~ 'all partitions or none. Narrow the path that leads to ' ~ files[0].path ~ '.') -%}
    {%- endif -%}
    {{ mutuals.read_spark_files('parquet', files[0].glob, is_recursive) }}
{%- endmacro %}


{# The text of a file of the project, which executors cannot reach. agate is the one way to open a file from Jinja. #}
{% macro read_local_file(path, text_table) %}
    {{ return(text_table.from_csv(
        path, column_names=['line'], column_types=text_table.column_types, header=false, sniff_limit=0, delimiter='\x1f', quoting=3, field_size_limit=2 ** 26
    ).columns[0].values() | map('default', '', true) | join('\n')) }}
{% endmacro %}


{# A query for `uri, block, position, text`. A block is the part of a file that one task reads, and `position` ascends along it. #}
{% macro select_spark_lines(files) %}
    {% for glob, group in files | groupby('glob', case_sensitive=true) %}
        {% if glob %}
            select _metadata.file_path as uri, _metadata.file_block_start as block, monotonically_increasing_id() as position, value as text
            from {{ mutuals.read_spark_files('text', glob) }}
            where _metadata.file_path in ({% for file in group %}{{ mutuals.quote_literal(file.uri) }}{{ ', ' if not loop.last }}{% endfor %})
        {% else %}
            select {{ mutuals.quote_literal(group[0].uri) }} as uri, 0 as block,
                posexplode(split({{ mutuals.quote_literal(mutuals.read_local_file(group[0].path, run_query("select 'text'"))) }}, chr(10))) as (position, text)
        {% endif %}
        {{ 'union all' if not loop.last }}
    {% endfor %}
{% endmacro %}


{# Each block is numbered by itself, so that a large file does not pass through one task. A CTE would shuffle every line. #}
{% macro spark__select_numbered_lines(part, input) %}
    {% set lines = mutuals.select_spark_lines(input.files | selectattr('path', 'in', part.files) | list) %}
    select file, line, case when is_valid_utf8(text) then text else {{ mutuals.raise_error("'line '", 'line', "' of '", 'file', "' is not UTF-8 text.'") }} end as text
    from (
        select url_decode(replace(uri, '+', '%2B')) as file, block_offset + block_line as line, text
        from (select *, row_number() over (partition by uri, block order by position) as block_line from ({{ lines }}))
        inner join (
            select uri, block, sum(count(*)) over (partition by uri order by block) - count(*) as block_offset from ({{ lines }}) group by uri, block
        ) using (uri, block)
    )
{% endmacro %}
