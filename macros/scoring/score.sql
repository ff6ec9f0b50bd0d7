{#
    The scores. Each ranks a viewer's candidates by

        sort_score = weight_sum ^ power / (viewer_term + candidate_term + overlap × weight_sum)

    where `weight_sum` adds up the whole-number `weight` of each mutual friend or, if the score `is_weighted`, that times the
    factors of models/intermediate/weights, rounded up. One division of whole numbers gives equal ratios the same double
    on every engine; that is why cosine is ranked by its square. `conversion` turns sort_score into the score.

    Weights are fixed-point, since sums of floats depend on their order. The scale is a multiple of every number to 28,
    so that 1/2 + 1/6 ties with 1/3 + 1/3, and a k-th power weighs exactly 1/k of its root, so that 2 / ln 9 ties with 1 / ln 3.
    Only a viewer who hides their friends can share one whom a single other person has, and ln 1 is no divisor.
    The terms of `learned` rank only the users who are not in the build.
#}
{% macro get_score() %}
    {% set name = mutuals.get_setting('score') %}
    {% set is_weighted = name == 'triangle_weighted' or name != 'learned' and [mutuals.get_setting('half_life'), mutuals.get_setting('weight_column')] != [none] * 2 %}
    {% set scale = 'cast(' ~ (2 ** 36 if name == 'learned' else 2 ** 32 if is_weighted else 80313433200) ~ ' as double)' %}
    {% set resource_allocation = {'weight': 'round(' ~ scale ~ ' / greatest(fan_out, 1))', 'conversion': '{sort_score} / ' ~ scale} %}
    {% set n = 'greatest(fan_out, 2)' %}
    {% set k -%}
        case {% for k in [6, 4, 3, 2] %}when power(round(power({{ n }}, 1e0 / {{ k }})), {{ k }}) = {{ n }} then {{ k }} {% endfor %}else 1 end
    {%- endset %}
    {% set scores = {
        'mutual_count': dict(resource_allocation, weight=scale) if is_weighted else {},
        'adamic_adar': {
            'weight': 'round(' ~ scale ~ ' / 12 * ' ~ k ~ ' / log2(' ~ n ~ ')) * 12 / ' ~ k,
            'conversion': '{sort_score} / ' ~ scale ~ ' / ln(2)'
        },
        'resource_allocation': resource_allocation,
        'triangle_weighted': dict(resource_allocation, weight='round(' ~ scale ~ ' / sqrt(greatest(fan_out * sqrt(fan_out), 1)))'),
        'learned': resource_allocation,
        'jaccard': {'viewer_term': 'friend_count', 'candidate_term': 'candidate_degree', 'overlap': -1},
        'cosine': {
            'viewer_term': '0', 'candidate_term': 'candidate_degree', 'power': 2,
            'conversion': 'sqrt({sort_score} / {viewer}.friend_count)'
        }
    } %}
    {% set score = {'weight': '1', 'viewer_term': '1', 'candidate_term': '0', 'overlap': 0, 'power': 1, 'conversion': '{sort_score}'} %}
    {% do score.update(scores[name]) %}
    {% do score.update(is_ratio=score.candidate_term != '0', is_weighted=is_weighted, scale=scale) %}
    {{ return(score) }}
{% endmacro %}


{# Aggregates the weights of a pair's mutual friends. Counting is quicker than adding ones. #}
{% macro sum_weights(viewer_edges, candidate_edges) -%}
    {{ 'count(*)' if mutuals.get_score().weight == '1' else 'cast(sum(' ~ mutuals.get_path_weight(viewer_edges, candidate_edges) ~ ') as bigint)' }}
{%- endmacro %}


{# The arguments are aliases of select_viewer_edges() and of select_candidate_edges(true). #}
{% macro get_path_weight(viewer_edges, candidate_edges) -%}
    {{ ('cast(ceil({}.weight * {}.factor) as bigint)' if mutuals.get_score().is_weighted else '{}.weight').format(viewer_edges, candidate_edges) }}
{%- endmacro %}


{# `viewer` and `candidate` are aliases of int_mutuals__score_terms. #}
{% macro compute_sort_score(weight_sum, viewer, candidate) -%}
    {%- set score = mutuals.get_score() -%}
    {{ (['cast(' ~ weight_sum ~ ' as double)'] * score.power) | join(' * ') }}
    {%- if score.is_ratio %}
        / ({{ viewer }}.viewer_term + {{ candidate }}.candidate_term + {{ score.overlap }} * {{ weight_sum }})
    {%- endif %}
{%- endmacro %}


{% macro convert_to_score(sort_score, viewer) -%}
    {{ mutuals.get_score().conversion | replace('{sort_score}', sort_score) | replace('{viewer}', viewer) }}
{%- endmacro %}


{# A query for each user's top k, and the candidates who fill their list. #}
{% macro select_candidates() -%}
    select *, 'mutual_friends' as reason from {{ ref('int_mutuals__top_k') }}
    union all
    select * from {{ ref('int_mutuals__fills') }}
{%- endmacro %}


{# A query for one viewer's score of each of `candidates` with whom they share a friend. The arguments name CTEs. #}
{% macro score_one_viewer(viewer, viewer_edges, candidates) -%}
    select
        pairs.*,
        {{ mutuals.compute_sort_score('pairs.weight_sum', viewer, candidates) }} as sort_score,
        cast({{ mutuals.convert_to_score('(' ~ mutuals.compute_sort_score('pairs.weight_sum', viewer, candidates) ~ ')', viewer) }} as double) as score
    from (
        select
            edges.user_key as candidate_key,
            count(*) as mutual_friend_count,
            {{ mutuals.sum_weights(viewer_edges, 'edges') }} as weight_sum,
            {{ mutuals.min_n_agg('edges.friend_key', mutuals.get_preview_size()) }} as preview_keys
        from {{ viewer_edges }}
        {# Without this filter, DuckDB builds the join's hash table from all the edges. #}
        inner join (from ({{ mutuals.select_candidate_edges(true) }}) where friend_key in (select friend_key from {{ viewer_edges }}))
            as edges on {{ viewer_edges }}.friend_key = edges.friend_key
        group by edges.user_key
    ) as pairs
    inner join {{ candidates }} on pairs.candidate_key = {{ candidates }}.node_key
    cross join {{ viewer }}
{%- endmacro %}
