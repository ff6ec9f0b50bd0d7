-- Returns each recommendation that an exclusion or a partition forbids. It reads the staged input, not the keys made from it.
{% set is_partitioned = mutuals.is_built(ref('int_mutuals__job')) and mutuals.get_job().is_partitioned %}

with exclusions as (
    select user_id, other_id, kind from {{ ref('stg_mutuals__exclusions') }}
    where is_in_force
    union all
    {{ mutuals.select_status_exclusions() }}
),

excluded_pairs as (
    select
        user_id,
        other_id,
        kind
    from exclusions
    union all
    select
        other_id as user_id,
        user_id as other_id,
        kind
    from exclusions
    where kind != 'dismissed'
)

select
    excluded_pairs.user_id,
    excluded_pairs.other_id,
    excluded_pairs.kind
from {{ ref('mutuals', 'recommendations') }} as recommendations
inner join excluded_pairs on recommendations.user_id = excluded_pairs.user_id and recommendations.candidate_id = excluded_pairs.other_id
union all
select
    recommendations.user_id,
    recommendations.candidate_id as other_id,
    'partition' as kind
from {{ ref('mutuals', 'recommendations') }} as recommendations
left join {{ ref('stg_mutuals__users') }} as viewer on recommendations.user_id = viewer.user_id
left join {{ ref('stg_mutuals__users') }} as candidate on recommendations.candidate_id = candidate.user_id
where {{ is_partitioned }} and not coalesce(viewer.partition_key = candidate.partition_key, false)
