{% macro get_memory_limit() %}
    {% set limit = mutuals.get_setting('memory_limit') %}
    {% if limit is not none and not modules.re.fullmatch('(?i)[0-9]{1,6}([.][0-9]+)? ?[kmgt]i?b', limit | string) %}
        {% do mutuals.raise_compiler_error("memory_limit cannot be '" ~ limit ~ "'. Give a size with its unit, such as 500MB or 4GB.") %}
    {% endif %}
    {{ return(limit) }}
{% endmacro %}


{# DuckDB's current limits, and the `bytes` and `threads` that our models get. Each thread needs buffers of its own. #}
{% macro get_resource_limits() %}
    {% set limit = mutuals.get_memory_limit() %}
    {% set query %}
        select
            current_setting('memory_limit') as current_memory,
            current_setting('threads') as current_threads,
            parse_formatted_bytes({{ "'" ~ limit ~ "'" if limit else 'current_memory' }}) as bytes,
            {{ 'least(current_threads, greatest(bytes // 400000000, 1))' if limit else 'current_threads' }} as threads,
            format_bytes(cast(bytes as bigint)) != current_memory as is_different
    {% endset %}
    {{ return(mutuals.fetch_row(query)) }}
{% endmacro %}


{# Applies memory_limit until restore_memory_limit(). A model that finds it in force leaves the restoring to the concurrent model that set it. #}
{% macro apply_memory_limit() %}
    {% do mutuals.evict_block_cache() %}
    {% if execute and mutuals.get_memory_limit() %}
        {% set limits = mutuals.get_resource_limits() %}
        {% set restore_sql = "printf('set memory_limit = ''%s''; set threads = " ~ limits.current_threads ~ "', " ~ mutuals.select_current_limit() ~ ')' %}
        {% do adapter.execute('set variable mutuals_restore_sql = ' ~ (restore_sql if limits.is_different else "''")
            ~ "; set memory_limit = '" ~ mutuals.get_memory_limit() ~ "'; set threads = " ~ limits.threads) %}
    {% endif %}
{% endmacro %}


{# DuckDB shows the limit truncated to one decimal. The middle of that interval reads back the same. #}
{% macro select_current_limit() %}
    {{ return("regexp_replace(current_setting('memory_limit'), '([.][0-9]) ', '\\15 ')") }}
{% endmacro %}


{#
    DuckDB caches every block that it reads or writes until it reaches the limit, so a build would grow by the size of
    each table. Where no other model can be running, a brief low limit evicts that cache.
#}
{% macro evict_block_cache() %}
    {% do adapter.execute('set variable mutuals_memory_limit = ' ~ mutuals.select_current_limit()
        ~ "; set memory_limit = '64MB'; set memory_limit = getvariable('mutuals_memory_limit')")
        if execute and mutuals.is_publishing() and target.threads == 1 %}
{% endmacro %}


{% macro restore_memory_limit() %}
    {% set restore_sql = run_query("select getvariable('mutuals_restore_sql')")[0][0] if execute and mutuals.get_memory_limit() %}
    {% do adapter.execute(restore_sql) if restore_sql %}
{% endmacro %}


{# Stops a job that cannot fit. The bytes for each unit are measured peaks, rounded up: see docs/performance.md. #}
{% macro validate_memory_estimate(job) %}
    {% do return('') if not execute or not mutuals.is_duckdb() %}
    {% set limits = mutuals.get_resource_limits() %}
    {% set recommendation_count = job.get('max_recommendations', 0) %}
    {% set graph_bytes = 150000000 + 25000000 * limits.threads + 600 * job.get('node_count', 0) + 16 * job.edge_count
        + (250000000 + 8 * job.edge_count if job.get('engine') == 'kernel' else 0)
        + (24 * job.edge_count if job.get('is_weighted') else 0)
        + (24 * job.edge_count + 500 * job.node_count + 100000000 * limits.threads if job.get('score') == 'learned' else 0) %}
    {% set common_friends_bytes = 300 * [job.common_friends_paths, mutuals.get_common_friends_batch_size(job)] | min if job.get('common_friends_stored') else 0 %}
    {% set required_bytes = graph_bytes + [60 * recommendation_count, common_friends_bytes] | max %}
    {% if required_bytes > limits.bytes %}
        {% set remedy = 'Raise' if graph_bytes > limits.bytes
            else 'Set max_stored_paths to 0, or raise' if graph_bytes + 60 * recommendation_count <= limits.bytes
            else 'Set a lower top_k, or raise' %}
        {% do mutuals.raise_compiler_error(
            'this job needs ' ~ ('about ' if 'node_count' in job else 'at least ') ~ '%.2f' | format(required_bytes / 1e9) ~ ' GB of memory'
            ~ (', for up to ' ~ mutuals.format_count(recommendation_count) ~ ' recommendations,' if recommendation_count else '')
            ~ ' and the limit is ' ~ '%.2f' | format(limits.bytes / 1e9) ~ ' GB. ' ~ remedy ~ ' memory_limit; past one machine, use the spark target.'
        ) %}
    {% endif %}
{% endmacro %}
