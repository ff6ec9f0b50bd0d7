{# JSON records: JSON Lines, or those that the reader made of a JSON document or a graph file. Values are read as text. #}

{# A query for `file, line, text`, where `text` is one record. In a document, `line` counts records. #}
{% macro select_json_records(layout, input) %}
    {% for part in layout.parts %}
        {% if part.document_index is none %}
            select file, line, case when json_valid(text) then text else {{ mutuals.raise_line_error('it is not valid JSON.') }} end as text
            from ({{ mutuals.select_lines({'parts': [part], 'text': none}, input) }}) where trim(text) != ''
        {% else %}
            select {{ mutuals.quote_literal(part.files[0]) }} as file, unnest(range(1, len(records) + 1)) as line, unnest(records) as text
            from (select cast(json_extract(documents[{{ part.document_index + 1 }}], '$[*]') as varchar[]) as records {{ input.row_query }})
        {% endif %}
        {{ 'union all' if not loop.last }}
    {% endfor %}
{% endmacro %}


{% macro get_json_pointer(layout, index) -%}
    {{ mutuals.quote_literal('/' ~ (index | string if layout.has_array_records else layout.names[index].replace('~', '~0').replace('/', '~1'))) }}
{%- endmacro %}


{% macro select_json_rows(layout, input) %}
    {% set columns, lists = layout.columns, layout.lists %}
    {% set status_cells = [] %}
    {% for index in layout.status_indices %}
        {% do status_cells.append('(text ->> ' ~ mutuals.get_json_pointer(layout, index) ~ ')') %}
    {% endfor %}
    select
        file, line,
        case when json_type(user_value) in ('OBJECT', 'ARRAY') or json_type(friend_value) = 'OBJECT' or list_has_any(json_type(friend_value, '$[*]'), ['OBJECT', 'ARRAY'])
            then {{ mutuals.raise_line_error('an id must be text or a number, not an object or array. Save one record a row, or an object of lists of ids.') }}
        end as reason,
        nullif(trim(user_value ->> '$'), '') as user_id,
        case
            when json_type(friend_value) = 'ARRAY' then list_transform(friend_value ->> '$[*]', lambda id: nullif(trim(id), ''))
            else {{ mutuals.map_list(mutuals.split_list("(friend_value ->> '$')", lists), 'id', mutuals.clean_cell('id', input, lists.has_brackets)) if lists
                else '[nullif(trim(' ~ mutuals.check_single_id("(friend_value ->> '$')", layout) ~ "), '')]" }}
        end as friends,
        {% for role in ('time', 'weight') %}
            {{ 'null' if columns[role] is none else 'text ->> ' ~ mutuals.get_json_pointer(layout, columns[role]) }} as entry_{{ role }},
        {% endfor %}
        {{ mutuals.select_status(layout, status_cells) }} as status,
        {{ layout.allows_no_friend }} as allows_no_friend
    from (
        select *, text -> {{ mutuals.get_json_pointer(layout, columns.user) }} as user_value,
            {% if columns.last_friend == columns.friend %}
                text -> {{ mutuals.get_json_pointer(layout, columns.friend) }}
            {% else %}
                to_json([{% for index in range(columns.friend, columns.last_friend + 1) %}text -> {{ mutuals.get_json_pointer(layout, index) }}, {% endfor %}])
            {% endif %} as friend_value
        from ({{ mutuals.select_json_records(layout, input) }})
    )
{% endmacro %}
