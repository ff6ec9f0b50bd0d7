{{ config(enabled=mutuals.is_evaluating()) }}
-- A run ranks by one score. It keeps the rows of the other scores as long as they are from the same trial.
{% set score = mutuals.get_setting('score') %}

with trial as (
    select * from {{ ref('eval_mutuals__trial') }}
),

hidden as (
    select * from {{ ref('eval_mutuals__hidden') }}
),

candidates as (
    {{ mutuals.select_candidates() }}
),

ranked as (
    select '{{ score }}' as score, user_key, candidate_key, rank from candidates
    union all
    select 'most_popular' as score, user_key, candidate_key, rank from {{ ref('eval_mutuals__baseline') }}
    union all
    select 'baseline' as score, user_key, candidate_key, rank from {{ ref('eval_mutuals__external') }}
),

expected as (
    select scores.score, hidden.user_key, hidden.friend_key
    from hidden
    cross join (values ('{{ score }}'), ('most_popular'), ('baseline')) as scores (score)
    where scores.score != 'baseline' or {{ mutuals.get_setting('baseline') is not none }}
)

select
    trial.fingerprint,
    expected.score,
    expected.user_key,
    count(ranked.rank) as hit_count,
    coalesce(sum({{ mutuals.discount_gain('ranked.rank') }}), 0) as gain
from expected
cross join trial
left join ranked
    on expected.score = ranked.score and expected.user_key = ranked.user_key and expected.friend_key = ranked.candidate_key
group by trial.fingerprint, expected.score, expected.user_key
{% if mutuals.is_built(this) %}
    union all
    select earlier.* from {{ this }} as earlier
    inner join trial on earlier.fingerprint = trial.fingerprint
    where earlier.score not in ('{{ score }}', 'most_popular', 'baseline')
{% endif %}
