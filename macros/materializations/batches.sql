{# True for the users of the batch that is being inserted; outside it, for everyone. #}
{% macro in_batch(key) -%}
    {%- if not mutuals.is_duckdb() -%}
        true
    {%- else -%}
        {{ key }} between coalesce(getvariable('mutuals_first_key'), 0) and coalesce(getvariable('mutuals_last_key'), 2147483647)
    {%- endif -%}
{%- endmacro %}


{#
    The (first, last) user keys of each batch of a model that filters with in_batch(). Batches bound the memory of a
    statement, and keep its hash table in cache. Every batch scans all the edges, so it grows with their number.
#}
{% macro get_batch_ranges(plan) %}
    {% set job = mutuals.get_job() %}
    {% if plan == 'sql_top_k' and job.engine != 'sql' %}
        {{ return([]) }}
    {% endif %}
    {% set batch_size = mutuals.get_setting('batch_paths') or {
        'sql_top_k': [4000000, 2 * job.edge_count] | max,
        'common_friends': mutuals.get_common_friends_batch_size(job),
        'recommendations': 1000000 if mutuals.get_setting('memory_limit') else 12000000 if mutuals.get_preview_size() == mutuals.count_joined_previews() else 3500000,
    }[plan] %}
    {% if (job.max_recommendations if plan == 'recommendations' else job.two_hop_paths + job.common_friends_paths + job.edge_count) <= batch_size %}
        {{ return([(0, 2147483647)]) }}
    {% endif %}

    {% set query %}
        with sizes as (
            {% if plan == 'recommendations' %}
                select user_key, count(*) as size from {{ ref('int_mutuals__top_k') }} group by user_key
            {% else %}
                select edges.user_key, sum(friend.{{ 'fan_out' if plan == 'sql_top_k' else 'in_degree' }}) as size
                from {{ ref('int_mutuals__edges') }} as edges
                inner join {{ ref('int_mutuals__score_terms') }} as friend on edges.other_key = friend.node_key
                where edges.is_friend
                group by edges.user_key
            {% endif %}
        )

        select min(user_key) as first_key
        from (select user_key, sum(size) over (order by user_key) as cumulative_size from sizes)
        group by cumulative_size // {{ batch_size }}
        order by first_key
        offset 1
    {% endset %}
    {% set first_keys = [0] + run_query(query).columns[0].values() | list %}
    {% set ranges = [] %}
    {% for first_key in first_keys %}
        {% do ranges.append((first_key, loop.nextitem | default(2147483648) - 1)) %}
    {% endfor %}
    {{ return(ranges) }}
{% endmacro %}


{% macro get_common_friends_batch_size(job) %}
    {{ return([1000000, job.edge_count // 4] | max) }}
{% endmacro %}
