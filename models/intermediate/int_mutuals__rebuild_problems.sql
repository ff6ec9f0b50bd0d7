{% set summary = mutuals.get_previous_relation('graph_summary') if mutuals.get_previous_relation('friendships') %}
{% set summary_columns = adapter.get_columns_in_relation(summary) | map(attribute='name') | list if summary else [] %}
{% set guards_privacy = not mutuals.get_setting('allow_privacy_shrink') %}
{% set guards_exclusions = guards_privacy and mutuals.get_setting('exclusions') is not none %}
{% set privacy_override = "'--allow-privacy-shrink (in dbt, mutuals_allow_privacy_shrink: true)'" %}
{% set shrink_override = "'--allow-shrink (in dbt, mutuals_allow_shrink: true)'" %}
{% set shares = [
    ('users', 'rows', 'matched_user_count', 'users_row_count'), ('exclusions', 'blocks', 'matched_block_count', 'block_row_count'),
] %}

-- Earlier results lack some of these columns.
with previous as (
    select
        {% for name in ('input', 'users_input', 'exclusions_input', 'friendship_rule', 'rule_inputs') %}
            coalesce({{ name if name in summary_columns else 'null' }}, '') as {{ name }},
        {% endfor %}
        {% for name in ('entry_count', 'users_row_count', 'exclusions_row_count', 'block_row_count',
            'matched_user_count', 'matched_block_count') %}
            {{ name if name in summary_columns else 0 }} as {{ name }},
        {% endfor %}
        {{ 'friendship_count' if summary else 0 }} as friendship_count
    from {{ summary or '(select 1 where false)' }} as summary
),

planned as (
    select * from {{ ref('int_mutuals__plan') }}
),

-- rule_inputs has names without their punctuation. The flags get theirs back.
items as (
    select
        item,
        case item
            {% for flag in ('is_active', 'is_discoverable', 'hides_friends') %}
                when 'users column {{ mutuals.normalize_name(flag) }}' then 'users column {{ flag }}'
            {% endfor %}
            else item
        end as label
    from (select {{ mutuals.unnest("split(rule_inputs, ', ')") }} as item from previous) as unnested
),

lost_inputs as (
    select {{ mutuals.list_agg('items.label', 'items.item') }} as names
    from items
    cross join planned
    where items.item != '' and not array_contains(split(planned.rule_inputs, ', '), items.item)
    having count(*) > 0
),

-- Another rule makes another number of friendships from the same entries.
counts as (
    {% for priority, subject, column, unit, condition in [
        (3, 'users', 'users_row_count', 'rows', guards_privacy and mutuals.get_setting('users') is not none),
        (4, 'exclusions', 'exclusions_row_count', 'rows', guards_exclusions),
        (5, 'exclusions', 'block_row_count', 'blocks', guards_exclusions),
        (9, 'the graph', 'friendship_count', 'rows of friendships', 'planned.friendship_rule = previous.friendship_rule'),
        (9, 'the graph', 'entry_count', 'entries', 'planned.friendship_rule != previous.friendship_rule'),
    ] %}
        select
            {{ priority }} as priority,
            {{ shrink_override if subject == 'the graph' else privacy_override }} as override,
            '{{ subject }}' as subject,
            '{{ unit }}' as unit,
            previous.{{ column }} as old_count,
            planned.{{ column }} as new_count
        from previous
        cross join planned
        where {{ condition }}
        {{ 'union all' if not loop.last }}
    {% endfor %}
),

problems as (
    select
        0 as priority,
        cast(null as string) as override,
        concat(
            'no input is set, and the bundled example would replace the results of ', input,
            '. Name the friend data to build from, or set MUTUALS_DB to another file.'
        ) as message
    from previous
    where {{ mutuals.get_setting('input') is none }} and not {{ mutuals.matches('input', '(?:qq_friend_lists|names_friend_pairs)$') }}
    {% for name in ('users', 'exclusions') %}
        union all
        select
            {{ loop.index }} as priority,
            {{ privacy_override }} as override,
            concat('{{ name }} is not set, and was ', {{ name }}_input, '.') as message
        from previous
        where {{ guards_privacy and mutuals.get_setting(name) is none }} and {{ name }}_input != ''
    {% endfor %}
    union all
    select
        6 as priority,
        {{ privacy_override }} as override,
        concat('the build no longer reads ', replace({{ mutuals.join_list('names') }}, chr(13), ', '), '.') as message
    from lost_inputs
    where {{ guards_privacy }}
    -- Rows whose ids have changed protect nobody. Among a few, one erased account could halve the share.
    {% for name, unit, matched, total in shares %}
        union all
        select
            {{ 6 + loop.index }} as priority,
            {{ privacy_override }} as override,
            concat(
                'only ', {{ mutuals.group_digits('planned.' ~ matched) }}, ' of the ', {{ mutuals.group_digits('planned.' ~ total) }},
                ' {{ unit }} in {{ name }} match the friend data, and ', {{ mutuals.group_digits('previous.' ~ matched) }},
                ' of ', {{ mutuals.group_digits('previous.' ~ total) }}, ' did.'
            ) as message
        from previous
        cross join planned
        where
            {{ guards_privacy }}
            and planned.{{ total }} >= 10
            and 2 * planned.{{ matched }} * previous.{{ total }} < previous.{{ matched }} * planned.{{ total }}
    {% endfor %}
    union all
    select
        priority,
        override,
        concat(
            subject, ' has shrunk by more than half, from ', {{ mutuals.group_digits('old_count') }},
            ' to ', {{ mutuals.group_digits('new_count') }}, ' ', unit, '.'
        ) as message
    from counts
    where 2 * new_count < old_count and not (subject = 'the graph' and {{ mutuals.get_setting('allow_shrink') }})
    union all
    select
        10 as priority,
        '--friendship and the rule that you mean (in dbt, mutuals_friendship)' as override,
        concat(
            'friendship: auto chose the rule ', planned.friendship_rule, ' instead of ', previous.friendship_rule, '.'
        ) as message
    from previous
    cross join planned
    where planned.friendship_rule != previous.friendship_rule and {{ mutuals.get_setting('friendship') == 'auto' }}
)

select
    problems.priority,
    problems.message,
    problems.override,
    problems.override is null as is_example,
    previous.friendship_count as previous_friendship_count,
    concat(previous.users_input, previous.exclusions_input, previous.rule_inputs) != '' as had_rules
from problems
cross join previous
