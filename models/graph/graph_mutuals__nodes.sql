-- depends_on: {{ ref('int_mutuals__job') }}

select
    nodes.node_key,
    nodes.node_id,
    cast(score_terms.in_degree as integer) as in_degree
from {{ ref('int_mutuals__nodes') }} as nodes
inner join {{ ref('int_mutuals__score_terms') }} as score_terms on nodes.node_key = score_terms.node_key
where nodes.is_active
{{ mutuals.cluster_by('nodes.node_key') }}
