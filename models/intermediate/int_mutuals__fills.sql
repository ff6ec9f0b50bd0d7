-- In a follow graph, followers come first. With cold_start, popular people fill the rest.
-- depends_on: {{ ref('int_mutuals__job') }} {{ ref('int_mutuals__excluded_pairs') }} {{ ref('int_mutuals__nodes') }}
{% set cold_start, is_follow_graph = mutuals.get_setting('cold_start'), mutuals.is_follow_graph() %}
{% set ranks = mutuals.call_function('generate_series', 'sequence', 1, 'depth') %}

with edges as {{ mutuals.not_materialized() }} (
    select * from {{ ref('int_mutuals__edges') }}
),

candidate_edges as {{ mutuals.not_materialized() }} (
    {{ mutuals.select_candidate_edges() }}
),

score_terms as {{ mutuals.not_materialized() }} (
    select * from {{ ref('int_mutuals__score_terms') }}
),

top_k as {{ mutuals.not_materialized() }} (
    select * from {{ ref('int_mutuals__top_k') }}
),

short_lists as (
    select
        score_terms.node_key as user_key,
        score_terms.partition_index,
        {{ mutuals.get_top_k() }} - count(top_k.user_key) as missing_count
    from score_terms
    inner join {{ ref('int_mutuals__nodes') }} as nodes on score_terms.node_key = nodes.node_key
    left join top_k on score_terms.node_key = top_k.user_key
    where nodes.is_active
    group by score_terms.node_key, score_terms.partition_index
    having count(top_k.user_key) < {{ mutuals.get_top_k() }}
),

unavailable as (
    select pairs.user_key, pairs.other_key
    from (
        select user_key, other_key from {{ ref('int_mutuals__excluded_pairs') }}
        union all
        select user_key, candidate_key as other_key from top_k
    ) as pairs
    semi join short_lists on pairs.user_key = short_lists.user_key
),

eligible as (
    select
        node_key as candidate_key,
        partition_index,
        in_degree
    from score_terms
    where is_candidate and in_degree > 0 and partition_index is not null
),

popular_users as (
    {{ mutuals.add_row_number('eligible', 'partition_index, -in_degree, candidate_key') }}
),

partitions as (
    select
        partition_index,
        min(row_index) - 1 as row_offset,
        count(*) as row_count
    from popular_users
    group by partition_index
),

-- Each unavailable person occupies one index at most, so searching this deep always fills the list.
depths as (
    select
        short_lists.user_key,
        partitions.row_offset,
        least(short_lists.missing_count + count(*), partitions.row_count) as depth
    from short_lists
    inner join partitions on short_lists.partition_index = partitions.partition_index
    inner join unavailable on short_lists.user_key = unavailable.user_key
    group by short_lists.user_key, short_lists.missing_count, partitions.row_offset, partitions.row_count
),

offered as (
    select
        edges.other_key as user_key,
        edges.user_key as candidate_key,
        true as is_follower
    from edges
    where edges.is_public and {{ is_follow_graph }}
    union all
    select
        indexes.user_key,
        popular_users.candidate_key,
        false as is_follower
    from (select user_key, row_offset, {{ mutuals.unnest(ranks) }} as popularity_rank from depths) as indexes
    inner join popular_users on indexes.row_offset + indexes.popularity_rank = popular_users.row_index
    where {{ cold_start }}
),

available as (
    select
        offered.user_key,
        offered.candidate_key,
        short_lists.missing_count,
        bool_or(offered.is_follower) as is_follower,
        row_number() over (
            partition by offered.user_key
            order by bool_or(offered.is_follower) desc, candidate.in_degree desc, offered.candidate_key asc
        ) as fill_rank
    from offered
    inner join short_lists on offered.user_key = short_lists.user_key
    inner join score_terms as candidate on offered.candidate_key = candidate.node_key
    anti join unavailable on offered.user_key = unavailable.user_key and offered.candidate_key = unavailable.other_key
    where candidate.is_candidate and short_lists.partition_index = candidate.partition_index
    group by offered.user_key, offered.candidate_key, short_lists.missing_count, candidate.in_degree
),

fills as (
    select * from available
    where fill_rank <= missing_count
),

-- A fill can have mutual friends, though fewer than min_mutual_friends.
mutual as (
    select
        fills.user_key,
        fills.candidate_key,
        count(*) as mutual_friend_count,
        {{ mutuals.min_n_agg('viewer.other_key', mutuals.get_preview_size()) }} as preview_keys
    from fills
    inner join edges as viewer on fills.user_key = viewer.user_key
    semi join candidate_edges as candidate
        on fills.candidate_key = candidate.user_key and viewer.other_key = candidate.friend_key
    where viewer.is_friend and {{ mutuals.get_setting('min_mutual_friends') }} > 1
    group by fills.user_key, fills.candidate_key
)

select
    fills.user_key,
    fills.candidate_key,
    cast({{ mutuals.get_top_k() }} - fills.missing_count + fills.fill_rank as integer) as rank,
    cast(0 as double) as sort_score,
    cast(coalesce(mutual.mutual_friend_count, 0) as integer) as mutual_friend_count,
    coalesce(mutual.preview_keys, {{ mutuals.make_list([]) }}) as preview_keys,
    if(fills.is_follower, 'follows_you', 'popular') as reason
from fills
left join mutual on fills.user_key = mutual.user_key and fills.candidate_key = mutual.candidate_key
where {{ cold_start or is_follow_graph }}
