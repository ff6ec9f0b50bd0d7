{# top_k as a number. No user has more candidates than there are integer keys. #}
{% macro get_top_k() %}
    {% set top_k = mutuals.get_setting('top_k') %}
    {{ return(2147483647 if top_k == 'all' else [top_k, 2147483647] | min) }}
{% endmacro %}


{% macro get_preview_size() %}
    {{ return([mutuals.get_setting('preview_size'), 2147483647] | min) }}
{% endmacro %}


{# How many leading keys of a preview get their ids through a join each. #}
{% macro count_joined_previews() %}
    {{ return([mutuals.get_preview_size(), 10] | min if mutuals.is_duckdb() else 0) }}
{% endmacro %}


{# The first row of a query as a dict. dbt returns some integers as decimals. #}
{% macro fetch_row(query) %}
    {% set row = {} %}
    {% for name, value in run_query(query)[0].items() %}
        {% do row.update({name: value | int if value is number and value is not boolean else value}) %}
    {% endfor %}
    {{ return(row) }}
{% endmacro %}


{% macro get_job() %}
    {{ return(mutuals.fetch_row('select * from ' ~ (this if model.name == 'int_mutuals__job' else ref('int_mutuals__job')))) }}
{% endmacro %}


{% macro is_common_friends_on_demand() %}
    {{ return(not mutuals.get_job().common_friends_stored) }}
{% endmacro %}


{# Stops a partial run that would mix the rankings of one set of settings with the labels of another. #}
{% macro validate_planned_settings(job=none) %}
    {% set job = job or (mutuals.get_job() if 'model.mutuals.int_mutuals__job' in model.depends_on.nodes) %}
    {% set settings = {'top_k': mutuals.get_top_k(), 'preview_size': mutuals.get_preview_size()} %}
    {% for name in ('score', 'top_k', 'min_mutual_friends', 'preview_size', 'cold_start', 'model', 'half_life', 'weight_column')
        if job and job[name] | string != settings.get(name, mutuals.get_setting(name)) | string %}
        {% do mutuals.raise_compiler_error(name ~ ' is ' ~ mutuals.get_setting(name) ~ ', but the upstream models were built with '
            ~ job[name] ~ '. Select all the models of mutuals, or use the earlier setting.') %}
    {% endfor %}
{% endmacro %}


{# The post-hook of int_mutuals__job, on which every public relation depends. #}
{% macro validate_job() %}
    {% if execute %}
        {% set job = mutuals.get_job() %}
        {% set installation = 'install the mutuals Python package (pip install . in its directory), which brings numba and pyarrow.' %}
        {% do mutuals.validate_planned_settings(job) %}
        {% if job.requests_kernel and job.engine == 'sql' and mutuals.is_duckdb() %}
            {% do mutuals.raise_compiler_error('the score learned needs the kernel. Use triangle_weighted, or ' ~ installation) if job.score == 'learned' %}
            {% do mutuals.raise_compiler_error('engine is kernel, which is not installed. Use engine sql, or ' ~ installation)
                if mutuals.get_setting('engine') == 'kernel' %}
            {% do mutuals.log_info('the kernel would rank this graph many times faster: ' ~ installation) %}
        {% elif job.engine == 'kernel' and job.edge_count >= 2 ** 32 %}
            {% do mutuals.raise_compiler_error('the graph has ' ~ mutuals.format_count(job.edge_count)
                ~ ' edges, and the kernel takes fewer than 2^32. Set engine to sql, or use the spark target.') %}
        {% endif %}
        {% do mutuals.validate_memory_estimate(job) %}
        {% if job.one_sided_entries and job.reciprocated_entries and job.friendship_rule != 'follows' %}
            {% do mutuals.log_info(mutuals.format_count(job.one_sided_entries) ~ ' of ' ~ mutuals.format_count(job.one_sided_entries + job.reciprocated_entries)
                ~ ' visible' * mutuals.is_evaluating() ~ ' entries are one-sided; read under the rule ' ~ job.friendship_rule ~ '. The friendship setting chooses between either, both, listed and listed_by.') %}
        {% endif %}
        {% do mutuals.log_info(mutuals.format_count(job.conflicting_pair_count) ~ ' of the friendships are also pending or unfriended. '
            ~ 'They stay friendships: only a block voids one.') if job.conflicting_pair_count %}
        {% do mutuals.log_info('ranking ' ~ mutuals.format_count(job.node_count) ~ ' people over ' ~ mutuals.format_count(job.two_hop_paths) ~ ' two-hop paths.') %}
    {% endif %}
{% endmacro %}
