-- One row: what was read, and how. It runs once every input has been read, and holds the checks that need all the entries.
-- depends_on: {{ ref('stg_mutuals__users') }} {{ ref('stg_mutuals__exclusions') }}
{% set input = mutuals.get_input('input') or {'name': '', 'shape': 'pairs', 'description': '', 'layouts': [], 'suspects': []} %}
{% for setting_name in mutuals.get_source_values() if setting_name != 'input' and flags.WHICH in ('build', 'run', 'retry') %}
    {% do mutuals.validate_files_are_unchanged(mutuals.get_input(setting_name)) %}
{% endfor %}
{% set name = mutuals.quote_literal(input.name) %}
{# A header such as follower_id,followee_id, or a table of pairs that is called follows. #}
{% set follow_evidence = [] %}
{% for layout in input.layouts if layout.shape == 'pairs' and layout.names %}
    {% do follow_evidence.extend(mutuals.match_columns([layout.names[layout.columns.user]], 'follower(?:user|account)?(?:id)?')) %}
    {% do follow_evidence.extend(mutuals.match_columns([layout.names[layout.columns.friend]], 'follow(?:ee|ed|ing|s)(?:user|account)?(?:id)?')) %}
    {% do follow_evidence.extend(modules.re.findall('(?i)(?:^|[\\W_])follows?(?:[.][a-z]+)*\\W*$', input.name)) %}
{% endfor %}
{% set rule = mutuals.get_setting('friendship') %}
{% set detects_shape = mutuals.get_setting('shape') == 'auto' %}
{% set null_words = "('null', 'NULL', 'Null', 'None', 'NONE', 'none', 'nan', 'NaN', 'NA', 'N/A', 'n/a', '#N/A', '<NA>', 'undefined')" %}

with entries as {{ mutuals.not_materialized() }} (
    select
        user_number,
        friend_number,
        cast(user_label as string) as user_label,
        cast(friend_label as string) as friend_label
    from {{ ref('stg_mutuals__entries') }}
),

totals as (
    select
        count(*) as row_count,
        count(user_label) as user_label_count,
        count(friend_label) as friend_label_count,
        count(friend_number) as friend_number_count,
        count(coalesce(user_number, friend_number)) as numeric_row_count,
        coalesce(
            min(case when user_label like '%.0' and try_cast(user_label as double) is not null then user_label end),
            min(case when friend_label like '%.0' and try_cast(friend_label as double) is not null then friend_label end)
        ) as decimal_id
    from entries
),

null_words as (
    select
        min(friend_label) filter (where friend_label in {{ null_words }}) as word,
        count(*) filter (where friend_label in {{ null_words }}) as friend_count,
        count(*) filter (where user_label in {{ null_words }}) as user_count
    from entries
    where {{ detects_shape }} and (friend_label in {{ null_words }} or user_label in {{ null_words }})
),

{% set checks_lines = input.layouts | selectattr('text') | first is defined %}
{% if checks_lines %}
    {% set patterns = input.constants %}
    labelled_rows as {{ mutuals.not_materialized() }} (
        select user_label, friend_label, coalesce(friend_label, cast(friend_number as string), '') as friend
        from entries
        where user_label is not null
    ),

    classified_rows as (
        select
            *,
            case
                -- This only saves time. As a filter, it could be evaluated last.
                when not (
                    contains(user_label, ' ') or contains(friend, ' ')
                    or {{ mutuals.matches('friend', patterns.header_cell ~ '|' ~ patterns.statistic_value) }}
                ) then null
                when {{ mutuals.matches('user_label', patterns.header_cell) }} and {{ mutuals.matches('friend', patterns.header_cell) }}
                    then 'header'
                when {{ mutuals.matches('friend', patterns.statistic_value) }} and {{ mutuals.matches('user_label', patterns.statistic_name) }}
                    then 'statistic'
                when {{ mutuals.matches('user_label', patterns.sentence) }} or {{ mutuals.matches('friend', patterns.sentence) }}
                    then 'sentence'
            end as kind
        from labelled_rows
        where {{ detects_shape }}
    ),

    -- The rows that may be no entries. The ids of a suspect first row are joined, so that no compiled SQL or log holds them.
    candidates as {{ 'materialized' if mutuals.is_duckdb() }} (
        -- With a limit above 10,000, DuckDB would search on one thread.
        (select *, cast(null as string) as message from classified_rows where kind is not null limit 10000)
        {% for suspect in input.suspects %}
            union all
            select labelled_rows.*, 'first row {{ loop.index }}', {{ mutuals.select_suspect(input, loop.index0, 'message') }}
            from labelled_rows
            where user_label = {{ mutuals.select_suspect(input, loop.index0, 'user') }}
        {% endfor %}
    ),

    -- Sentences and statistics are suspect only where they are rare, and a statistic only as the sole number or name.
    suspects as (
        select candidates.*
        from candidates
        inner join (select kind as counted_kind, count(distinct user_label || chr(13) || friend) as kind_count from candidates group by kind)
            on kind = counted_kind
        cross join totals
        where case
            when kind not in ('sentence', 'statistic') then kind_count <= 50
            when kind_count > 5 or row_count <= kind_count * 3 then false
            else kind = 'sentence' or least(user_label_count, numeric_row_count) <= kind_count
        end
    ),

    suspect_ids as (
        select user_label as suspect, {{ mutuals.unnest(mutuals.make_list(['user_label', 'friend_label'])) }} as id from suspects
    ),

    -- Ids recur throughout a graph, and the words of a header or a note do not.
    recurring as (
        select suspect from entries inner join suspect_ids on user_label = id where id != suspect
        union all
        select suspect from entries inner join suspect_ids on friend_label = id where user_label is distinct from suspect
    ),
{% endif %}

errors as (
    -- NULL can be a user. But if it names nobody, and is named twice or is the only id that is no number, it is more likely a gap.
    select
        concat(
            'cannot tell whether ', chr(39), null_words.word, chr(39), ' in ', {{ name }}, ' is a person or a missing friend, ',
            'since it names nobody itself. Leave the cell empty if it is missing. If not, set shape to pairs or to lists.'
        ) as message
    from null_words
    cross join totals
    where
        null_words.user_count = 0
        and null_words.friend_count > 0
        and (null_words.friend_count > 1 or (totals.user_label_count + totals.friend_label_count = 1 and totals.friend_number_count > 2))
    union all
    select
        concat(
            'cannot tell whether ', decimal_id, ' in ', {{ name }}, ' is an id, or an integer ',
            'that was saved as a floating-point number. Save ids as whole numbers, or set shape to read them as they are.'
        )
    from totals
    where {{ detects_shape }} and numeric_row_count > 0 and decimal_id is not null
    {% for suspect in input.suspects %}
        {% if suspect.entry_count %}
            union all
            select {{ mutuals.select_suspect(input, loop.index0, 'message') }} from totals where row_count = {{ suspect.entry_count }} + 1
        {% endif %}
    {% endfor %}
    {% if checks_lines %}
        union all
        select coalesce(message, concat(
            'cannot tell whether ', chr(39), user_label, ', ', friend, chr(39), ' in ', {{ name }}, ' names people, since no other ',
            'line has them. If it is a note or a second header, put # before it. If not, set shape to pairs or to lists.'
        ))
        from suspects
        anti join recurring on user_label = suspect
    {% endif %}
)

select
    {{ name }} as input,
    '{{ input.shape }}' as shape,
    {{ mutuals.quote_literal(input.description) }} as reading,
    {{ mutuals.quote_column_list('input', input.layouts | sum(attribute='status_names', start=[])) }} as rule_columns,
    {{ rule == 'follows' or (rule == 'auto' and follow_evidence | length > 0) }} as is_follow_graph
from (select min(message) as message from errors) as first_error
where {{ mutuals.raise_unless_null('message') }}
