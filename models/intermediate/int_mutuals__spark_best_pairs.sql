{{ config(enabled=not mutuals.is_duckdb(), materialized='ephemeral') }}
-- Paths cross the network once, as lists on their way to the viewer's task, which counts them and cuts to the top k.
-- Nothing after that shuffle may join on the candidate, or every pair would be shuffled again. So a member of a list
-- packs the candidate's key with their term plus one, and an excluded pair arrives as a member with a zero in that position.
-- No member is null. `coalesce` tells Spark so, and it then sorts them as plain numbers. Under edge weights, each is paired with its factor.
{{ mutuals.depend_on_weights() }}
{% set score, k, min_count = mutuals.get_score(), mutuals.get_top_k(), mutuals.get_setting('min_mutual_friends') %}
{% set item = "named_struct('member', {}, 'factor', cast({} as float))" if score.is_weighted else '{}' %}
{% set score_terms = ref('int_mutuals__score_terms') %}
{# A task gets few enough paths to stay in cache, unless that makes too many tasks. Spark would size tasks by their input, which a join multiplies. #}
{% set path_count = mutuals.get_job().two_hop_paths if mutuals.is_built(ref('int_mutuals__job')) else 0 %}
{% set batch_size = mutuals.get_setting('batch_paths') or [1000000, path_count // 20000] | max %}
{% set join_hint = '/*+ repartition(' ~ (path_count // (4 * batch_size) + 1) ~ ', friend_key, bucket) */' %}
{% set max_friend_count, max_path_count = run_query(
    'select max(friend_count), least(sum(friend_count), max(friend_count) * max(fan_out)) from ' ~ score_terms
)[0] | map('int') if path_count and score.weight == '1' else (none, none) %}

with
{% for name, edges in [('viewer_edges', mutuals.select_viewer_edges()), ('candidate_edges', mutuals.select_candidate_edges(true))] %}
    {{ name }} as (
        select edges.*, friend.fan_out as friend_fan_out
        from ({{ edges }}) as edges
        inner join {{ score_terms }} as friend on edges.friend_key = friend.node_key
    ),
{% endfor %}

members as (
    select {{ join_hint }}
        salted.friend_key,
        salted.bucket,
        candidate.partition_index,{{ ' salted.factor,' if score.is_weighted }}
        coalesce({{ mutuals.pack_keys('salted.user_key', '(candidate.candidate_term + 1)') }}, 0) as member
    from ({{ mutuals.assign_bucket('candidate_edges') }}) as salted
    inner join {{ score_terms }} as candidate on salted.user_key = candidate.node_key
    where candidate.is_candidate
),

lists as (
    select friend_key, bucket, partition_index, sort_array(collect_list({{ item.format('member', 'factor') }})) as members from members group by all
),

partitioned_edges as (
    select viewer_edges.*, viewer.partition_index
    from viewer_edges
    inner join {{ score_terms }} as viewer on viewer_edges.user_key = viewer.node_key
),

replicated as (
    select {{ join_hint }} * from ({{ mutuals.replicate_buckets('partitioned_edges') }})
),

shuffled as (
    select /*+ repartition({{ path_count // batch_size + 1 }}, user_key) */ *
    from (
        select /*+ shuffle_hash(lists) */ replicated.user_key, replicated.weight, lists.members
        from replicated
        inner join lists on replicated.friend_key = lists.friend_key and replicated.bucket = lists.bucket
        where replicated.partition_index - lists.partition_index = 0  -- as a join key, it would take another shuffle
        union all
        select user_key, 0, array({{ item.format('coalesce(' ~ mutuals.pack_keys('other_key', 0) ~ ', 0)', 0) }})
        from {{ ref('int_mutuals__excluded_pairs') }}
    )
),

-- `counted` has one row per viewer and candidate with enough members, and the least of those. Sorting a viewer's members and
-- measuring the runs is faster than grouping. It cannot add weights, nor spill a viewer whose paths are too many for memory.
{% if max_path_count is not none and max_path_count <= [32 * batch_size, 32000000] | min %}
    {% set is_run_start = '(start = 0 or ' ~ mutuals.unpack_first_key('members[start - 1]') ~ ' != ' ~ mutuals.unpack_first_key('member') ~ ')' %}
    {% set head = 16 * k if min_count == 1 and k <= 1000 and not score.is_ratio else 0 %}
    {% set step_count = '{:b}'.format(max_friend_count) | length %}
    sorted as (
        select user_key, sort_array(flatten(collect_list(members))) as members from shuffled group by user_key
    ),

    -- Most candidates have one mutual friend and tie. By count, they cannot rank once k others have come before.
    with_head as (
        select
            *,
            size(filter(
                slice(members, 1, {{ head }}), (member, start) -> {{ is_run_start }} and {{ mutuals.unpack_second_key('member') }} > 0
            )) >= {{ k }} as has_full_head
        from sorted
    ),

    runs_0 as (
        select user_key, members, start, member, 1 as length
        from (select *, posexplode(members) as (start, member) from with_head)
        where
            {{ is_run_start }}
            and member = get(members, start + if(has_full_head and start >= {{ head }}, 1, {{ [min_count - 1, max_path_count] | min }}))
    ),

    -- A binary search for the end of the run, unrolled, because Spark compiles no loop. Nothing may filter on
    -- its result: Spark would inline each step three times into the next, until the driver ran out of memory.
    {% for step in range(step_count) %}
        {% set stride = 2 ** (step_count - 1 - step) %}
        runs_{{ step + 1 }} as (
            select * except (length), if(get(members, start + length + {{ stride - 1 }}) = member, length + {{ stride }}, length) as length
            from runs_{{ step }}
        ),
    {% endfor %}

    counted as (
        select user_key, member, length as mutual_friend_count, length as weight_sum from runs_{{ step_count }}
    ),
{% else %}
    counted as (
        select user_key, min(member) as member, count(*) as mutual_friend_count, {{ mutuals.sum_weights('paths', 'paths') }} as weight_sum
        from (select user_key, weight, {{ 'inline(members)' if score.is_weighted else 'explode(members) as member' }} from shuffled) as paths
        group by user_key, {{ mutuals.unpack_first_key('member') }}
        having count(*) >= {{ min_count }}
    ),
{% endif %}

scored as (
    select {{ '/*+ shuffle_hash(viewer) */' if score.is_ratio }}
        allowed.user_key,
        {{ mutuals.unpack_first_key('allowed.member') }} as candidate_key,
        cast(allowed.mutual_friend_count as integer) as mutual_friend_count,
        {{ mutuals.compute_sort_score('allowed.weight_sum', 'viewer', 'allowed') }} as sort_score
    from (select *, {{ mutuals.unpack_second_key('member') }} - 1 as candidate_term from counted where {{ mutuals.unpack_second_key('member') }} > 0) as allowed
    {{ 'inner join ' ~ score_terms ~ ' as viewer on allowed.user_key = viewer.node_key' if score.is_ratio }}
)

select * except (row_index)
from (select *, row_number() over (partition by user_key order by sort_score desc, candidate_key) as row_index from scored)
where row_index <= {{ k }}
