-- depends_on: {{ ref('int_mutuals__unmatched_ids') if mutuals.has_rule_inputs() }}
{% set engine, score = mutuals.get_setting('engine'), mutuals.get_score() %}
{% set is_kernel_installed = '(select is_installed from ' ~ ref('int_mutuals__kernel_status') ~ ')' if mutuals.is_duckdb() else false %}
{# What decides which pairs an evaluation hides. A trained model records it. #}
{% set split = mutuals.get_split_method() %}
{% set seed = mutuals.get_setting('seed') if split == 'hash' else none %}
{% set holdout = {'split': split, 'seed': seed, 'hidden_percent': mutuals.get_hidden_percent()} if mutuals.is_evaluating() else none %}

with sizes as (
    select
        count(*) as node_count,
        cast(sum(friend_count) as bigint) as edge_count,
        cast(sum(in_degree) as bigint) as friendship_count,
        cast(sum(in_degree * fan_out) as bigint) as two_hop_paths,
        cast(sum(in_degree * in_degree) as bigint) as common_friends_paths,
        count(partition_index) < count(*) or min(partition_index) < max(partition_index) as is_partitioned,
        max(score) as score
    from {{ ref('int_mutuals__score_terms') }}
),

conflicts as (
    select distinct
        least(edges.user_key, edges.other_key) as low_key,
        greatest(edges.user_key, edges.other_key) as high_key
    from {{ ref('int_mutuals__edges') }} as edges
    semi join {{ ref('int_mutuals__exclusions') }} as exclusions
        on edges.user_key = exclusions.user_key and edges.other_key = exclusions.other_key and exclusions.kind in ('pending', 'unfriended')
    where edges.is_friend
),

users as (
    select
        count(*) as row_count,
        min(rule_columns) as rule_columns
    from {{ ref('stg_mutuals__users') }}
),

exclusion_rows as (
    select
        count(*) as row_count,
        count(case when kind = 'block' then 1 end) as block_count
    from {{ ref('stg_mutuals__exclusions') }}
),

matched_users as (
    select count(*) as row_count from {{ ref('int_mutuals__nodes') }}
    where has_user_row and has_entry
),

matched_blocks as (
    select count(*) as row_count
    from {{ ref('stg_mutuals__exclusions') }} as exclusions
    semi join {{ ref('int_mutuals__nodes') }} as author on exclusions.user_id = author.node_id
    semi join {{ ref('int_mutuals__nodes') }} as other on exclusions.other_id = other.node_id
    where exclusions.kind = 'block'
),

planned as (
    select
        *,
        node_count * least(node_count, {{ mutuals.get_top_k() }}) as list_capacity,
        -- Below 5 million paths, SQL has finished before Numba has started.
        '{{ engine }}' = 'kernel' or score = 'learned' or ('{{ engine }}' = 'auto' and two_hop_paths >= 5000000) as requests_kernel
    from sizes
)

select
    '{{ invocation_id }}' as build_id,
    planned.node_count,
    planned.edge_count,
    planned.friendship_count,
    planned.two_hop_paths,
    planned.common_friends_paths,
    planned.is_partitioned,
    (select count(*) from conflicts) as conflicting_pair_count,
    case
        when {{ mutuals.get_setting('cold_start') }} then planned.list_capacity
        else least(planned.list_capacity, planned.two_hop_paths + if(rule.friendship_rule = 'follows', planned.edge_count, 0))
    end as max_recommendations,
    rule.friendship_rule,
    rule.entry_count,
    rule.self_entries,
    rule.reciprocated_entries,
    rule.one_sided_entries,
    users.row_count as users_row_count,
    exclusion_rows.row_count as exclusions_row_count,
    exclusion_rows.block_count as block_row_count,
    matched_users.row_count as matched_user_count,
    matched_blocks.row_count as matched_block_count,
    concat_ws(
        ', ',
        {% for key in mutuals.get_source_values() if key.startswith('exclusions') %}
            'exclusions source {{ loop.index }}',
        {% endfor %}
        source.rule_columns,
        users.rule_columns
    ) as rule_inputs,
    planned.edge_count = planned.friendship_count
    and (rule.friendship_rule in ('either', 'both') or rule.one_sided_entries = 0) as is_symmetric,
    planned.score,
    {{ mutuals.select_score_settings() }},
    {{ mutuals.quote_literal(tojson(holdout)) }} as holdout,
    {{ score.is_weighted }} as is_weighted,
    {{ score.overlap }} as overlap,
    {{ score.power }} as power,
    cast({{ mutuals.get_top_k() }} as bigint) as top_k,
    cast({{ mutuals.get_setting('min_mutual_friends') }} as bigint) as min_mutual_friends,
    cast({{ mutuals.get_preview_size() }} as integer) as preview_size,
    {{ mutuals.get_setting('cold_start') }} as cold_start,
    planned.requests_kernel,
    if(planned.requests_kernel and {{ is_kernel_installed }}, 'kernel', 'sql') as engine,
    planned.common_friends_paths <= {{ mutuals.get_setting('max_stored_paths') }} as common_friends_stored
from planned
cross join {{ ref('int_mutuals__rule') }} as rule
cross join users
cross join exclusion_rows
cross join matched_users
cross join matched_blocks
cross join {{ ref('stg_mutuals__input') }} as source
