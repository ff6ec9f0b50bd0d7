{# SQL: a cell without its padding and quotes, or null if it is empty. The first two branches only save time. #}
{% macro clean_cell(cell, input, has_single_quotes=false) -%}
    {%- set padding = mutuals.quote_literal(input.constants.padding) -%}
    {%- set text = 'trim(both ' ~ padding ~ ' from ' ~ cell ~ ')' -%}
    {%- set inside = 'substr(' ~ text ~ ', 2, length(' ~ text ~ ') - 2)' -%}
    case
        when not {{ mutuals.matches(cell, input.constants.unclean_cell) }} then {{ cell }}
        when {{ mutuals.matches(cell, input.constants.simple_cell) }} then replace(trim({{ cell }}), '"', '')
        else nullif(nullif(case
            when {{ mutuals.matches(text, input.constants.quoted_cell) }} then trim(both {{ padding }} from replace({{ inside }}, '""', '"'))
            {{ 'when ' ~ text ~ ' like ' ~ mutuals.quote_literal("'%'") ~ ' then ' ~ inside if has_single_quotes }}
            else {{ text }}
        end, ''), {{ mutuals.quote_literal('\\N') }})
    end
{%- endmacro %}


{# SQL: the friends in a cell, as a list of text that clean_cell() has yet to clean. #}
{% macro split_list(cell, lists) -%}
    {%- set inside = 'regexp_extract(' ~ cell ~ ', ' ~ mutuals.quote_pattern('^ *[\\[({]?(.*?)[\\])}]? *$') ~ ', 1)' if lists.has_brackets else cell -%}
    coalesce(
        {%- if lists.has_brackets and mutuals.is_duckdb() %}case when {{ cell }} like '["%' then try_cast(try_cast({{ cell }} as json) as varchar[]) end, {% endif -%}
        regexp_extract_all({{ inside }}, {{ mutuals.quote_pattern(lists.item_pattern) }}, 0), {{ mutuals.make_list([]) -}}
    )
{%- endmacro %}


{# SQL that stops the build at a row with `file, line, text`. #}
{% macro raise_line_error(message) -%}
    {{ mutuals.raise_error("'cannot read line '", 'line', "' of '", 'file', "', '", 'chr(39)', "replace(left(text, 80), chr(9), '<TAB>')", 'chr(39)',
        mutuals.quote_literal(': ' ~ message)) }}
{%- endmacro %}


{% macro strip_status_cell(cell) -%}
    nullif(trim(both {{ mutuals.quote_literal(' "\'') }} from {{ cell }}), {{ mutuals.quote_literal('\\N') }})
{%- endmacro %}
