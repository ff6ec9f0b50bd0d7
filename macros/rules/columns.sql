{# The columns of the users and exclusions inputs. Case, spaces and punctuation in a header do not matter. #}

{% macro normalize_name(name) %}
    {{ return(modules.re.sub('[\\W_]', '', name | string | lower)) }}
{% endmacro %}


{# The names that match a pattern, less those in ignore_columns. #}
{% macro match_columns(names, pattern) %}
    {% set ignored, matches = [], [] %}
    {% for name in mutuals.get_list_setting('ignore_columns') %}
        {% do ignored.append(mutuals.normalize_name(name)) %}
    {% endfor %}
    {% for name in names if modules.re.fullmatch(pattern, mutuals.normalize_name(name)) and mutuals.normalize_name(name) not in ignored %}
        {% do matches.append(name) %}
    {% endfor %}
    {{ return(matches) }}
{% endmacro %}


{% macro find_column(names, name, setting_name, source_name) %}
    {% for candidate in names if mutuals.normalize_name(candidate) == mutuals.normalize_name(name) %}
        {{ return(candidate) }}
    {% endfor %}
    {% do mutuals.raise_compiler_error(setting_name ~ " names the column '" ~ name ~ "', but " ~ source_name ~ ' has only: ' ~ names | join(', ') ~ '.') %}
{% endmacro %}


{#
    The column of each role: the one that SETTING_columns names, else the one of the role's name, else the one that
    matches its `alias`. A column that is left over but is `similar` to a role stops the build. `used` are read elsewhere.
    `source_name` is given for one of several sources, to which a mapping applies only if it has that column.
#}
{% macro map_columns(setting_name, names, roles, used=[], source_name=none) %}
    {% set is_one_of_several, label = source_name is not none, setting_name ~ (' (' ~ source_name ~ ')' if source_name else '') %}
    {% set columns, mapping = {}, mutuals.get_mapping_setting(setting_name ~ '_columns', keys=roles | list) %}
    {% for role, name in mapping.items() if not is_one_of_several or mutuals.match_columns(names, mutuals.normalize_name(name)) %}
        {% do columns.update({role: mutuals.find_column(names, name, setting_name ~ '_columns', setting_name)}) %}
    {% endfor %}
    {% for role, spec in roles.items() if role not in columns %}
        {% set unused = names | reject('in', columns.values() | list) | list %}
        {% set matches = mutuals.match_columns(unused, mutuals.normalize_name(role)) or mutuals.match_columns(unused, spec.get('alias', '(?!)')) %}
        {% if matches | length > 1 or spec.is_required and not matches %}
            {% do mutuals.raise_compiler_error(label ~ (' has two columns for ' if matches else ' has no column ') ~ role ~ '. Its columns are: '
                ~ names | join(', ') ~ '. Name one with ' ~ setting_name ~ '_columns, as in ' ~ role ~ '=' ~ (matches[0] if matches else 'COLUMN') ~ spec.get('advice', '') ~ '.') %}
        {% endif %}
        {% do columns.update({role: matches[0]}) if matches %}
    {% endfor %}

    {% set ignored = names | reject('in', columns.values() | list + used) | list %}
    {% for role, spec in roles.items() if spec.similar and role not in columns %}
        {% for name in mutuals.match_columns(ignored, '.*') if mutuals.match_columns([name], spec.similar) or mutuals.is_typo(name, role) %}
            {% do mutuals.raise_compiler_error(label ~ " has a column '" ~ name ~ "', which looks like " ~ role ~ ' but would be ignored. If it means '
                ~ 'the same, set ' ~ setting_name ~ '_columns to ' ~ role ~ '=' ~ name ~ '. If it does not matter, add it to ignore_columns.') %}
        {% endfor %}
    {% endfor %}
    {% do mutuals.log_info(label ~ ': read ' ~ (columns.values() | list + used) | join(', ') ~ '; ignored ' ~ ignored | join(', ') ~ '.') if ignored %}
    {{ return(columns) }}
{% endmacro %}


{# Within two edits of the role's name, or within one if it only lacks the "is". #}
{% macro is_typo(name, role) %}
    {% set name, role = mutuals.normalize_name(name), mutuals.normalize_name(role) %}
    {% set query = "select least(levenshtein('{0}', '{1}'), levenshtein('is{0}', '{1}') + 1)".format(name, role) %}
    {{ return((name | length - role | length) | abs <= 3 and run_query(query)[0][0] <= 2) }}
{% endmacro %}


{# SQL: the column of a role as text, or null if it has none. #}
{% macro select_role(columns, role) -%}
    {%- set column = mutuals.quote_identifier(columns[role]) if role in columns else 'null' -%}
    {{ mutuals.cast_id_to_text(column) if role.endswith('_id') else 'cast(' ~ column ~ ' as string)' }}
{%- endmacro %}


{# Recommendations would cross a boundary that such a column marks. #}
{% macro validate_partition_columns(source_name, unused_names) %}
    {% set pattern = '(?:tenant|org|organi[sz]ation|workspace|realm)(?:id|key|uuid)?|(?:company|site|community|team|school)(?:id|key|uuid)|(?:is)?(?:minor|adult|underage|child)|age(?:group|band)|partition(?:key)?' %}
    {% for name in mutuals.match_columns(unused_names, pattern) %}
        {% do mutuals.raise_compiler_error(source_name ~ " has a column '" ~ name ~ "', which looks like a boundary that recommendations must not cross. "
            ~ 'Name that column of users in partition_column, or add it to ignore_columns.') %}
    {% endfor %}
{% endmacro %}


{# A pattern for the parts of a name that suggest a restriction on a friendship or on a user. #}
{% macro get_restriction_stems(setting_name) %}
    {{ return('delet|remov|revok|blocke[dr]|' ~ ('pending|declin|reject|unfriend|unfollow' if setting_name == 'input'
        else 'erased|erasure|terminat|deactiv|suspen|banned|silenc|spam|suggest|recommend|pymk|visib|incognito|ghost|unlisted|memorial|movedto|^(?:is)?ban(?:$|reason|expir|until|at$)|(?:disabled|hidden)(?:until|till)'
        ~ '|friend.*(?:public|priva)|(?:show|public|priva).*friend|^(?:is|account|profile)*(?:locked.*|closed.*|hidden|opt(?:ed)?out|public|protected|privacy(?:level|mode)?)$')) }}
{% endmacro %}


{# The columns of users, such as role or account_type, that hold a value such as BANNED or private. #}
{% macro find_restricting_categories(names, query) %}
    {% set names, tests = mutuals.match_columns(names, '.*(?:role|type|kind|standing|level|mode|audience|group|status|state|setting|preference|pref)s?'), [] %}
    {% for name in names %}
        {% do tests.append('max(case when ' ~ mutuals.matches('lower(cast(' ~ mutuals.quote_identifier(name) ~ ' as string))',
            'banned|suspended|deleted|deactivated|private|only.?me|discoverab|^(?:disabled|blocked|hidden)$') ~ ' then ' ~ mutuals.quote_literal(name) ~ ' end)') %}
    {% endfor %}
    {{ return(run_query('select ' ~ tests | join(', ') ~ ' from (' ~ query ~ ')').rows[0] | select | list if tests else []) }}
{% endmacro %}


{# Such a column restricts someone, but its name does not show which values do. Beside deleted_at, deleted_by adds nothing. #}
{% macro validate_privacy_columns(setting_name, unused_names, used_names, advice, names_by_value=[]) %}
    {% set stems, names = mutuals.get_restriction_stems(setting_name), names_by_value | list %}
    {% for name in mutuals.match_columns(unused_names, '(?!.*(?:email|phone|avatar|photo|image|notif|(?<!ac)count$)).*(?:' ~ stems ~ ').*') %}
        {% set companion = modules.re.fullmatch('.*?(' ~ stems ~ ').*(?:by|byid|userid|reason|origin|note)', mutuals.normalize_name(name)) %}
        {% do names.append(name) if not (companion and mutuals.match_columns(used_names, '.*' ~ companion[1] ~ '.*')) %}
    {% endfor %}
    {% do mutuals.raise_compiler_error(('the friend data' if setting_name == 'input' else setting_name) ~ ' has columns that look like privacy rules, but would be ignored: '
        ~ names | unique | join(', ') ~ '. Derive ' ~ advice ~ ' from those that are, in a view or query, and add all of them to ignore_columns.') if names %}
{% endmacro %}


{# SQL: the columns as graph_summary.rule_inputs names them, or null. #}
{% macro quote_column_list(setting_name, names) %}
    {% set labels = [] %}
    {% for name in names %}
        {% do labels.append(setting_name ~ ' column ' ~ mutuals.normalize_name(name)) %}
    {% endfor %}
    {{ return('cast(' ~ (mutuals.quote_literal(labels | unique | join(', ')) if labels else 'null') ~ ' as string)') }}
{% endmacro %}


{# SQL: a list of text as one value, which is empty for an empty list. #}
{% macro encode_partition_key(values) -%}
    {{ mutuals.join_list(mutuals.map_list(values, 'value', "concat(length(value), ':', value)")) }}
{%- endmacro %}
