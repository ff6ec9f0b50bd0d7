{{ config(enabled=mutuals.has_extended_scores()) }}
-- depends_on: {{ ref('int_mutuals__edge_attributes') }}
{% set candidate_key, half_life = 'other_key' if mutuals.is_follow_graph() else 'user_key', mutuals.get_half_life() %}

with
{% if half_life %}
    -- A friendship that holds both ways has two rows. Decimals add up alike in any order.
    activities as (
        select
            node_key,
            cast(sum(cast(decay as decimal(18, 7))) as double) / 2 as activity
        from (
            select {{ mutuals.unnest(mutuals.make_list(['user_key', 'other_key'])) }} as node_key, decay
            from {{ ref('int_mutuals__edge_attributes') }}
            where is_public
        ) as endpoints
        group by node_key
    ),
{% endif %}

ties as (
    select
        {{ candidate_key }} as node_key,
        cast(count(*) as double) / sum(tie) as inverse_mean_tie
    from {{ ref('int_mutuals__weighted_edges') }}
    where is_public
    group by {{ candidate_key }}
)

select
    score_terms.node_key,
    cast(sqrt(coalesce(ties.inverse_mean_tie, 1) * {{ '(coalesce(activities.activity, 0) + 1e-1)' if half_life else 1 }}) as float)
        as factor
from {{ ref('int_mutuals__score_terms') }} as score_terms
left join ties on score_terms.node_key = ties.node_key
{{ 'left join activities on score_terms.node_key = activities.node_key' if half_life }}
