{{ config(meta={'batches': 'recommendations'}, pre_hook="{{ mutuals.enable_text_compression() }}") }}
-- depends_on: {{ ref('int_mutuals__job') }}
{% set joined_ids = [] %}
{% for index in range(mutuals.count_joined_previews()) %}
    {% do joined_ids.append('preview_' ~ index ~ '.node_id') %}
{% endfor %}
{% set has_long_previews = not joined_ids or mutuals.get_preview_size() > joined_ids | length %}

with candidates as (
    {{ mutuals.select_candidates() }}
),

nodes as {{ mutuals.not_materialized() }} (
    select * from {{ ref('int_mutuals__nodes') }}
),

batch as (
    select * from candidates
    where {{ mutuals.in_batch('user_key') }}
),

{% if has_long_previews %}
    long_previews as (
        select items.user_key, items.candidate_key, {{ mutuals.list_agg('friend.node_id', 'friend.node_key') }} as preview_ids
        from (
            select user_key, candidate_key, {{ mutuals.unnest('preview_keys') }} as friend_key from batch
            {{ 'where len(preview_keys) > %d' % joined_ids | length if joined_ids }}
        ) as items
        inner join nodes as friend on items.friend_key = friend.node_key
        group by items.user_key, items.candidate_key
    ),
{% endif %}

-- A join per index is several times quicker than unnesting and regrouping.
previewed as (
    select
        batch.*,
        coalesce(
            {{ 'long_previews.preview_ids,' if has_long_previews }}
            {{ 'list_slice([%s], 1, len(batch.preview_keys))' % joined_ids | join(', ') if joined_ids else mutuals.make_list([]) }}
        ) as preview_ids
    from batch
    {% if has_long_previews %}
        left join long_previews on batch.user_key = long_previews.user_key and batch.candidate_key = long_previews.candidate_key
    {% endif %}
    {% for index in range(joined_ids | length) %}
        inner join nodes as preview_{{ index }} on coalesce(batch.preview_keys[{{ index + 1 }}], 0) = preview_{{ index }}.node_key
    {% endfor %}
)

-- No sort belongs here: beside one, DuckDB partitions these joins even under a limit of 18 GB, which takes four times as long.
select
    viewer.node_id as user_id,
    candidate.node_id as candidate_id,
    previewed.rank,
    if(previewed.sort_score > 0, {{ mutuals.convert_to_score('previewed.sort_score', 'score_terms') }}, 0) as score,
    previewed.mutual_friend_count,
    -- The previews of a user who hides their friends would add up to that hidden list.
    if(viewer.hides_friends, {{ mutuals.make_list([]) }}, previewed.preview_ids) as mutual_friends_preview,
    previewed.reason
from previewed
inner join nodes as viewer on {{ mutuals.reset_statistics('previewed.user_key') }} = viewer.node_key
inner join nodes as candidate on {{ mutuals.reset_statistics('previewed.candidate_key') }} = candidate.node_key
inner join {{ ref('int_mutuals__score_terms') }} as score_terms
    on {{ mutuals.reset_statistics('previewed.user_key') }} = score_terms.node_key
