-- Any ambiguous row stops the build.
-- noqa: disable=LT02
{% set id_type, as_of, queries = mutuals.get_id_type(), mutuals.get_as_of(), [] %}
{% set keys = mutuals.get_source_values() | reject('in', ['input', 'users', 'baseline']) | list %}
{% set suffix = '(?:user|account|member)?(?:id)?' %}
{% for key in keys %}
    {% set source, origin = mutuals.get_auxiliary_input(key), mutuals.get_source(key) %}
    {% if source and execute %}
        {% set is_named_blocks = modules.re.search('(?i)(?:^|[\\W_])block(?:s|ed|list)?(?:_users)?(?:[.][a-z]+)*\\W*$', origin.name) %}
        {% set columns = mutuals.map_columns('exclusions', source.columns, {
            'user_id': {'is_required': true, 'alias': '(?:blocker|from|source|requester|sender|initiator|follower)' ~ suffix ~ '|(?:account|member)id'},
            'other_id': {'is_required': true, 'alias': '(?:blocked|blockee|other|to|target|friend|addressee|recipient|receiver|followee|muted|ignored)' ~ suffix},
            'kind': {'is_required': not origin.kind and not is_named_blocks, 'advice': ', or give the kind of the whole source, as in block=SOURCE'},
            'expires_at': {'alias': 'expiringat', 'similar': '.*expir.*'},
            'deleted_at': {'alias': '(?:removed|discarded|revoked|lifted)at|(?:is)?deleted'},
        }, source_name=origin.name.split('/')[-1] if keys | length > 1 else none) %}
        {% set query %}
            select
                {% for role in ('user_id', 'other_id', 'expires_at', 'deleted_at') %}
                    {{ mutuals.select_role(columns, role) }} as {{ role }},
                {% endfor %}
                {{ mutuals.select_role(columns, 'kind') if 'kind' in columns and not origin.kind else "'" ~ (origin.kind or 'block') ~ "'" }} as kind
            from ({{ source.sql }})
        {% endset %}
        {% do queries.append(mutuals.prevent_pushdown(query)) %}
        {% do mutuals.validate_ids_overlap(
            'exclusions', 'select ' ~ mutuals.unnest(mutuals.make_list(['user_id', 'other_id'])) ~ ' as id from (' ~ queries[-1] ~ ')', id_type
        ) %}
    {% endif %}
{% endfor %}
{% if queries %}

    with source as (
        {{ queries | join(' union all ') }}
    ),

    expiries as (
        select distinct expires_at from source
        where not {{ mutuals.is_unset_time('expires_at') }}
    ),

    parsed_expiries as (
        select
            expires_at as expiry,
            day_first > {{ as_of }} as applies_day_first,
            month_first > {{ as_of }} as applies_month_first
        from ({{ mutuals.parse_times('expiries', 'expires_at') }}) as times
    ),

    -- One date such as 31/01/2027 shows how to read 01/02/2027.
    date_order as (
        select
            bool_or(applies_day_first is not null and applies_month_first is null) as has_day_first,
            bool_or(applies_month_first is not null and applies_day_first is null) as has_month_first
        from parsed_expiries
    ),

    joined as (
        select
            source.*,
            parsed_expiries.*,
            date_order.*,
            lower(trim(source.kind)) as normalized_kind
        from source
        left join parsed_expiries on source.expires_at = parsed_expiries.expiry
        cross join date_order
    ),

    -- is_in_force is null for a blank row, and for one about an id that nobody can have.
    validated as (
        select
            *,
            case
                when coalesce(user_id, other_id, expires_at) is null then null
                {{ mutuals.when_id_is_invalid('exclusions', 'user_id', id_type, 'other_id') }}
                {{ mutuals.when_id_is_invalid('exclusions', 'other_id', id_type, 'user_id') }}
                {% set row = "concat(' in the row for ', user_id, ' and ', other_id)" %}
                when kind is null or normalized_kind not in ('block', 'pending', 'unfriended', 'dismissed')
                    then {{ mutuals.raise_error(
                        "'in exclusions, kind is '", mutuals.format_cell('kind'), row, "'. Valid kinds: block, pending, unfriended, dismissed.'"
                    ) }}
                when try_cast(user_id as {{ id_type }}) is null or try_cast(other_id as {{ id_type }}) is null then null
                -- On an unfriended pair, deleted_at is the time of the unfriending.
                when deleted_at is not null and normalized_kind != 'unfriended' and {{ mutuals.is_marker_set('deleted_at') }} then false
                when expiry is null then true
                when applies_day_first is null and applies_month_first is null
                    then {{ mutuals.raise_error(
                        "'in exclusions, expires_at is '", mutuals.format_cell('expires_at'), row, "'. Write it as 2027-01-31 or 2027-01-31 14:30:00.'"
                    ) }}
                when coalesce(applies_day_first = applies_month_first, true) then coalesce(applies_day_first, applies_month_first)
                when has_day_first and not has_month_first then applies_day_first
                when has_month_first and not has_day_first then applies_month_first
                else {{ mutuals.raise_error(
                    "'in exclusions, expires_at is '", mutuals.format_cell('expires_at'), row,
                    "', which has passed or not depending on whether the day or the month comes first. Write it as 2027-01-31.'"
                ) }}
            end as is_in_force
        from joined
    )

    select
        try_cast(user_id as {{ id_type }}) as user_id,
        try_cast(other_id as {{ id_type }}) as other_id,
        normalized_kind as kind,
        is_in_force
    from validated
    where is_in_force is not null

{% else %}

    select
        cast(null as {{ id_type }}) as user_id,
        cast(null as {{ id_type }}) as other_id,
        cast(null as string) as kind,
        true as is_in_force
    where false

{% endif %}
