{{ config(meta={'is_view': 'is_common_friends_on_demand', 'batches': 'common_friends'}) }}
-- As a view, this must stay quick under a filter on one id. So the ids are grouping keys, an edge between the two is
-- one more row of their group, and no CTE is read twice: a stored view would copy the whole of it first.
-- depends_on: {{ ref('int_mutuals__job') }} {{ ref('int_mutuals__edges') }} {{ ref('int_mutuals__score_terms') }}
{% set edges = ref('graph_mutuals__edges') %}
{% set low_edges, high_edges = mutuals.get_self_join_sides(edges) %}

with paths as (
    select
        low.user_key as low_key,
        high.user_key as high_key,
        low.user_id as user_a,
        high.user_id as user_b,
        high.friend_key,
        high.friend_id,
        false as is_suppressed
    from {{ low_edges }} as low
    inner join {{ high_edges }} as high on {{ mutuals.match_shared_friend('low', 'high') }} and low.user_key < high.user_key
    where low.is_friendship and high.is_friendship and {{ mutuals.in_batch('low.user_key') }}
    {% for low, high in [('user', 'friend'), ('friend', 'user')] %}
        union all
        select
            direct.{{ low }}_key as low_key,
            direct.{{ high }}_key as high_key,
            direct.{{ low }}_id as user_a,
            direct.{{ high }}_id as user_b,
            null as friend_key,
            null as friend_id,
            not direct.is_friendship as is_suppressed
        from {{ edges }} as direct
        where direct.{{ low }}_key < direct.{{ high }}_key and {{ mutuals.in_batch('direct.' ~ low ~ '_key') }}
    {% endfor %}
)

select
    user_a,
    user_b,
    {{ mutuals.list_agg('friend_id', 'friend_key') }} as mutual_friends,
    cast(count(friend_key) as integer) as mutual_friend_count,
    count(*) > count(friend_key) as are_friends
from paths
group by {{ mutuals.pack_keys('low_key', 'high_key') }}, user_a, user_b
having count(friend_key) > 0 and not bool_or(is_suppressed)
