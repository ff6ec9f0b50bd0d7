{{ config(enabled=mutuals.is_evaluating()) }}
-- Only runs that share it are compared.
{% do mutuals.log_info('measuring ' ~ mutuals.get_setting('score') ~ '.') %}
{% set advice = 'Splitting by time needs friendships of at least two different times.'
    if mutuals.get_split_method() == 'time' else 'On a graph this small, raise hidden_percent.' %}

with hidden as (
    select
        count(*) as hidden_count,
        sum(hash({{ mutuals.pack_keys('user_key', 'friend_key') }})) as digest
    from {{ ref('eval_mutuals__hidden') }}
),

leaks as (
    select count(*) as leak_count
    from {{ ref('int_mutuals__edges') }} as edges
    semi join {{ ref('eval_mutuals__hidden') }} as hidden_pairs
        on edges.user_key = hidden_pairs.user_key and edges.other_key = hidden_pairs.friend_key
)

select
    md5(concat_ws(
        ' ',
        hidden.digest,
        (select sum(hash({{ mutuals.pack_keys('user_key', 'other_key') }}, edges.is_friend)) from {{ ref('int_mutuals__edges') }} as edges),
        (select sum(hash({{ mutuals.pack_keys('user_key', 'other_key') }})) from {{ ref('int_mutuals__exclusions') }}),
        (
            select sum(hash(terms.node_key, terms.is_candidate, terms.in_degree, terms.partition_index))
            from {{ ref('int_mutuals__score_terms') }} as terms
        ),
        {{ mutuals.get_top_k() }},
        {{ mutuals.get_setting('min_mutual_friends') }},
        {{ mutuals.get_setting('cold_start') }},
        {{ mutuals.quote_literal(mutuals.select_score_settings()) }},
        case when hidden.hidden_count = 0 then error('mutuals: no friendship was hidden, so there is nothing to measure. {{ advice }}') end,
        case when leaks.leak_count > 0 then error('mutuals: hidden friendships reached the training graph.') end
    )) as fingerprint
from hidden
cross join leaks
