{{ config(materialized='mutuals_view') }}
-- At most one of the plans has rows.
{% set plans = ['sql'] + (['kernel'] + ['weighted', 'learned'] * mutuals.has_extended_scores()) * mutuals.is_duckdb() %}

{% for plan in plans %}
    select
        user_key,
        candidate_key,
        rank,
        sort_score * {{ mutuals.get_score().scale if plan == 'learned' else 1 }} as sort_score,
        mutual_friend_count,
        preview_keys
    from {{ ref('int_mutuals__' ~ plan ~ '_top_k') }}
    {{ 'union all' if not loop.last }}
{% endfor %}
