{{ config(post_hook="{{ mutuals.validate_statuses('users', this) if mutuals.get_setting('users') }}") }}
-- Any ambiguous row stops the build.
-- noqa: disable=LT02
{% set id_type, source = mutuals.get_id_type(), mutuals.get_auxiliary_input('users') %}
{% set defaults = {'is_active': true, 'is_discoverable': true, 'hides_friends': false} %}
{% if source and execute %}
    {% set partition_columns, status_cells, status_rules = [], {}, mutuals.get_status_rules('users') %}
    {% for name in mutuals.get_list_setting('partition_column') or mutuals.match_columns(source.columns, 'partitionkey') %}
        {% do partition_columns.append(mutuals.find_column(source.columns, name, 'partition_column', 'users')) %}
    {% endfor %}
    {% set mapped = partition_columns + mutuals.get_mapping_setting('users_columns').values() | list %}
    {% set unmapped = source.columns | reject('in', mapped) | list %}
    {% for name in mutuals.match_columns(unmapped, status_rules.status ~ '|' ~ status_rules.marker_pattern) %}
        {% do status_cells.update({name: 'cast(' ~ mutuals.quote_identifier(name) ~ ' as string)'}) %}
    {% endfor %}
    {% set columns = mutuals.map_columns('users', source.columns, {
        'user_id': {'is_required': true, 'alias': 'id|uid|(?:account|member|person)id'},
        'name': {},
        'is_active': {'similar': '(user|account)?(is)?(user|account)?(in|de|not|non)?activ(e|ated)(user|flag|status|yn)?|(user|account)?(is)?enabled'},
        'is_discoverable': {'similar': '.*discovera?b.*|(is)?(private|searchable)'},
        'hides_friends': {'similar': '.*(hid.*(friend|follow|collection|network)|friend.*hid).*'},
    }, partition_columns + status_cells | list) %}
    {% do mutuals.validate_partition_columns('users', unmapped) %}
    {% set used = columns.values() | list + status_cells | list %}
    {% set unused = unmapped | reject('in', used) | list %}
    {% do mutuals.validate_privacy_columns(
        'users', unused, used, 'is_active, is_discoverable or hides_friends', mutuals.find_restricting_categories(unused, source.sql)
    ) %}
    {% set id_query = 'select ' ~ mutuals.select_role(columns, 'user_id') ~ ' as id from (' ~ source.sql ~ ')' %}
    {% do mutuals.validate_ids_overlap('users', id_query, id_type) %}
    {% set partition_values = [] %}
    {% for name in partition_columns %}
        {% set value = "nullif(nullif(" ~ mutuals.cast_id_to_text(mutuals.quote_identifier(name)) ~ ", 'NULL'), 'null')" %}
        {% do partition_values.append(
            'coalesce(cast(' ~ mutuals.parse_flag(value) ~ ' as string), ' ~ value ~ ')' if modules.re.match('(?i:is|has)[_ A-Z]', name) else value
        ) %}
    {% endfor %}

    with source as (
        {% set query %}
            select
                {% for role in ['user_id', 'name'] + defaults | list %}
                    {{ mutuals.select_role(columns, role) }} as {{ role }},
                {% endfor %}
                {{ mutuals.classify_status('users', status_cells) }} as status,
                {% if partition_values %}
                    case
                        when {{ partition_values | join(' is not null and ') }} is not null
                            then {{ mutuals.encode_partition_key(mutuals.make_list(partition_values)) }}
                    end
                {% else %}
                    ''
                {% endif %} as partition_key
            from ({{ source.sql }})
        {% endset %}
        {{ mutuals.prevent_pushdown(query) }}
    ),

    parsed as (
        select
            *,
            {% for flag, default in defaults.items() %}
                {{ mutuals.parse_flag(flag) if flag in columns else default }} as {{ flag }}_value,
            {% endfor %}
            nullif(trim(name), '') as name_value,
            try_cast(user_id as {{ id_type }}) as node_id
        from source
        where coalesce(user_id, name, {{ defaults | join(', ') }}) is not null
    ),

    validated as (
        select * from parsed
        where case
            {{ mutuals.when_id_is_invalid('users', 'user_id', id_type, 'name') }}
            {% for flag in defaults %}
                when {{ flag }}_value is null
                    then {{ mutuals.raise_error(
                        "'in users, " ~ flag ~ " is '", mutuals.format_cell(flag), "' for user '", 'user_id',
                        "'. Write true or false, yes or no, 1 or 0.'"
                    ) }}
            {% endfor %}
            else node_id is not null
        end
    )

    select
        node_id as user_id,
        max(name_value) as name,
        bool_and(is_active_value and status = 'active') as is_active,
        bool_and(is_discoverable_value) as is_discoverable,
        bool_and(hides_friends_value) as hides_friends,
        min(status) as status,
        min(partition_key) as partition_key,
        {{ mutuals.quote_column_list('users', defaults | select('in', columns) | list + status_cells | list + partition_columns) }} as rule_columns
    from validated
    group by node_id
    having case
        {% for value in ['name_value', 'is_active_value', 'is_discoverable_value', 'hides_friends_value', 'status', 'partition_key'] %}
            when min({{ value }}) != max({{ value }})
                then {{ mutuals.raise_error(
                    "'users has rows for user '", 'cast(node_id as string)', "' that differ in " ~ value | replace('_value', '') ~ ". Keep one.'"
                ) }}
        {% endfor %}
        else true
    end

{% else %}

    select
        cast(null as {{ id_type }}) as user_id,
        cast(null as string) as name,
        true as is_active,
        true as is_discoverable,
        false as hides_friends,
        'active' as status,
        '' as partition_key,
        cast(null as string) as rule_columns
    where false

{% endif %}
