-- Returns each recommendation of the viewer themselves, of someone whom they name or, except in a follow graph,
-- of someone who names them.
{% set flags = mutuals.get_edge_flags() %}

with nodes as (
    select * from {{ ref('int_mutuals__nodes') }}
),

recommended as (
    select
        viewer.node_key as user_key,
        candidate.node_key as candidate_key
    from {{ ref('mutuals', 'recommendations') }} as recommendations
    inner join nodes as viewer on recommendations.user_id = viewer.node_id
    inner join nodes as candidate on recommendations.candidate_id = candidate.node_id
),

adjacent as (
    select {{ mutuals.pack_keys('low_key', 'high_key') }} as pair, flags from {{ ref('int_mutuals__undirected_edges') }}
    union all
    select {{ mutuals.pack_keys('node_key', 'node_key') }} as pair, {{ flags.high_names_low }} as flags from nodes
)

select
    recommended.user_key,
    recommended.candidate_key
from adjacent
inner join recommended on adjacent.pair = {{ mutuals.pack_keys(
    'least(recommended.user_key, recommended.candidate_key)', 'greatest(recommended.user_key, recommended.candidate_key)'
) }}
where
    not {{ mutuals.is_follow_graph() }}
    or (adjacent.flags & if(recommended.user_key < recommended.candidate_key, {{ flags.low_names_high }}, {{ flags.high_names_low }})) != 0
