with sizes as (
    select
        count(*) as user_count,
        cast(coalesce(max(friend_count), 0) as bigint) as largest_friend_count,
        cast(coalesce(sum(recommendation_count), 0) as bigint) as recommendation_count
    from {{ ref('mutuals', 'users') }}
),

issues as (
    select count(*) as input_issue_count from {{ ref('mutuals', 'input_issues') }}
)

select
    sizes.user_count,
    job.friendship_count,
    job.entry_count,
    job.entry_count - job.self_entries - job.reciprocated_entries - job.one_sided_entries as repeated_entries,
    job.self_entries,
    job.one_sided_entries,
    issues.input_issue_count,
    sizes.largest_friend_count,
    job.two_hop_paths,
    sizes.recommendation_count,
    {{ mutuals.get_recorded_source_name('input', 'source.input') }} as input,
    source.reading as input_reading,
    {{ mutuals.get_recorded_source_name('users', mutuals.get_source_name('users')) }} as users_input,
    {{ mutuals.get_recorded_source_name('exclusions', mutuals.get_source_name('exclusions')) }} as exclusions_input,
    job.friendship_rule,
    job.score,
    '{{ mutuals.get_setting("top_k") }}' as top_k,
    job.min_mutual_friends,
    job.preview_size,
    job.cold_start,
    job.engine,
    job.common_friends_stored,
    cast('{{ run_started_at.strftime("%Y-%m-%d %H:%M:%S.%f") }}' as timestamp) as built_at,
    job.users_row_count,
    job.exclusions_row_count,
    job.block_row_count,
    job.matched_user_count,
    job.matched_block_count,
    job.rule_inputs,
    job.conflicting_pair_count,
    job.half_life,
    job.weight_column,
    job.model,
    job.build_id,
    2 as format_version
from sizes
cross join issues
cross join {{ ref('int_mutuals__job') }} as job
cross join {{ ref('stg_mutuals__input') }} as source
