{# A flag as databases and spreadsheets spell it, or null. #}
{% macro parse_flag(text) -%}
    {%- set words = {
        true: 'true t yes y on 1 1.0 1.00 1,0 1,00 wahr ja vrai oui verdadero sí vero verdadeiro sim waar истина да 是',
        false: 'false f no n off 0 0.0 0.00 0,0 0,00 falsch nein faux non falso não onwaar nee ложь нет 否'
    } -%}
    case
        {#- The plain spellings come first, since they need no trimming or folding. `in` would be a join, run on every row. #}
        when {{ text }} = 'true' or {{ text }} = '1' then true
        when {{ text }} = 'false' or {{ text }} = '0' then false
        {%- for value, spellings in words.items() %}
        when array_contains({{ mutuals.make_word_list(spellings) }}, lower(trim({{ text }}))) then {{ value | lower }}
        {%- endfor %}
    end
{%- endmacro %}


{# SQL: whether text is a word or a placeholder date for no time, such as the zero value of Go, MySQL, SQL Server or Unix. #}
{% macro is_unset_time(text) -%}
    {{ mutuals.matches('lower(trim(' ~ text ~ '))', '^(?:(?:never|null|none|na[nt]?|n/a|-|infinity)?$|0000-00-00|1899-12-30|1969-12-31|9999-'
        ~ '|(?:0001|1753|1900|1970)[-/]0?1[-/]0?1(?:$|[ t])|0?1[-/.]0?1[-/.](?:0001|1753|1900|1970))') }}
{%- endmacro %}


{# SQL: whether a column such as deleted_at is true or holds a time. Null if its text is neither a flag, a time nor a null word. #}
{% macro is_marker_set(text) -%}
    coalesce({{ mutuals.parse_flag(text) }}, case
        when {{ mutuals.is_unset_time(text) }} then false
        when {{ mutuals.matches(text, '[0-9]{4}|[0-9][-/.][0-9]+[-/.][0-9]') }} then true
    end)
{%- endmacro %}


{#
    How status-like columns are read, for the friend data or for users. The first outcome is the normal one, and a later
    one wins over an earlier. `words` are the values of a status. A `marker` column gives its outcome where it is
    true or holds a time, and a `requirement` where it does not. An `expiry` gives it once its time has passed. A `type` column may hold statuses among
    other words, such as "family", which give the normal outcome unless they look like a restriction.
#}
{% macro get_status_rules(setting_name) %}
    {% set deletion = '(?:soft)?del(?:eted?|etion)?|removed|discarded|archived|destroyed|trashed' %}
    {% set rules = {
        'input': {'map': 'status_map', 'status': '(?:friend(?:ship)?|request|relation(?:ship)?|connection|follow|invit(?:e|ation))?(?:status|state)(?:id|code)?',
            'type': '(?:friend(?:ship)?|relation(?:ship)?|connection)?(?:type|kind)|relation(?:ship)?', 'outcomes': {
            'friend': {'words': 'accepted confirmed approved active friend friends connected following'},
            'pending': {'words': 'pending unconfirmed requested invited sent waiting', 'marker': 'pending', 'requirement': 'confirmed|accepted|approved'},
            'unfriended': {
                'words': 'declined rejected denied deleted removed unfriended unfollowed cancelled canceled withdrawn ended inactive',
                'marker': deletion ~ '|revoked|ended|unfriended|unfollowed|rejected|declined|cancell?ed', 'requirement': 'active',
                'expiry': '(?:valid|effective)(?:to|until|till|through)|end(?:s?at|date)',
            },
            'block': {'words': 'blocked block', 'marker': 'blocked'},
            'ignore': {},
        }},
        'users': {'map': 'users_status_map', 'status': '(?:user|account|member)?(?:status|state)(?:id|code)?', 'outcomes': {
            'active': {'words': 'active enabled verified confirmed approved normal'},
            'inactive': {
                'words': 'inactive deleted removed banned suspended disabled deactivated closed blocked',
                'marker': deletion ~ '|erased|purged|terminated|anonymi[sz]ed|(?:shadow)?banned|blocked|suspend(?:ed)?|disabled|deactivated',
            },
        }},
    }[setting_name] %}
    {% set outcomes = rules.outcomes.values() %}
    {% set markers = (outcomes | map(attribute='marker') | list + outcomes | map(attribute='requirement') | list + outcomes | map(attribute='expiry') | list) | select %}
    {% set affixed = '(?:user|account)?' * (setting_name == 'users') ~ '(?:is|date)?(?:{})(?:at|on|date|time|flag)?' %}
    {{ return(dict(rules, affixed=affixed, marker_pattern=affixed.format(markers | join('|')))) }}
{% endmacro %}


{# Whether status_column is the word none, which makes every row a friendship. #}
{% macro ignores_statuses() %}
    {{ return((mutuals.get_setting('status_column') or '') | string | lower == 'none') }}
{% endmacro %}


{# The indices of the friend data's status-like columns. #}
{% macro find_status_columns(layout) %}
    {% set rules, setting, indices = mutuals.get_status_rules('input'), mutuals.get_setting('status_column'), [] %}
    {% set is_numbered = (setting | string).isdecimal() and setting | string not in layout.names %}
    {% set names = [] if mutuals.ignores_statuses()
        else mutuals.match_columns(layout.ignored_columns, rules.marker_pattern ~ ('|' ~ rules.status ~ '|' ~ rules.type if setting is none else ''))
            + ([mutuals.find_column(layout.names, setting, 'status_column', 'the friend data')] if setting is not none and not is_numbered else []) %}
    {% for name in layout.names if name in names %}
        {% do indices.append(layout.names.index(name)) %}
    {% endfor %}
    {% if is_numbered and (layout.names[setting | int - 1] or 'column ' ~ setting) not in layout.ignored_columns %}
        {% do mutuals.raise_compiler_error('status_column is ' ~ setting ~ ', which is not an unused column of the friend data. If that was read as lists, set shape to pairs.') %}
    {% endif %}
    {% do indices.append(setting | int - 1) if is_numbered and setting | int - 1 not in indices %}
    {% do mutuals.raise_compiler_error('status_map is set, but the friend data has no status column. Name it with status_column.')
        if mutuals.get_setting('status_map') and not indices %}
    {{ return(indices) }}
{% endmacro %}


{# SQL: the status of a row of the friend data, or null for a friendship. `cells` has SQL for the text of each status column. #}
{% macro select_status(layout, cells) -%}
    {{ 'nullif(' ~ mutuals.classify_status('input', dict(zip(layout.status_names, cells))) ~ ", 'friend')" if cells else 'cast(null as string)' }}
{%- endmacro %}


{# SQL: the outcome of a row, given SQL for the text of each status-like column by name. An unknown value gives "?NAME: value". #}
{% macro classify_status(setting_name, cells) %}
    {% set rules = mutuals.get_status_rules(setting_name) %}
    {% set outcomes, has_status = rules.outcomes | list, mutuals.match_columns(cells | list, rules.status) %}
    {% set mapping = mutuals.get_mapping_setting(rules.map, values=outcomes) %}
    {% set labels = [] %}
    {% for outcome in outcomes %}
        {% do labels.append("'" ~ loop.index0 ~ outcome ~ "'") %}  {# They sort by precedence, and ? sorts after them. #}
    {% endfor %}
    {% set expressions = [] %}
    {% for name, cell in cells.items() %}
        {% set value, roles = "coalesce(nullif(lower(trim(" ~ cell ~ ")), ''), 'null')", [] %}
        {% for outcome in rules.outcomes.values() %}
            {% do roles.append((labels[loop.index0], labels[0])) if outcome.marker and mutuals.match_columns([name], rules.affixed.format(outcome.marker)) %}
            {% do roles.append((labels[0], labels[loop.index0])) if outcome.requirement and mutuals.match_columns([name], rules.affixed.format(outcome.requirement)) %}
        {% endfor %}
        {% set expression %}
            case
                {%- for key, outcome in mapping.items() if not roles or cells | length == 1 %}
                when {{ value }} = {{ mutuals.quote_literal(key | lower) }}{{ ' or ' ~ value ~ " = '" ~ key ~ ".0'" if key.lstrip('-').isdecimal() }} then {{ labels[outcomes.index(outcome)] }}
                {%- endfor %}
                {%- for outcome, spec in rules.outcomes.items() if spec.expiry and mutuals.match_columns([name], rules.affixed.format(spec.expiry)) %}
                when {{ mutuals.is_unset_time(value) }} then {{ labels[0] }}
                when {{ mutuals.matches(value, '^[0-9]{4}-[-0-9 t:.+z]*$') }} and try_cast(trim({{ cell }}) as timestamp) is not null
                    then if({{ mutuals.parse_iso_seconds('trim(' ~ cell ~ ')') }} <= {{ mutuals.to_epoch_seconds(mutuals.get_as_of()) }}, {{ labels[outcomes.index(outcome)] }}, {{ labels[0] }})
                {%- endfor %}
                {%- for if_set, if_unset in roles %}
                {#- Beside a status, a missing accepted_at says nothing. #}
                when {{ cell }} is null or {{ value }} = 'null' then {{ labels[0] if has_status else if_unset }}
                when {{ mutuals.is_marker_set(cell) }} is not null then if({{ mutuals.is_marker_set(cell) }}, {{ if_set }}, {{ if_unset }})
                {%- endfor %}
                when {{ cell }} = '{{ rules.outcomes[outcomes[0]].words.split()[0] }}' then {{ labels[0] }}  {# the usual value, unfolded #}
                {%- for outcome in rules.outcomes.values() if outcome.words %}
                when array_contains({{ mutuals.make_word_list(outcome.words) }}, {{ value }}) then {{ labels[loop.index0] }}
                {%- endfor %}
                {%- if rules.type and mutuals.match_columns([name], rules.type) and not mapping %}
                when try_cast({{ value }} as double) is null and not {{ mutuals.matches(value, mutuals.get_restriction_stems('input') ~ '|block|request|invit|mute(?:d|$)|ignor|restrict|banned') }} then {{ labels[0] }}
                {%- endif %}
                else concat('??', {{ mutuals.quote_literal(name) }}, ': ', left({{ value }}, 40))
            end
        {% endset %}
        {% do expressions.append(expression) %}
    {% endfor %}
    {{ return('substr(greatest(' ~ ([labels[0]] + (expressions or labels[:1])) | join(', ') ~ '), 2)') }}
{% endmacro %}


{% macro make_word_list(words) -%}
    {{ mutuals.make_list(("'" ~ words | replace(' ', "' '") ~ "'").split()) }}
{%- endmacro %}


{# Stops the build if the column `status` of a relation has values that classify_status() did not know. #}
{% macro validate_statuses(setting_name, relation) %}
    {% set rules = mutuals.get_status_rules(setting_name) %}
    {% set query = 'select distinct substr(status, 2) as value from ' ~ relation ~ " where status like '?%' order by value limit 20" %}
    {% set values = run_query(query).rows | map('first') | list if execute %}
    {% do mutuals.raise_compiler_error(('the friend data' if setting_name == 'input' else setting_name) ~ ' has statuses whose meaning is unknown (' ~ values | join('; ') ~ '). Set ' ~ rules.map
        ~ ', as in --' ~ rules.map | replace('_', '-') ~ ' ' ~ values[0].split(': ', 1)[1] ~ '=MEANING. Each value needs one of '
        ~ rules.outcomes | join(', ') ~ '. If the column is no status, add it to ignore_columns.') if values %}
{% endmacro %}


{# A query for the rows of the friend data that are no friendship, as exclusions. #}
{% macro select_status_exclusions() -%}
    {%- set id_type = mutuals.get_id_type() -%}
    select
        {{ mutuals.combine_id('user_number', 'user_label', id_type) }} as user_id,
        {{ mutuals.combine_id('friend_number', 'friend_label', id_type) }} as other_id,
        status as kind
    from {{ ref('stg_mutuals__entries') }}
    where status is not null
{%- endmacro %}
