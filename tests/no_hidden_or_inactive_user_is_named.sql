-- Returns each location where a public table names someone against their flags.
-- An on-demand common_friends is too large to list; it joins the same edges that friendships shows.
{% set common_friends = ref('mutuals', 'common_friends') %}
{% set is_stored = mutuals.is_built(common_friends) and load_relation(common_friends).is_table %}
{% set concealed = 'not is_active or hides_friends' %}
{% set locations = [
    (ref('mutuals', 'users'), 'user_id', 'not is_active'),
    (ref('mutuals', 'recommendations'), 'user_id', 'not is_active'),
    (ref('mutuals', 'recommendations'), 'candidate_id', concealed ~ ' or not is_discoverable'),
    (ref('mutuals', 'recommendations'), mutuals.unnest('mutual_friends_preview'), concealed),
    (ref('mutuals', 'recommendations'), 'if(mutual_friends_preview = ' ~ mutuals.make_list([]) ~ ', null, user_id)', concealed),
    (ref('mutuals', 'friendships'), 'user_id', concealed),
    (ref('mutuals', 'friendships'), 'friend_id', concealed),
] + ([
    (common_friends, 'user_a', concealed),
    (common_friends, 'user_b', concealed),
    (common_friends, mutuals.unnest('mutual_friends'), concealed),
] if is_stored else []) %}

{% for relation, column, is_flagged in locations %}
    select
        '{{ relation.identifier }}: {{ column }}' as location,
        named.node_id
    from (select {{ column }} as node_id from {{ relation }}) as named
    where
        named.node_id in (
            select flagged.user_id from {{ ref('stg_mutuals__users') }} as flagged
            where {{ is_flagged }}
        )
    {{ 'union all' if not loop.last }}
{% endfor %}
