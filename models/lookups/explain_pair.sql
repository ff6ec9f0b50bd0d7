{{ config(meta={'parameters': ['a', 'b']}) }}
-- depends_on: {{ ref('int_mutuals__job') }}
-- depends_on: {{ ref('int_mutuals__learned_top_k') if mutuals.has_extended_scores() }}
{{ mutuals.depend_on_weights() }}
-- It reads working tables alone, so the private file needs no other. Always one row.
-- Of several reasons against a recommendation, it gives the first in `classified`.
{% set id_type, sort_score = mutuals.get_id_type(), mutuals.compute_sort_score('mutual.weight_sum', 'viewer', 'candidate') %}
{% set top_k, min_mutual_friends = mutuals.get_top_k(), mutuals.get_setting('min_mutual_friends') %}
{% set is_learned = mutuals.get_setting('score') == 'learned' %}
{% set tie_note = '' if is_learned else ' Ties go to the earlier id.' %}
{% set factors = {
    'mutual_friends': 'how many mutual friends they have, and how selective those are',
    'closeness': 'how close the two are to their mutual friends',
    'circles': 'how much their wider circles overlap', 'popularity': 'how many friends {1} has, and how well those know each other',
    'activity': 'how recently friendships began', 'strength': 'how much the friends interact', 'direction': 'who follows whom',
} %}

with
{% for role, id in [('viewer', 'a'), ('candidate', 'b')] %}
    {{ role }} as (
        select
            score_terms.*,
            nodes.node_id,
            nodes.is_active,
            nodes.is_discoverable,
            nodes.hides_friends
        from {{ ref('int_mutuals__nodes') }} as nodes
        inner join {{ ref('int_mutuals__score_terms') }} as score_terms on nodes.node_key = score_terms.node_key
        where nodes.node_id = {{ mutuals.try_cast_id(id, id_type) }}
    ),
{% endfor %}

candidate_edges as {{ mutuals.not_materialized() }} (
    {{ mutuals.select_candidate_edges(true) }}
),

viewer_edges as (
    select edges.* from ({{ mutuals.select_viewer_edges() }}) as edges
    where edges.user_key = (select viewer.node_key from viewer)
),

mutual as (
    select
        count(*) as mutual_friend_count,
        {{ mutuals.sum_weights('viewer_edges', 'edges') }} as weight_sum,
        list({ 'friend_id': nodes.node_id, 'weight': {{ mutuals.get_path_weight('viewer_edges', 'edges') }} } order by nodes.node_key)
            as friends
    from viewer_edges
    inner join candidate_edges as edges on viewer_edges.friend_key = edges.friend_key
    inner join {{ ref('int_mutuals__nodes') }} as nodes on viewer_edges.friend_key = nodes.node_key
    where edges.user_key = (select candidate.node_key from candidate) and edges.user_key != (select viewer.node_key from viewer)
),

edge as (
    select bool_or(both_directions.is_friend) as are_friends
    from (
        {% for one, other in [('viewer', 'candidate')] + ([] if mutuals.is_follow_graph() else [('candidate', 'viewer')]) %}
            select edges.is_friend from {{ ref('int_mutuals__edges') }} as edges
            where
                edges.user_key = (select {{ one }}.node_key from {{ one }})
                and edges.other_key = (select {{ other }}.node_key from {{ other }})
            {{ 'union all' if not loop.last }}
        {% endfor %}
    ) as both_directions
),

available as (
    select score_terms.* from {{ ref('int_mutuals__score_terms') }} as score_terms
    where
        score_terms.is_candidate
        and score_terms.partition_index = (select viewer.partition_index from viewer)
        and score_terms.node_key not in (
            select pairs.other_key from {{ ref('int_mutuals__excluded_pairs') }} as pairs
            where pairs.user_key = (select viewer.node_key from viewer)
        )
),

-- The viewer's list as it would be with no top_k. SQL cannot compute the learned score.
uncut as (
    select
        scored.*,
        row_number() over (order by scored.sort_score desc, scored.candidate_key asc) as rank
    from ({{ mutuals.score_one_viewer('viewer', 'viewer_edges', 'available') }}) as scored
    where scored.mutual_friend_count >= {{ min_mutual_friends }} and not {{ is_learned }}
),

effects as (
    {% if is_learned %}
        select unnest([
            {% for name, phrase in factors.items() %}
                { 'phrase': '{{ phrase }}', 'effect': stored.effects.{{ name }} },
            {% endfor %}
        ], recursive := true)
        from {{ ref('int_mutuals__learned_top_k') }} as stored
        where
            stored.user_key = (select viewer.node_key from viewer)
            and stored.candidate_key = (select candidate.node_key from candidate)
    {% else %}
        select '' as phrase, 0 as effect
    {% endif %}
),

