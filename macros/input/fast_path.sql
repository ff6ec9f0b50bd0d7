{#
    An optimisation for large inputs on DuckDB, which gives the rows of the model's query. Line numbers need a serial
    scan, and a column of nulls takes nearly as long to write as a column of ids. So the rows that need no cleaning are
    read in parallel into a narrow table, the query reads only the others, and the model is a view of the two.
#}
{% materialization mutuals_entries, adapter='duckdb' %}
    {% set fast_rows = this.incorporate(path={'identifier': this.identifier ~ '_fast'}) %}
    {% set other_rows = this.incorporate(path={'identifier': this.identifier ~ '_other'}) %}
    {% set view = mutuals.load_fast_path(mutuals.get_input('input'), compiled_code, fast_rows, other_rows) %}
    {% do adapter.execute('drop table if exists ' ~ fast_rows ~ '; drop table if exists ' ~ other_rows, auto_begin=true) if not view %}
    {{ return(mutuals.materialize('view', view) if view else mutuals.materialize('table', compiled_code)) }}
{% endmaterialization %}


{# Creates the two tables and returns the view's query, or none if the input has no fast path. #}
{% macro load_fast_path(input, query, fast_rows, other_rows) %}
    {% set layout = input.layouts[0] %}
    {% set fast = layout.fast_path %}
    {% set integer_type = fast.integer_type if fast else mutuals.get_common_id_type(layout, input) if layout.format not in ('text', 'json') %}
    {% if input.layouts | length > 1 or fast and layout.status_indices | select('ge', fast.cells | length) | list or not fast and (integer_type not in ('integer', 'bigint') or layout.is_fully_sampled or layout.columns.time is not none or layout.columns.weight is not none) %}
        {{ return(none) }}
    {% endif %}
    {% set line_test = fast and mutuals.matches("text || '" ~ fast.delimiter * (fast.cells | length + 1) ~ "'" if fast.cells else 'text', fast.line_pattern)
        ~ (' and not ' ~ mutuals.matches('text', fast.line_exception) if fast.line_exception else '') %}
    {% do mutuals.apply_memory_limit() %}
    {% call statement('fast_rows') %}
        create or replace table {{ fast_rows }} as
        select
            {% for id in ('user', 'friend') %}
                {{ id }}_number, {{ 'case when ' ~ id ~ '_number is null then ' ~ id ~ '_id end as ' ~ id ~ '_label,' if not integer_type }}
            {% endfor %}
            {{ 'status,' if layout.status_indices }} {{ 'entry_time,' if layout.columns.time is not none }} {{ 'entry_weight' if layout.columns.weight is not none }}
        from (
            select *,
                {% for id in ('user', 'friend') %}
                    {{ id ~ '_id' if integer_type else 'case when ' ~ id ~ "_id < ':' then " ~ mutuals.get_id_number(id ~ '_id') ~ ' end' }} as {{ id }}_number,
                {% endfor %}
            from (  -- user_id is null for every other row
                {% for part in (layout.parts if fast else []) %}
                    {{ mutuals.select_fast_pairs(layout, part) if fast.cells else mutuals.select_fast_lists(fast, part, line_test) }}
                    {{ 'union all' if not loop.last }}
                {% else %}
                    select case when friend_id is not null then user_id end as user_id, friend_id, status
                    from (select user_id, status, {{ mutuals.unnest_outer('coalesce(friends, [])') if layout.has_friend_lists else 'friends' }} as friend_id
                        from ({{ mutuals.select_table_rows(layout, input) }}))
                {% endfor %}
            )
            {{ "where status is distinct from 'ignore' or user_id is null" if layout.status_indices }}
        )
    {% endcall %}

    {% set is_fast = 'user_number is not null' ~ ('' if integer_type else ' or user_label is not null') %}
    {% set has_others = run_query('from ' ~ fast_rows ~ ' where not (' ~ is_fast ~ ') limit 1') | length > 0 %}
    {% set query = query | replace(input.constants.slow_path_marker, 'not coalesce(' ~ line_test ~ ', false)') if fast else query %}
    {% do run_query('create or replace table ' ~ other_rows ~ ' as from (' ~ query ~ '\n) where ' ~ has_others ~ ('' if fast else ' and friend_number is null')) %}
    {% do mutuals.restore_memory_limit() %}
    {{ return('from ' ~ other_rows.include(database=false) ~ ' union all by name from ' ~ fast_rows.include(database=false) ~ (' where ' ~ is_fast if has_others else '')) }}
{% endmacro %}


{# Tests each cell as `line_pattern` tests the line. For an integer, a cast there and back is several times faster than a pattern. #}
{% macro select_fast_pairs(layout, part) %}
    {% set fast, id_indices = layout.fast_path, [layout.columns.user, layout.columns.friend] %}
    {% set names, ids, spellings, tests = [], [], [], ['surplus is null'] if layout.text.width else [] %}
    {% for cell in fast.cells %}
        {% set name, id = 'cell_' ~ loop.index0, 'id_' ~ loop.index0 %}
        {% set bare = name ~ '[' ~ (cell.prefix | length + 1) ~ ':' ~ (-1 - cell.suffix | length) ~ ']' if cell.prefix else name %}
        {% do names.append(name) %}
        {% for role in ('time', 'weight') if layout.columns[role] == names | length - 1 %}
            {% do ids.append('try(' ~ (mutuals.parse_iso_seconds(bare) if role == 'time' and layout.time_format == 'date' else 'cast(' ~ bare ~ ' as double)') ~ ') as entry_' ~ role) %}
        {% endfor %}
        {% do ids.append(('try_cast(' ~ bare ~ ' as ' ~ fast.integer_type ~ ')' if fast.integer_type else bare) ~ ' as ' ~ id) if loop.index0 in id_indices %}
        {% if fast.integer_type and loop.index0 in id_indices %}
            {% do spellings.append(("'" ~ cell.prefix ~ "' || " ~ id ~ " || '" ~ cell.suffix ~ "'" if cell.prefix else 'cast(' ~ id ~ ' as string)') ~ ' as text_' ~ id) %}
            {% do tests.append(name ~ ' = text_' ~ id ~ ' and ' ~ id ~ ' between 0 and ' ~ fast.max_integer) %}
        {% else %}
            {% do tests.append(mutuals.matches('coalesce(' ~ name ~ ", '')", '^(?:' ~ cell.pattern ~ ')$')) %}
        {% endif %}
    {% endfor %}
    {% do tests.append('not ' ~ mutuals.matches(names[id_indices | min], fast.first_id_exception)) if fast.first_id_exception %}
    {% set status_cells = [] %}
    {% for index in layout.status_indices %}
        {% do status_cells.append(mutuals.strip_status_cell('cell_' ~ index)) %}
    {% endfor %}
    select *, {{ mutuals.select_status(layout, status_cells) }} as status, case when {{ tests | join(' and ') }} then id_{{ id_indices[0] }} end as user_id, id_{{ id_indices[1] }} as friend_id
    from (
        select *, {{ spellings | join(', ') }}
        from (select *, {{ ids | join(', ') }} from {{ mutuals.read_csv(part, names + ['surplus'], fast.delimiter, part.preamble_line_count) }})
    )
{% endmacro %}


{% macro select_fast_lists(fast, part, line_test) %}
    {% set delimiter = mutuals.quote_literal(fast.list_delimiter) %}
    {% set text = "replace(text, '\"', '')" if fast.has_quotes else 'text' %}
    {% set text = 'rtrim(' ~ text ~ ', ' ~ delimiter ~ " || ' ')" if fast.has_trailing_delimiter else text %}
    select ids[1] as user_id, unnest(coalesce(ids[2:], [null])) as friend_id
    from (
        select case when {{ line_test }} then
            cast(string_split(regexp_replace({{ text }}, {{ mutuals.quote_literal(fast.delimiter) }}, {{ delimiter }}), {{ delimiter }}) as {{ fast.integer_type or 'string' }}[])
        end as ids
        from {{ mutuals.read_csv(part, skip=part.preamble_line_count) }} where text != ''
    )
{% endmacro %}
