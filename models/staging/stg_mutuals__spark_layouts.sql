{{ config(post_hook="{{ mutuals.raise_layout_errors() }}") }}
-- One row per input, with its layouts. dbt-spark cannot run a Python model, so SQL samples each input,
-- and TRANSFORM pipes the samples and the source of src/mutuals/reader/ to Python on an executor.
{% set request_table = ref('stg_mutuals__layout_requests') %}
{% set request_rows = run_query('select request, reader_directory from ' ~ request_table) if mutuals.is_built(request_table) else [] %}
{% set sampled_requests = [] %}

select '' as setting, '' as layout where false

{% for row in request_rows %}
    {% set request = dict(fromjson(row[0]), files=[]) %}
    {% if request.is_seed and not request.relation %}
        {% do request.files.append({'path': request.paths[0], 'uri': request.paths[0] | urlencode, 'glob': ''}) %}
    {% endif %}
    {% for path in request.paths if not request.is_seed and not request.relation %}
        {% set glob = modules.re.sub('([\\\\{}\\[\\]])', '\\\\\\1', path) %}
        {% for file, size, modified, uri in (mutuals.spark__list_file_versions([{'path': path, 'glob': glob}]) if path | trim else [])
            if file.endswith(path.split('/')[-1]) and not path.endswith('/') or not modules.re.search('(?i)/(~\\$|readme|licen[cs]e)[^/]*$', file) %}
            {% do request.files.append({'path': file, 'size': size | int, 'modified': modified | int, 'uri': uri, 'glob': glob}) %}
        {% else %}
            {% do mutuals.raise_compiler_error("found no file with data, and no seed, at '" ~ path ~ "'. Spark passes over names that start with . or _.") %}
        {% endfor %}
    {% endfor %}
    {% set files = request.files | unique(case_sensitive=true, attribute='path') | list %}
    {% set is_parquet = modules.re.search('(?im)\\.(?:parquet|pq)$', files | join('\n', attribute='path')) %}
    {% set table = request.relation or is_parquet and mutuals.read_spark_parquet(files) %}
    {% set columns = mutuals.describe_relation(table) if table else [] %}
    {% set names, types = columns | map('first') | list, columns | map('last') | list %}
    {% do request.update(files=files, table=table, names=names, types=types) %}

    {% if not table and not 0 < files | length <= 1000 %}
        {% do mutuals.raise_compiler_error('Spark reads from 1 to 1,000 text files, since each is checked for a header. Merge them, or load them into a table.') %}
    {% elif not table and files | length == 1 and files[0].path.endswith('.gz') %}
        {% do try_or_compiler_error('mutuals: cannot read ' ~ files[0].path ~ ': the file is truncated or corrupt.',
            mutuals.count_rows, '(' ~ mutuals.select_spark_lines(files) ~ ')') %}
    {% endif %}
    {% for name, type in columns if request.is_seed and project_name != 'mutuals' and type == 'string'
        and mutuals.count_rows(table ~ ' where ' ~ mutuals.quote_identifier(name) ~ " = 'None'") %}
        {% do mutuals.raise_compiler_error(request.name ~ ' holds the text None, which is also how dbt-spark loads an empty cell. '
            ~ "Give the seed's bare name instead, and it is read from its file.") %}
    {% endfor %}

    {# A table leaves nothing to detect, and needs no Python, if its id columns are known by name and hold no text lists. #}
    {% set options, lowered = request.options, names | map('lower') | list %}
    {% set ends = [(options.user_column or 'user_id') | lower, (options.friend_column or ('friends' if 'friends' in lowered else 'friend_id')) | lower] %}
    {% set layout = {'format': 'parquet' if files else 'relation', 'names': names, 'types': types} %}
    {% set input = {'name': request.name, 'files': files, 'layouts': [layout], 'suspects': []} %}
    {% if request.setting == 'input' and set(ends).intersection(lowered) | length == 2
        and options.time_column is none and options.weight_column is none %}
        {% set user, friend = lowered.index(ends[0]), lowered.index(ends[1]) %}
        {% set is_array = mutuals.get_item_type(types[friend]) is not none %}
        {% set shape = options.shape if options.shape != 'auto' else 'lists' if is_array else 'pairs' %}
        {% set ignored = names | reject('in', [names[user], names[friend]]) | list %}
        {% if options.shape == 'pairs' or not mutuals.is_text_type(types[friend]) or shape == 'pairs' and ends[1] != 'friends' and not mutuals.count_rows(
            '(select * from ' ~ table ~ ' limit 1000) where ' ~ mutuals.matches(mutuals.quote_identifier(names[friend]), '[\\s,;|，、；｜。\\[({]')) %}
            {% do layout.update(shape=shape, ignored_columns=ignored, has_friend_lists=is_array, allows_no_friend=is_array or shape == 'lists',
                columns={'user': user, 'friend': friend, 'last_friend': friend, 'time': none, 'weight': none}) %}
            {% do input.update(shape=shape, description=shape ~ ": user '" ~ names[user] ~ "', friend '" ~ names[friend] ~ "'") %}
        {% endif %}
    {% endif %}
    {% if table and (request.setting != 'input' or 'shape' in input) %}
        union all select '{{ request.setting }}', {{ mutuals.quote_literal(tojson(input)) }}
    {% else %}
        {% do sampled_requests.append(request) %}
    {% endif %}
{% endfor %}

{% if sampled_requests %}
    {% set sources, text_table = {}, run_query("select 'text'") %}
    {% for name in ('__init__ auxiliary columns delimiters directories fast_path files headerless id_validation layout line_rules lists names '
        ~ 'preamble results sample spark_inputs syntax tables text').split() %}
        {% do sources.update({name: mutuals.read_local_file(request_rows[0][1] ~ '/' ~ name ~ '.py', text_table)}) %}
    {% endfor %}
    {% set script = 'import json, sys; job = json.load(sys.stdin.buffer); exec(json.loads(job["sources"])["__init__"]); run_spark_job(job)' %}
    {% set error = {'error': 'detecting a layout needs Python 3.11 or later on the executors, as python3 or PYSPARK_PYTHON. '
        ~ 'A table of pairs needs none if user_column, friend_column and shape are set.'} %}
    union all (
        select transform(job)
        using {{ mutuals.quote_literal('"${PYSPARK_PYTHON:-python3}" -I -c \'' ~ script ~ "' || printf 'input\\t%s\\n' '" ~ tojson(error) ~ "'") }}
        as (setting, layout)
        from (
            select to_json(named_struct(
                'sources', {{ mutuals.quote_literal(tojson(sources)) }},
                'requests', {{ mutuals.quote_literal(tojson(sampled_requests)) }},
                'lines', collect_list(struct(*))
            )) as job
            from (
                {% for request in sampled_requests %}
                    select '{{ request.setting }}' as setting,
                    {% if request.table %}
                        '' as file, 0 as line, to_json(array(
                            {% for name in request.names %}
                                coalesce(left(cast({{ mutuals.quote_identifier(name) }} as string), 2001), ''){{ ',' if not loop.last }}
                            {% endfor %}
                        )) as text
                        from (select * from {{ request.table }} limit 1000)
                    {% else %}
                        uri as file, line, case when is_valid_utf8(text) then left(text, 2002) else chr(1) end as text
                        from (
                            select *, row_number() over (partition by uri order by position) as line
                            from ({{ mutuals.select_spark_lines(request.files) }}) where block = 0
                        )
                        where line <= {{ [1000 // request.files | length, 60] | max }}
                    {% endif %}
                    {{ 'union all' if not loop.last }}
                {% endfor %}
            )
        )
    )
{% endif %}