-- An effect is the logarithm of the factor by which a group of features changes the odds.
causes as (
    select
        concat(
            {% for verb, sign in [('Raised', 1), ('Lowered', -1)] %}
                ' {{ verb }} {{ "above" if sign > 0 else "below" }} the average candidate by: '
                || string_agg(phrase || printf(' (x%.2f)', exp(effect)), '; ' order by abs(effect) desc)
                filter (where {{ sign }} * effect > 0.05) || '.'{{ ',' if not loop.last }}
            {% endfor %}
        ) as sentences
    from effects
),

excluded as (
    select list(exclusions.kind) as kinds
    from {{ ref('int_mutuals__exclusions') }} as exclusions
    where
        exclusions.user_key = (select viewer.node_key from viewer)
        and exclusions.other_key = (select candidate.node_key from candidate)
),

ranked as (
    select candidates.* from ({{ mutuals.select_candidates() }}) as candidates
    where candidates.user_key = (select viewer.node_key from viewer)
),

classified as (
    select
        viewer.node_id as user_id,
        candidate.node_id as candidate_id,
        mutual.*,
        causes.sentences,
        ranked.rank,
        uncut.rank as uncut_rank,
        last_listed.score as last_score,
        case
            when ranked.sort_score = 0 then 0
            when {{ is_learned }} then {{ mutuals.convert_to_score('ranked.sort_score', 'viewer') }}
            when mutual.mutual_friend_count > 0
                then {{ mutuals.convert_to_score('(' ~ sort_score ~ ')', 'viewer') }}
        end as score,
        case
            when viewer.node_key is null then ['unknown_user', 'There is no user {0}.']
            when candidate.node_key is null then ['unknown_user', 'There is no user {1}.']
            when viewer.node_key = candidate.node_key then ['same_user', 'Nobody is recommended to themselves.']
            when ranked.reason = 'follows_you' then ['recommended', '{1} follows {0}, and fills a free place in their list.']
            when ranked.reason = 'popular' then ['recommended', '{1} is well connected, and fills a free place in the list of {0}.']
            when ranked.rank is not null then ['recommended', '{1} is recommended to {0} through their mutual friends.']
            when not viewer.is_active then ['inactive', '{0} is not active, and gets no recommendations.']
            when not candidate.is_active then ['inactive', '{1} is not active, and is recommended to nobody.']
            when 'block' in excluded.kinds then ['blocked', 'There is a block between {0} and {1}.']
            when candidate.hides_friends then ['hides_friends', '{1} hides their friends, and is recommended to nobody.']
            when edge.are_friends
                then ['already_friends', '{0} {{ "already follows {1}" if mutuals.is_follow_graph() else "and {1} are already friends" }}.']
            when not edge.are_friends then ['one_sided_entry', 'One of {0} and {1} already names the other as a friend.']
            when 'pending' in excluded.kinds then ['pending', 'A friend request is pending between {0} and {1}.']
            when 'unfriended' in excluded.kinds then ['unfriended', 'One of {0} and {1} unfriended the other.']
            when 'dismissed' in excluded.kinds then ['dismissed', '{0} dismissed {1}.']
            when not candidate.is_discoverable then ['not_discoverable', '{1} is not discoverable, and is recommended to nobody.']
            when not coalesce(viewer.partition_index = candidate.partition_index, false)
                then ['other_partition', '{0} and {1} are not in the same partition.']
            when mutual.mutual_friend_count = 0 then ['no_mutual_friends', '{0} and {1} have no mutual friend.']
            when mutual.mutual_friend_count < {{ min_mutual_friends }}
                then ['too_few_mutual_friends', '{0} and {1} have fewer than {{ min_mutual_friends }} mutual friends.']
            else ['below_the_cut', '{1} is a candidate for {0}, but not among the best {{ top_k }}.{{ tie_note }}']
        end as verdict
    from mutual
    cross join causes
    cross join edge
    cross join excluded
    left join viewer on true
    left join candidate on true
    left join ranked on candidate.node_key = ranked.candidate_key
    left join uncut on candidate.node_key = uncut.candidate_key
    left join uncut as last_listed on last_listed.rank = {{ mutuals.get_top_k() }}
)

-- noqa: disable=RF03
select
    user_id,
    candidate_id,
    verdict[1] as outcome,
    format(verdict[2] || sentences, coalesce(cast(a as string), 'null'), coalesce(cast(b as string), 'null')) as explanation,
    cast(rank as integer) as rank,
    cast(score as double) as score,
    cast(mutual_friend_count as integer) as mutual_friend_count,
    list_transform(
        coalesce(friends, []),
        lambda friend: { 'friend_id': friend.friend_id, 'adds': if({{ is_learned }}, null, score * friend.weight / weight_sum) }
    ) as mutual_friends,
    cast(if(outcome = 'below_the_cut', uncut_rank, null) as integer) as would_be_rank,
    if(outcome = 'below_the_cut', last_score, null) as cutoff_score
from classified
