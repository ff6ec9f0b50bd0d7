{# The bits of int_mutuals__undirected_edges.flags. A void edge has a block or an inactive endpoint. #}
{% macro get_edge_flags() %}
    {{ return({'low_names_high': 1, 'high_names_low': 2, 'is_void': 4, 'low_hides': 8, 'high_hides': 16}) }}
{% endmacro %}


{% macro has_user_flags() %}
    {{ return(mutuals.get_setting('users') is not none) }}
{% endmacro %}


{# The friendship rule: whether the other person is in the user's friends, given that one of the two names the other. #}
{% macro passes_rule(user_names_other, other_names_user) -%}
    {%- set query = 'select friendship_rule from ' ~ ref('int_mutuals__rule') -%}
    {#- DuckDB folds a constant away, and would evaluate the subquery's value for each edge. -#}
    {%- set rule = "'" ~ run_query(query)[0][0] ~ "'" if mutuals.is_built(ref('int_mutuals__rule')) else '(' ~ query ~ ')' -%}
    ({{ user_names_other }} or {{ rule }} in ('either', 'listed_by')) and ({{ other_names_user }} or {{ rule }} in ('either', 'listed', 'follows'))
{%- endmacro %}


{% macro is_follow_graph() %}
    {% set input = ref('stg_mutuals__input') %}
    {{ return(mutuals.is_built(input) and run_query('select is_follow_graph from ' ~ input)[0][0]) }}
{% endmacro %}


{# A query for the first step of each path: one row per viewer (user_key) and friend, with its weight. #}
{% macro select_viewer_edges() -%}
    {%- set is_weighted = mutuals.get_score().is_weighted -%}
    select edges.user_key, edges.other_key as friend_key, {{ 'cast(friend.weight as double) * edges.weight' if is_weighted else 'friend.weight' }} as weight
    from {{ ref('int_mutuals__weighted_edges' if is_weighted else 'int_mutuals__edges') }} as edges
    inner join {{ ref('int_mutuals__score_terms') }} as friend on edges.other_key = friend.node_key
    {{ 'where edges.is_friend' if not is_weighted }}
{%- endmacro %}


{# A query for the second step of each path: one row per candidate (user_key) and mutual friend who can lead to them. #}
{% macro select_candidate_edges(with_factor=false) -%}
    {%- set is_weighted = with_factor and mutuals.get_score().is_weighted -%}
    {%- set candidate_key, friend_key = ('other_key', 'user_key') if mutuals.is_follow_graph() else ('user_key', 'other_key') -%}
    select {{ candidate_key }} as user_key, {{ friend_key }} as friend_key{{ ', cast(weight * factor as float) as factor' if is_weighted }}
    from {{ ref('int_mutuals__weighted_edges' if is_weighted else 'int_mutuals__edges') }}
    {{ 'inner join ' ~ ref('int_mutuals__candidate_factors') ~ ' on ' ~ candidate_key ~ ' = node_key' if is_weighted }}
    where is_public
{%- endmacro %}


{# Writing the edges takes ten times as long as computing them. Only the self-join repays a sorted table. #}
{% macro are_edges_on_demand() %}
    {{ return(mutuals.is_duckdb() and mutuals.get_setting('engine') != 'sql') }}
{% endmacro %}
