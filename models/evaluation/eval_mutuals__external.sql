{{ config(enabled=mutuals.is_evaluating(), tags=['mutuals_any_score']) }}
-- Candidates whom no score may offer are dropped first, so that they cost the other system no rank.
-- depends_on: {{ ref('stg_mutuals__layouts') if mutuals.is_duckdb() }}
{% set id_type, source = mutuals.get_id_type(), mutuals.get_auxiliary_input('baseline') %}
{% set columns = mutuals.map_columns('baseline', source.columns, {
    'user_id': {'is_required': true, 'alias': '(?:user|viewer|account|member|source)(?:id)?'},
    'candidate_id': {'is_required': true, 'alias': '(?:candidate|recommended|recommendation|suggested|suggestion|target|friend|other)(?:user)?(?:id)?'},
    'rank': {'alias': 'position', 'is_required': not mutuals.match_columns(source.columns, 'score'), 'advice': ', or add a column score'},
    'score': {},
}) if source and execute else {} %}
{% do mutuals.validate_ids_overlap(
    'baseline', 'select ' ~ mutuals.select_role(columns, 'user_id') ~ ' as id from (' ~ source.sql ~ ')', id_type
) if columns %}
{% set order = 'rank' if 'rank' in columns else 'score' %}

with listed as (
    select
        {{ mutuals.try_cast_id(mutuals.select_role(columns, 'user_id'), id_type) }} as user_id,
        {{ mutuals.try_cast_id(mutuals.select_role(columns, 'candidate_id'), id_type) }} as candidate_id,
        {{ mutuals.select_role(columns, order) }} as position_text
    from ({{ source.sql if columns else 'select 1 where false' }}) as source
),

keyed as (
    select
        viewer.node_key as user_key,
        candidate.node_key as candidate_key,
        min({{ 1 if order == 'rank' else -1 }} * coalesce(
            try_cast(replace(listed.position_text, ',', '.') as double),
            {{ mutuals.raise_error("'in baseline, " ~ order ~ " must be a number, but is '", mutuals.format_cell('listed.position_text')) }}
        )) as position
    from listed
    inner join {{ ref('int_mutuals__nodes') }} as viewer on listed.user_id = viewer.node_id
    inner join {{ ref('int_mutuals__nodes') }} as candidate on listed.candidate_id = candidate.node_id
    group by viewer.node_key, candidate.node_key
)

select
    keyed.user_key,
    keyed.candidate_key,
    row_number() over (partition by keyed.user_key order by keyed.position, keyed.candidate_key) as rank
from keyed
anti join {{ ref('int_mutuals__excluded_pairs') }} as excluded
    on keyed.user_key = excluded.user_key and keyed.candidate_key = excluded.other_key
inner join {{ ref('int_mutuals__score_terms') }} as viewer on keyed.user_key = viewer.node_key
inner join {{ ref('int_mutuals__score_terms') }} as candidate on keyed.candidate_key = candidate.node_key
where candidate.is_candidate and viewer.partition_index = candidate.partition_index
qualify rank <= {{ mutuals.get_top_k() }}
