{# Delimited text. DuckDB's CSV sniffer is never used, since it drops rows and changes ids without an error. #}

{% macro read_csv(part, columns=['text'], delimiter='\n', skip=0) -%}
    read_csv(
        {{ mutuals.quote_paths(part.files) }}, columns = { {% for column in columns %}'{{ column }}': 'varchar', {% endfor %} },
        delim = chr({{ delimiter.encode()[0] }}), new_line = '{{ '\\r\\n' if part.line_end == 'crlf' else '\\n' }}', encoding = '{{ part.encoding }}',
        auto_detect = false, header = false, quote = '', escape = '', strict_mode = false, hive_partitioning = false, skip = {{ skip }},
        null_padding = {{ columns | length > 1 }}, max_line_size = {{ part.buffer_size }}, buffer_size = {{ part.buffer_size }}, filename = 'file'
    )
{%- endmacro %}


{# A query for `file, line, text` of every line below the preamble. A record with quoted line breaks is one line. #}
{% macro select_lines(layout, input) %}
    {% set lines %}
        {% for part in layout.parts %}
            select file, line, replace(replace(text, {{ mutuals.quote_literal('\ufeff') }}, ''), chr(26), '') as text
            from ({{ adapter.dispatch('select_numbered_lines', 'mutuals')(part, input) }})
            where line > {{ part.preamble_line_count }} and {{ input.constants.slow_path_marker }}
            {{ 'union all' if not loop.last }}
        {% endfor %}
    {% endset %}
    {% if not (layout.text and layout.text.quoted_line_break) %}
        {{ return(lines) }}
    {% endif %}
    {% set quote_count = "coalesce(strlen(text) - strlen(replace(text, '\"', '')), 0)" %}
    select file, min(line) as line, string_agg(text, '{{ layout.text.quoted_line_break }}' order by line) as text
    from (
        select *, count(*) filter (not is_quoted) over (partition by file order by line) as record
        from (select *, (sum({{ quote_count }}) over (partition by file order by line) - {{ quote_count }}) % 2 = 1 as is_quoted from ({{ lines }}))
    )
    group by file, record
{% endmacro %}


{% macro default__select_numbered_lines(part, input) %}
    select file, text, ordinality {{ '- min(ordinality) over (partition by file) + 1' if part.files | length > 1 }} as line
    from {{ mutuals.read_csv(part) }} with ordinality
{% endmacro %}


{# A query for `file, line, cells, is_undivided, reason`. A line that breaks one of the layout's rules may stop the build. #}
{% macro select_checked_lines(layout, input) %}
    {% set syntax, columns = layout.text, layout.columns or {'user': 0, 'friend': 0, 'last_friend': 0} %}
    {% set split_lines %}
        select
            file, line, text, not {{ mutuals.matches('rewritten', syntax.delimiter.pattern) }} as is_undivided,
            {% if syntax.delimiter.splits_once %}
                {% set first_cell = 'rewritten || chr(13), ' ~ mutuals.quote_pattern('^' ~ syntax.cell_pattern) %}
                {{ mutuals.make_list(['regexp_extract(' ~ first_cell ~ ', 1)', 'trim(trailing chr(13) from regexp_replace(' ~ first_cell ~ ", ''))"]) }}
            {% else %}
                case
                    {% if syntax.delimiter_character and mutuals.is_duckdb() %}
                        when not {{ mutuals.matches('rewritten', '[^ !#-\'*-Z^-z|' ~ syntax.delimiter_character ~ ']|  |::') }}
                            then string_split(rewritten, '{{ syntax.delimiter_character }}')
                    {% endif %}
                    when {{ mutuals.matches('rewritten', '["\\[({]') }} then regexp_extract_all(rewritten || chr(13), {{ mutuals.quote_pattern(syntax.cell_pattern) }}, 1)
                    else {{ mutuals.call_function('string_split_regex', 'split', 'rewritten', mutuals.quote_pattern(syntax.delimiter.pattern)) }}
                end
            {% endif %} as cells
        from
            {% for rewrite in syntax.rewrites | reverse %}
                (select file, line, text, case when {{ mutuals.matches('rewritten', rewrite.condition) }}
                    then {{ mutuals.replace_all('rewritten', rewrite.pattern, rewrite.replacement) }} else rewritten end as rewritten from
            {% endfor %}
            (
                select *, text as rewritten from ({{ mutuals.select_lines(layout, input) }})
                where not {{ mutuals.matches('text', syntax.ignored_line_pattern) }}
                    {% for header in syntax.header_lines %} and text != {{ mutuals.quote_literal(header) }}{% endfor %}
            ){{ ')' * syntax.rewrites | length }}
    {% endset %}
    {% set subjects = {
        'line': 'text', 'footer': 'text', 'undivided_line': 'case when is_undivided then text end',
        'quoted_cells': "case when contains(text, '\"') then " ~ mutuals.join_list('cells') ~ ' end',
        'user': mutuals.get_item('cells', columns.user), 'friends': mutuals.join_list(mutuals.slice_list('cells', columns.friend, columns.last_friend)),
        'surplus_cells': 'case when ' ~ mutuals.get_item('cells', syntax.width or 0) ~ ' is not null then ' ~ mutuals.join_list(mutuals.slice_list('cells', syntax.width or 0)) ~ ' end',
    } %}
    select * from (
        select
            *,
            case
                {% for rule in syntax.rules %}
                    when {{ mutuals.matches(subjects[rule.subject], rule.pattern) }} {{ mutuals.and_is_no_id(rule, layout, input) if rule.subject == 'footer' }}
                        then {{ mutuals.raise_line_error(rule.message) if rule.action == 'fail' else mutuals.quote_literal(rule.message) }}
                {% endfor %}
            end as reason
        from ({{ mutuals.prevent_pushdown(split_lines) }})
    )
    where reason is distinct from ''
{% endmacro %}


{# SQL: a line such as `Total,57` is an entry after all if its word is an id in another line, which an integer fast path never reads. #}
{% macro and_is_no_id(footer, layout, input) -%}
    {%- set id_pattern, lines = mutuals.quote_pattern(layout.text.footer_id_pattern), mutuals.select_lines(layout, input) -%}
    and trim(regexp_extract(text, {{ id_pattern }}, 0)) not in (
        select trim(id) from (
            select {{ mutuals.unnest('regexp_extract_all(text, ' ~ id_pattern ~ ', 0)') }} as id
            from ({{ lines if layout.fast_path and layout.fast_path.integer_type else lines | replace(input.constants.slow_path_marker, 'true') }})
            where case when {{ mutuals.matches('text', input.constants.footer_word) }}
                then not {{ mutuals.matches('text', footer.pattern ~ '|' ~ layout.text.ignored_line_pattern) }}
                {%- for header in layout.text.header_lines %} and text != {{ mutuals.quote_literal(header) }}{% endfor %} end
        )
    )
{%- endmacro %}


{# SQL: an id in a cell. An unquoted dash is a missing id. #}
{% macro clean_id(cell, input, has_single_quotes) -%}
    case when trim({{ cell }}) not in ('-', '–', '—') then {{ mutuals.clean_cell(cell, input, has_single_quotes) }} end
{%- endmacro %}


{% macro select_text_rows(layout, input) %}
    {% set syntax, columns, lists = layout.text, layout.columns, layout.lists %}
    {% set cells = mutuals.slice_list('cells', columns.friend, columns.last_friend) %}
    {% if lists %}
        {% set cell = mutuals.clean_cell('cell', input) if syntax.has_quoted_lists else 'cell' %}
        {% set cells = 'flatten(' ~ mutuals.map_list(cells, 'cell', mutuals.split_list(cell, lists)) ~ ')' %}
    {% endif %}
    {% set status_cells = [] %}
    {% for index in layout.status_indices %}
        {% do status_cells.append(mutuals.strip_status_cell(mutuals.get_item('cells', index))) %}
    {% endfor %}
    select
        file, line, reason,
        {{ mutuals.clean_id(mutuals.get_item('cells', columns.user), input, syntax.has_single_quotes) }} as user_id,
        {{ mutuals.map_list(cells, 'id', mutuals.clean_id('id', input, syntax.has_single_quotes or lists and lists.has_brackets)) if layout.shape == 'lists'
            else mutuals.clean_id(mutuals.get_item('cells', columns.friend), input, syntax.has_single_quotes) }} as friends,
        {% for role in ('time', 'weight') %}
            {{ 'null' if columns[role] is none else mutuals.clean_cell(mutuals.get_item('cells', columns[role]), input) }} as entry_{{ role }},
        {% endfor %}
        {{ mutuals.select_status(layout, status_cells) }} as status,
        {{ layout.allows_no_friend or ('is_undivided' if syntax.delimiter.name == 'space' and not layout.names else false) }} as allows_no_friend
    from ({{ mutuals.select_checked_lines(layout, input) }})
{% endmacro %}
