{{ config(enabled=mutuals.is_duckdb(), materialized='ephemeral') }}
{{ mutuals.depend_on_weights() }}
{% set job, score, k = ref('int_mutuals__job'), mutuals.get_score(), mutuals.get_top_k() %}
{% set is_partitioned = mutuals.is_built(job) and mutuals.get_job().is_partitioned %}

with score_terms as not materialized (
    select * from {{ ref('int_mutuals__score_terms') }}
),

viewer_edges as (
    select
        edges.*,
        viewer.partition_index
    from ({{ mutuals.select_viewer_edges() }}) as edges
    inner join score_terms as viewer on edges.user_key = viewer.node_key
    where {{ mutuals.in_batch('edges.user_key') }} and (select job.engine from {{ job }} as job) = 'sql'
),

candidate_edges as (
    select
        edges.*,
        {{ 'candidate.partition_index' if is_partitioned else 0 }} as partition_index
    from ({{ mutuals.select_candidate_edges(true) }}) as edges
    {{ 'inner join score_terms as candidate on edges.user_key = candidate.node_key' if is_partitioned }}
),

-- The self-join.
counted as (
    select
        candidate.user_key as candidate_key,
        viewer.user_key,
        cast(count(*) as integer) as mutual_friend_count,
        {{ mutuals.sum_weights('viewer', 'candidate') }} as weight_sum
    from candidate_edges as candidate
    inner join viewer_edges as viewer on candidate.friend_key = viewer.friend_key and candidate.partition_index = viewer.partition_index
    group by candidate.user_key, viewer.user_key
    {{ 'having count(*) >= ' ~ mutuals.get_setting('min_mutual_friends') if mutuals.get_setting('min_mutual_friends') > 1 }}
),

-- Existing edges are among these, so nobody is recommended a friend.
excluded_pairs as (
    select {{ mutuals.pack_keys('user_key', 'other_key') }} as pair from {{ ref('int_mutuals__excluded_pairs') }}
    where {{ mutuals.in_batch('user_key') }}
),

scored as (
    select
        counted.user_key,
        counted.candidate_key,
        counted.mutual_friend_count,
        {{ mutuals.compute_sort_score('counted.weight_sum', 'viewer', 'candidate') }} as sort_score
    from counted
    anti join excluded_pairs on {{ mutuals.pack_keys('counted.user_key', 'counted.candidate_key') }} = excluded_pairs.pair
    {% if score.is_ratio %}
        inner join score_terms as viewer on counted.user_key = viewer.node_key
        inner join score_terms as candidate on counted.candidate_key = candidate.node_key
    {% endif %}
    where counted.candidate_key not in (
        select score_terms.node_key from score_terms
        where not score_terms.is_candidate
    )
)

{% if k <= 1000 and score.weight == '1' and not score.is_ratio %}
    -- A count and a key fit in one number, whose top k take one pass.
    select
        user_key,
        2147483647 - {{ mutuals.unpack_second_key('packed') }} as candidate_key,
        {{ mutuals.unpack_first_key('packed') }} as mutual_friend_count,
        cast(mutual_friend_count as double) as sort_score
    from (
        select user_key, unnest(max({{ mutuals.pack_keys('mutual_friend_count', '(2147483647 - candidate_key)') }}, {{ k }})) as packed
        from scored
        group by user_key
    ) as best
{% else %}
    select scored.*
    from scored
    {% if k <= 1000 %}
        -- Finding the k-th sort_score first leaves few rows to sort.
        inner join (select user_key, max(sort_score, {{ k }})[-1] as min_sort_score from scored group by user_key) as thresholds
            on scored.user_key = thresholds.user_key
        where scored.sort_score >= thresholds.min_sort_score
    {% endif %}
    qualify row_number() over (partition by scored.user_key order by scored.sort_score desc, scored.candidate_key asc) <= {{ k }}
{% endif %}
