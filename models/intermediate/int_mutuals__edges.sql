{{ config(meta={'is_view': 'are_edges_on_demand'}) }}
-- The friendship rule is applied here, and nothing downstream knows it.
{% set flags = mutuals.get_edge_flags() %}

{% for user, other in [('low', 'high'), ('high', 'low')] %}
    {% set user_names_other = '(flags & %d) != 0' % flags[user ~ '_names_' ~ other] %}
    {% set passes_rule = mutuals.passes_rule(user_names_other, '(flags & %d) != 0' % flags[other ~ '_names_' ~ user]) %}
    select
        {{ user }}_key as user_key,
        {{ other }}_key as other_key,
        {{ passes_rule }} and (flags & {{ flags.is_void + flags[other ~ '_hides'] }}) = 0 as is_friend,
        {{ passes_rule }} and (flags & {{ flags.is_void + flags.low_hides + flags.high_hides }}) = 0 as is_public
    from {{ ref('int_mutuals__undirected_edges') }}
    {% if mutuals.is_follow_graph() %}
        -- Someone who only follows the user can still be recommended to them.
        where {{ user_names_other }}
    {% endif %}
    {{ 'union all' if loop.first }}
{% endfor %}
{{ mutuals.cluster_by('user_key') if not mutuals.are_edges_on_demand() }}
