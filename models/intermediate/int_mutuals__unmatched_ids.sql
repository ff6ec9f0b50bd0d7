{{ config(enabled=mutuals.has_rule_inputs(), post_hook="{{ mutuals.log_unmatched_ids() }}") }}
-- An exclusion may outlive an account, but a mistyped id protects nobody.

with endpoints as (
    select {{ mutuals.unnest(mutuals.make_list(['user_id', 'other_id'])) }} as id from {{ ref('stg_mutuals__exclusions') }}
),

nodes as (
    select cast(node_id as string) as id, has_user_row from {{ ref('int_mutuals__nodes') }}
),

ids as (
    select 'users' as setting, user_id as id from {{ ref('stg_mutuals__users') }}
    union all
    select distinct 'exclusions' as setting, id
    from endpoints
),

matched as (
    select
        ids.setting,
        cast(ids.id as string) as id,
        coalesce(nodes.has_entry, false) as has_entry,
        nodes.node_key is not null and (nodes.has_entry or ids.setting = 'exclusions') as is_matched
    from ids
    left join {{ ref('int_mutuals__nodes') }} as nodes on ids.id = nodes.node_id
),

unmatched as (
    select setting, id from matched
    where not is_matched
),

-- Two ids that both have a row in users are two people.
errors as (
    select
        concat(
            unmatched.setting, ' has the id "', unmatched.id, '", which differs from "', nodes.id, '" only in case, Unicode ',
            'normalisation or leading zeros. Write it as the friend data does or, if they are two people, give each a row in users.'
        ) as message,
        if(unmatched.setting = 'users', 1, 3) as priority
    from unmatched
    inner join nodes
        on {{ mutuals.normalize_id('unmatched.id') }} = {{ mutuals.normalize_id('nodes.id') }}
    where unmatched.setting = 'exclusions' or not nodes.has_user_row
    union all
    select
        concat(
            setting, ' has the id "', min(id), '", which is not in the friend data and looks like a number that a spreadsheet ',
            'reformatted. Save the id columns as text.'
        ) as message,
        if(setting = 'users', 2, 4) as priority
    from matched
    where {{ mutuals.matches('id', '^[0-9]+([.,]0+|([.,][0-9]+)?[eE][+][0-9]+|(,[0-9]{3})+)$') }}
    group by setting
    having not bool_or(has_entry)
),

totals as (
    select count(*) as unmatched_count, min(id) as first_unmatched_id from unmatched
    where setting = 'exclusions'
),

first_error as (
    select substr(min(concat(priority, message)), 2) as message from errors
)

select
    totals.unmatched_count,
    totals.first_unmatched_id
from totals
cross join first_error
where {{ mutuals.raise_unless_null('first_error.message') }}
