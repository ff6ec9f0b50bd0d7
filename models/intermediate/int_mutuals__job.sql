{{ config(post_hook="{{ mutuals.validate_job() }}") }}
-- Every public relation depends on this model. A problem stops the build if a sample shows that it is of the same graph.
-- depends_on: {{ ref('int_mutuals__edges') }} {{ ref('int_mutuals__nodes') }}
{% set problems = ref('int_mutuals__rebuild_problems') %}
{% set has_problems = mutuals.is_built(problems) and mutuals.count_rows(problems) %}

with
{% if has_problems %}
    sampled_keys as (
        select distinct
            least(user_key, other_key) as low_key,
            greatest(user_key, other_key) as high_key
        from (select * from {{ ref('int_mutuals__edges') }} where is_public order by hash(user_key, other_key) limit 10000) as edges
    ),

    sampled_ids as (
        select
            least(cast(low.node_id as string), cast(high.node_id as string)) as low_id,
            greatest(cast(low.node_id as string), cast(high.node_id as string)) as high_id
        from sampled_keys
        inner join {{ ref('int_mutuals__nodes') }} as low on sampled_keys.low_key = low.node_key
        inner join {{ ref('int_mutuals__nodes') }} as high on sampled_keys.high_key = high.node_key
    ),

    overlap as (
        select
            count(*) as previous_count,
            count(distinct sampled_ids.low_id || chr(13) || sampled_ids.high_id) as matched_count
        from {{ mutuals.get_previous_relation('friendships') }} as previous
        inner join sampled_ids
            on least(cast(previous.user_id as string), cast(previous.friend_id as string)) = sampled_ids.low_id
            and greatest(cast(previous.user_id as string), cast(previous.friend_id as string)) = sampled_ids.high_id
    ),

    errors as (
        select problems.*
        from {{ problems }} as problems
        cross join overlap
        cross join (select count(*) as sample_count from sampled_ids) as sampled
        cross join {{ ref('int_mutuals__plan') }} as planned
        where case
            when problems.is_example then overlap.previous_count < problems.previous_friendship_count
            -- The previous results omit what their rules hid, so it is also enough to contain half of them.
            else 2 * overlap.matched_count * planned.friendship_count >= sampled.sample_count
                * least(planned.friendship_count, if(problems.had_rules, problems.previous_friendship_count, planned.friendship_count))
        end
    ),

    -- The message names every problem, since one override lets all of its kind pass.
    remedies as (
        select
            min(priority) as priority,
            concat(
                {{ mutuals.join_list(mutuals.list_agg("concat('- ', message)", 'priority')) }}, chr(13), '  If that is right, build with ', override, '.'
            ) as paragraph
        from errors
        where not is_example
        group by override
    ),
{% endif %}

verdict as (
    {% if has_problems %}
        select
            coalesce(
                example.message,
                'this is a rebuild of the previous graph, and its inputs look damaged, so the previous results were kept.'
                || chr(10) || nullif(replace({{ mutuals.join_list('listed.paragraphs') }}, chr(13), chr(10)), '')
            ) as message
        from (select min(message) as message from errors where is_example) as example
        cross join (select {{ mutuals.list_agg('paragraph', 'priority') }} as paragraphs from remedies) as listed
    {% else %}
        select cast(null as string) as message
    {% endif %}
)

select planned.*  -- noqa: AM04
from {{ ref('int_mutuals__plan') }} as planned
cross join verdict
where {{ mutuals.raise_unless_null('verdict.message') }}
