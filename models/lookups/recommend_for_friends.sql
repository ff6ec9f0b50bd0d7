{{ config(meta={'parameters': ['friend_ids', 'excluded_ids := []', 'partition_values := []']}) }}
-- Ranks as the next build would if it had one more user, with these friends. It reads working tables alone.
-- depends_on: {{ ref('int_mutuals__job') }}
{{ mutuals.depend_on_weights() }}
{% set id_type, score = mutuals.get_id_type(), mutuals.get_score() %}

with nodes as not materialized (
    select
        score_terms.*,
        nodes.* exclude (node_key)  -- noqa: AM04, RF02
    from {{ ref('int_mutuals__nodes') }} as nodes
    inner join {{ ref('int_mutuals__score_terms') }} as score_terms on nodes.node_key = score_terms.node_key
),

{% for role in ('friend', 'excluded') %}
    {{ role }}_nodes as (
        select * from nodes
        where node_id in (select {{ mutuals.try_cast_id(mutuals.cast_id_to_text('id'), id_type) }} from unnest({{ role }}_ids) as ids (id))
    ),
{% endfor %}

-- The new user is one more person who has each of them as a friend.
friends as (
    select
        node_key as friend_key,
        cast({{ score.weight }} as bigint) as weight
    from (select * replace (fan_out + {{ 0 if mutuals.is_follow_graph() else 1 }} as fan_out) from friend_nodes) as adjusted
    where is_active and not hides_friends and node_key not in (select excluded_nodes.node_key from excluded_nodes)
),

viewer_edges as (
    select
        friends.friend_key,
        {% if mutuals.get_setting('score') == 'triangle_weighted' %}
            sqrt(1 + (
                select count(*) from ({{ mutuals.select_candidate_edges() }}) as edges
                where edges.user_key = friends.friend_key and edges.friend_key in (select others.friend_key from friends as others)
            )) *
        {% endif %}
        cast(friends.weight as {{ 'double' if score.is_weighted else 'bigint' }}) as weight
    from friends
),

viewer as (
    select
        friend_count,
        {{ score.viewer_term }} as viewer_term
    from (select count(*) as friend_count from viewer_edges) as counted
),

available as (
    select * from nodes
    where
        is_candidate
        and partition_key = {{ mutuals.encode_partition_key(mutuals.map_list('partition_values', 'id', mutuals.cast_id_to_text('id'))) }}
        and node_key not in (select friend_nodes.node_key from friend_nodes)
        and node_key not in (select excluded_nodes.node_key from excluded_nodes)
),

scored as (
    {{ mutuals.score_one_viewer('viewer', 'viewer_edges', 'available') }}
),

ranked as (
    select
        available.node_id,
        scored.*,
        scored.mutual_friend_count >= {{ mutuals.get_setting('min_mutual_friends') }} as has_enough_friends,
        row_number() over (
            order by if(has_enough_friends, scored.sort_score, -1 / (available.in_degree + 1)) desc, available.node_key asc
        ) as rank
    from available
    left join scored on available.node_key = scored.candidate_key
    where has_enough_friends or ({{ mutuals.get_setting('cold_start') }} and available.in_degree > 0)
    qualify rank <= {{ mutuals.get_top_k() }}
)

select
    ranked.node_id as candidate_id,
    cast(ranked.rank as integer) as rank,
    if(ranked.has_enough_friends, ranked.score, 0) as score,
    cast(coalesce(ranked.mutual_friend_count, 0) as integer) as mutual_friend_count,
    (
        select coalesce(list(friend_nodes.node_id order by friend_nodes.node_key), []) from friend_nodes
        where list_contains(ranked.preview_keys, friend_nodes.node_key)
    ) as mutual_friends_preview,
    if(ranked.has_enough_friends, 'mutual_friends', 'popular') as reason
from ranked
order by ranked.rank
